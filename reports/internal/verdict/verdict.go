// Package verdict is the one place that decides what a run comes to: its
// headlines and its exit code.
package verdict

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
)

// The exit codes of a run. The others, for bad usage and an interrupt, are the command's.
const (
	exitOK           = 0
	exitFailed       = 1
	exitInconclusive = 3
	exitBroken       = 4
)

// ExitCode returns the exit code for a verdict on valid trials.
func ExitCode(v compare.Verdict) int {
	switch v {
	case compare.Pass:
		return exitOK
	case compare.Fail:
		return exitFailed
	}
	return exitInconclusive
}

// A Verdict is the outcome of a run.
type Verdict struct {
	// Gate and Expect are nil where the scenario asks for none, or the run is a
	// shard that holds too little to tell.
	Gate   *compare.Result
	Expect *compare.Check

	ExitCode int
	// Why is empty for an exit code of 0. It is brief, as the headlines have the reasons.
	Why string

	run *results.Run
}

// Of judges a run.
func Of(run *results.Run) Verdict {
	v, src := Verdict{run: run}, compare.FromRun(run)
	verdict, decided := compare.Pass, false
	switch gates, expect := src.Gates(), src.Expect(); {
	case run.Shard.Count > 1:
		// A shard can prove that the symptom showed, but not that it did not.
		if expect != nil && expect.Verdict != compare.Inconclusive {
			v.Expect, verdict = expect, expect.Verdict
		}
	case len(gates) > 0 || expect != nil:
		result, err := compare.Decide(gates, src)
		if err != nil {
			v.Expect, v.Gate = expect, &compare.Result{Gate: gates[0], Check: compare.Check{
				Verdict: compare.Inconclusive, Reason: fmt.Sprintf("The gate could not be applied: %v.", err),
			}}
			if verdict = compare.Inconclusive; expect != nil {
				verdict = verdict.And(expect.Verdict)
			}
			break
		}
		v.Gate, v.Expect, verdict, decided = result.GatesAlone(), expect, result.Verdict, true
	}
	v.ExitCode, v.Why = v.exit(verdict, decided)
	return v
}

// exit ranks a failure that valid trials prove above a broken trial, and that
// above an open answer. Only a pass that was decided stands beside invalid trials.
func (v Verdict) exit(verdict compare.Verdict, decided bool) (code int, why string) {
	invalid := slices.DeleteFunc(slices.Clone(v.run.Trials), func(t results.Trial) bool { return t.Valid })
	switch {
	case v.Gate != nil && v.Gate.Verdict == compare.Fail:
		return exitFailed, "the gate failed"
	case verdict == compare.Fail:
		return exitFailed, "the scenario's expect was not met"
	case len(invalid) > 0 && (verdict != compare.Pass || !decided):
		return exitBroken, fmt.Sprintf("%d of %d trials were invalid, the first because: %q",
			len(invalid), len(v.run.Trials), invalid[0].InvalidReason)
	case verdict != compare.Pass:
		return exitInconclusive, "inconclusive: these trials can neither pass nor fail"
	}
	return exitOK, ""
}

func crashed(t results.Trial) bool { return t.Crash != nil }

// unmeasured names the variants that have no valid trial.
func unmeasured(run *results.Run) (names []string) {
	for _, v := range run.Variants {
		if !slices.ContainsFunc(run.Trials, func(t results.Trial) bool { return t.Valid && t.Variant == v.Name }) {
			names = append(names, v.Name)
		}
	}
	return names
}
