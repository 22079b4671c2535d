package diagnose

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/internal/redact"
	"github.com/podstall/podstall/reports/render"
)

// Redacted returns a copy with aliases such as pod-1 in place of names, for posting in public.
func (d Diagnosis) Redacted() Diagnosis { return redact.Copy(new(redact.Redactor), d) }

// WriteJSON writes the diagnosis for programs.
func (d Diagnosis) WriteJSON(w io.Writer) error { return render.JSON(w, d) }

// WriteText writes the diagnosis for a terminal.
func (d Diagnosis) WriteText(w io.Writer) error { return render.Text(w, d.document()) }

// WriteMarkdown writes the diagnosis for an issue or a forum.
func (d Diagnosis) WriteMarkdown(w io.Writer) error { return render.Markdown(w, d.document()) }

func (d Diagnosis) document() render.Document {
	var blocks []render.Block
	if d.Inconclusive {
		const tooLittle = "Too little evidence: it names no cause, and does not show that the pods are well."
		blocks = append(blocks, render.Paragraph(tooLittle))
	} else if len(d.Findings) == 0 {
		blocks = append(blocks, render.Paragraph("No findings: the evidence shows no lasting delay."))
	}
	advised := map[finding.Cause]bool{}
	for i, f := range d.Findings {
		// A cause's remedies are given once, however many nodes show it.
		if advised[f.Cause] {
			f.Remedies = nil
		}
		advised[f.Cause] = true
		topic := finding.Topic(f, trialsOf(f), finding.Case(f)...)
		topic.Number = i + 1
		blocks = append(blocks, topic)
	}
	return render.Of(append(blocks, finding.Leads(d.Leads), render.Titled("Notes", render.List(d.Notes)))...)
}

func trialsOf(f finding.Finding) string {
	if f.Variant == "" {
		return ""
	}
	rounds := make([]string, len(f.Rounds))
	for i, round := range f.Rounds {
		rounds[i] = strconv.Itoa(round)
	}
	return fmt.Sprintf("variant %s, %s %s", f.Variant, english.PluralWord(len(rounds), "round", ""), strings.Join(rounds, ", "))
}
