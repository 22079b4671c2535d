package starter

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/rules/starters"
	"github.com/podstall/podstall/scenarios"
)

func causes(t *testing.T) (all []finding.Cause) {
	files, err := fs.Glob(starters.Files, "*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatal(files, err)
	}
	for _, file := range files {
		all = append(all, finding.Cause(strings.TrimSuffix(file, ".yaml")))
	}
	return all
}

func TestEachStarterHasASymptomAControlAndACommand(t *testing.T) {
	for _, cause := range causes(t) {
		plan, err := Load(Prefix + string(cause))
		if err != nil {
			t.Fatal(err)
		}
		if plan.Scenario.Symptom == nil || len(plan.Cases) < 2 {
			t.Errorf("%s lacks a symptom or a control", cause)
		}
		text, _ := Read(Prefix + string(cause))
		if !strings.Contains(string(text), "# The injected fault: ") && !strings.Contains(string(text), "# No fault is") {
			t.Errorf("%s does not say which fault is injected", cause)
		}
		command := strings.Fields(Command(cause))
		named, err := Load(command[2])
		if err != nil || slices.Contains(command, "--allow-host-access") != (len(named.HostAccess()) > 0) {
			t.Errorf("%s: %q would be refused: %v", cause, command, err)
		}
	}
}

func TestCommand(t *testing.T) {
	for cause, want := range map[finding.Cause]string{
		"operator-lock-held":  "podstall run mysql-lock",
		"secret-cache-relist": "podstall run secret-stall",
		"image-pull":          "podstall run cause:image-pull",
		"unknown":             "",
		"../image-pull":       "",
	} {
		if got := Command(cause); got != want {
			t.Errorf("%s: got %q, want %q", cause, got, want)
		}
	}
}

func TestAnyShapeGivesAValidScenario(t *testing.T) {
	all := causes(t)
	bugs := slices.DeleteFunc(release.Bugs(), func(b release.Bug) bool { return b.Scenario == "" })
	releases := rapid.OneOf(rapid.String(),
		rapid.StringMatching(`v?1\.[123][0-9](\.[0-9]{1,2})?(-private\.1)?`),
		rapid.StringMatching(`v?[012]\.[0-9]{1,3}(\.[0-9]{1,20}){0,2}(\+private)?`))
	counts := rapid.OneOf(rapid.Int(), rapid.IntRange(0, 500))
	rapid.Check(t, func(t *rapid.T) {
		shape := finding.Shape{
			Kubernetes: releases.Draw(t, "kubernetes"), Containerd: releases.Draw(t, "containerd"),
			Nodes: counts.Draw(t, "nodes"), Pods: counts.Draw(t, "pods"), Secrets: counts.Draw(t, "secrets"),
			Claims: counts.Draw(t, "claims"),
		}
		valid := func(cause finding.Cause, leads ...finding.Lead) {
			f := finding.Finding{Cause: cause, Shape: shape, Node: "private", Summary: "private"}
			text, err := Scenario([]finding.Finding{f}, leads)
			if err != nil {
				t.Fatal(err)
			}
			plan, err := scenarios.Parse("s.yaml", text)
			if err != nil || strings.Contains(string(text), "private") {
				t.Fatalf("%v in\n%s", err, text)
			}
			for _, c := range plan.Cases {
				minor := release.TraitsOf(string(c.Scenario.Cluster.Kubernetes)).Minor
				if minor < release.OldestMinor || minor > release.NewestMinor {
					t.Fatalf("an unsupported release in\n%s", text)
				}
			}
		}
		for range 2 {
			valid(rapid.SampledFrom(all).Draw(t, "cause"))
			bug := rapid.SampledFrom(bugs).Draw(t, "bug")
			valid(finding.Unknown, finding.Lead{Title: "private", Scenario: bug.Scenario, Version: shape.Kubernetes})
		}
	})
}

func TestScenarioTakesWhatTheInputShows(t *testing.T) {
	stall := []finding.Lead{{Scenario: "secret-stall", Version: "1.21.1"}}
	for _, tt := range []struct {
		finding finding.Finding
		leads   []finding.Lead
		want    []string
	}{
		{finding.Finding{Cause: finding.Unknown, Shape: finding.Shape{Secrets: 320}}, stall,
			[]string{"[1.20.3, 1.21.1, 1.22.4]", "count: 320 ", "known bug", "No fault is injected"}},
		{finding.Finding{Cause: "start-not-retried", Shape: finding.Shape{Kubernetes: "1.29.4"}}, nil,
			[]string{"  kubernetes: 1.29.4\n", "cluster.kubernetes: 1.31.4"}},
		{finding.Finding{Cause: "image-pull", Shape: finding.Shape{Kubernetes: "v1.30.2-eks-1", Containerd: "1.7.11", Pods: 80}},
			stall, []string{"  kubernetes: 1.30.2\n  containerd: 1.7.11\n", "pods: 5 ", "number of pods is 80"}},
		{finding.Finding{Cause: "image-pull", Shape: finding.Shape{Kubernetes: "1.12.3", Containerd: "1.2.0"}}, nil,
			[]string{"1.12.3 is replaced", "1.2.0 is replaced"}},
		{finding.Finding{Cause: "secret-cache-relist", Shape: finding.Shape{Kubernetes: "1.21"}}, nil,
			[]string{"[1.20.3, 1.21.2, 1.22.4]", "1.21 is replaced"}},
		{finding.Finding{Cause: "operator-lock-held"}, nil, []string{"name: mysql-lock", "name: control"}},
	} {
		text, err := Scenario([]finding.Finding{tt.finding}, tt.leads)
		for _, want := range tt.want {
			if !strings.Contains(string(text), want) {
				t.Errorf("want %q in\n%s%v", want, text, err)
			}
		}
	}
}

func TestNoScenario(t *testing.T) {
	// A user's rule can name anything as a bug's scenario.
	file := []finding.Lead{{Scenario: "starter.go"}}
	if _, err := Scenario([]finding.Finding{{Cause: "licence-expired"}}, file); err == nil ||
		!strings.Contains(err.Error(), "no scenario repeats the first finding, licence-expired") {
		t.Error(err)
	}
	if _, err := Scenario(nil, nil); err == nil {
		t.Error("a scenario for nothing")
	}
}

func TestKnownBugsAndTheirScenariosAgree(t *testing.T) {
	for _, name := range scenarios.Builtins() {
		plan, err := scenarios.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		source := plan.Scenario.Source
		if _, known := release.BugAt(source); !known && strings.Contains(source, "/kubernetes/kubernetes/issues/") {
			t.Errorf("%s repeats %s, which is no known bug", name, source)
		}
	}
	for _, bug := range release.Bugs() {
		if bug.Scenario == "" {
			continue
		}
		plan, err := scenarios.Load(bug.Scenario)
		if err != nil {
			t.Fatal(err)
		}
		affected := func(c scenarios.Case) bool { return bug.Releases.Include(string(c.Scenario.Cluster.Kubernetes)) }
		if plan.Scenario.Source != bug.Link || !slices.ContainsFunc(plan.Cases, affected) {
			t.Errorf("%s does not repeat %s on %s", bug.Scenario, bug.Link, bug.Releases)
		}
	}
}
