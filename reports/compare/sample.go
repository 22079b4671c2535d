package compare

import (
	"maps"
	"slices"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// A sample is one variant's values of one quantity.
type sample struct {
	*variant
	// trials are the valid ones that have values, and invalid are those left out.
	trials, invalid []trial
	// unmeasured counts the valid trials that have no value.
	unmeasured int
}

// A trial is a record with the values that a check is about.
type trial struct {
	*record
	pods stats.Distribution
}

// sample takes a quantity's values in some batches, or with none named in all.
func (v *variant) sample(q quantity.Quantity, batches ...string) sample {
	s := sample{variant: v}
	for _, r := range v.records {
		values, names := r.values[q.Name], batches
		if len(names) == 0 {
			names = slices.Collect(maps.Keys(values))
		}
		kept := lists.FlatMap(names, func(name string) []stats.Range { return values[name] })
		switch t := (trial{r, stats.NewDistribution(kept)}); {
		case r.invalid:
			s.invalid = append(s.invalid, t)
		case len(kept) == 0:
			s.unmeasured++
		default:
			s.trials = append(s.trials, t)
		}
	}
	return s
}

// stats reduces each trial to one number: the trial is the unit, not the pod.
func (s sample) stats(stat stats.Stat) []stats.Range {
	return lists.Map(s.trials, func(t trial) stats.Range { return t.pods.Stat(stat) })
}

// usualLargest is the largest value of the median trial.
func (s sample) usualLargest() float64 {
	return stats.NewDistribution(s.stats(stats.Max)).Stat(stats.P50).Low
}

func (t trial) largest() stats.Range { return t.pods.Stat(stats.Max) }

func (s sample) byRound() map[string]trial {
	rounds := make(map[string]trial, len(s.trials))
	for _, t := range s.trials {
		rounds[t.round] = t
	}
	return rounds
}

// sharedWith keeps the trials whose round the other sample has too.
func (s sample) sharedWith(other sample) (own, others sample) {
	rounds := other.byRound()
	for _, t := range s.trials {
		if partner, ok := rounds[t.round]; ok {
			own.trials, others.trials = append(own.trials, t), append(others.trials, partner)
		}
	}
	return own, others
}
