package reports

import (
	"fmt"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/compare"
)

// The exit codes of podstall's commands.
const (
	ExitOK           = 0
	ExitFailed       = 1
	ExitUsage        = 2
	ExitInconclusive = 3
	ExitBroken       = 4
	ExitInterrupted  = 130
)

// Judge returns the code with which `podstall run` exits after a run, and unless
// that is 0, a few words on why. The report's headline gives the full reason.
func Judge(run *results.Run) (exitCode int, why string) {
	return outcomeOf(run, compare.FromRun(run)).exit()
}

// ExitCode returns the exit code for a verdict on valid trials.
func ExitCode(v compare.Verdict) int {
	switch v {
	case compare.Pass:
		return ExitOK
	case compare.Fail:
		return ExitFailed
	}
	return ExitInconclusive
}

// An outcome is what a run comes to. Its headlines and its exit code both follow from it.
type outcome struct {
	run *results.Run
	// gate and expect are nil where the scenario asks for none, or the run is a
	// shard that holds too little to tell.
	gate    *compare.Result
	expect  *compare.Check
	verdict compare.Verdict
	// decided is set if the verdict is that of the whole run.
	decided bool
}

func outcomeOf(run *results.Run, src *compare.Source) outcome {
	o := outcome{run: run, verdict: compare.Pass}
	switch gates, expect := src.Gates(), src.Expect(); {
	case run.Shard.Count > 1:
		// A shard can prove that the symptom showed, but not that it did not.
		if expect != nil && expect.Verdict != compare.Inconclusive {
			o.expect, o.verdict = expect, expect.Verdict
		}
	case len(gates) > 0 || expect != nil:
		result, err := compare.Decide(gates, src)
		if err != nil {
			o.expect, o.gate = expect, &compare.Result{Gate: gates[0], Check: compare.Check{
				Verdict: compare.Inconclusive, Reason: fmt.Sprintf("The gate could not be applied: %v.", err),
			}}
			if o.verdict = compare.Inconclusive; expect != nil {
				o.verdict = o.verdict.And(expect.Verdict)
			}
			break
		}
		o.gate, o.expect, o.verdict, o.decided = result.GatesAlone(), expect, result.Verdict, true
	}
	return o
}

// exit ranks a failure that valid trials prove above a broken trial, and that
// above an open answer. Only a pass that was decided stands beside invalid trials.
func (o outcome) exit() (code int, why string) {
	invalid := lists.Filter(o.run.Trials, func(t results.Trial) bool { return !t.Valid })
	switch {
	case o.gate != nil && o.gate.Verdict == compare.Fail:
		return ExitFailed, "the gate failed"
	case o.verdict == compare.Fail:
		return ExitFailed, "the scenario's expect was not met"
	case len(invalid) > 0 && (o.verdict != compare.Pass || !o.decided):
		return ExitBroken, fmt.Sprintf("%d of %d trials were invalid, the first because: %q",
			len(invalid), len(o.run.Trials), invalid[0].InvalidReason)
	case o.verdict != compare.Pass:
		return ExitInconclusive, "inconclusive: these trials can neither pass nor fail"
	}
	return ExitOK, ""
}
