package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"

	"github.com/podstall/podstall/scenarios/fieldclass"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// A Matrix lists values for paths, in the order written.
type Matrix []Axis

// An Axis is one path of a matrix with its values.
type Axis struct {
	Path   string
	Values []json.RawMessage
}

// A Variant is a named set of changes to a scenario.
type Variant struct {
	Name string `json:"name"`
	// Set maps paths such as batches.drivers.pods to their values.
	Set map[string]json.RawMessage `json:"set,omitempty"`
}

// A Plan is a scenario with its matrix and variants expanded.
type Plan struct {
	// Scenario has its overrides applied, and keeps its matrix. Only trials, timeout and
	// gates have their defaults filled in, because a variant can change the other defaults.
	Scenario Scenario `json:"scenario"`
	// Cases are the variants to run. The first is the baseline.
	Cases []Case `json:"cases"`
}

// A Case is one variant, ready to run: it is valid, has its defaults, and has no matrix or variants.
type Case struct {
	Name     string   `json:"name"`
	Scenario Scenario `json:"scenario"`
}

// Plan expands s, with overrides, as Load does a file. It leaves s unchanged.
func (s *Scenario) Plan(overrides ...Override) (*Plan, error) {
	return expand(s, newDecoder("", ""), overrides)
}

var caseNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+,=-]{0,199}$`)

// Validate checks a plan that was built or changed by hand.
func (p *Plan) Validate() error {
	if p == nil || len(p.Cases) == 0 {
		return errors.New("the plan has no cases; make it with Load, Parse or Scenario.Plan")
	}
	problems := findProblems(p.Scenario.validateRun)
	seen, checked := map[string]bool{}, checkedBatches{}
	for _, c := range p.Cases {
		for _, problem := range findProblems(func(at place) {
			at.child("name").refuseIf(!caseNamePattern.MatchString(c.Name) || seen[c.Name],
				"must be unique, start with a letter or digit, and have only letters, digits and ._+,=- characters")
			at.child("scenario").refuseIf(len(c.Scenario.Matrix)+len(c.Scenario.Variants) > 0,
				"has a matrix or variants of its own; expand it with Scenario.Plan")
			c.Scenario.validate(at, checked)
		}) {
			problem.At.Source = fmt.Sprintf("case %q", c.Name)
			problems = append(problems, problem)
		}
		seen[c.Name] = true
	}
	return problems.Err()
}

// HostAccess lists the settings of the plan that can reach the host, one line each,
// safe to print. An untrusted plan may run only if the list is empty.
//
// It lists everything that is not known to be harmless. That includes a field that
// a later Kubernetes adds, and a field written in the wrong letter case.
func (p *Plan) HostAccess() []string {
	audit := fieldclass.NewAudit()
	for i := range p.Cases {
		s := &p.Cases[i].Scenario
		audit.Add(reflect.ValueOf(s), map[string][]string{
			fieldclass.Version: asStrings(s.OwnFolders...), fieldclass.KindConfig: builtinKindConfigs(),
		})
	}
	for i, line := range audit.Lines {
		audit.Lines[i] = document.Printable(line)
	}
	return audit.Lines
}
