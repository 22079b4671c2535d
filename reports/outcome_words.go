package reports

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
)

// A headline is an outcome in a word and a sentence.
type headline struct {
	render.Headline
	// stack holds the innermost frames of a crash.
	stack []string
}

// headlines returns crashes and then verdicts, the gravest first. It has none
// for a run that only measured.
func (o outcome) headlines() []headline {
	var judged []render.Headline
	if o.gate != nil {
		judged = append(judged, gateHeadline(o.gate))
	}
	if o.expect != nil {
		judged = append(judged, checkHeadline(*o.expect, "As expected", "Not as expected"))
		if o.gate != nil && o.gate.Verdict.And(o.expect.Verdict) != o.gate.Verdict {
			slices.Reverse(judged)
		}
	}
	if len(judged) == 0 {
		judged = symptomHeadlines(o.run)
	}
	all := crashes(o.run)
	for _, h := range judged {
		all = append(all, headline{Headline: h})
	}
	return all
}

// gateHeadline words the verdict of a comparison.
func gateHeadline(result *compare.Result) render.Headline {
	return checkHeadline(result.Check, "Pass", "Fail")
}

func checkHeadline(c compare.Check, pass, fail string) render.Headline {
	labels := map[compare.Verdict]string{compare.Pass: pass, compare.Fail: fail, compare.Inconclusive: "Inconclusive"}
	return render.Headline{Tone: render.Tone(c.Verdict), Label: labels[c.Verdict], Text: c.Reason, Remedy: c.Remedy}
}

func crashed(t results.Trial) bool { return t.Crash != nil }

// crashes tells of each variant's first crash.
func crashes(run *results.Run) (all []headline) {
	for _, variant := range run.Variants {
		trials := run.TrialsOf(variant.Name)
		first := slices.IndexFunc(trials, crashed)
		if first < 0 {
			continue
		}
		crash, total := trials[first].Crash, len(trials)
		same := slices.DeleteFunc(trials, func(t results.Trial) bool { return !crashed(t) || t.Crash.Component != crash.Component })
		text := fmt.Sprintf("On %s, %s crashed in %d of %s: %s", variant.Name, crash.Component, len(same), words.Count(total, "trial"), crash.Message)
		all = append(all, headline{render.Headline{Tone: render.Fail, Label: "Crashed", Text: text}, crash.Stack})
	}
	return all
}

// symptomHeadlines says where the symptom showed, in a run that expects nothing of it.
func symptomHeadlines(run *results.Run) []render.Headline {
	if !slices.ContainsFunc(run.Trials, func(t results.Trial) bool { return t.Valid }) {
		return []render.Headline{{Label: "No result", Text: "No trial was valid, so nothing was measured."}}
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
	var h render.Headline
	switch {
	case len(hit) > 0 && len(missed) > 0:
		h.Label = "Reproduced"
		h.Text = fmt.Sprintf("The symptom showed on %s, and was not seen on %s.", words.And(hit), words.And(missed))
	case len(hit) > 0:
		h.Label, h.Text = "Reproduced", fmt.Sprintf("The symptom showed on %s.", words.And(hit))
	case len(missed) > 0:
		h.Label, h.Text = "Not reproduced", fmt.Sprintf("The symptom was not seen on %s.", words.And(missed))
	case len(untold) == 0:
		return nil
	}
	if len(untold) > 0 {
		h.Text = joined(" ", h.Text, "No trial of "+words.Or(untold)+" could tell whether the symptom showed.")
		// A healthy control says nothing of the variant that could not be judged.
		if len(hit) == 0 {
			h.Label = "Cannot tell"
		}
	}
	return []render.Headline{h}
}
