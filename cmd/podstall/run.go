package main

import "github.com/spf13/cobra"

func newRunCommand([]string) *cobra.Command { return &cobra.Command{Use: "run"} }
