package main

import "github.com/spf13/cobra"

func newVersionsCommand() *cobra.Command { return &cobra.Command{Use: "versions"} }
