package read

import (
	"cmp"
	"math"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
)

// A Form is the kind of text that a message stood in.
type Form int

// The forms. Bare is a line with no marks of its own, as people quote them in prose.
const (
	Bare Form = iota
	Log
	Event
	Status
)

// A Ref names a pod. Another kind of object has the name KIND/NAME, and a pod
// whose name was cut off has a number of its own.
type Ref struct{ Namespace, Name string }

// IsPod reports whether the name is that of a pod.
func (r Ref) IsPod() bool { return r.Name != "" && r.Name[0] != '#' && !strings.Contains(r.Name, "/") }

// A Message is one thing that a component said, once or many times.
type Message struct {
	// Text has wrapped lines joined by a blank. Unbroken has them joined by
	// nothing, as a terminal wraps within words; it is empty for a single line.
	Text, Unbroken string
	// Row, if set, is what to quote in place of the text.
	Row     string
	Form    Form
	Warning bool
	// Reason is an event's reason, or the place in its source of a log's line.
	Reason string
	// Speaker is known from the path, the unit or the place in the source, or from an event's source.
	Speaker Speaker
	// Unit is the program that logged it, if the journal says so.
	Unit, Node string
	// Object is what it is about, where the text around it says so. Formerly is
	// what the messages before it were about, if this one first names their pod.
	Object, Formerly Ref
	// UID is the object's, if the message is one of the API's events.
	UID   string
	Count int
	// First and Last are in seconds on the source's own clock, or NaN. Ages
	// count back from zero.
	First, Last float64
	// header is the size of what a log puts before the text.
	header  int
	match   rule.Match
	matched bool
}

// Match returns the rule that has the best claim to the message. It looks only once.
func (m *Message) Match(by *rule.Matcher) (rule.Match, bool) {
	if !m.matched {
		m.match, _ = by.Find(m.Body(), m.Unbroken)
	}
	m.matched = true
	return m.match, m.match.Rule != nil
}

// maxMessage is more than any component says at once, but for lists of names.
const maxMessage = 16 << 10

// message returns a line with what its header and the file know of it.
func (f *file) message(h *header, line string) (m Message) {
	m.fill(h, line, f.speakerOf(h), cmp.Or(h.host, f.node))
	return m
}

func (m *Message) fill(h *header, line string, speaker Speaker, node string) {
	*m = Message{}
	m.Text, m.header, m.Count, m.First, m.Last = line, h.size, 1, h.at, h.at
	m.Warning, m.Reason, m.Speaker, m.Unit = h.warning, h.origin, speaker, h.unit
	if len(line) > maxMessage {
		m.Text, m.header = Shorten(line, maxMessage), 0
	}
	if h.logged {
		m.Form = Log
	}
	if speaker != ControlPlane {
		m.Node = node
	}
}

// LogLine reads a line of a component's own log.
func LogLine(line string) (m Message) {
	if line == "" {
		return Message{First: Undated(), Last: Undated()}
	}
	h := parseHeader(line)
	h.logged = true
	m.fill(&h, line, UnknownSpeaker, h.host)
	return m
}

// Body is the text without a log's time and host.
func (m *Message) Body() string { return m.Text[m.header:] }

// Dated reports whether the message has a time.
func (m *Message) Dated() bool { return !math.IsNaN(m.Last) }

// FromControlPlane reports whether it is known not to come from a node.
func (m *Message) FromControlPlane() bool { return m.Speaker == ControlPlane }

// Line is the message as it is quoted.
func (m *Message) Line() string { return cmp.Or(m.Row, m.Text) }

// About returns the object that the message is about, if that is known.
func (m *Message) About() Ref {
	if m.Object.Name != "" {
		return m.Object
	}
	text := m.Body()
	for rest := text; ; {
		if _, rest, _ = strings.Cut(rest, "pod"); len(rest) < 3 {
			break
		}
		switch after := strings.TrimLeft(rest[1:], `\`); {
		case strings.HasPrefix(rest, `":{`):
			return Ref{field(rest, `"namespace`), field(rest, `"name`)}
		case rest[0] == '=':
			if namespace, name, ok := strings.Cut(firstWord(after), "/"); ok {
				return Ref{namespace, name}
			}
		}
	}
	// Older lines have `pod "name_namespace(uid)"`, or only the name, or the UID and then those.
	for _, marker := range []string{` ("`, ` pod "`, ` pod \"`, `for pod `} {
		name, namespace, both := strings.Cut(wordAfter(text, marker), "_")
		if both && name != "" || strings.Contains(marker, ` pod `) && marker[0] == ' ' && name != "" && !isUID(name) {
			return Ref{namespace, name}
		}
	}
	return Ref{}
}

// PodUID returns the UID by which a volume's operation names its pod, if it does.
func (m *Message) PodUID() string { return wordAfter(m.Body(), "(UID: ") }

func isUID(s string) bool { return len(s) == 36 && matches(s, "????????-????-????-????-") }

// Volume returns the volume that the message is about: its name in the pod, or
// for a claim that of its persistent volume.
func (m *Message) Volume() string { return wordAfter(m.Text, "for volume ") }

