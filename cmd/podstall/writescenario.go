package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/reports/diagnose/starter"
)

// writeScenario writes a scenario that repeats a diagnosis to a new file.
func writeScenario(cmd *cobra.Command, d diagnose.Diagnosis, path string) error {
	text, err := starter.Scenario(d.Findings, d.Leads)
	if err != nil {
		return fmt.Errorf("%s was not written: %w", path, err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("--write-scenario needs the name of a new file: %w", err)
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	cmd.PrintErrf("Wrote %s. Read its comments, and give it to `podstall run`.\n", printable(path))
	return nil
}
