package compare

import (
	"fmt"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// Expect says whether the trials met the scenario's `expect`. It is nil if there is none.
//
// The scenario's own expectation is about the run as a whole: `reproduced` is
// met when any variant shows the symptom. A variant that sets a different
// expectation is judged by itself.
func (src *Source) Expect() *Check {
	var checks []Check
	var inheriting []*variant
	for _, v := range src.variants {
		switch v.Expect {
		case "":
		case src.expect:
			inheriting = append(inheriting, v)
		default:
			checks = append(checks, expectOf(v.Expect, v))
		}
	}
	if len(inheriting) > 0 {
		checks = append(checks, expectOf(src.expect, inheriting...))
	}
	if len(checks) == 0 {
		return nil
	}
	return new(gravest(checks))
}

func expectOf(expect scenarios.Expectation, variants ...*variant) Check {
	var hits, misses []string
	told, untold, unperformed := 0, 0, 0
	for _, v := range variants {
		rate := stats.NewRate(
			v.count(func(r *record) bool { return r.reproduced != nil && *r.reproduced }),
			v.count(func(r *record) bool { return r.reproduced != nil }))
		told, untold = told+rate.Trials, untold+max(v.planned, len(v.records))-rate.Trials
		unperformed += v.count(func(r *record) bool { return r.unperformed })
		if tally := fmt.Sprintf("%s in %s", v.Name, rate); rate.Hits > 0 {
			hits = append(hits, tally)
		} else {
			misses = append(misses, tally)
		}
	}
	verdict := func(seen scenarios.Expectation, what string, tallies []string) Check {
		v, how := Fail, "against expectation"
		if expect == seen {
			v, how = Pass, "as expected"
		}
		reason := fmt.Sprintf("The symptom %s, %s: on %s.", what, how, strings.Join(tallies, ", and on "))
		return Check{Verdict: v, Reason: reason}
	}
	switch {
	case len(hits) > 0:
		return verdict(scenarios.ExpectReproduced, "showed", hits)
	case untold > 0:
		reason := fmt.Sprintf("The symptom did not show, but %s could not tell or did not run.",
			words.Count(untold, "trial"))
		if told == 0 {
			reason = "No trial could tell whether the symptom showed."
		}
		remedy := "Give all shards, finish the run with --resume, or fix what broke the trials and run again."
		if unperformed > 0 {
			remedy = "A fault or a step did not take place as written. The run's notes name it; " +
				"correct it, and run again."
		}
		return Check{Inconclusive, reason, remedy}
	}
	return verdict(scenarios.ExpectAbsent, "did not show", misses)
}

// RateOf counts the valid trials that could tell whether the symptom showed.
func RateOf(trials []results.Trial) stats.Rate {
	told := lists.Filter(trials, func(t results.Trial) bool { return t.Valid && t.Reproduced != nil })
	return stats.NewRate(lists.Count(told, func(t results.Trial) bool { return *t.Reproduced }), len(told))
}
