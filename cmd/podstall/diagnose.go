package main

import "github.com/spf13/cobra"

func newDiagnoseCommand() *cobra.Command { return &cobra.Command{Use: "diagnose"} }
