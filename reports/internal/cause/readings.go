package cause

import (
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

// declaredOutages returns the trial's, if there is a trial.
func (f *facts) declaredOutages() []results.Outage { return orZero(f.trial).Outages }

func rate(counter *measure.Series, from, to float64) (perSecond float64, ok bool) {
	gained, elapsed := counter.Gained(from, to)
	return gained / elapsed, elapsed > 0
}

func peak(readings []results.Reading) (most float64) {
	for _, r := range readings {
		most = max(most, r.Value)
	}
	return most
}
