package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

func (v *view) headlines() (all blocks) {
	for _, h := range v.allHeadlines() {
		all = append(all, h.Headline, render.Code{Language: "text", Text: strings.Join(h.stack, "\n")})
	}
	for _, text := range v.losses() {
		all = append(all, render.Notice(text))
	}
	all = append(all, v.injected()...)
	if v.options.Batch != "" {
		all = append(all, render.Notice(fmt.Sprintf("Tables and charts of pods are for the batch %s alone.", v.options.Batch)))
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
		trials := vr.valuesFor(g)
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
		notices = append(notices, render.Notice(fmt.Sprintf(
			"The fault (%s) was injected into a mock operator. The run shows which symptoms follow from it, not that a real operator has it.",
			words.And(unique(inOperator)))))
	}
	var faults []string
	variants := map[string][]string{}
	for _, vr := range v.variants {
		for _, f := range unique(mapped(vr.Scenario.Faults, describeFault)) {
			faults, variants[f] = append(faults, f), append(variants[f], vr.Name)
		}
	}
	var told []string
	for _, f := range unique(faults) {
		switch {
		case f == "":
		case len(variants[f]) == len(v.variants):
			told = append(told, f)
		default:
			told = append(told, f+" in "+words.And(variants[f]))
		}
	}
	if len(told) > 0 {
		notices = append(notices, render.Notice(fmt.Sprintf(
			"This was injected: %s. The run shows which symptoms follow, not that a real cluster has such a fault.", strings.Join(told, "; "))))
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
	return fmt.Sprintf("a fault of the %s (%s)", f.Target,
		strings.Join(mapped(slices.Sorted(maps.Keys(fields)), func(name string) string { return name + " " + fields[name] }), ", "))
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
		all = append(all, render.Titled(fmt.Sprintf("The symptom's text matched in %s, round %d, in %s, %s:", vr.Name, quoted.Round, source, when),
			render.Code{Language: "text", Text: m.Line}))
	}
	return all
}
