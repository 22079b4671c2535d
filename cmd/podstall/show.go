package main

import "github.com/spf13/cobra"

func newShowCommand() *cobra.Command { return &cobra.Command{Use: "show"} }
