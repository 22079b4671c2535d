package finding

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/render/section"
)

// Topic draws a finding: its cause, its place, the trials that show it, if any,
// and its summary, with more below that.
func Topic(f Finding, trials string, more ...section.Block) section.Topic {
	aside := []string{f.Component, trials}
	if f.Node != "" {
		aside[0] = strings.TrimSpace(f.Component + " on " + f.Node)
	}
	if f.Estimate {
		aside = append(aside, "an estimate")
	}
	return section.Topic{
		Name:   string(f.Cause),
		Aside:  strings.Join(slices.DeleteFunc(aside, func(s string) bool { return s == "" }), "; "),
		Blocks: append([]section.Block{section.Paragraph(f.Summary)}, more...),
	}
}

// Case draws the evidence for a finding, and what to do about it.
func Case(f Finding) []section.Block {
	var ruledOut, remedies section.List
	for _, e := range f.RuledOut {
		ruledOut = append(ruledOut, fmt.Sprintf("%s: %s.", e.Cause, strings.TrimSuffix(e.Why, ".")))
	}
	for _, r := range f.Remedies {
		remedies = append(remedies, r.Do+" "+r.Limit)
	}
	return []section.Block{
		section.Titled("Evidence", section.List(f.Evidence)),
		section.Titled("Lines", section.Code{Language: "text", Text: strings.Join(f.Lines, "\n")}),
		section.Titled("Ruled out", ruledOut),
		section.Titled("Remedies", remedies),
		section.Titled("Check by hand", section.Code{Language: "sh", Text: f.Check}),
		section.Titled("Collect next", section.List(f.Next)),
	}
}

// Leads draws known bugs. They stand apart from the findings, as nothing
// measured speaks for them.
func Leads(leads []Lead) section.Block {
	var blocks []section.Block
	for _, l := range leads {
		text := fmt.Sprintf("%s. It affects %s, and this is %s.", strings.TrimSuffix(l.Title, "."), l.Affects, l.Version)
		if l.Scenario != "" {
			text += fmt.Sprintf(" `podstall run %s` repeats it.", l.Scenario)
		}
		blocks = append(blocks, section.List{text}, section.Code{Language: "text", Text: l.Link})
	}
	return section.Titled("Known bugs that fit (leads, not measured causes)", blocks...)
}
