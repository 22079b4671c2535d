package reports

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render/escape"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Time    float64       `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
}

// writeJUnit makes a test of each verdict and of each trial. A slow trial is
// not a failure: only the gate and the expectation fail.
func (v *view) writeJUnit(w io.Writer) error {
	v.diagnose()
	cases := verdictCases(v.outcome().gate, v.outcome().expect)
	for _, t := range v.trials {
		name := fmt.Sprintf("%s round %d", t.Variant, t.Round)
		c := junitCase{Class: "trial", Name: escape.Terminal(name), Time: t.Seconds}
		if t.Valid {
			c.Output = joined("\n", lists.Map(t.output(), escape.Terminal)...)
		} else {
			c.Error = &junitProblem{"invalid", escape.Terminal(t.InvalidReason)}
		}
		cases = append(cases, c)
	}
	return encodeJUnit(w, v.run.Scenario.Name, cases)
}

func (t *trial) output() []string {
	ready := t.distribution(quantity.Ready)
	healthy, all := readyPods(t)
	lines := []string{fmt.Sprintf("%d of %s ready, p95 %s", healthy, words.Count(all, "pod"), stat(ready, stats.P95))}
	lines = append(lines, lostReadiness(t))
	lines = append(lines, lists.Unique(lists.Map(t.violations, func(v invariant.Violation) string {
		return fmt.Sprintf("violation of %s: %s", v.Name(), v.Summary)
	}))...)
	for _, f := range t.diagnosis.Findings {
		lines = append(lines, fmt.Sprintf("%s: %s", f.Cause, f.Summary))
	}
	if t.Matched != nil {
		lines = append(lines, fmt.Sprintf("matched in %s: %s", t.Matched.Component, t.Matched.Line))
	}
	largest := lists.Map(quantity.All(), func(q quantity.Quantity) string {
		if value, ok := t.largest(q.Name); ok {
			return fmt.Sprintf("%s %s", q.Name, value.Format(q.Unit))
		}
		return fmt.Sprintf("%s %s", q.Name, notMeasured)
	})
	return append(lines, "largest: "+strings.Join(largest, "; "))
}

func (c comparison) writeJUnit(w io.Writer) error {
	return encodeJUnit(w, "compare", verdictCases(c.Result, c.Expect))
}

func verdictCases(gate *compare.Result, expect *compare.Check) (cases []junitCase) {
	if gate != nil {
		cases = gateCases(gate)
	}
	if expect != nil {
		cases = append(cases, checkCase("expect", "symptom", *expect))
	}
	return cases
}

func gateCases(all *compare.Result) (cases []junitCase) {
	for _, result := range all.Each() {
		for _, c := range result.Comparisons {
			name := c.Candidate.Name
			if c.Baseline != nil {
				name += " against " + c.Baseline.Name
			}
			if len(all.Each()) > 1 {
				name += ": " + result.Title()
			}
			cases = append(cases, checkCase("gate", name, c.Check))
		}
	}
	// The overall verdict must appear, even if no single comparison has it.
	if !slices.ContainsFunc(all.Comparisons, func(c compare.Comparison) bool { return c.Verdict == all.Verdict }) {
		cases = append(cases, checkCase("gate", "whole", all.Check))
	}
	return cases
}

// checkCase makes an inconclusive check an error, as a skipped test shows green.
func checkCase(class, name string, check compare.Check) junitCase {
	c := junitCase{Class: class, Name: escape.Terminal(name), Output: escape.Terminal(check.String())}
	switch problem := (&junitProblem{string(check.Verdict), c.Output}); check.Verdict {
	case compare.Fail:
		c.Failure = problem
	case compare.Inconclusive:
		c.Error = problem
	}
	return c
}

func encodeJUnit(w io.Writer, name string, cases []junitCase) error {
	suite := junitSuite{Name: "podstall " + escape.Terminal(name), Tests: len(cases), Cases: cases}
	suite.Failures = lists.Count(cases, func(c junitCase) bool { return c.Failure != nil })
	suite.Errors = lists.Count(cases, func(c junitCase) bool { return c.Error != nil })
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	return err
}
