// Package read turns text of any form into typed observations. It knows how
// components and kubectl write, and what people do to that text, but no cause.
//
// Logs have no limit of size, so their messages are handed on one at a time.
// The rest is small, and gathers in an Input.
package read

import (
	"cmp"
	"compress/flate"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	Pods []Pod
	// Objects are the secrets, ConfigMaps and claims that are shown to exist.
	Objects []Object
	// Versions are those that may be Kubernetes' own, in the order read.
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
}

// A Visitor takes a message, which it may not keep, and reports whether it means anything to it.
type Visitor func(*Message) bool

// Note adds a note, once.
func (in *Input) Note(text string) {
	if !slices.Contains(in.Notes, text) {
		in.Notes = append(in.Notes, text)
	}
}

// Read adds a file, which may be gzipped and may mix kinds of evidence with
// prose. It reports whether any of it shows how pods fare. The name is for messages.
func (in *Input) Read(name string, r io.Reader, visit Visitor) (evidence bool, err error) {
	text, err := asText(r)
	if err != nil {
		return false, fmt.Errorf("%s: %w", name, err)
	}
	f := file{Input: in, visit: visit}
	f.endDescription()
	err = Lines(text, f.add)
	f.endList()
	f.endDocument()
	f.flush()
	f.endDescription()
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case corrupt, errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		in.Note(fmt.Sprintf("%q is cut short or damaged, and was read only up to there", name))
	case err != nil:
		return false, fmt.Errorf("%s: %w", name, err)
	case !f.evidence && !f.background:
		in.Note(fmt.Sprintf("%q holds no evidence of a kind that is known", name))
	}
	return f.evidence, nil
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
	visit Visitor
	// evidence is set by what shows how pods fare, and background by settings
	// and specs, which cannot show by themselves that all is well.
	evidence, background bool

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

var colour = regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]")

// add offers a line to each reader in turn, those of a strict form first.
func (f *file) add(raw string) {
	if strings.IndexByte(raw, 0x1b) >= 0 {
		raw = colour.ReplaceAllString(raw, "")
	}
	raw = strings.TrimPrefix(strings.ReplaceAll(raw, "\u00a0", " "), "\ufeff")
	for f.list == nil && strings.HasPrefix(raw, ">") {
		raw = strings.TrimPrefix(raw[1:], " ")
	}
	if (f.list != nil || !f.addToDocument(raw)) && !f.addJSON(raw) {
		f.addLoose(raw)
	}
	f.width, f.lastWidth = max(f.width, len(raw)), len(raw)
}

var emphasis = strings.NewReplacer("**_", "", "_**", "", "**", "")

// addLoose takes a line that is no part of a YAML or JSON document.
func (f *file) addLoose(raw string) {
	line := strings.Trim(raw, " \t`\x00")
	if line == "" {
		f.flush()
		return
	}
	if f.threads.add(&f.Threads, line) || line[0] >= 'a' && f.Dumps.Add([]byte(line)) {
		f.evidence = true
		return
	}
	h := parseHeader(line)
	if h.logged {
		f.begin(h.message(line))
		if strings.Contains(line, "ubeletVersion") || strings.Contains(line, "] Version: ") {
			f.addVersions(line)
		}
		return
	}
	// Markdown's emphasis may stand around any cell.
	line = strings.TrimSpace(emphasis.Replace(line))
	if line == "" {
		return
	}
	f.addSettings(line)
	f.addVersions(line)
	if f.addPodRows(line) || f.addListed(line) || f.addDescribed(line) {
		f.flush()
		return
	}
	f.Unwell = f.Unwell || mentionsWaiting(line)
	for _, row := range splitRows(line) {
		m := h.message(row)
		if !f.readEvent(&m) && f.continues(&m) {
			continue
		}
		f.Unwell = f.Unwell || m.Form == Bare && !m.Dated() && complaint.MatchString(row[:min(len(row), maxQuote)])
		f.place(&m)
		f.begin(m)
	}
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
	if f.joined > 0 {
		f.joined, f.evidence = 0, f.visit(&f.pending) || f.pending.Form != Bare || f.evidence
	}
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
	wrapped := f.lastWidth <= widest && f.lastWidth+1+len(word) > f.width || strings.ContainsAny(m.Text[len(m.Text)-1:], ":=,")
	if (capital || m.Form == Bare && word[0] == '"') && !wrapped && (m.Form == Bare || !m.Warning) {
		return false
	}
	m.Text, m.Unbroken = m.Text+" "+next.Text, cmp.Or(m.Unbroken, m.Text)+next.Text
	f.joined++
	return true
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

var (
	// release fits 1.21, v1.21.1 and v1.21.1-eks-1, but no image's tag and no address.
	release = regexp.MustCompile(`(?:^|[\s"'(=,|*])[vV]?(1\.[1-9]\d(?:\.\d{1,2})?)(?:[-+\s"',;)|*]|\.?$|\.\s)`)
	// ofOthers fits the lines that give the version of something else.
	ofOthers = regexp.MustCompile(`(?i)client version|go ?version|golang|istio|nginx|envoy|cilium|cni|helm|chart|kops|minikube version|docker|cri-?o|kustomize`)
)

// addVersions keeps the few releases that a text names.
func (f *file) addVersions(line string) {
	const most = 8
	if len(f.Versions) >= most || !strings.Contains(line, "1.") || len(line) > maxMessage {
		return
	}
	for _, at := range release.FindAllStringSubmatchIndex(line, most) {
		// A version is named soon after what it is of.
		const reach = 70
		v, before := line[at[2]:at[3]], strings.ToLower(line[max(at[2]-reach, 0):at[2]])
		ours := containsAny(before, "kube", "k8s", "server")
		exact := strings.Count(v, ".") == 2 || ours || strings.HasSuffix(before, "v")
		if exact && !ofOthers.MatchString(before[max(strings.LastIndexAny(before, ";("), 0):]) && !slices.Contains(f.Versions, v) {
			f.Versions = append(f.Versions, strings.Clone(v))
		}
	}
}
