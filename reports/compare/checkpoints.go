package compare

import (
	"fmt"
	"math"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// A checkpoint is a number of rounds after which the gate is checked, with the error rate
// that each comparison may use there. Checking after every round at the full
// rate would sooner or later give a false verdict.
type checkpoint struct {
	rounds int
	alpha  float64
}

// planCheckpoints doubles the rounds from trials up to maxTrials.
func planCheckpoints(trials, maxTrials, comparisons int) []checkpoint {
	var checkpoints []checkpoint
	remaining := stats.ErrorRate / float64(comparisons)
	for n := max(1, trials); n < maxTrials; n *= 2 {
		share := remaining / (1 + math.Ceil(math.Log2(float64(maxTrials)/float64(n))))
		// With few rounds, the smallest possible error rate is the chance that all of them agree.
		// A checkpoint gets that much if enough is left for the others, and is otherwise skipped.
		if least := math.Pow(2, float64(1-n)); least > share {
			if share = least; share > remaining*2/3 {
				continue
			}
		}
		checkpoints = append(checkpoints, checkpoint{n, share})
		remaining -= share
	}
	return append(checkpoints, checkpoint{max(trials, maxTrials), remaining})
}

// checkpointsAhead begins with the checkpoint that the run has reached or is working towards.
// It also returns the rounds that the run should have by then.
func checkpointsAhead(run *results.Run) (checkpoints []checkpoint, rounds int) {
	s := run.Scenario
	// A shard cannot see the verdict, so a sharded run never grows.
	if len(s.AllGates()) == 0 || run.Shard.Count > 1 || len(run.Dirs) > 1 {
		s.MaxTrials = 0
	}
	for _, t := range run.Trials {
		rounds = max(rounds, t.Round)
	}
	checkpoints = planCheckpoints(s.Trials, s.MaxTrials, comparisons(s, len(run.Variants)))
	for len(checkpoints) > 1 && checkpoints[0].rounds < rounds {
		checkpoints = checkpoints[1:]
	}
	return checkpoints, max(rounds, checkpoints[0].rounds)
}

// comparisons counts those among which a checkpoint's error rate is shared.
func comparisons(s scenarios.Scenario, variants int) int {
	return max(1, len(s.AllGates())) * max(1, variants-1)
}

// A Plan says what a run must hold for a verdict, at the checkpoint that it has reached.
type Plan struct {
	// Rounds is how many trials each variant should have.
	Rounds int
	// ErrorRate is the checkpoint's share, for all of its gates and candidates.
	ErrorRate float64
}

// PlanOf returns the plan of a run.
func PlanOf(run *results.Run) Plan {
	checkpoints, rounds := checkpointsAhead(run)
	return Plan{rounds, checkpoints[0].alpha * float64(comparisons(run.Scenario, len(run.Variants)))}
}

// Rounds says how many rounds the run should have in all: its scenario's trials,
// and more, up to maxTrials, for as long as its gates together are inconclusive.
func Rounds(run *results.Run) int {
	checkpoints, _ := checkpointsAhead(run)
	if len(checkpoints) > 1 && len(run.Trials) >= checkpoints[0].rounds*len(run.Variants) {
		if result, err := Judge(run.Scenario.AllGates(), FromRun(run)); err == nil && result.Verdict == Inconclusive {
			return checkpoints[1].rounds
		}
	}
	return checkpoints[0].rounds
}

// PlanWarnings says, before any time is spent, why a plan's gate could not pass.
func PlanWarnings(plan scenarios.Plan) []string {
	s := plan.Scenario
	if len(s.AllGates()) == 0 {
		return nil
	}
	for _, g := range s.AllGates() {
		if _, limited := g.Limit(); len(plan.Cases) < 2 && !limited {
			return []string{"the gate has one variant and nothing to compare it with; " +
				"add a second variant, or set gate.max"}
		}
	}
	checkpoints := planCheckpoints(s.Trials, s.MaxTrials, comparisons(s, len(plan.Cases)))
	last := checkpoints[len(checkpoints)-1]
	if needed := stats.Paired.FewestTrials(last.alpha); last.rounds < needed {
		return []string{fmt.Sprintf("the gate cannot reach a verdict with %s; use --trials %d or more",
			words.Count(last.rounds, "trial"), needed)}
	}
	return nil
}
