package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/compare"
)

// A headline is a run's outcome in a word and a sentence.
type headline struct {
	// Label is the word.
	Label string
	// Check has no verdict when the scenario asked for none.
	compare.Check
}

func gateHeadline(result *compare.Result) headline {
	return headline{capital(string(result.Verdict)), result.Check}
}

// headlines returns at least one, the gravest first.
func (v *view) headlines() []headline {
	var lines []headline
	if v.gated() {
		lines = append(lines, gateHeadline(v.comparison))
	}
	if check, ok := v.expectation(); ok {
		label := map[compare.Verdict]string{compare.Pass: "As expected", compare.Fail: "Not as expected", compare.Inconclusive: "Inconclusive"}
		lines = append(lines, headline{label[check.Verdict], check})
	}
	if len(lines) == 2 && lines[0].Verdict.And(lines[1].Verdict) != lines[0].Verdict {
		slices.Reverse(lines)
	}
	if len(lines) == 0 {
		label, sentence := v.describe()
		lines = append(lines, headline{label, compare.Check{Reason: sentence}})
	}
	return lines
}

// expectation is the outcome of the scenario's `expect`, if it has one.
func (v *view) expectation() (compare.Check, bool) {
	check, ok := compare.Expect(v.run)
	// A shard can prove that the symptom showed, but not that it did not.
	return check, ok && (v.run.Shard.Count <= 1 || check.Verdict != compare.Inconclusive)
}

// describe says what happened in a run that has no verdict.
func (v *view) describe() (label, sentence string) {
	measured := slices.DeleteFunc(slices.Clone(v.variants), func(vr *variant) bool { return vr.ready.Len() == 0 })
	if len(measured) == 0 {
		return "No result", "No trial was valid, so nothing was measured."
	}
	var hit, missed []string
	for _, vr := range measured {
		if tally := fmt.Sprintf("%s (%d of %s)", vr.Name, vr.rate.Hits, count(vr.rate.Trials, "trial")); vr.rate.Hits > 0 {
			hit = append(hit, tally)
		} else if vr.rate.Trials > 0 {
			missed = append(missed, tally)
		}
	}
	switch {
	case len(hit) > 0 && len(missed) > 0:
		return "Reproduced", fmt.Sprintf("The symptom showed on %s, and was not seen on %s.", list(hit), list(missed))
	case len(hit) > 0:
		return "Reproduced", fmt.Sprintf("The symptom showed on %s.", list(hit))
	case len(missed) > 0:
		return "Not reproduced", fmt.Sprintf("The symptom was not seen on %s.", list(missed))
	}
	sides := v.sides()
	parts := mapped(measured, func(vr *variant) string {
		times := vr.times(v.gate.Metric)
		part := fmt.Sprintf("%s on %s", sides[slices.Index(v.variants, vr)].Typical.Seconds(), vr.Name)
		if n := times.Unfinished(); n > 0 {
			part += fmt.Sprintf(" (%d of %s never %s)", n, count(times.Len(), "pod"), v.gate.Metric)
		}
		return part
	})
	return "Measured", fmt.Sprintf("In a typical trial the %s was %s.", measure(v.gate), list(parts))
}

// subtitle says how the run was made.
func (v *view) subtitle() string {
	rounds := len(unique(mapped(v.run.Trials, roundOf)))
	return fmt.Sprintf("%s, %s, %s provider, seed %d", count(len(v.variants), "variant"), count(rounds, "round"), v.run.Provider, v.run.Seed)
}

// injected states that a stall was provoked. It is empty if none was.
func (v *view) injected() string {
	var faults []string
	for _, vr := range v.variants {
		for _, t := range vr.trials {
			if t.Operator != nil && t.Operator.InjectedFault != "" && t.Operator.InjectedFault != "none" {
				faults = append(faults, t.Operator.InjectedFault)
			}
		}
	}
	if len(faults) == 0 {
		return ""
	}
	return fmt.Sprintf("The fault (%s) was injected into a mock operator. The run shows which symptoms follow from it, not that a real operator has it.",
		list(unique(faults)))
}

func list(items []string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// capital is for the package's own words, which are ASCII.
func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }
