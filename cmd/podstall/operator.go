package main

import "github.com/spf13/cobra"

func newOperatorCommand() *cobra.Command { return &cobra.Command{Use: "operator"} }
