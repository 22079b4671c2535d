package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// record writes the first trial of a variant as a run folder for the diagnosis's tests.
// It keeps what the rules read, and nothing of the scenario.
func record(dir, from, variant string) error {
	run, err := results.Load(from)
	if err != nil {
		return err
	}
	trials := run.TrialsOf(variant)
	if len(trials) == 0 {
		return fmt.Errorf("%s has no trial of the variant %q", from, variant)
	}
	trial := trials[0]
	files, err := trial.Files()
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); err == nil {
		return fmt.Errorf("%s exists; remove it to record it again", dir)
	}
	w, err := results.Create(dir, results.Manifest{Variants: []results.Variant{{Name: "recorded"}}})
	if err != nil {
		return err
	}
	kept := []string{"evidence.json", "events.json", "threads.txt", "containerd.log", "kubelet.log", "operator.log"}
	draft, err := w.Begin()
	for _, name := range files {
		if err == nil && slices.Contains(kept, path.Base(name)) {
			var text bytes.Buffer
			err = errors.Join(thin(&text, &trial, name), draft.Copy(name, &text))
		}
	}
	if err == nil {
		trial.Variant, trial.Round, trial.Operator, trial.Reproduced = "recorded", 1, nil, nil
		err = draft.Commit(&trial)
	}
	return errors.Join(err, w.Close())
}

// thin copies a file. It drops the bulk of a log by a rule that knows no cause, so that
// a recording still holds what a later rule needs: each place in the component's source
// keeps its first mebibyte, and from then on one line in fifty.
func thin(out io.Writer, t *results.Trial, name string) error {
	if path.Ext(name) != ".log" {
		r, err := t.Open(name)
		if err != nil {
			return err
		}
		_, err = io.Copy(out, r)
		return errors.Join(err, r.Close())
	}
	lines, size := map[string]int{}, map[string]int{}
	return read.TrialLines(t, name, func(line string) {
		origin := read.LogLine("", line).Reason
		lines[origin]++
		if size[origin] += len(line); size[origin] <= 1<<20 || lines[origin]%50 == 0 {
			fmt.Fprintln(out, line)
		}
	})
}
