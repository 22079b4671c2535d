package scenarios

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios/internal/document"
)

const (
	// maxCases limits the product of the matrix and the variants.
	maxCases = 256
	maxAxes  = 32
	// maxExpansion limits the bytes copied: the scenario, once for each change.
	maxExpansion = 64 << 20
)

// An expansion turns a scenario into a plan, and traces each mistake back to
// the place where the value was written.
type expansion struct {
	*decoder
	scenario *Scenario
	checked  checkedBatches
}

// A change is one value of an axis, or one setting of a variant.
type change struct {
	path  valuePath
	value json.RawMessage
	// origin is the field of the matrix or the variants that holds it.
	origin string
}

// A choice is a value of an axis, a variant, or a combination of those.
type choice struct {
	labels  []string
	changes []change
}

func expand(s *Scenario, d *decoder, overrides []Override) (*Plan, error) {
	s, err := s.normalized()
	if err != nil {
		return nil, err
	}
	x := &expansion{decoder: d, checked: checkedBatches{}, scenario: s}
	for _, o := range overrides {
		if err := x.override(o); err != nil {
			at := document.Position{Source: o.String()}
			x.problems = append(x.problems, document.Problem{At: at, Message: err.Error()})
		}
	}
	// A second copy drops the empty lists that overrides leave behind.
	if x.scenario, err = x.scenario.normalized(); err != nil {
		return nil, err
	}
	cases := x.cases(x.combinations())
	if err := x.problems.Err(); err != nil {
		return nil, err
	}
	x.scenario.setRunDefaults()
	return &Plan{Scenario: *x.scenario, Cases: cases}, nil
}

// combinations returns every combination of the axes' values and the variants. The last varies fastest.
func (x *expansion) combinations() []choice {
	if err := x.scenario.checkExpansion(); err != nil {
		x.problems = append(x.problems, document.Problem{At: x.locate("matrix"), Message: err.Error()})
		return nil
	}
	var dimensions [][]choice
	found := findProblems(func(at place) {
		dimensions = append(x.scenario.Matrix.choices(at.child("matrix")), x.variants(at.child("variants")))
	})
	x.problems = append(x.problems, x.trace(found, nil)...)
	combinations := []choice{{}}
	for _, dimension := range dimensions {
		if len(dimension) == 0 {
			continue
		}
		var crossed []choice
		for _, a := range combinations {
			for _, b := range dimension {
				crossed = append(crossed,
					choice{slices.Concat(a.labels, b.labels), slices.Concat(a.changes, b.changes)})
			}
		}
		combinations = crossed
	}
	return combinations
}

// checkExpansion refuses what is too large to expand, before any of it is.
func (s *Scenario) checkExpansion() error {
	cases, changes := max(1, len(s.Variants)), 0
	for _, axis := range s.Matrix {
		cases = min(cases*max(1, len(axis.Values)), maxCases+1)
	}
	for _, variant := range s.Variants {
		changes = max(changes, len(variant.Set))
	}
	data, err := json.Marshal(s)
	switch {
	case len(s.Matrix) > maxAxes:
		return fmt.Errorf("the matrix has %d paths, and the limit is %d", len(s.Matrix), maxAxes)
	case cases > maxCases:
		return fmt.Errorf("the matrix and variants exceed the limit of %d combinations; list fewer values", maxCases)
	case cases*(1+len(s.Matrix)+changes)*len(data) > maxExpansion:
		return fmt.Errorf("expanding the matrix and variants would copy more than the limit of %d MiB; "+
			"split it into several scenarios", maxExpansion>>20)
	}
	return err
}

func (m Matrix) choices(at place) [][]choice {
	axes := make([][]choice, len(m))
	for n, axis := range m {
		at := at.key(axis.Path)
		p, ok := variablePath(at, axis.Path)
		if !ok || at.refuseIf(len(axis.Values) == 0, "needs at least one value") {
			continue
		}
		for i, value := range axis.Values {
			c := choice{changes: []change{{p, value, at.path.Index(i).String()}}}
			if len(axis.Values) > 1 {
				c.labels = []string{m.label(p, value, i)}
			}
			axes[n] = append(axes[n], c)
		}
	}
	return axes
}

