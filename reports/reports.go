// Package reports writes stored results for people and for programs. A report
// is a pure function of a run folder: each format writes the same view of it,
// and those for people draw the sections that layout.go lists.
package reports

import (
	"bufio"
	"fmt"
	"io"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
)

// A Format is a way to write a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	Markdown Format = "markdown"
	HTML     Format = "html"
	JSON     Format = "json"
	CSV      Format = "csv"
	JUnit    Format = "junit"
	// Benchstat is Go's benchmark format.
	Benchstat Format = "benchstat"
	// SVG is the chart of the distributions.
	SVG Format = "svg"
	// OpenMetrics is for Prometheus.
	OpenMetrics Format = "openmetrics"
)

// Formats lists every format.
func Formats() []Format {
	return []Format{Text, Markdown, HTML, JSON, CSV, JUnit, Benchstat, SVG, OpenMetrics}
}

// Options adjust a report. The zero value suits a file or a pipe.
type Options struct {
	// Color allows ANSI colours in the text format.
	Color bool
	// Redact replaces the user's names, for posting in public.
	Redact bool
	// KeepValues leaves the user's free-text values, such as those of env and
	// annotations, in an export and in Markdown. Redact overrules it.
	KeepValues bool
	// Batch keeps the tables and charts of pods to one batch. It changes no verdict.
	Batch string
}

// Write reports on a run.
func Write(w io.Writer, run *results.Run, format Format, options Options) error {
	// Of the formats, only Markdown is made for posting.
	options.KeepValues = options.KeepValues || format != Markdown
	v, err := newView(run, options)
	if err != nil {
		return err
	}
	return v.write(w, format)
}

func (v *view) write(w io.Writer, format Format) error {
	write, ok := map[Format]func(io.Writer) error{
		Text: v.writeText, Markdown: v.writeMarkdown, HTML: v.writeHTML, JSON: v.writeJSON, CSV: v.writeCSV,
		JUnit: v.writeJUnit, Benchstat: v.writeBenchstat, SVG: v.writeSVG, OpenMetrics: v.writeOpenMetrics,
	}[format]
	if !ok {
		return fmt.Errorf("unknown format %q; use one of %v", format, Formats())
	}
	return buffered(w, write)
}

// WriteComparison reports on a comparison alone, whether its timings came from runs or from tables.
func WriteComparison(w io.Writer, result *compare.Result, format Format, options Options) error {
	c := comparison{Result: result}
	if write, ok := map[Format]func(io.Writer) error{
		CSV: c.writeCSV, JUnit: c.writeJUnit, Benchstat: c.writeBenchstat, SVG: c.writeSVG,
		OpenMetrics: c.writeOpenMetrics,
	}[format]; ok {
		return buffered(w, write)
	}
	if format == HTML {
		c.title = "Comparison"
	}
	return WriteAnswer(w, c, format, options)
}

// An Answer is written as JSON for programs, and as its document for people.
type Answer interface{ Document() render.Document }

// WriteAnswer takes the formats Text, Markdown, HTML and JSON.
func WriteAnswer(w io.Writer, answer Answer, format Format, options Options) error {
	switch format {
	case Text:
		return render.Terminal{Color: options.Color}.Write(w, answer.Document())
	case Markdown:
		return render.Markdown(w, answer.Document())
	case HTML:
		return render.HTML(w, answer.Document())
	case JSON:
		return render.JSON(w, answer)
	}
	return fmt.Errorf("this cannot be written as %q; use text, markdown, html or json", format)
}

// buffered lets a writer ignore errors: the first one is kept for Flush.
func buffered(w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}
