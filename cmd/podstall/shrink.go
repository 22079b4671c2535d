package main

import "github.com/spf13/cobra"

func newShrinkCommand() *cobra.Command { return &cobra.Command{Use: "shrink"} }
