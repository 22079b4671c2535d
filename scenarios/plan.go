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
	// Scenario has its overrides applied, and keeps its matrix. What holds for
	// the whole run (trials, timeout, gate) is defaulted. The cluster, batches
	// and operator stay as written, since a variant can change their defaults.
	Scenario Scenario `json:"scenario"`
	// Cases are the variants to run. The first is the baseline.
	Cases []Case `json:"cases"`
}

// A Case is one variant, resolved: defaulted, valid, and with no matrix or
// variants of its own.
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
	var found document.Problems
	for _, err := range mistakes(p.Scenario.validateRun) {
		found = append(found, document.Problem{Field: err.Field, Message: document.Describe(err)})
	}
	seen, checked := map[string]bool{}, checkedBatches{}
	for _, c := range p.Cases {
		at := document.Position{Source: fmt.Sprintf("case %q", c.Name)}
		if !caseNamePattern.MatchString(c.Name) || seen[c.Name] {
			found = append(found, document.Problem{At: at, Field: "name",
				Message: "must be unique, start with a letter or digit, and hold only those and ._+,=-"})
		}
		seen[c.Name] = true
		if len(c.Scenario.Matrix)+len(c.Scenario.Variants) > 0 {
			found = append(found, document.Problem{At: at,
				Message: "has a matrix or variants of its own; expand it with Scenario.Plan"})
		}
		for _, err := range c.Scenario.validate(checked) {
			found = append(found, document.Problem{At: at, Field: err.Field, Message: document.Describe(err)})
		}
	}
	return found.Err()
}

// HostAccess lists what the plan asks for that can reach the host, one line
// each, safe to print. A plan from a stranger may run only if there is nothing.
//
// It works from lists of what is known to be harmless, so a field that a later
// Kubernetes adds, or one in odd letter case, is listed rather than let by.
func (p *Plan) HostAccess() []string {
	audit := fieldclass.NewAudit()
	for i := range p.Cases {
		s := &p.Cases[i].Scenario
		audit.Add(reflect.ValueOf(s), map[string][]string{
			fieldclass.Version: spell(s.OwnFolders...), fieldclass.KindConfig: builtinKindConfigs(),
		})
	}
	for i, line := range audit.Lines {
		audit.Lines[i] = document.Printable(line)
	}
	return audit.Lines
}
