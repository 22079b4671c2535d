package search

import (
	"slices"

	"github.com/podstall/podstall/harness/results"
)

// unperformed says what should have taken place in a trial, and did not.
func (l Lab) unperformed(trial *results.Trial) []string {
	rest := *trial
	rest.Omissions = slices.DeleteFunc(slices.Clone(trial.Omissions), func(o results.Omission) bool {
		return l.mayAvoidFaults && (o.Kind == results.FaultNotApplied || o.Kind == results.OperatorFaultNotApplied)
	})
	return rest.Unperformed()
}
