// Package report derives a view from a run, and writes it in each format. The
// formats for people draw the sections that layout.go lists.
package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/reports/render/section"
)

// Options are those of package reports.
type Options struct {
	Color, Redact, KeepValues bool
	Batch                     string
}

// A Format writes a run, or a comparison alone.
type Format struct {
	Name       string
	run        func(*view, io.Writer) error
	comparison func(comparison, io.Writer) error
}

// Formats lists every format.
func Formats() []Format {
	return []Format{
		{"text", (*view).writeText, comparison.writeText},
		{"markdown", (*view).writeMarkdown, comparison.writeMarkdown},
		{"html", (*view).writeHTML, comparison.writeHTML},
		{"json", (*view).writeJSON, comparison.writeJSON},
		{"csv", (*view).writeCSV, comparison.writeCSV},
		{"junit", (*view).writeJUnit, comparison.writeJUnit},
		{"benchstat", (*view).writeBenchstat, comparison.writeBenchstat},
		{"svg", (*view).writeSVG, comparison.writeSVG},
		{"openmetrics", (*view).writeOpenMetrics, comparison.writeOpenMetrics},
	}
}

// FormatNamed finds a format.
func FormatNamed(name string) (Format, error) {
	names := mapped(Formats(), func(f Format) string { return f.Name })
	if i := slices.Index(names, name); i >= 0 {
		return Formats()[i], nil
	}
	return Format{}, fmt.Errorf("unknown format %q; use one of %s", name, strings.Join(names, ", "))
}

// Write reports on a run.
func Write(w io.Writer, run *results.Run, format string, options Options) error {
	f, err := FormatNamed(format)
	if err != nil {
		return err
	}
	// Of the formats, only Markdown is made for posting.
	options.KeepValues = options.KeepValues || f.Name != "markdown"
	v, err := newPublicView(run, options)
	if err != nil {
		return err
	}
	return buffered(w, func(w io.Writer) error { return f.run(v, w) })
}

// WriteComparison reports on a comparison alone.
func WriteComparison(w io.Writer, result *compare.Result, format string, options Options) error {
	f, err := FormatNamed(format)
	if err != nil {
		return err
	}
	return buffered(w, func(w io.Writer) error { return f.comparison(comparison{result, options}, w) })
}

// WriteWarnings writes a comparison's warnings as text.
func WriteWarnings(w io.Writer, result *compare.Result) error {
	for _, warning := range result.Warnings {
		if err := render.Text(w, section.Document{Title: "warning", Subtitle: warning}); err != nil {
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

func mapped[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, v := range in {
		out[i] = f(v)
	}
	return out
}

// unique drops repeats and keeps the order.
func unique[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}
