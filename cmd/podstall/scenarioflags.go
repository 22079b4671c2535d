package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/diagnose/starter"
	"github.com/podstall/podstall/scenarios"
)

// scenarioFlags are the flags that change a scenario from the command line.
type scenarioFlags struct {
	cmd *cobra.Command

	kubernetes, kubelet, containerd []string
	set                             []string
	trials, timeout                 string
}

// register adds the flags to a command whose argument is a scenario.
func (f *scenarioFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringArrayVar(&f.kubernetes, "kubernetes", nil,
		"Kubernetes `versions`, each a variant: 1.21.2,1.34 or NAME=./folder")
	flags.StringArrayVar(&f.kubelet, "kubelet", nil, "kubelet `versions`, if not the control plane's")
	flags.StringArrayVar(&f.containerd, "containerd", nil, "containerd `versions`")
	flags.StringArrayVar(&f.set, "set", nil,
		"change a field, as `PATH=VALUE`: batches.drivers.secrets.count=100 (repeatable)")
	flags.StringVar(&f.trials, "trials", "", "`number` of rounds, each one trial of every variant")
	flags.StringVar(&f.timeout, "timeout", "", "`duration` to wait for pods after the last launch or step")
	cmd.ValidArgsFunction = completeScenario
}

// overrides puts --set first, so that it can clear the way for a version flag.
func (f *scenarioFlags) overrides() ([]scenarios.Override, error) {
	var overrides []scenarios.Override
	for _, text := range f.set {
		override, err := scenarios.ParseOverride(text)
		if err != nil {
			return nil, err
		}
		overrides = append(overrides, override)
	}
	versions := func(path string, values []string) {
		if len(values) > 0 {
			overrides = append(overrides, scenarios.Set(path, strings.Split(strings.Join(values, ","), ",")...))
		}
	}
	versions("cluster.kubernetes", f.kubernetes)
	versions("cluster.kubelet", f.kubelet)
	versions("cluster.containerd", f.containerd)
	if f.trials != "" {
		overrides = append(overrides, scenarios.Set("trials", f.trials))
	}
	if f.timeout != "" {
		overrides = append(overrides, scenarios.Set("timeout", f.timeout))
	}
	return overrides, nil
}

// load expands a file or a built-in scenario with the flags applied.
func (f *scenarioFlags) load(fileOrName string) (*scenarios.Plan, error) {
	overrides, err := f.overrides()
	if err != nil {
		return nil, err
	}
	plan, err := starter.Load(fileOrName, overrides...)
	if err != nil {
		return nil, err
	}
	for _, c := range plan.Cases {
		// The timeout starts at the last step, which may be late enough.
		y := cmp.Or(c.Scenario.Symptom, &scenarios.Symptom{})
		if wait := max(y.NotReadyAfter, y.NotDeletedAfter); len(c.Scenario.Steps) == 0 && wait > c.Scenario.Timeout {
			f.cmd.PrintErrf("warning: the timeout of %s is shorter than the symptom's wait of %s, "+
				"so a trial may end before the symptom can show; raise --timeout\n", c.Scenario.Timeout, wait)
			break
		}
	}
	return plan, nil
}

// caseNamed finds the variant that --variant names.
func caseNamed(plan *scenarios.Plan, name string) (scenarios.Case, error) {
	names := lists.Map(plan.Cases, func(c scenarios.Case) string { return c.Name })
	if i := slices.Index(names, name); i >= 0 {
		return plan.Cases[i], nil
	}
	return scenarios.Case{}, fmt.Errorf("the scenario has no variant %q; it has %s", name, strings.Join(names, ", "))
}

// completeScenario offers the built-in names; the shell falls back to files.
func completeScenario(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	fits := func(name string) bool { return strings.HasPrefix(name, prefix) }
	return lists.Filter(scenarios.Builtins(), fits), cobra.ShellCompDirectiveDefault
}

// oneScenario is the argument check of a command that takes a scenario.
func oneScenario(cmd *cobra.Command, args []string) error {
	switch len(args) {
	case 0:
		return fmt.Errorf("%s needs a scenario: a file, or a name from `podstall list`\n"+
			"for a first run, try `sudo podstall run quickstart`", cmd.Name())
	case 1:
		return nil
	}
	return fmt.Errorf("%s takes one scenario, a file or a name from `podstall list`, and got %d", cmd.Name(), len(args))
}