// BackOff returns how long the kubelet says that it now waits between tries.
func (m *Message) BackOff() float64 {
	seconds, _ := duration(wordAfter(m.Text, "durationBeforeRetry "))
	return seconds
}

// Unmounted returns the volumes that a pod gave up waiting for. Older kubelets
// list all of its volumes as the unattached ones.
func (m *Message) Unmounted() (unmounted, unattached []string) {
	list := func(key string) []string {
		_, rest, _ := strings.Cut(cmp.Or(m.Unbroken, m.Text), key+" volumes=[")
		names, _, closed := strings.Cut(rest, "]")
		if !closed || strings.Contains(names, "…") || strings.Contains(names, "...") {
			return nil
		}
		return strings.Fields(strings.Clone(names))
	}
	return list("unmounted"), list("unattached")
}

// Identity returns the node as which the API server saw a kubelet.
func Identity(line string) string { return wordAfter(line, "between node ") }

// A Step is something that a pod or a node got done.
type Step int

// The steps, a pod's in their order.
const (
	NoStep Step = iota
	Admitted
	Provisioned
	Scheduled
	Attached
	Networked
	Pulling
	Pulled
	Started
	Killed
	NodeReady
)

// A Progress is a step, with its image or volume.
type Progress struct {
	Step Step
	Of   string
	// Took is what a pull says of its own time, and Queued how much of that it waited for others.
	Took, Queued float64
	// Start is how long the pod took to start, if the message says.
	Start float64
}

// AllImages stands for those of a pod, where a message does not name them.
const AllImages = "*"

type phrase struct {
	text string
	step Step
	// origin is how the place in the source begins, which spares most lines of a log a search.
	origin string
}

var (
	eventPhrases = []phrase{
		{text: "Successfully assigned ", step: Scheduled},
		{text: "Pulling image ", step: Pulling},
		{text: "pulling image ", step: Pulling},
		{text: "Successfully pulled image ", step: Pulled},
		{text: "already present on machine", step: Pulled},
		{text: "Started container", step: Started},
		{text: "Container started", step: Started},
		{text: "Attach succeeded for volume ", step: Attached},
		{text: "Successfully provisioned volume ", step: Provisioned},
		{text: "Created pod: ", step: Admitted},
		{text: "status is now: NodeReady", step: NodeReady},
	}
	eventReasons = map[string]Step{
		"Scheduled": Scheduled, "Pulling": Pulling, "Pulled": Pulled, "Created": Pulled, "Started": Started,
		"Killing": Killed, "AddedInterface": Networked, "SuccessfulAttachVolume": Attached,
		"ProvisioningSucceeded": Provisioned, "SuccessfulCreate": Admitted, "NodeReady": NodeReady,
	}
	logPhrases = []phrase{
		{"pod startup duration", Started, "pod_startup"}, {"ContainerStarted", Networked, "kubelet.go"},
		{"just became ready", NodeReady, "kubelet_node_status"}, {`NodeReady`, NodeReady, "kubelet_node_status"},
		{"returns image reference", Pulled, "PullImage"}, {"PullImage", Pulling, "PullImage"},
	}
)

// Progress returns the step that the message tells of, if any.
func (m *Message) Progress() (p Progress) {
	if m.Warning || m.Form == Status {
		return p
	}
	phrases := logPhrases
	if m.Form != Log {
		phrases, p.Step = eventPhrases, eventReasons[m.Reason]
	}
	for _, phrase := range phrases {
		if (phrase.origin == "" || strings.HasPrefix(m.Reason, phrase.origin)) && strings.Contains(m.Body(), phrase.text) {
			p.Step = phrase.step
			break
		}
	}
	switch p.Step {
	case Attached:
		p.Of = m.Volume()
	case Started:
		// The kubelet's tracker gives the whole start, and the time from its first pull to its last.
		p.Start, _ = duration(field(m.Text, "podStartE2EDuration"))
		_, began, _ := strings.Cut(m.Text, "firstStartedPulling")
		began, ended, _ := strings.Cut(began, "lastFinishedPulling")
		from, _ := isoTime(began)
		if to, _ := isoTime(ended[:min(len(ended), len(began))]); from > 0 && to > from {
			p.Of, p.Took = AllImages, to-from
		} else if took, _ := duration(field(m.Text, "totalImagesPullingTime")); took > 0 {
			p.Of, p.Took = AllImages, took
		}
	case Pulling, Pulled:
		_, rest, _ := strings.Cut(m.Text, "mage ")
		if p.Of = firstWord(rest); strings.Contains(m.Text, "ack-off") || m.Form == Bare && !strings.ContainsAny(rest, `"'“`) {
			return Progress{}
		}
		// `in 2s (9s including waiting)`, of which older kubelets give only the first.
		p.Took, _ = duration(strings.TrimSuffix(wordAfter(rest, " in "), "."))
		if before, _, ok := strings.Cut(rest, " including waiting"); ok {
			_, whole := cutLast(before, "(")
			if all, ok := duration(whole); ok && all > p.Took {
				p.Took, p.Queued = all, all-p.Took
			}
		}
	}
	return p
}
