package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/render"
)

// Topic draws a finding: its cause, its place, the trials that show it, if any,
// and its summary, with more below that.
func Topic(f Finding, trials string, more ...render.Block) render.Topic {
	aside := []string{f.Component, trials}
	if f.Node != "" {
		aside[0] = strings.TrimSpace(f.Component + " on " + f.Node)
	}
	if f.Estimate {
		aside = append(aside, "an estimate")
	}
	return render.Topic{
		Name:   string(f.Cause),
		Aside:  strings.Join(slices.DeleteFunc(aside, func(s string) bool { return s == "" }), "; "),
		Blocks: append([]render.Block{render.Paragraph(f.Summary)}, more...),
	}
}

// Case draws the evidence for a finding, and what to do about it.
func Case(f Finding) []render.Block {
	var ruledOut, remedies render.List
	for _, e := range f.RuledOut {
		ruledOut = append(ruledOut, fmt.Sprintf("%s: %s.", e.Cause, strings.TrimSuffix(e.Why, ".")))
	}
	for _, r := range f.Remedies {
		remedies = append(remedies, r.Do+" "+r.Limit)
	}
	if f.LastSeen != "" {
		f.Evidence = append(slices.Clip(f.Evidence), "Last seen: "+f.LastSeen+".")
	}
	return []render.Block{
		render.Titled("Evidence", render.List(f.Evidence)),
		render.Titled("Lines", render.Code{Language: "text", Text: strings.Join(f.Lines, "\n")}),
		render.Titled("Ruled out", ruledOut),
		render.Titled("Remedies", remedies),
		render.Titled("Check by hand", render.Code{Language: "sh", Text: f.Check}),
		render.Titled("Repeat it on a local cluster", render.Code{Language: "sh", Text: f.Repeat}),
		render.Titled("Collect next", render.List(f.Next)),
	}
}

// Leads draws known bugs. They stand apart from the findings, as nothing
// measured speaks for them.
func Leads(leads []Lead) render.Block {
	var blocks []render.Block
	for _, l := range leads {
		text := strings.TrimSuffix(l.Title, ".") + fmt.Sprintf(". It affects %s, and this is %s.", l.Affects, l.Version)
		if l.Scenario != "" {
			text += fmt.Sprintf(" `podstall run %s` repeats it.", l.Scenario)
		}
		blocks = append(blocks, render.List{text}, render.Code{Language: "text", Text: l.Link})
	}
	return render.Titled("Known bugs that fit (leads, not measured causes)", blocks...)
}
