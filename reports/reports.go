// Package reports writes stored results for people and for programs. A report
// is a pure function of a run folder.
package reports

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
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
)

// Formats lists every format.
func Formats() []Format { return []Format{Text, Markdown, HTML, JSON, CSV, JUnit, Benchstat, SVG} }

// ParseFormat reads the name of a format, in any letter case.
func ParseFormat(name string) (Format, error) {
	if f := Format(strings.ToLower(name)); slices.Contains(Formats(), f) {
		return f, nil
	}
	return "", unknownFormat(Format(name))
}

func unknownFormat(f Format) error {
	return fmt.Errorf("unknown format %q; use one of %s", f, strings.Join(mapped(Formats(), func(f Format) string { return string(f) }), ", "))
}

// Options adjust a report. The zero value suits a file or a pipe.
type Options struct {
	// Color allows ANSI colours in the text format.
	Color bool
	// Redact replaces the user's names, for posting in public.
	Redact bool
}

// Write reports on a run.
func Write(w io.Writer, run *results.Run, format Format, options Options) error {
	v, err := newView(run, options)
	if err != nil {
		return err
	}
	return buffered(w, func(w io.Writer) error { return v.write(w, format) })
}

func (v *view) write(w io.Writer, format Format) error {
	switch format {
	case Text:
		return writeText(w, v)
	case Markdown:
		return writeMarkdown(w, v, "")
	case HTML:
		return writeHTML(w, v)
	case SVG:
		_, err := io.WriteString(w, v.distributionChart(v.gate.Metric).Document())
		return err
	case JSON:
		return writeJSON(w, v)
	case CSV:
		return writeCSV(w, v)
	case JUnit:
		return writeJUnit(w, v)
	case Benchstat:
		return writeBenchstat(w, v)
	}
	return unknownFormat(format)
}

// WriteComparison reports on a comparison alone, whatever its timings came from.
func WriteComparison(w io.Writer, result *compare.Result, format Format, options Options) error {
	return buffered(w, func(w io.Writer) error {
		switch format {
		case Text:
			return writeComparisonText(w, result, options)
		case Markdown:
			return writeComparisonMarkdown(w, result)
		case HTML:
			return writeComparisonHTML(w, result)
		case SVG:
			_, err := io.WriteString(w, spreadChart(result.Gate, sides(result)).Document())
			return err
		case JSON:
			return encodeJSON(w, result)
		case CSV:
			return writeComparisonCSV(w, result)
		case JUnit:
			return encodeJUnit(w, "compare", gateCases(result))
		case Benchstat:
			return writeComparisonBenchstat(w, result)
		}
		return unknownFormat(format)
	})
}

// WriteWarnings writes a comparison's warnings as text, for the formats that have no place for them.
func WriteWarnings(w io.Writer, result *compare.Result) error {
	return buffered(w, func(w io.Writer) error {
		for _, warning := range result.Warnings {
			terminal{w: w}.paragraph(plain, "warning:", warning, 2)
		}
		return nil
	})
}

// buffered lets a writer ignore errors: the first one is kept for Flush.
func buffered(w io.Writer, write func(io.Writer) error) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if err := write(out); err != nil {
		return err
	}
	return out.Flush()
}

func mapped[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func seconds(s float64) string { return compare.Range{Low: s, High: s}.Seconds() }
