package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// writeMarkdown follows the headings of Kubernetes' bug template. With a
// chartFile, it shows the chart that lies beside it.
func writeMarkdown(w io.Writer, v *view, chartFile string) error {
	scenario, err := v.run.Scenario.YAML()
	if err != nil {
		return err
	}
	fmt.Fprint(w, fitted(func(m *markdown) {
		m.whatHappened(v, chartFile)
		m.heading("What did you expect to happen?")
		m.text(v.expected())
		m.howToReproduce(v, string(scenario))
		m.anythingElse(v)
		m.environment(v)
	}))
	return nil
}

func writeComparisonMarkdown(w io.Writer, result *compare.Result) error {
	fmt.Fprint(w, fitted(func(m *markdown) {
		m.headline(gateHeadline(result))
		m.table(comparisonTable(result))
		m.text(limits(result))
		m.bullets(slices.Concat(otherReasons(result), result.Warnings))
	}))
	return nil
}

func (m *markdown) whatHappened(v *view, chartFile string) {
	m.heading("What happened?")
	for _, h := range v.headlines() {
		m.headline(h)
	}
	m.text(v.injected())
	findings := v.findings()
	for _, f := range findings[:m.room(len(findings))] {
		m.raw("**%s** (%s): %s", m.escape(string(f.Cause)), m.escape(f.Where()), m.escape(f.Summary))
	}
	m.table(v.timesTable())
	if chartFile != "" {
		m.raw("![Pods %s, by time since creation](%s)", v.gate.Metric, chartFile)
	}
	m.table(v.ratiosTable())
	if v.gated() {
		m.bullets(otherReasons(v.comparison))
	}
	m.table(v.ratesTable())
	m.table(v.deletionsTable())
}

// expected puts the scenario's own standard into words.
func (v *view) expected() string {
	s := v.run.Scenario
	var parts []string
	if y := s.Symptom; y != nil {
		if y.NotReadyAfter > 0 {
			parts = append(parts, fmt.Sprintf("Pods are ready within %s of their creation.", y.NotReadyAfter))
		}
		if y.NotDeletedAfter > 0 {
			parts = append(parts, fmt.Sprintf("Pods are gone within %s of their deletion.", y.NotDeletedAfter))
		}
		// Beside a limit in time, the message only tells this bug from others.
		if y.Log != "" && len(parts) == 0 {
			parts = append(parts, fmt.Sprintf("No log or event says %q.", y.Log))
		}
	}
	if v.gated() {
		parts = append(parts, limits(v.comparison))
	}
	if len(parts) == 0 {
		return fmt.Sprintf("Every pod is ready within %s. The scenario sets no other limit.", s.Timeout)
	}
	return strings.Join(parts, " ")
}

func (m *markdown) howToReproduce(v *view, scenario string) {
	m.heading("How can we reproduce it (as minimally and precisely as possible)?")
	m.raw("Save this as `%s`:", scenarioFile)
	m.code("yaml", scenario)
	m.code("sh", v.repeatCommand())
	m.raw("Or, without podstall, use the files that `podstall report DIR --export FOLDER` writes for each variant:")
	m.code("sh", byHand)
	var beyond []string
	for _, vr := range v.variants {
		beyond = append(beyond, beyondManifests(vr.Scenario)...)
	}
	if len(beyond) > 0 {
		m.text(fmt.Sprintf("Those files leave out the scenario's %s.", list(unique(beyond))))
	}
}

// beyondManifests names the parts of a scenario that plain objects cannot hold.
func beyondManifests(s scenarios.Scenario) []string {
	var parts []string
	note := func(used bool, part string) {
		if used {
			parts = append(parts, part)
		}
	}
	note(s.Operator != nil, "operator")
	note(len(s.Steps) > 0, "steps")
	note(len(s.Images)+len(s.Manifests) > 0, "own images and manifests")
	for _, b := range s.Batches {
		note(b.After > 0 || b.AfterReady != "" || b.Rate > 0, "launch times")
		note(b.Churn != nil, "churn")
		note(b.ReadinessGates > 0, "opening of readiness gates")
	}
	return parts
}

func (m *markdown) anythingElse(v *view) {
	m.heading("Anything else we need to know?")
	findings := v.findings()
	for _, f := range findings[:m.room(len(findings))] {
		m.raw("<details><summary>\n\nEvidence for %s (%s, round %d)\n\n</summary>", m.escape(string(f.Cause)), m.escape(f.Variant), f.Rounds[0])
		m.bullets(f.Evidence)
		m.code("text", strings.Join(f.Lines, "\n"))
		var more []string
		for _, e := range f.RuledOut {
			more = append(more, fmt.Sprintf("Not %s: %s", e.Cause, e.Why))
		}
		for _, r := range f.Remedies {
			more = append(more, fmt.Sprintf("Remedy: %s %s", r.Do, r.Limit))
		}
		m.bullets(append(more, mapped(f.Next, func(s string) string { return "Collect next: " + s })...))
		m.code("sh", f.Check)
		m.raw("</details>")
	}
	components, _ := v.components()
	differing, changed := v.settings()
	m.section("Where the pods' time went:", v.phasesTable())
	m.section("Readiness gates and the operator's locks:", v.gatesTable(), v.locksTable())
	m.section("All that differs between the variants (with the start of each program's SHA-256):", components, differing)
	m.section("Other settings that are not podstall's default:", changed)
	m.text(fmt.Sprintf("The run had %s. Times run from a pod's creation; \"> N s\" means that it had not finished when its watch ended.", v.subtitle()))
	m.bullets(v.notes())
}

func (m *markdown) environment(v *view) {
	versions := v.supportedVersionsTable()
	_, shared := v.components()
	m.heading("Kubernetes version")
	m.table(versions.columns(0, 1, 2))
	m.heading("Cloud provider")
	if v.run.Provider == "existing" {
		m.text("Not recorded: the run used an existing cluster.")
		m.heading("OS version")
		m.text("That of the nodes is not recorded. podstall itself ran on:")
	} else {
		m.text("None: every node ran on one machine.")
		m.heading("OS version")
	}
	m.table(v.hostTable())
	m.heading("Install tools")
	m.text(fmt.Sprintf("podstall %s, with its %s provider.", v.run.Podstall, v.run.Provider))
	m.heading("Container runtime (CRI) and version (if applicable)")
	m.table(versions.columns(0, 3))
	m.heading("Related plugins (CNI, CSI, ...) and versions (if applicable)")
	if m.section("These programs were the same in every variant:", shared); shared.empty() {
		m.text("No others were recorded.")
	}
}
