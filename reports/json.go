package reports

import (
	"io"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

type jsonReport struct {
	Name      string        `json:"name"`
	Summary   string        `json:"summary"`
	Podstall  string        `json:"podstall"`
	StartedAt time.Time     `json:"startedAt"`
	Provider  string        `json:"provider"`
	Seed      uint64        `json:"seed"`
	Shard     results.Shard `json:"shard,omitzero"`
	Host      results.Host  `json:"host"`
	// Gate and Expect are there when the scenario sets them.
	Gate     *compare.Result                 `json:"gate,omitempty"`
	Expect   *compare.Check                  `json:"expect,omitempty"`
	Notes    []string                        `json:"notes,omitempty"`
	Scenario scenarios.Scenario              `json:"scenario"`
	Units    map[quantity.Name]quantity.Unit `json:"units"`
	Growth   []curve                         `json:"growth,omitempty"`
	Variants []jsonVariant                   `json:"variants"`
	// NewMessages are the errors and warnings that the first variant does not log.
	NewMessages []compare.NewMessage `json:"newMessages,omitempty"`
}

type jsonVariant struct {
	Name         string           `json:"name"`
	Versions     results.Versions `json:"versions"`
	Binaries     []results.Binary `json:"binaries,omitempty"`
	Reproduction *stats.Rate      `json:"reproduction,omitempty"`
	// Hot holds the functions that took most of the kubelets' CPU profiles.
	Hot    []results.HotSpot `json:"hot,omitempty"`
	Trials []jsonTrial       `json:"trials"`
}

type jsonTrial struct {
	*results.Trial
	invariant.Result
	Findings []finding.Finding `json:"findings"`
	Leads    []finding.Lead    `json:"leads,omitempty"`
	// Measurements lacks what was not measured. A nil value was not seen.
	Measurements map[quantity.Name][]*float64 `json:"measurements"`
	// Bounds holds the low and high end of each value, for a quantity that has any that is not exact.
	Bounds map[quantity.Name][][2]*float64 `json:"bounds,omitempty"`
	// Phases holds each pod's seconds, in the order of Pods.
	Phases map[phase.Phase][]float64 `json:"phases,omitempty"`
}

func (v *view) writeJSON(w io.Writer) error {
	v.diagnose()
	v.splitWaits()
	m := v.run.Manifest
	out := jsonReport{
		Name: m.Scenario.Name, Summary: v.allHeadlines()[0].Text, Podstall: m.Podstall, StartedAt: m.StartedAt,
		Provider: m.Provider, Seed: m.Seed, Shard: m.Shard, Host: m.Host, Notes: append(v.losses(), v.notes()...),
		Scenario: m.Scenario, Gate: v.outcome().gate, Expect: v.outcome().expect,
		Growth: slices.Concat(v.curves()...), Units: map[quantity.Name]quantity.Unit{}, NewMessages: v.newMessages(),
	}
	for _, q := range quantity.All() {
		out.Units[q.Name] = q.Unit
	}
	out.Variants = lists.Map(v.variants, func(vr *variant) jsonVariant {
		j := jsonVariant{Name: vr.Name, Versions: vr.versions(), Binaries: vr.Binaries}
		if vr.rate.Trials > 0 {
			j.Reproduction = &vr.rate
		}
		if i := slices.IndexFunc(v.profiled(), func(p *profiled) bool { return p.name == vr.Name }); i >= 0 {
			j.Hot = v.profiled()[i].hot()
		}
		j.Trials = lists.Map(vr.trials, newJSONTrial)
		return j
	})
	return render.JSON(w, out)
}

func newJSONTrial(t *trial) jsonTrial {
	j := jsonTrial{
		t.Trial, invariant.Result{
			Violations: append([]invariant.Violation{}, t.violations...), Unchecked: t.checked().Unchecked,
		},
		append([]finding.Finding{}, t.diagnosis.Findings...), t.diagnosis.Leads,
		map[quantity.Name][]*float64{}, map[quantity.Name][][2]*float64{}, t.phaseTimes(),
	}
	for _, q := range quantity.All() {
		values := measure.Ranges(t.values(q.Name))
		if len(values) == 0 {
			continue
		}
		j.Measurements[q.Name] = lists.Map(values, func(r stats.Range) *float64 {
			if !r.Exact() {
				return nil
			}
			return new(rounded(r.Low))
		})
		if slices.Contains(j.Measurements[q.Name], nil) {
			j.Bounds[q.Name] = lists.Map(values, func(r stats.Range) [2]*float64 {
				return [2]*float64{new(rounded(r.Low)), stats.Finite(rounded(r.High))}
			})
		}
	}
	return j
}
