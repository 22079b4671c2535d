package reports

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/render/escape"
	"github.com/podstall/podstall/scenarios"
)

const chartFile = "chart.svg"

// An exported file has a name within the export and a way to write it.
type exported struct {
	name  string
	write func(io.Writer) error
}

// Export writes what a bug report needs to a new or empty folder: the Markdown
// with its chart, the HTML, the scenario, and for each variant its profiles, the
// lines that are quoted, and, where a script can repeat it without podstall, its files.
// It returns the paths that it wrote.
func Export(dir string, run *results.Run, options Options) ([]string, error) {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 || dir == "" {
		return nil, fmt.Errorf("cannot export to %q; name a folder that is new or empty", dir)
	}
	v, err := newView(run, options)
	if err != nil {
		return nil, err
	}
	// A run folder may come from a stranger. Validation bounds the number of
	// objects, and makes the variants' names safe as the names of folders.
	plan := scenarios.Plan{Scenario: v.run.Scenario, Cases: lists.Map(v.variants, func(vr *variant) scenarios.Case {
		return scenarios.Case{Name: vr.Name, Scenario: vr.Scenario}
	})}
	if err := plan.Validate(); err != nil {
		return nil, fmt.Errorf("the stored scenario cannot be exported: %w", err)
	}

	v.chartFile = chartFile
	files := []exported{
		{"issue.md", v.writeMarkdown},
		{chartFile, v.writeSVG},
		{"report.html", v.writeHTML},
		{scenarioFile, v.writeScenario},
	}
	if v.whyNoScript() == "" {
		files = append(files, exported{scriptFile, copyOf(assets.ReadFile("assets/" + scriptFile))})
		for i, vr := range v.variants {
			files = append(files, scriptInputs(folderOf(i, vr.Name), vr.pinned())...)
		}
	}
	files = append(files, v.exportedEvidence()...)
	var written []string
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := createFile(path, f.write); err != nil {
			return written, fmt.Errorf("writing %s: %w", path, err)
		}
		written = append(written, path)
	}
	return written, nil
}

// writeScenario says that values were removed, as the file may be passed on alone.
func (v *view) writeScenario(w io.Writer) error {
	data, err := v.run.Scenario.YAML()
	if len(v.redactor.Lost()) > 0 {
		const notice = "# Private values were removed, which can change what this scenario does. issue.md lists them.\n"
		data = append([]byte(notice), data...)
	}
	return copyOf(data, err)(w)
}

// folderOf numbers a variant's folder, to keep apart names that differ only in case.
func folderOf(i int, variant string) string { return fmt.Sprintf("%d-%s", i+1, variant) }

// exportedEvidence has, for each trial, its profiles and the lines that the reports quote.
func (v *view) exportedEvidence() (files []exported) {
	v.diagnose()
	for i, vr := range v.variants {
		for _, t := range vr.trials {
			folder := filepath.Join(folderOf(i, vr.Name), fmt.Sprint("round-", t.Round))
			for _, p := range v.profiles(t) {
				// A node's name comes from the cluster, and must not steer a path.
				files = append(files, exported{filepath.Join(folder, url.PathEscape(p.node)+"-"+p.file), p.Write})
			}
			if lines := t.quotedLines(); len(lines) > 0 {
				text := strings.Join(lists.Map(lines, escape.Terminal), "\n") + "\n"
				files = append(files, exported{filepath.Join(folder, "quoted.log"), copyOf([]byte(text), nil)})
			}
		}
	}
	return files
}

// quotedLines has a line that begins with # before those of each source.
func (t *trial) quotedLines() (lines []string) {
	if c := t.Crash; c != nil {
		lines = slices.Concat([]string{"# the crash of " + c.Component, c.Message}, c.Stack)
	}
	if m := t.Matched; m != nil {
		lines = append(lines, "# the symptom's text, from "+m.Component, m.Line)
	}
	for _, f := range t.diagnosis.Findings {
		if len(f.Lines) > 0 {
			lines = slices.Concat(lines, []string{strings.TrimSpace(fmt.Sprint("# ", f.Cause, " ", f.Node))}, f.Lines)
		}
	}
	return lines
}

func copyOf(data []byte, err error) func(io.Writer) error {
	return func(w io.Writer) error {
		if err == nil {
			_, err = w.Write(data)
		}
		return err
	}
}

func createFile(path string, write func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(buffered(file, write), file.Close())
}
