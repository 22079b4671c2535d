package verdict

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render/section"
)

// A Headline is an outcome in a word and a sentence.
type Headline struct {
	section.Headline
	// Stack holds the innermost frames of a crash.
	Stack []string
}

// Headlines returns crashes and then verdicts, the gravest first. It has none
// for a run that only measured.
func (v Verdict) Headlines() []Headline {
	var judged []section.Headline
	if v.Gate != nil {
		judged = append(judged, GateHeadline(v.Gate))
	}
	if v.Expect != nil {
		judged = append(judged, headline(*v.Expect, "As expected", "Not as expected"))
		if v.Gate != nil && v.Gate.Verdict.And(v.Expect.Verdict) != v.Gate.Verdict {
			slices.Reverse(judged)
		}
	}
	if len(judged) == 0 {
		judged = symptom(v.run)
	}
	all := crashes(v.run)
	for _, h := range judged {
		all = append(all, Headline{Headline: h})
	}
	return all
}

// GateHeadline words the verdict of a comparison.
func GateHeadline(result *compare.Result) section.Headline {
	return headline(result.Check, "Pass", "Fail")
}

func headline(c compare.Check, pass, fail string) section.Headline {
	labels := map[compare.Verdict]string{compare.Pass: pass, compare.Fail: fail, compare.Inconclusive: "Inconclusive"}
	return section.Headline{Tone: section.Tone(c.Verdict), Label: labels[c.Verdict], Text: c.Reason, Remedy: c.Remedy}
}

// crashes tells of each variant's first crash.
func crashes(run *results.Run) (all []Headline) {
	for _, variant := range run.Variants {
		trials := run.TrialsOf(variant.Name)
		first := slices.IndexFunc(trials, crashed)
		if first < 0 {
			continue
		}
		crash, total := trials[first].Crash, len(trials)
		same := slices.DeleteFunc(trials, func(t results.Trial) bool { return !crashed(t) || t.Crash.Component != crash.Component })
		text := fmt.Sprintf("On %s, %s crashed in %d of %s: %s", variant.Name, crash.Component, len(same), words.Count(total, "trial"), crash.Message)
		all = append(all, Headline{section.Headline{Tone: section.Fail, Label: "Crashed", Text: text}, crash.Stack})
	}
	return all
}

// symptom says where the symptom showed, in a run that expects nothing of it.
func symptom(run *results.Run) []section.Headline {
	if len(unmeasured(run)) == len(run.Variants) {
		return []section.Headline{{Label: "No result", Text: "No trial was valid, so nothing was measured."}}
	}
	var hit, missed, untold []string
	for _, v := range run.Variants {
		rate := compare.RateOf(run.TrialsOf(v.Name))
		switch tally := fmt.Sprintf("%s (%d of %s)", v.Name, rate.Hits, words.Count(rate.Trials, "trial")); {
		case rate.Hits > 0:
			hit = append(hit, tally)
		case rate.Trials > 0:
			missed = append(missed, tally)
		case v.Scenario.Symptom != nil:
			untold = append(untold, v.Name)
		}
	}
	var h section.Headline
	switch {
	case len(hit) > 0 && len(missed) > 0:
		h = section.Headline{Label: "Reproduced", Text: fmt.Sprintf("The symptom showed on %s, and was not seen on %s.", words.And(hit), words.And(missed))}
	case len(hit) > 0:
		h = section.Headline{Label: "Reproduced", Text: fmt.Sprintf("The symptom showed on %s.", words.And(hit))}
	case len(missed) > 0:
		h = section.Headline{Label: "Not reproduced", Text: fmt.Sprintf("The symptom was not seen on %s.", words.And(missed))}
	case len(untold) == 0:
		return nil
	}
	if len(untold) > 0 {
		h.Text = strings.TrimSpace(fmt.Sprintf("%s No trial of %s could tell whether the symptom showed.", h.Text, words.Or(untold)))
		// A healthy control says nothing of the variant that could not be judged.
		if len(hit) == 0 {
			h.Label = "Cannot tell"
		}
	}
	return []section.Headline{h}
}