func (x *expansion) variants(at place) []choice {
	var choices []choice
	seen := map[string]bool{}
	for i, variant := range x.scenario.Variants {
		name := at.index(i).child("name")
		validateName(name, variant.Name)
		name.refuseIf(seen[variant.Name], "another variant is also named %q", variant.Name)
		seen[variant.Name] = true

		c := choice{labels: []string{variant.Name}}
		// Sorted, a field comes before the fields inside it.
		for _, written := range slices.Sorted(maps.Keys(variant.Set)) {
			at := at.index(i).child("set").key(written)
			if p, ok := variablePath(at, written); ok {
				c.changes = append(c.changes, change{p, variant.Set[written], at.path.String()})
			}
		}
		choices = append(choices, c)
	}
	return choices
}

// variablePath parses a path that is to differ between variants.
func variablePath(at place, written string) (valuePath, bool) {
	fixed := []string{"apiVersion", "name", "matrix", "variants", "trials", "maxTrials", "gate", "gates"}
	p, err := parsePath(written)
	if !at.refuseIf(err != nil, "%v", err) {
		at.refuseIf(slices.Contains(fixed, p.top()),
			"%s applies to the whole run, and cannot differ between variants", p.top())
	}
	return p, !at.failed()
}

func (x *expansion) cases(combinations []choice) []Case {
	base := *x.scenario
	base.Matrix, base.Variants = nil, nil

	var cases []Case
	var order []document.Problem
	affected := map[document.Problem][]string{}
	for _, c := range combinations {
		s, found := x.resolve(&base, c.changes)
		name := caseName(c.labels, s, cases)
		cases = append(cases, Case{Name: name, Scenario: *s})
		for _, p := range found {
			if affected[p] == nil {
				order = append(order, p)
			}
			affected[p] = append(affected[p], name)
		}
	}
	for _, p := range order {
		if names := affected[p]; len(names) < len(cases) {
			p.Message += " (in variant " + names[0] + ")"
		}
		x.problems = append(x.problems, p)
	}
	return cases
}

// resolve applies one case's changes to a copy of base, fills in the defaults, and validates the result.
func (x *expansion) resolve(base *Scenario, changes []change) (*Scenario, document.Problems) {
	s := new(fields.Copy(*base))
	var found document.Problems
	origins := map[string]string{}
	for _, c := range changes {
		if x.isSpoiled(c.origin) {
			continue
		}
		name, err := s.set(c.path, c.value)
		if err != nil {
			found = append(found, document.Problem{At: x.locate(c.origin), Field: c.origin, Message: err.Error()})
			continue
		}
		// Refuse to overwrite an earlier change: the variant would be named after a value that it does not have.
		for earlier := range origins {
			if document.Within(earlier, name) {
				found = append(found, document.Problem{At: x.locate(c.origin), Field: name,
					Message: "the matrix varies this too; keep one of the two"})
				break
			}
		}
		origins[name] = c.origin
	}
	s.setDefaults()
	invalid := findProblems(func(at place) { s.validate(at, x.checked) })
	return s, append(found, x.trace(invalid, origins)...)
}

// trace gives each problem its position. If a change in origins set the field, that is the change's position.
func (x *expansion) trace(problems document.Problems, origins map[string]string) document.Problems {
	for i, p := range problems {
		origin, _ := closest(origins, p.Field)
		problems[i].At = x.locate(cmp.Or(origin, p.Field))
	}
	return slices.DeleteFunc(problems, func(p document.Problem) bool { return x.isSpoiled(p.Field) })
}

// isSpoiled reports whether the decoder has already reported a mistake in a field, or in one around it.
func (x *expansion) isSpoiled(name string) bool {
	_, spoiled := closest(x.spoiled, name)
	return spoiled
}

// locate returns where a field was written. For a field that was left out, it uses the field around it.
func (x *expansion) locate(name string) document.Position {
	if at, ok := closest(x.positions, name); ok {
		return at
	}
	return document.Position{Source: x.source}
}

// relocate records that a field and everything inside it now come from an override.
func (x *expansion) relocate(name string, to document.Position) {
	maps.DeleteFunc(x.positions, func(inner string, _ document.Position) bool { return document.Within(inner, name) })
	x.positions[name] = to
}

// closest looks up a field, or else the innermost field around it.
func closest[T any](byField map[string]T, name string) (T, bool) {
	for {
		value, ok := byField[name]
		cut := strings.LastIndexAny(name, ".[")
		if ok || cut < 0 {
			return value, ok
		}
		name = name[:cut]
	}
}
