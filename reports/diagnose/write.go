package diagnose

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/internal/redact"
	"github.com/podstall/podstall/reports/render"
)

// Redacted returns a copy with aliases such as pod-1 in place of names, for posting in public.
func (d Diagnosis) Redacted() Diagnosis { return redact.Copy(new(redact.Redactor), d) }

// WriteJSON writes the diagnosis for programs.
func (d Diagnosis) WriteJSON(w io.Writer) error { return render.JSON(w, d) }

// WriteText writes the diagnosis for a terminal.
func (d Diagnosis) WriteText(w io.Writer) error { return d.write(w, render.Text) }

// WriteMarkdown writes the diagnosis for an issue or a forum.
func (d Diagnosis) WriteMarkdown(w io.Writer) error { return d.write(w, render.Markdown) }

const (
	// twoScreens is the most lines of the default output.
	twoScreens = 100
	// mostListed is how many findings, notes or leads the default output has.
	mostListed = 6
)

// write gives as many findings in full as fit, and a line to each of the next few.
func (d Diagnosis) write(w io.Writer, format func(io.Writer, render.Document) error) error {
	if d.All {
		return format(w, d.document(math.MaxInt, math.MaxInt))
	}
	for room := 2 * mostListed; ; room-- {
		full, listed := max(room-mostListed, 1), min(room, mostListed)
		var text strings.Builder
		if err := format(&text, d.document(full, listed)); err != nil {
			return err
		}
		if room == 1 || strings.Count(text.String(), "\n") <= twoScreens {
			_, err := io.WriteString(w, text.String())
			return err
		}
	}
}

func (d Diagnosis) document(full, listed int) render.Document {
	var blocks []render.Block
	if d.Inconclusive {
		const tooLittle = "Too little evidence: it names no cause, and does not show that the pods are well."
		blocks = append(blocks, render.Paragraph(tooLittle))
	} else if len(d.Findings) == 0 {
		blocks = append(blocks, render.Paragraph("No findings: the evidence shows no lasting delay."))
	}
	advised := map[finding.Cause]bool{}
	var rest render.List
	for i, f := range d.Findings {
		// A cause's remedies are given once, however many nodes show it.
		if advised[f.Cause] {
			f.Remedies = nil
		}
		advised[f.Cause] = true
		if topic := finding.Topic(f, trialsOf(f), finding.Case(f)...); i < full {
			topic.Number = i + 1
			blocks = append(blocks, topic)
		} else {
			rest = append(rest, fmt.Sprintf("%s (%s): %s", f.Cause, cmp.Or(topic.Aside, "no component"), f.Summary))
		}
	}
	blocks = append(blocks, render.Titled("More findings", first(rest, listed)))
	if leads := finding.Leads(first(d.Leads, listed)); len(d.Findings) > 0 && d.Findings[0].Cause == unknown {
		// A known bug says more than a finding without a cause.
		blocks = slices.Insert(blocks, 0, leads)
	} else {
		blocks = append(blocks, leads)
	}
	notes := render.List(first(d.Notes, listed))
	blocks = append(blocks, render.Titled("History", d.history()), render.Titled("Notes", notes))
	if len(rest) > 0 || max(len(d.Notes), len(d.Leads)) > listed {
		blocks = append(blocks, render.Paragraph(fmt.Sprintf("Add --all to see everything in full: %s and %s.",
			words.Count(len(d.Findings), "finding"), words.Count(len(d.Notes), "note"))))
	}
	return render.Of(blocks...)
}

func (d Diagnosis) history() (lines render.List) {
	if !d.All && len(d.History) > 2 {
		causes := mapped(d.History, func(p finding.Past) string { return string(p.Cause) })
		return render.List{"earlier waits have ended: " + words.Some(first(causes, mostListed), len(causes))}
	}
	for _, p := range d.History {
		line := fmt.Sprintf("an earlier wait (%s) has ended; last seen: %s", p.Cause, p.LastSeen)
		lines = append(lines, strings.TrimSuffix(line, "; last seen: "))
	}
	return lines
}

func trialsOf(f finding.Finding) string {
	if f.Variant == "" {
		return ""
	}
	rounds := strings.Join(mapped(f.Rounds, strconv.Itoa), ", ")
	return fmt.Sprintf("variant %s, %s %s", f.Variant, english.PluralWord(len(f.Rounds), "round", ""), rounds)
}
