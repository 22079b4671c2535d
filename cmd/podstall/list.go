package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// The groups of built-in scenarios.
const (
	measuring = "Compare releases and settings"
	starting  = "Pods that start slowly or never"
	running   = "Updates, restarts and deletions"
	faulty    = "Injected faults: API server, runtime, network, storage and webhooks"
	operated  = "Operators and readiness gates"
)

// groupOf derives a scenario's group from what it does.
func groupOf(plan *scenarios.Plan) string {
	some := func(has func(scenarios.Scenario) bool) bool {
		return slices.ContainsFunc(plan.Cases, func(c scenarios.Case) bool { return has(c.Scenario) })
	}
	switch {
	case some(func(s scenarios.Scenario) bool { return s.Operator != nil }):
		return operated
	case some(func(s scenarios.Scenario) bool { return len(s.Faults) > 0 }):
		return faulty
	case !some(func(s scenarios.Scenario) bool { return s.Symptom != nil }):
		return measuring
	case some(func(s scenarios.Scenario) bool { return len(s.Steps) > 0 }):
		return running
	}
	return starting
}

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list [WORD...]",
		Short: "List the built-in scenarios",
		Long: `List the built-in scenarios, each with its kubelet releases and the time that a run takes.
With words, list only those whose name, group, description or releases contain all of them.`,
		Example: `  podstall list
  podstall list secret 1.21
  podstall show secret-stall    # read one`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, filter []string) error {
			text, err := listing(filter, cmp.Or(terminalWidth(cmd.OutOrStdout()), render.TextWidth))
			if err == nil {
				_, err = fmt.Fprint(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
}

// listing describes the built-in scenarios that match all of the filter's words.
func listing(filter []string, width int) (string, error) {
	type entry struct{ name, description, facts string }
	groups, nameWidth := map[string][]entry{}, 0
	for _, name := range scenarios.Builtins() {
		plan, err := scenarios.Load(name)
		if err != nil {
			return "", err
		}
		group, kubelets := groupOf(plan), kubeletsOf(plan)
		searched := strings.ToLower(strings.Join([]string{name, group, plan.Scenario.Description, kubelets}, " "))
		lacks := func(word string) bool { return !strings.Contains(searched, strings.ToLower(word)) }
		if !slices.ContainsFunc(filter, lacks) {
			facts := fmt.Sprintf("[%s; %s]", kubelets, plan.RunTime(1, 1))
			groups[group] = append(groups[group], entry{name, plan.Scenario.Description, facts})
			nameWidth = max(nameWidth, len(name))
		}
	}
	if len(groups) == 0 {
		return "", fmt.Errorf("no built-in scenario matches %q; `podstall list` shows all of them",
			strings.Join(filter, " "))
	}
	var lines []string
	for _, group := range []string{measuring, starting, running, faulty, operated} {
		if len(groups[group]) == 0 {
			continue
		}
		lines = append(lines, render.Wrap(group+":", width)...)
		for _, e := range groups[group] {
			room := width - nameWidth - 4
			for _, line := range append(render.Wrap(e.description, room), render.Wrap(e.facts, room)...) {
				lines, e.name = append(lines, fmt.Sprintf("  %-*s  %s", nameWidth, e.name, line)), ""
			}
		}
		lines = append(lines, "")
	}
	const legend = "In brackets are the kubelet releases, and the time of a run: the first if pods start at once, " +
		"the second if every trial waits for its timeout. For a first run, try `sudo podstall run quickstart`."
	return strings.Join(append(lines, render.Wrap(legend, width)...), "\n") + "\n", nil
}

func kubeletsOf(plan *scenarios.Plan) string {
	releases := lists.Map(plan.Cases, func(c scenarios.Case) string {
		return string(c.Scenario.Cluster.KubeletVersion())
	})
	slices.Sort(releases)
	return strings.Join(slices.Compact(releases), ", ")
}
