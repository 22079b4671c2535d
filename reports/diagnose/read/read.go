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
	// Matcher, if set, is used to match messages ahead of the visitor, which needs one of its own.
	Matcher *rule.Matcher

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

// A Visitor takes a message, which it may not keep, and reports whether it means anything to it.
// It runs while later lines are parsed, so it may not use the Input.
type Visitor func(*Message) bool

// Note adds a note, once.
func (in *Input) Note(text string) {
	if !slices.Contains(in.Notes, text) {
		in.Notes = append(in.Notes, text)
	}
}

// Read adds an archive or a file, which may be gzipped and may mix kinds of evidence with prose. It reports
// whether any of it shows how pods fare. The name may tell who speaks in it.
func (in *Input) Read(name string, r io.Reader, visit Visitor) (evidence bool, err error) {
	s, err := gunzip(r)
	if err != nil {
		return false, fmt.Errorf("%s: %w", name, err)
	} else if s.isArchive() {
		return in.readBundle(name, func(b *bundle) error { return b.addArchive("", s, 0) }, visit)
	}
	f, err := in.readText(name, s, sourceOf(filepath.ToSlash(name)), visit)
	switch {
	case err != nil:
		return false, err
	case f.muted > 0:
		in.Note(fmt.Sprintf("skipped the %s and other programs (%d) in %q", applications, f.muted, name))
	case !f.evidence && !f.background:
		in.Note(fmt.Sprintf("%q holds no evidence of a kind that is known", name))
	}
	return f.evidence, nil
}

func (in *Input) readText(name string, r io.Reader, from source, visit Visitor) (*file, error) {
	text, err := asText(r)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	f := &file{Input: in, out: newRelay(in.Matcher), source: from, speakers: map[string]Speaker{}}
	f.heading = strings.TrimSuffix(filepath.Base(name), ".txt")
	told := f.out.run(visit, func() {
		f.end()
		err = Lines(text, f.add)
		f.end()
	})
	f.evidence = f.evidence || told
	if isDamage(err) {
		in.noteDamage(name)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return f, nil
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
	if err := Lines(r, visit); err != nil {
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
	if burst := number(field(line, "kubeAPIBurst")); burst > 0 {
		config.Burst = burst
	}
	if strategy := field(line, "ChangeDetectionStrategy"); strategy != "" {
		config.Strategy = strings.Clone(strategy)
	}
	if streaming, err := strconv.ParseBool(field(line, "WatchListClient")); err == nil {
		config.Streaming = &streaming
	}
	if config != (results.KubeletConfig{}) {
		f.Config, f.background = &config, true
	}
}
