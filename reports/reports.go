// Package reports writes stored results for people and for programs. A report
// is a pure function of a run folder.
package reports

import (
	"io"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/internal/report"
	"github.com/podstall/podstall/reports/internal/verdict"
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
func Formats() (formats []Format) {
	for _, f := range report.Formats() {
		formats = append(formats, Format(f.Name))
	}
	return formats
}

// ParseFormat reads the name of a format, in any letter case.
func ParseFormat(name string) (Format, error) {
	f, err := report.FormatNamed(strings.ToLower(name))
	return Format(f.Name), err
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
	return report.Write(w, run, string(format), report.Options(options))
}

// WriteComparison reports on a comparison alone, whatever its timings came from.
func WriteComparison(w io.Writer, result *compare.Result, format Format, options Options) error {
	return report.WriteComparison(w, result, string(format), report.Options(options))
}

// WriteWarnings writes a comparison's warnings as text, for the formats that have no place for them.
func WriteWarnings(w io.Writer, result *compare.Result) error { return report.WriteWarnings(w, result) }

// WriteTrend follows each quantity over many runs, and marks where it shifted.
// The format is Text, Markdown, HTML or JSON.
func WriteTrend(w io.Writer, runs []*results.Run, format Format, options Options) error {
	return report.WriteTrend(w, runs, string(format), report.Options(options))
}

// Export writes what a bug report needs to a new or empty folder: the Markdown
// with its chart, the HTML, the scenario, and for each variant its profiles, the
// lines that are quoted, and the plain files that repeat it without podstall.
// It returns the paths that it wrote.
func Export(dir string, run *results.Run, options Options) ([]string, error) {
	return report.Export(dir, run, report.Options(options))
}

// Judge returns the code with which `podstall run` exits after a run, and unless
// that is 0, a few words on why. The report's headline gives the full reason.
func Judge(run *results.Run) (exitCode int, why string) {
	v := verdict.Of(run)
	return v.ExitCode, v.Why
}

// ExitCode returns the code with which a command exits on a verdict.
func ExitCode(v compare.Verdict) int { return verdict.ExitCode(v) }
