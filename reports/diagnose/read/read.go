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
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
)

// maxKept bounds each table that grows with the input. It is more pods than the
// largest cluster that Kubernetes supports has.
const maxKept = 200_000

// An Input is what some files hold, apart from their messages.
type Input struct {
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
	// seen holds the UID and version of each object, as bundles store some of them twice.
	seen map[string]bool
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
	if in.seen == nil {
		in.seen = map[string]bool{}
	}
	f := &file{Input: in, out: newRelay(), source: from, speakers: map[string]Speaker{}}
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

// A file is one that is being read.
type file struct {
	*Input
	out *relay
	// evidence is set by what shows how pods fare, and background by settings
	// and specs, which cannot show by themselves that all is well.
	evidence, background bool

	source
	// muted counts the sections in which another program speaks.
	muted int
	// unitSpeaker is that of the last unit, and lastSpeaker the last that a place in the source named.
	unit                     string
	unitSpeaker, lastSpeaker Speaker
	speakers                 map[string]Speaker
	// heading is the line above, if it may announce a version.
	heading         string
	inServerVersion bool

	document document
	list     *list
	// wasObject is set when the last document was of a kind that is read whole.
	wasObject   bool
	description description
	listing     listing
	threads     threadReader
	// pending is a message that the next line may continue, and joined counts its lines.
	pending Message
	joined  int
	// width is that of the longest line so far, and lastWidth that of the one before this.
	width, lastWidth int
}

// end finishes whatever was begun.
func (f *file) end() {
	f.endList()
	f.endDocument()
	f.endDescription()
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// add offers a line to each reader in turn, those of a strict form first.
func (f *file) add(raw string) {
	if strings.IndexByte(raw, 0x1b) >= 0 {
		raw = colour.ReplaceAllString(raw, "")
	}
	if strings.IndexByte(raw, "\u00a0"[0]) >= 0 {
		raw = strings.ReplaceAll(raw, "\u00a0", " ")
	}
	raw = strings.TrimPrefix(raw, "\ufeff")
	for f.list == nil && strings.HasPrefix(raw, ">") {
		raw = strings.TrimPrefix(raw[1:], " ")
	}
	raw = withoutCRIPrefix(raw)
	switch {
	case f.addSection(raw):
	case f.speaker == Other:
		if raw != "" && containsAny(raw, "kopf", "] [", `"severity"`, "lock_owner=") {
			f.begin(f.message(new(parseHeader(raw)), raw))
		}
	case (f.list != nil || !f.addToDocument(raw)) && !f.addJSON(raw):
		f.addLoose(raw)
	}
	f.out.behind += len(raw)
	f.width, f.lastWidth = max(f.width, len(raw)), len(raw)
}

var emphasis = strings.NewReplacer("**_", "", "_**", "", "**", "")

// addLoose takes a line that is no part of a YAML or JSON document.
func (f *file) addLoose(raw string) {
	line := padding.skip(raw)
	for line != "" && padding[line[len(line)-1]] {
		line = line[:len(line)-1]
	}
	if line == "" {
		f.flush()
		return
	}
	if f.threads.add(&f.Threads, line) {
		f.evidence = true
		return
	}
	if f.addMetric(line) {
		return
	}
	h := parseHeader(line)
	if h.logged {
		// A flag's value may have the words of any message.
		if f.flush(); !strings.HasPrefix(h.origin, "flags.go") {
			f.pending.fill(&h, line, f.speakerOf(&h), cmp.Or(h.host, f.node))
			f.joined = 1
		}
		if strings.HasPrefix(h.origin, "server.go") {
			f.addOwnVersion(line)
		}
		return
	}
	// Markdown's emphasis may stand around any cell.
	line = strings.Clone(strings.TrimSpace(emphasis.Replace(line)))
	if strings.Trim(line, "{}[],") == "" {
		return
	}
	f.addSettings(line)
	f.addOwnVersion(line)
	f.addStatedVersions(line)
	if f.addPodRows(line) || f.addListed(line) || f.addNodeLine(line) || f.addDescribed(line) || isSetting(line) {
		f.flush()
		return
	}
	for _, row := range splitRows(line) {
		m := f.message(&h, row)
		event := f.readEvent(&m)
		f.Unwell = f.Unwell || m.Speaker != Other && !f.collected && mentionsWaiting(row)
		if !event && f.continues(&m) {
			continue
		}
		f.Unwell = f.Unwell || m.Form == Bare && !m.Dated() && !f.collected &&
			complaint.MatchString(row[:min(len(row), maxQuote)])
		f.place(&m)
		f.begin(m)
	}
}

// metric fits a sample or a comment in Prometheus' text format.
var metric = regexp.MustCompile(`^(?:# (?:HELP|TYPE) \w+ |[a-z]\w*_\w+(?:\{.*\})? [-+\d.eNaInf]+(?: \d+)?$)`)

// addMetric takes a line that may be from a metrics dump, and reports whether it was.
func (f *file) addMetric(line string) bool {
	if line[0] != '#' && (line[0] < 'a' || line[0] > 'z' || strings.HasPrefix(line, "time=")) {
		return false
	}
	if f.Dumps.Add([]byte(line)) {
		f.evidence = true
		return true
	}
	if !metric.MatchString(line) {
		return false
	}
	f.addOwnVersion(line)
	return true
}

// setting fits a flag's or a key's value that is true or false, as in `"OOMKilled": false`, and a list of
// feature gates. Their names are no messages.
var setting = regexp.MustCompile(`^[-\s"']*(?:[\w./-]+["']?: ?["']?false["']?,?$|\w+: true$|feature-gates=|\w+=(?:true|false)\b)`)

func isSetting(line string) bool {
	return containsAny(line, "true", "false") && setting.MatchString(line)
}

// complaint fits the words with which people and programs say that something is wrong.
var complaint = regexp.MustCompile(`(?i)error|fail|time[ds ]*out|unable|cannot|can.t|refused|denied|hang|crash|restart|slow|not ready|wait`)

func mentionsWaiting(line string) bool {
	return containsAny(line, "Pending", "ContainerCreating", "Terminating", "Init:", "NotReady", "stuck", " 0/")
}

func (f *file) begin(m Message) {
	f.flush()
	f.pending, f.joined = m, 1
}

func (f *file) flush() {
	if f.joined == 0 {
		return
	}
	f.joined = 0
	if m := &f.pending; f.counts(m) {
		f.out.add(m)
	}
}

// counts reports whether a message can bear on how pods start.
func (f *file) counts(m *Message) bool {
	if m.Speaker == Other || m.Form == Bare && m.Speaker == UnknownSpeaker && f.collected {
		_, ok := m.Operator()
		return ok
	}
	return true
}

func (f *file) emit(m Message) {
	f.begin(m)
	f.flush()
}

const (
	// Terminals and mail wrap lines at a width between these.
	narrowest, widest = 60, 132
	// mostJoined is enough lines for a mount's command and its output.
	mostJoined = 16
)

// continues adds a line with no marks of its own to the message before it, if
// that may have been wrapped, or is a warning, which may run over several lines.
func (f *file) continues(next *Message) bool {
	m := &f.pending
	word, _, _ := strings.Cut(next.Text, " ")
	// A time in the midst of a message is no beginning.
	dated := next.Dated() && (next.Node != "" || strings.ContainsAny(word[:1], `0123456789[{"`) && !strings.Contains(next.Text, " +0000 UTC"))
	if f.joined == 0 || f.joined >= mostJoined || next.Form != Bare || dated || len(m.Text)+len(word) < narrowest || len(m.Text) > maxMessage {
		return false
	}
	// Lines of one kind begin alike, and a prompt, a heading or a rule begins something else.
	const alike = 12
	same := len(next.Text) >= alike && strings.HasPrefix(m.Text, next.Text[:alike])
	if strings.Trim(word, "$#+=-|") == "" && len(word) != 1 || word == "$" || word == "#" || same {
		return false
	}
	capital := 'A' <= word[0] && word[0] <= 'Z'
	if capital && isProse(next.Text) || next.Speaker != m.Speaker && next.Unit != "" {
		return false
	}
	wrapped := f.lastWidth <= widest && f.lastWidth+1+len(word) > f.width || strings.ContainsAny(m.Text[len(m.Text)-1:], ":=,")
	if (capital || m.Form == Bare && word[0] == '"') && !wrapped && (m.Form == Bare || !m.Warning) {
		return false
	}
	m.Text, m.Unbroken = m.Text+" "+next.Text, cmp.Or(m.Unbroken, m.Text)+next.Text
	f.joined++
	return true
}

// isProse tells a person's sentence from the rest of a message, which has quotes, paths or colons.
func isProse(line string) bool {
	const fewestWords = 4
	return len(strings.Fields(line)) >= fewestWords && !strings.ContainsAny(strings.TrimSuffix(line, ":"), `:="/[{_`)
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
