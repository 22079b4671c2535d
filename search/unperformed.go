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

// addUnperformed counts a trial that did not take place as written. If nothing
// is missing, it only avoided a fault, as it was allowed to.
func (t *tally) addUnperformed(missing []string) {
	if len(missing) == 0 {
		t.clean++
		return
	}
	t.invalid, t.why = t.invalid+1, missing[0]
}
