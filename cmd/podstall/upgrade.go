package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

func newUpgradeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "upgrade OLD NEW [SCENARIO...]",
		Short: "Test whether your pods work as well on a new Kubernetes release",
		Long: `Run your scenarios, or a built-in suite, on two releases. OLD and NEW are
releases or folders of binaries.

It compares start times and the kubelet's CPU and memory use. It checks the
invariants while the pods start, their secrets change, the kubelet restarts and
the pods are deleted. It reproduces the known bugs that NEW adds, and uses the
remaining time to hunt for others.

Exit codes: 0 pass, 1 fail, 2 bad usage or input, 3 inconclusive or the budget
ran out, 4 the harness or its cluster failed, 130 interrupted.`,
		Example: `  sudo podstall upgrade 1.33.4 1.34.3
  sudo podstall upgrade 1.33 1.34 captured.yaml --budget 30m
  sudo podstall upgrade ./base ./fix`,
	}
	f, format := addSearchFlags(cmd, "10m"), addFormatFlag(cmd, reports.Text, reports.Markdown, reports.JSON)
	f.generates = true
	flags := cmd.Flags()
	flags.Lookup("kubernetes").Usage = "the control plane's `version`, if OLD or NEW is a folder with only a kubelet"
	unused := []string{"trials", "confidence", "variant", "kubelet"}
	for _, name := range unused {
		flags.Lookup(name).Hidden = true
	}
	cmd.Args = func(_ *cobra.Command, args []string) error {
		for _, name := range unused {
			if flags.Changed(name) {
				return fmt.Errorf("upgrade does not take --%s; `podstall upgrade --help` lists its flags", name)
			}
		}
		if len(args) < 2 {
			return errors.New("upgrade takes the old and the new release, as in `podstall upgrade 1.33.4 1.34.3`")
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		q := search.NewUpgradeQuery(args[0], args[1])
		f.plan = func(set ...scenarios.Override) (*scenarios.Plan, error) { return q.Plan(args[2:], set...) }
		var verdict compare.Verdict
		err := answer(cmd, f, "", func(lab search.Lab, workloads []scenarios.Case) (*search.Upgrade, error) {
			return lab.Upgrade(cmd.Context(), q, workloads)
		}, func(u *search.Upgrade) error {
			verdict = u.Verdict
			cmd.PrintErrf("Report: %s\n\n", filepath.Join(f.out, "report.html"))
			return printAnswer(cmd, format.Format, u)
		})
		// A failure that was proved stands, even if the harness broke afterwards.
		if verdict == compare.Fail || err == nil && verdict != compare.Pass {
			return exitError{reports.ExitCode(verdict), err}
		}
		return err
	}
	return cmd
}
