package diagnose

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"

	"github.com/podstall/podstall/harness/results"
)

// A failer is a test, or a run of a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func check(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func diagnose(t failer, files ...io.Reader) Diagnosis {
	t.Helper()
	evidence, err := NewEvidence("")
	check(t, err)
	for _, r := range files {
		check(t, evidence.Read("pasted", r))
	}
	d, err := evidence.Diagnose()
	check(t, err)
	return d
}

func pasted(t failer, texts ...string) Diagnosis {
	t.Helper()
	return diagnose(t, mapped(texts, func(s string) io.Reader { return strings.NewReader(s) })...)
}

func atPath(t failer, path string) *Evidence {
	t.Helper()
	evidence, err := NewEvidence("")
	check(t, err)
	check(t, evidence.ReadPath(path))
	return evidence
}

// table returns the rows of a TSV file, without its head.
func table(t failer, path string) [][]string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	rows := strings.Split(strings.TrimSpace(string(data)), "\n")[1:]
	return mapped(rows, func(row string) []string { return strings.Split(row, "\t") })
}

func causes(d Diagnosis) []finding.Cause {
	return mapped(d.Findings, func(f finding.Finding) finding.Cause { return f.Cause })
}

func text(d Diagnosis) string {
	var out strings.Builder
	d.All = true
	_ = d.WriteText(&out) // A Builder cannot fail.
	return out.String()
}

// wantCauses also holds each finding to what every finding promises.
func wantCauses(t failer, d Diagnosis, want ...finding.Cause) {
	t.Helper()
	if got := causes(d); !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v:\n%s", got, want, text(d))
	}
	for _, f := range d.Findings {
		advised := len(f.Remedies) > 0 || f.Cause == unknown && len(f.Next) > 0
		if f.Summary == "" || len(f.Evidence) == 0 || f.Check == "" || !advised {
			t.Fatalf("%s lacks a summary, evidence, a check or advice:\n%s", f.Cause, text(d))
		}
		if slices.ContainsFunc(f.RuledOut, func(e finding.Exclusion) bool { return slices.Contains(want, e.Cause) }) {
			t.Fatalf("%s rules out a cause that is found:\n%s", f.Cause, text(d))
		}
	}
}

func wantText(t *testing.T, d Diagnosis, parts ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text(d)), " ")
	for _, part := range parts {
		if !strings.Contains(flat, part) {
			t.Errorf("want %q in:\n%s", part, text(d))
		}
	}
}

func wantGapless(t failer, p *results.Pod, spans []phase.Span) {
	t.Helper()
	at := min(*cmp.Or(p.Due, &p.Created)-p.Created, 0)
	for _, s := range spans {
		if s.From != at || s.To <= s.From {
			t.Fatalf("%s: %v has a gap or an empty span", p.Name, spans)
		}
		at = s.To
	}
	if end := *cmp.Or(p.Ready, &p.ObservedFor); at != end {
		t.Fatalf("%s: %v does not end at %v", p.Name, spans, end)
	}
}
