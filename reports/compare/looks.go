package compare

import (
	"fmt"
	"math"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// A look is a number of rounds at which the gate is tried, with the error rate
// that each comparison may spend there. Trying after every round at the full
// rate would sooner or later give a false verdict.
type look struct {
	rounds int
	alpha  float64
}

// planLooks doubles the rounds from trials up to maxTrials.
func planLooks(trials, maxTrials, comparisons int) []look {
	var looks []look
	remaining := stats.ErrorRate / float64(comparisons)
	for n := max(1, trials); n < maxTrials; n *= 2 {
		share := remaining / (1 + math.Ceil(math.Log2(float64(maxTrials)/float64(n))))
		// Few rounds can only spend the chance that all of them agree. A look
		// gets that much if enough is left for the others, and is else skipped.
		if least := math.Pow(2, float64(1-n)); least > share {
			if share = least; share > remaining*2/3 {
				continue
			}
		}
		looks = append(looks, look{n, share})
		remaining -= share
	}
	return append(looks, look{max(trials, maxTrials), remaining})
}

// looksAhead begins with the look that the run has reached or is working towards.
// It also returns the rounds that the run should have by then.
func looksAhead(run *results.Run) (looks []look, rounds int) {
	s := run.Scenario
	// A shard cannot see the verdict, so a sharded run never grows.
	if len(s.AllGates()) == 0 || run.Shard.Count > 1 || len(run.Dirs) > 1 {
		s.MaxTrials = 0
	}
	for _, t := range run.Trials {
		rounds = max(rounds, t.Round)
	}
	looks = planLooks(s.Trials, s.MaxTrials, comparisons(s, len(run.Variants)))
	for len(looks) > 1 && looks[0].rounds < rounds {
		looks = looks[1:]
	}
	return looks, max(rounds, looks[0].rounds)
}

// comparisons counts those among which a look's error rate is shared.
func comparisons(s scenarios.Scenario, variants int) int {
	return max(1, len(s.AllGates())) * max(1, variants-1)
}

// A Plan says what a run must hold for a verdict, at the look that it has reached.
type Plan struct {
	// Rounds is how many trials each variant should have.
	Rounds int
	// ErrorRate is the look's share, for all of its gates and candidates.
	ErrorRate float64
}

// PlanOf returns the plan of a run.
func PlanOf(run *results.Run) Plan {
	looks, rounds := looksAhead(run)
	return Plan{rounds, looks[0].alpha * float64(comparisons(run.Scenario, len(run.Variants)))}
}

// Rounds says how many rounds the run should have in all: its scenario's trials,
// and more, up to maxTrials, for as long as its gates together are inconclusive.
func Rounds(run *results.Run) int {
	looks, _ := looksAhead(run)
	if len(looks) > 1 && len(run.Trials) >= looks[0].rounds*len(run.Variants) {
		if result, err := Judge(run.Scenario.AllGates(), FromRun(run)); err == nil && result.Verdict == Inconclusive {
			return looks[1].rounds
		}
	}
	return looks[0].rounds
}

// PlanWarnings says, before any time is spent, why a plan's gate could not pass.
func PlanWarnings(plan scenarios.Plan) []string {
	s := plan.Scenario
	if len(s.AllGates()) == 0 {
		return nil
	}
	for _, g := range s.AllGates() {
		if _, limited := g.Limit(); len(plan.Cases) < 2 && !limited {
			return []string{"the gate has one variant and nothing to compare it with; add a second variant, or set gate.max"}
		}
	}
	looks := planLooks(s.Trials, s.MaxTrials, comparisons(s, len(plan.Cases)))
	last := looks[len(looks)-1]
	if needed := stats.Paired.FewestTrials(last.alpha); last.rounds < needed {
		return []string{fmt.Sprintf("the gate cannot reach a verdict with %s; use --trials %d or more", words.Count(last.rounds, "trial"), needed)}
	}
	return nil
}
