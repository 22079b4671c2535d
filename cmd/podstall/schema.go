package main

import "github.com/spf13/cobra"

func newSchemaCommand() *cobra.Command { return &cobra.Command{Use: "schema"} }
