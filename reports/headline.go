package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

func noticef(format string, args ...any) render.Notice {
	return render.Notice(fmt.Sprintf(format, args...))
}

func (v *view) headlines() (all blocks) {
	for _, h := range v.allHeadlines() {
		all = append(all, h.Headline, render.Code{Language: "text", Text: strings.Join(h.stack, "\n")})
	}
	for _, text := range v.losses() {
		all = append(all, render.Notice(text))
	}
	all = append(all, v.injected()...)
	if v.options.Batch != "" {
		all = append(all, noticef("Tables and charts of pods show only the batch %s.", v.options.Batch))
	}
	return append(all, v.matches()...)
}

// allHeadlines returns at least one headline.
func (v *view) allHeadlines() []headline {
	if lines := v.outcome().headlines(); len(lines) > 0 {
		return lines
	}
	var parts []string
	g := v.firstGate()
	for _, vr := range v.variants {
		trials := vr.valuesOf(g.Metric, g.Batch)
		if len(trials) == 0 {
			parts = append(parts, notMeasured+" on "+vr.Name)
			continue
		}
		part := fmt.Sprintf("%s on %s", typical(trials, g.Stat).Format(v.subject.Unit), vr.Name)
		if never := unfinished(v.subject, trials...); never != "" {
			part += " (" + never + ")"
		}
		parts = append(parts, part)
	}
	text := fmt.Sprintf("In a typical trial the %s was %s.", g.Title(), words.And(parts))
	return []headline{{Headline: render.Headline{Label: "Measured", Text: text}}}
}

// unfinished counts the values that were not seen by the end, and is empty if all were.
func unfinished(q quantity.Quantity, values ...stats.Distribution) string {
	never, all := 0, 0
	for _, d := range values {
		never, all = never+d.Unfinished(), all+d.Len()
	}
	switch {
	case never == 0:
		return ""
	case isPodTime(q):
		return fmt.Sprintf("%d of %s never %s", never, words.Count(all, "pod"), q.Name)
	}
	return fmt.Sprintf("%d of %s not seen by the end", never, words.Count(all, "value"))
}

// isPodTime reports whether a quantity is the time until a pod is what its name says.
func isPodTime(q quantity.Quantity) bool {
	return q.Per == quantity.PerPod && q.Unit == quantity.Seconds
}

// injected states which stalls were provoked.
func (v *view) injected() (notices blocks) {
	var inOperator []string
	for _, t := range v.run.Trials {
		if o := t.Operator; o != nil && o.InjectedFault != "" && o.InjectedFault != "none" {
			inOperator = append(inOperator, o.InjectedFault)
		}
	}
	if len(inOperator) > 0 {
		notices = append(notices, noticef(
			"The fault (%s) was injected into a mock operator. The run shows which symptoms follow from it, "+
				"not that a real operator has it.",
			words.And(lists.Unique(inOperator))))
	}
	var faults []string
	variants := map[string][]string{}
	for _, vr := range v.variants {
		for _, f := range lists.Unique(lists.Map(vr.Scenario.Faults, describeFault)) {
			faults, variants[f] = append(faults, f), append(variants[f], vr.Name)
		}
	}
	var told []string
	for _, f := range lists.Unique(faults) {
		switch {
		case f == "":
		case len(variants[f]) == len(v.variants):
			told = append(told, f)
		default:
			told = append(told, f+" in "+words.And(variants[f]))
		}
	}
	if len(told) > 0 {
		notices = append(notices, noticef("This was injected: %s. The run shows which symptoms follow, "+
			"not that a real cluster has such a fault.", strings.Join(told, "; ")))
	}
	return notices
}

// describeFault is empty for one that does nothing, as a control's does.
func describeFault(f scenarios.Injection) string {
	if !f.HasEffect() {
		return ""
	}
	fields := listing{}
	flatten(fields, "", f)
	delete(fields, "target")
	delete(fields, "avoidable")
	names := slices.Sorted(maps.Keys(fields))
	settings := lists.Map(names, func(name string) string { return name + " " + fields[name] })
	return fmt.Sprintf("a fault of the %s (%s)", f.Target, strings.Join(settings, ", "))
}

// matches quotes, for each variant, the line that held the symptom's text: a
// few words can match what has nothing to do with the bug.
func (v *view) matches() (all blocks) {
	for _, vr := range v.variants {
		i := slices.IndexFunc(vr.valid, func(t *trial) bool { return t.Matched != nil && !t.Matched.BeforeLaunch })
		if i < 0 {
			continue
		}
		quoted := vr.valid[i]
		m := quoted.Matched
		source, when := "an event from "+m.Component, "with no time"
		if m.Machine != "" {
			source = fmt.Sprintf("the log of %s on %s", m.Component, m.Machine)
		}
		if m.At != nil {
			when = seconds(*m.At) + " after the launch"
		}
		title := fmt.Sprintf("The symptom's text matched in %s, round %d, in %s, %s:",
			vr.Name, quoted.Round, source, when)
		all = append(all, render.Titled(title, render.Code{Language: "text", Text: m.Line}))
	}
	return all
}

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
		judged = append(judged, checkHeadline(o.gate.Check, "Pass", "Fail"))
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

func checkHeadline(c compare.Check, pass, fail string) render.Headline {
	labels := map[compare.Verdict]string{compare.Pass: pass, compare.Fail: fail, compare.Inconclusive: "Inconclusive"}
	return render.Headline{Tone: render.Tone(c.Verdict), Label: labels[c.Verdict], Text: c.Reason, Remedy: c.Remedy}
}

// crashes describes each variant's first crash.
func crashes(run *results.Run) (all []headline) {
	for _, variant := range run.Variants {
		trials := run.TrialsOf(variant.Name)
		crashed := lists.Filter(trials, func(t results.Trial) bool { return t.Crash != nil })
		if len(crashed) == 0 {
			continue
		}
		crash := crashed[0].Crash
		same := lists.Filter(crashed, func(t results.Trial) bool { return t.Crash.Component == crash.Component })
		text := fmt.Sprintf("On %s, %s crashed in %d of %s: %s",
			variant.Name, crash.Component, len(same), words.Count(len(trials), "trial"), crash.Message)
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
		// A healthy control says nothing about the variant that could not be judged.
		if len(hit) == 0 {
			h.Label = "Cannot tell"
		}
	}
	return []render.Headline{h}
}
