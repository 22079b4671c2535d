package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports"
)

// A formatFlag is --format. It takes any letter case, and refuses a format that
// the command lacks before any work is done.
type formatFlag struct {
	reports.Format
	choices []string
}

// addFormatFlag makes the first of the formats the default.
func addFormatFlag(cmd *cobra.Command, formats ...reports.Format) *formatFlag {
	f := &formatFlag{formats[0], lists.Map(formats, func(f reports.Format) string { return string(f) })}
	cmd.Flags().Var(f, "format", words.Or(f.choices))
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(f.choices, cobra.ShellCompDirectiveNoFileComp))
	return f
}

func (f *formatFlag) String() string { return string(f.Format) }

func (f *formatFlag) Type() string { return "format" }

func (f *formatFlag) Set(name string) error {
	if name = strings.ToLower(name); !slices.Contains(f.choices, name) {
		return fmt.Errorf("use %s", words.Or(f.choices))
	}
	f.Format = reports.Format(name)
	return nil
}
