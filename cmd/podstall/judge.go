package main

import (
	"errors"
	"fmt"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
)

// judgeRun turns a finished run into its exit code. A failure that valid trials
// prove outranks a broken trial, which outranks an open answer. The report has
// given the reasons for a verdict, so those errors are brief.
func judgeRun(run *results.Run) error {
	// A shard holds too few rounds for the gate, which is left to `compare`.
	whole := run.Shard.Count <= 1
	gate, expect, judged := compare.Pass, compare.Pass, false
	if run.Scenario.Gate != nil && whole {
		gate, judged = compare.Inconclusive, true
		if result, err := compare.Run(run, compare.GateOf(run)); err == nil {
			gate = result.Verdict
		}
	}
	if check, ok := compare.Expect(run); ok && (whole || check.Verdict != compare.Inconclusive) {
		expect, judged = check.Verdict, true
	}

	verdict := gate.And(expect)
	// A verdict may stand without a few of the trials, but not without a whole variant.
	if err := brokenTrials(run); err != nil && verdict != compare.Fail && (!judged || verdict != compare.Pass || lostVariant(run)) {
		return exitError{exitBroken, err}
	}
	switch {
	case verdict == compare.Pass:
		return nil
	case gate == compare.Fail:
		return exitError{exitFailed, errors.New("the gate failed")}
	case expect == compare.Fail:
		return exitError{exitFailed, errors.New("the scenario's expect was not met")}
	}
	return exitError{exitInconclusive, errors.New("inconclusive: these trials can neither pass nor fail")}
}

func brokenTrials(run *results.Run) error {
	var invalid []results.Trial
	for _, t := range run.Trials {
		if !t.Valid {
			invalid = append(invalid, t)
		}
	}
	if len(invalid) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d trials were invalid, the first because: %q", len(invalid), len(run.Trials), invalid[0].InvalidReason)
}

func lostVariant(run *results.Run) bool {
	measured := map[string]bool{}
	for _, t := range run.Trials {
		if t.Valid {
			measured[t.Variant] = true
		}
	}
	return len(measured) < len(run.Variants)
}
