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

// A report is a run's view or a comparison. Each can be written in every format.
type report interface {
	writeText(io.Writer) error
	writeMarkdown(io.Writer) error
	writeHTML(io.Writer) error
	writeJSON(io.Writer) error
	writeCSV(io.Writer) error
	writeJUnit(io.Writer) error
	writeBenchstat(io.Writer) error
	writeSVG(io.Writer) error
	writeOpenMetrics(io.Writer) error
}

func (f Format) write(w io.Writer, r report) error {
	write, ok := map[Format]func(io.Writer) error{
		Text: r.writeText, Markdown: r.writeMarkdown, HTML: r.writeHTML, JSON: r.writeJSON, CSV: r.writeCSV,
		JUnit: r.writeJUnit, Benchstat: r.writeBenchstat, SVG: r.writeSVG, OpenMetrics: r.writeOpenMetrics,
	}[f]
	if !ok {
		return fmt.Errorf("unknown format %q; use one of %v", f, Formats())
	}
	return buffered(w, write)
}

// Write reports on a run.
func Write(w io.Writer, run *results.Run, format Format, options Options) error {
	// Of the formats, only Markdown is made for posting.
	options.KeepValues = options.KeepValues || format != Markdown
	v, err := newView(run, options)
	if err != nil {
		return err
	}
	return format.write(w, v)
}

// WriteComparison reports on a comparison alone, whatever its timings came from.
func WriteComparison(w io.Writer, result *compare.Result, format Format, options Options) error {
	return format.write(w, comparison{result, options})
}

// WriteWarnings writes a comparison's warnings as text, for the formats that have no place for them.
func WriteWarnings(w io.Writer, result *compare.Result) error {
	for _, warning := range result.Warnings {
		if err := render.Text(w, render.Document{Title: "warning", Subtitle: warning}); err != nil {
			return err
		}
	}
	return nil
}

// buffered lets a writer ignore errors: the first one is kept for Flush.
func buffered(w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}
