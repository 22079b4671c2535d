// Package read turns text of any form into typed observations. It knows how
// components and kubectl write, and what people do to that text, but no cause.
//
// Logs have no limit of size, so their messages are handed on one at a time.
// The rest is small, and gathers in an Input.
package read

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// maxKept bounds each table that grows with the input. It is more pods than the
// largest cluster that Kubernetes supports has.
const maxKept = 200_000

// An Input is what some files hold, apart from their messages.
type Input struct {
	// Visit takes each message, which it may not keep, and reports whether it means anything to it.
	// It runs while later lines are parsed, so it may not use the Input.
	Visit func(*Message) bool
	// Matcher, if set, is used to match messages ahead of Visit, which needs one of its own.
	Matcher *rule.Matcher

	// Given is set once a file has shown how pods fare.
	Given bool
	Pods  []Pod
	Nodes []Node
	// Objects are the secrets, ConfigMaps and claims that are shown to exist.
	Objects []Object
	// Versions are those that components give or, failing that, those that a post calls Kubernetes' own.
	Versions []string
	Dumps    measure.Dumps
	// Config holds a kubelet's settings, if any were given.
	Config *results.KubeletConfig
	// Censuses count what the pods' specs ask of each node.
	Censuses map[string]*podstate.Census
	Threads  []Thread
	// Unwell is set when text of no known form tells of something that waits.
	Unwell bool
	// Notes say what could not be read.
	Notes []string

	// counted is the number of pods and volumes in the censuses, and blocks that
	// of the pods whose names were cut off.
	counted, blocks int
	// versionsSure is set once a component has given its version.
	versionsSure bool
}

// Note adds a note, once.
func (in *Input) Note(text string) {
	if !slices.Contains(in.Notes, text) {
		in.Notes = append(in.Notes, text)
	}
}

// ReadPath adds a file, an archive, or a folder with all that is in it.
func (in *Input) ReadPath(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return in.readBundle(path, func(b *bundle) error { return b.addFolder(path) })
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(in.Read(path, file), file.Close())
}

// Read adds an archive or a file, which may be gzipped and may mix kinds of evidence with prose.
// The name may tell who speaks in it.
func (in *Input) Read(name string, r io.Reader) error {
	s, err := gunzip(r)
	if err == nil && s.isArchive() {
		return in.readBundle(name, func(b *bundle) error { return b.addArchive("", s, 0) })
	}
	f := &file{Input: in, source: sourceOf(filepath.ToSlash(name))}
	if err == nil {
		err = f.read(name, s)
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case f.muted > 0:
		in.Note(fmt.Sprintf("skipped the %s and other programs (%d) in %q", applications, f.muted, name))
	case !f.evidence && !f.background:
		in.Note(fmt.Sprintf("%q holds no evidence of a known kind", name))
	}
	return nil
}

func (f *file) read(name string, r io.Reader) error {
	text, err := asText(r)
	if err != nil {
		return err
	}
	f.out, f.speakers = newRelay(f.Matcher), map[string]Speaker{}
	f.heading = strings.TrimSuffix(filepath.Base(name), ".txt")
	told := f.out.run(f.Visit, func() {
		f.end()
		err = eachLine(text, f.add)
		f.end()
	})
	f.evidence = f.evidence || told
	if f.Given = f.Given || f.evidence; isDamage(err) {
		f.noteDamage(name)
		return nil
	}
	return err
}

func (in *Input) noteDamage(name string) {
	in.Note(fmt.Sprintf("%q is cut short or damaged, and was read only up to there", name))
}

// TrialLines reads a trial's file, if it has one of that name.
func TrialLines(t *results.Trial, name string, visit func(string)) error {
	r, err := t.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	if err := eachLine(r, visit); err != nil {
		return fmt.Errorf("%s of %s, round %d, is damaged; restore it from the original run: %w",
			name, t.Variant, t.Round, err)
	}
	return nil
}

// TrialThreads reads the dump of the operator's threads, if a trial has one.
func TrialThreads(t *results.Trial) (threads []Thread, err error) {
	var r threadReader
	err = TrialLines(t, results.OperatorThreads, func(line string) { r.add(&threads, strings.TrimSpace(line)) })
	return threads, err
}

// addSettings reads a kubelet's /configz or configuration file.
func (f *file) addSettings(line string) {
	if !strings.Contains(line, "kubeAPI") && !strings.Contains(line, "WatchListClient") {
		return
	}
	config := *cmp.Or(f.Config, &results.KubeletConfig{})
	if qps, err := strconv.ParseUint(field(line, "kubeAPIQPS"), 10, 31); err == nil {
		config.QPS = float64(qps)
	}
	config.Burst = cmp.Or(number(field(line, "kubeAPIBurst")), config.Burst)
	config.Strategy = cmp.Or(field(line, "ChangeDetectionStrategy"), config.Strategy)
	if streaming, err := strconv.ParseBool(field(line, "WatchListClient")); err == nil {
		config.Streaming = &streaming
	}
	if config != (results.KubeletConfig{}) {
		f.Config, f.background = &config, true
	}
}
