package read

import (
	"cmp"
	"regexp"
	"strings"
)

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
	// unnamedPID is the last process that logged before its machine had a name.
	unnamedPID string
	// heading is the line above, if it may announce a version.
	heading         string
	inServerVersion bool

	document document
	// unfinished is the item of an array in which the last piece of a long line ended.
	unfinished string
	// wasObject is set when the last document was of a kind that is read whole.
	wasObject   bool
	oldDump     bool
	description description
	listing     listing
	threads     threadReader
	// running holds the containers that `minikube logs` lists, until it says when it was taken.
	running []container
	// pending is a message that the next line may continue, and joined counts its lines.
	pending Message
	joined  int
	// width is that of the longest line so far, and lastWidth that of the one before this.
	width, lastWidth int
}

// end finishes whatever was begun.
func (f *file) end() {
	f.addItems(f.unfinished, false)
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
	for f.unfinished == "" && strings.HasPrefix(raw, ">") {
		raw = strings.TrimPrefix(raw[1:], " ")
	}
	if raw = withoutCRIPrefix(raw); f.muted > 0 {
		// Old releases of minikube put this before each line.
		raw = strings.TrimPrefix(raw, "* ")
	}
	switch {
	case f.unfinished != "":
		f.addItems(f.unfinished+raw, len(raw) >= maxLine)
	case f.addSection(raw):
	case f.speaker == Other:
		if f.addContainerRow(raw); containsAny(raw, "kopf", "] [", `"severity"`, "lock_owner=") {
			f.begin(f.message(new(f.header(raw)), raw))
		}
	case !f.addToDocument(raw) && !f.addJSON(raw):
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
	// Metrics begin in lower case, as few lines of a large log do.
	if f.threads.add(&f.Threads, line) || 'a' <= line[0] && line[0] <= 'z' && f.Dumps.Add([]byte(line)) {
		f.evidence = true
		return
	}
	h := f.header(line)
	if h.logged {
		// A flag's value may have the words of any message.
		if f.flush(); !strings.HasPrefix(h.origin, "flags.go") && !strings.HasPrefix(h.origin, "feature_gate.go") {
			f.pending.fill(&h, line, f.speakerOf(&h), f.node)
			f.joined = 1
		}
		if strings.HasPrefix(h.origin, "server.go") {
			f.addOwnVersion(line)
		}
		return
	}
	// Markdown's emphasis may stand around any cell.
	line = strings.Clone(strings.TrimSpace(emphasis.Replace(line)))
	f.addSettings(line)
	if strings.Contains(line, "false") && strings.IndexByte(`{["`, line[0]) >= 0 {
		line = strings.TrimSpace(denial.ReplaceAllString(line, ""))
	}
	if strings.Trim(line, "{}[],") == "" {
		return
	}
	f.addOwnVersion(line)
	if containsAny(line, "# ", "_") && metric.MatchString(line) {
		return
	}
	f.addStatedVersions(line)
	if f.addPodRows(line) || f.addListed(line) || f.addNodeLine(line) || f.addDescribed(line) ||
		containsAny(line, "true", "false") && gates.MatchString(line) && line != "OOMKilled: true" {
		f.flush()
		return
	}
	// A description's own lines have such words as "timeout" and "0/TCP".
	telling := !f.collected && (!blanks[raw[0]] || !f.description.pod.ref().IsPod())
	for _, row := range splitRows(line) {
		m := f.message(&h, row)
		event := f.readEvent(&m)
		f.Unwell = f.Unwell || telling && m.Speaker != Other && mentionsWaiting(row)
		if !event && f.continues(&m) {
			continue
		}
		f.Unwell = f.Unwell || telling && m.Form == Bare && !m.Dated() && complaint.MatchString(Quote(row))
		f.place(&m)
		f.begin(m)
	}
}

var (
	// metric fits a sample or a comment in Prometheus' text format.
	metric = regexp.MustCompile(`^(?:# (?:HELP|TYPE) \w+ |[a-z]\w*_\w+(?:\{.*\})? [-+\d.eNaInf]+(?: \d+)?$)`)
	// gates fits a line of feature gates or other switches, whose names are no messages.
	gates = regexp.MustCompile(`^[-\s"']*(?:feature-gates=)?(?:\w+(?:=|: )(?:true|false)[,"']*)+$`)
	// denial fits a key that says what is not so, as `"OOMKilled": false` does.
	denial = regexp.MustCompile(`"\w+": ?false\b,?`)
)

// complaint fits the words with which people and programs say that something is wrong.
var complaint = regexp.MustCompile(
	`(?i)error|fail|time[ds ]*out|unable|cannot|can.t|refused|denied|hang|crash|restart|slow|not ready|wait`)

func mentionsWaiting(line string) bool {
	return containsAny(line, "Pending", "ContainerCreating", "Terminating", "Init:", "NotReady", "stuck", " 0/")
}

// message returns a line with what its header and the file know of it.
func (f *file) message(h *header, line string) (m Message) {
	m.fill(h, line, f.speakerOf(h), f.node)
	return m
}

func (f *file) begin(m Message) {
	f.flush()
	f.pending, f.joined = m, 1
}

func (f *file) flush() {
	// Of other programs, and of bare lines that no person has picked, only an operator's can bear on how pods start.
	m := &f.pending
	foreign := m.Speaker == Other || m.Form == Bare && m.Speaker == UnknownSpeaker && f.collected
	if f.joined > 0 && (!foreign || m.Operator() != nil) {
		m.Collected = f.collected || f.muted > 0
		f.out.add(m)
	}
	f.joined = 0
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
	timeFirst := strings.ContainsAny(word[:1], `0123456789[{"`) && !strings.Contains(next.Text, " +0000 UTC")
	// Lines of one kind begin alike, and a prompt, a heading or a rule begins something else.
	const alike = 12
	same := len(next.Text) >= alike && strings.HasPrefix(m.Text, next.Text[:alike])
	markup := strings.Trim(word, "$#+=-|") == "" && len(word) != 1 || word == "$" || word == "#"
	capital := 'A' <= word[0] && word[0] <= 'Z'
	switch {
	case f.joined == 0, f.joined >= mostJoined, len(m.Text)+len(word) < narrowest, len(m.Text) > maxMessage,
		next.Form != Bare, next.Dated() && (f.unit != "" || next.Node != "" || timeFirst),
		same, markup, capital && isProse(next.Text):
		return false
	}
	full := f.lastWidth <= widest && f.lastWidth+1+len(word) > f.width
	wrapped := full || strings.ContainsAny(m.Text[len(m.Text)-1:], ":=,")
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
