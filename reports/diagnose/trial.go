package diagnose

import (
	"errors"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/internal/cause"
	"github.com/podstall/podstall/reports/internal/rule"
)

// Rules say which messages mean which cause. The zero value is podstall's own.
type Rules struct{ set *rule.Set }

// LoadRules returns podstall's own rules and those in a folder's .yaml files.
func LoadRules(dir string) (Rules, error) {
	set, err := cause.LoadRules(dir)
	return Rules{set}, err
}

// Trial diagnoses a stored trial, node by node. An invalid trial has no
// findings, as it says nothing about the system under test.
func Trial(t *results.Trial) (Diagnosis, error) {
	result, err := cause.Trial(t, nil)
	return Diagnosis(result), err
}

// Run diagnoses each trial of a run. Trials of one variant that show the same
// cause on the same node share a finding, with the figures of the worst.
func Run(run *results.Run) (Diagnosis, error) { return Rules{}.Run(run) }

// Run is the function Run, by these rules.
func (r Rules) Run(run *results.Run) (Diagnosis, error) {
	if !slices.ContainsFunc(run.Trials, func(t results.Trial) bool { return t.Valid }) {
		return Diagnosis{}, ErrNoValidTrial
	}
	result, err := cause.Run(run, r.set)
	return Diagnosis(result), err
}

// ErrNoValidTrial means that a run has nothing to judge, which is not the same
// as finding nothing wrong.
var ErrNoValidTrial = errors.New("the run has no valid trial to diagnose; `podstall report` shows why")

// Changes returns the remedies for a trial's findings, strongest first, and then
// those for its longest phase. It leaves out those that its kubelet lacks.
func Changes(t *results.Trial) ([]Remedy, error) { return cause.Changes(t) }
