package redact

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/fieldclass"
)

// Run returns a copy of the run with the user's names and values replaced. Its
// trials and pods keep their order.
func (r *Redactor) Run(stored *results.Run) *results.Run {
	r.readScenarios(scenariosOf(stored))
	run := Copy(r, *stored)
	run.Command, run.Scenario = nil, scenarioOf(run.Variants, run.Scenario)
	return &run
}

// WithoutValues returns a copy of the run that keeps the user's names, but not
// the free-text values, and the Redactor for what is derived from it. That is nil
// if no such value can have reached the cluster, whose messages then stay whole.
func WithoutValues(stored *results.Run) (*results.Run, *Redactor) {
	if stored.Provider == "existing" || hasValues(stored) {
		r := &Redactor{keepNames: true}
		return r.Run(stored), r
	}
	run := *stored
	run.Command, run.Variants = nil, slices.Clone(run.Variants)
	run.Scenario.Description, run.Scenario.Source = "", ""
	for i := range run.Variants {
		v := &run.Variants[i]
		v.Scenario.Description, v.Scenario.Source, v.Binaries = "", "", Copy(&Redactor{keepNames: true}, v.Binaries)
	}
	return &run, nil
}

// hasValues reports whether a run's scenarios have anything to replace but names.
func hasValues(stored *results.Run) bool {
	r := &Redactor{keepNames: true}
	all := scenariosOf(stored)
	// If nothing else is private, a symptom's text that a component wrote is not either.
	if slices.ContainsFunc(stored.Trials, func(t results.Trial) bool { return t.Matched != nil }) {
		for i, s := range all {
			if y := stored.Scenario.Symptom; y != nil && s.Symptom != nil && s.Symptom.Log == y.Log {
				all[i].Symptom = nil
			}
		}
	}
	r.readScenarios(all)
	// A matrix or a variant may also have a value that another one overrode.
	for _, s := range all {
		for _, public := range fields.Members(r.scenario(s)) {
			r.Key(string(public))
		}
	}
	for _, axis := range stored.Scenario.Matrix {
		for _, value := range axis.Values {
			r.Quote(string(value))
		}
	}
	for _, v := range stored.Scenario.Variants {
		for _, value := range v.Set {
			r.Quote(string(value))
		}
	}
	return len(r.lost)+len(r.counts) > 0
}

func scenariosOf(run *results.Run) []scenarios.Scenario {
	own := lists.Map(run.Variants, func(v results.Variant) scenarios.Scenario { return v.Scenario })
	return slices.Insert(own, 0, run.Scenario)
}

// readScenarios settles the aliases of names, and then those of values, before
// any other text can use them.
func (r *Redactor) readScenarios(all []scenarios.Scenario) {
	for _, s := range all {
		fieldclass.Redact(s, namesOnly{r})
	}
	for _, s := range all {
		r.scenario(s)
	}
}

// namesOnly registers the names that are kept, and the batches, and changes no other text.
type namesOnly struct{ *Redactor }

func (namesOnly) Quote(text string) string { return text }
func (namesOnly) Value(text string) string { return text }

func (n namesOnly) Key(text string) string {
	if n.keepNames {
		return n.Redactor.Key(text)
	}
	return text
}

func (r *Redactor) scenario(s scenarios.Scenario) scenarios.Scenario {
	s, lost := fieldclass.Redact(s, r)
	r.lost = append(r.lost, lost...)
	return s
}

// Lost lists the paths of the scenario where redaction may have changed what it does.
func (r *Redactor) Lost() []string {
	if r == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(r.lost)))
}

// scenarioOf writes a scenario afresh from its variants, as a matrix's paths and
// values may hold anything. Each variant sets the whole of a field that differs.
func scenarioOf(variants []results.Variant, s scenarios.Scenario) scenarios.Scenario {
	if len(variants) == 0 {
		return s
	}
	expect := s.Expect
	s = variants[0].Scenario
	s.Expect = expect
	base := fields.Members(s)
	for i, v := range variants {
		set := fields.Members(v.Scenario)
		for name := range base {
			if set[name] == nil {
				set[name] = json.RawMessage("null")
			}
		}
		maps.DeleteFunc(set, func(name string, value json.RawMessage) bool { return bytes.Equal(value, base[name]) })
		// A file may not give a variant every name that a matrix can.
		const longest = 63
		name := strings.NewReplacer("=", "-", ",", "_").Replace(v.Name)
		taken := slices.ContainsFunc(s.Variants, func(v scenarios.Variant) bool { return v.Name == name })
		if taken || len(name) > longest {
			name = fmt.Sprint("variant-", i+1)
		}
		s.Variants = append(s.Variants, scenarios.Variant{Name: name, Set: set})
	}
	return s
}
