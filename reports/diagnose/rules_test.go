package diagnose

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/podstall/podstall/internal/doctable"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// wantFirst holds some text to its first cause, however its lines end.
func wantFirst(t *testing.T, input string, want finding.Cause) Diagnosis {
	t.Helper()
	d := pasted(t, input)
	got := rule.Harmless
	if len(d.Findings) > 0 {
		got = d.Findings[0].Cause
	}
	if got != want {
		t.Fatalf("got %s, want %s, for:\n%.2000s\n%s", got, want, input, text(d))
	}
	wantCauses(t, d, causes(d)...)
	if !strings.HasPrefix(input, "\x1f") {
		if saved := text(pasted(t, "\ufeff"+strings.ReplaceAll(input, "\n", "\r\n"))); saved != text(d) {
			t.Errorf("as Windows saves it, got\n%s\nwant\n%s", saved, text(d))
		}
	}
	return d
}

func TestExamples(t *testing.T) {
	for _, r := range builtIn().All() {
		if len(r.Messages) > 0 && len(r.Examples) == 0 {
			t.Errorf("%s has messages, and no example of them", r.Name)
		}
		for _, e := range r.Examples {
			t.Run(r.Name, func(t *testing.T) { wantText(t, wantFirst(t, e.Text, cmp.Or(e.Want, r.Cause)), e.Says...) })
		}
	}
}

func TestPastes(t *testing.T) {
	for _, cells := range table(t, "testdata/pastes/expected.tsv") {
		t.Run(cells[0], func(t *testing.T) {
			input, err := os.ReadFile(filepath.Join("testdata/pastes", cells[0]))
			check(t, err)
			wantFirst(t, string(input), finding.Cause(cells[2]))
		})
	}
}

func TestBundles(t *testing.T) {
	for _, cells := range table(t, "testdata/bundles/expected.tsv") {
		t.Run(cells[0], func(t *testing.T) {
			d, err := atPath(t, filepath.Join("testdata/bundles", cells[0])).Diagnose()
			check(t, err)
			wantCauses(t, d, causes(d)...)
			if got := cmp.Or(cmp.Or(causes(d)...), rule.Harmless); string(got) != cells[2] {
				t.Errorf("want %s, got:\n%s", cells[2], text(d))
			}
		})
	}
}

func TestProseAfterAnEventIsNotQuoted(t *testing.T) {
	d, err := atPath(t, "testdata/bundles/prose-after-event.txt").Diagnose()
	check(t, err)
	if out := text(d); !strings.Contains(out, "failed to sync secret cache") || strings.Contains(out, "mornings") {
		t.Errorf("got:\n%s", out)
	}
}

func TestDocsListTheCauses(t *testing.T) {
	var rows [][]string
	for _, r := range builtIn().All() {
		if r.Name == string(r.Cause) {
			rows = append(rows, []string{"`" + r.Name + "`", r.When})
		} else if r.IsCause() && builtIn().Named(string(r.Cause)) == nil {
			t.Errorf("%s has a cause with no file of its own", r.Name)
		}
	}
	doctable.Check(t, "../../docs/reference/diagnosing.md", "causes", []string{"Cause", "Named when"}, rows)
}
