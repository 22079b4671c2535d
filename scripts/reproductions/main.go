// Reproductions keeps what real runs showed: as a table of docs/case-studies/reproductions.md, or
// as a recorded trial for the diagnosis's tests.
//
//	reproductions table PAGE SECTION RUN...
//	reproductions record FOLDER RUN VARIANT
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/podstall/podstall/harness/results"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "reproductions:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	switch {
	case len(args) >= 4 && args[0] == "table":
		return rewrite(args[1], args[2], args[3:])
	case len(args) == 4 && args[0] == "record":
		return record(args[1], args[2], args[3])
	}
	return errors.New("usage: reproductions table PAGE SECTION RUN..., or reproductions record FOLDER RUN VARIANT")
}

func rewrite(file, section string, runs []string) error {
	var reports []report
	for _, dir := range runs {
		run, err := results.Load(dir)
		if err != nil {
			return err
		}
		r, err := newReport(run)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		reports = append(reports, r)
	}
	page, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	text, err := fill(string(page), section, reports)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return os.WriteFile(file, []byte(text), 0o644)
}
