//go:build cluster

package e2e

import (
	"encoding/json"
	"testing"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

func (w *workspace) hunt(args ...string) (*process, search.Hunt) {
	w.t.Helper()
	p := w.run(append([]string{"hunt", "--format", "json", "--out", "hunt"}, args...)...)
	var hunt search.Hunt
	if err := json.Unmarshal([]byte(p.stdout.String()), &hunt); err != nil {
		w.t.Fatalf("%v:\n%s%s", err, &p.stdout, &p.stderr)
	}
	return p, hunt
}

// The shortest budget gives one pack, and one finding. This seed's pack has several cases of one bug that does
// not depend on timing. A pack is heavy, so no other test runs beside it.
func TestShortHuntFindsARealBug(t *testing.T) {
	w := newWorkspace(t)
	p, hunt := w.hunt("--kubernetes", "1.34.3", "--seed", "4", "--budget", "1s")
	if p.wantExit(0); len(hunt.Findings) == 0 {
		t.Fatalf("it found nothing:\n%s%s", &p.stdout, &p.stderr)
	}
	f := hunt.Findings[0]
	plan, err := scenarios.Load(w.path(f.Scenario))
	check(t, err)
	if s := &plan.Cases[0].Scenario; f.Known == nil || f.Hits < 3 || s.Counts().Pods != 1 || s.Symptom.Violates != f.Name() {
		t.Errorf("the finding is %+v, with the scenario %+v", f, s)
	}
}

// BenchmarkHunt counts the cases of a whole hunt, which also spends time on confirming and shrinking.
func BenchmarkHunt(b *testing.B) {
	const least = 60
	_, hunt := newWorkspace(b).hunt("--seed", "1", "--budget", "10m")
	rate := float64(hunt.Cases) / hunt.Seconds * 60
	if b.ReportMetric(rate, "cases/min"); rate < least {
		b.Errorf("%d cases in %.0f s is fewer than %d a minute", hunt.Cases, hunt.Seconds, least)
	}
}
