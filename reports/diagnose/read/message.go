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

// Clone frees the names from the line that they were read in.
func (r Ref) Clone() Ref { return Ref{strings.Clone(r.Namespace), strings.Clone(r.Name)} }

// A Message is one thing that a component said, once or many times.
type Message struct {
	// Text has wrapped lines joined by a blank. Unbroken has them joined by
	// nothing, as a terminal wraps within words; it is empty for a single line.
	Text, Unbroken string
	// Row, if set, is what to quote in place of the text.
	Row  string
	Form Form
	// Collected is set if a tool gathered its file, so that no person has picked the message out.
	Warning, Collected bool
	// Reason is an event's reason, or the place in its source of a log's line.
	Reason string
	// Speaker is known from the path, the unit or the place in the source, or from an event's source.
	Speaker Speaker
	Node    string
	// Object is what it is about, where the text around it says so. Formerly is
	// what the messages before it were about, if this one first names their pod.
	Object, Formerly Ref
	Count            int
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

// said returns a message that came once, at a time that is not known.
func said(form Form, about Ref, text string) Message {
	return Message{Text: text, Form: form, Object: about, Count: 1, First: Undated(), Last: Undated()}
}

// fill makes the message that of a line. It works in place, as a large log has millions.
func (m *Message) fill(h *header, line string, speaker Speaker, node string) {
	*m = Message{}
	m.Text, m.header, m.Count, m.First, m.Last = line, h.size, 1, h.at, h.at
	m.Warning, m.Reason, m.Speaker = h.warning, h.origin, speaker
	if len(line) > maxMessage {
		m.Text, m.header = Shorten(line, maxMessage), 0
	}
	if h.logged {
		m.Form = Log
	}
	if speaker != ControlPlane {
		m.Node = cmp.Or(h.host, node)
	}
}

// LogLine reads a line of the log of one of a node's components.
func LogLine(node, line string) (m Message) {
	h := parseHeader(line)
	h.logged, h.host = true, node
	m.fill(&h, line, UnknownSpeaker, node)
	return m
}

// Body is the text without a log's time and host.
func (m *Message) Body() string { return m.Text[m.header:] }

// Dated reports whether the message has a time.
func (m *Message) Dated() bool { return !math.IsNaN(m.Last) }

// Line is the message as it is quoted.
func (m *Message) Line() string { return cmp.Or(m.Row, m.Text) }

// About returns the object that the message is about, if that is known.
func (m *Message) About() Ref {
	if m.Object.Name != "" {
		return m.Object
	}
	text := m.Body()
	if strings.HasPrefix(m.Reason, "event.go") && strings.Contains(text, `"Event occurred"`) {
		namespace, name := cutLast(field(text, " object"), "/")
		if name != "" {
			return object(field(text, " kind"), namespace, name)
		}
	}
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
	for _, marker := range []string{`("`, `pod "`, `pod \"`, `for pod `} {
		name, namespace, both := strings.Cut(wordAfter(text, marker), "_")
		if name != "" && (both || strings.HasPrefix(marker, "pod") && !matches(name, "????????-????-????-????-")) {
			return Ref{namespace, name}
		}
	}
	return Ref{}
}

// PodUID returns the UID by which a volume's operation names its pod, if it does.
func (m *Message) PodUID() string { return wordAfter(m.Body(), "(UID: ") }

// Volume returns the volume that the message is about: its name in the pod, or
// for a claim that of its persistent volume.
func (m *Message) Volume() string { return wordAfter(m.Body(), "for volume ") }

// BackOff returns how long the kubelet says that it now waits between tries.
func (m *Message) BackOff() float64 {
	seconds, _ := duration(wordAfter(m.Body(), "BeforeRetry "))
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

// Deleted returns the pod that a controller says it deleted. A StatefulSet, which uses names again, has other words.
func (m *Message) Deleted() string { return wordAfter(m.Text, "Deleted pod: ") }

// Identity returns the node as which the API server saw a kubelet.
func Identity(line string) string { return wordAfter(line, "between node ") }

// A Step is something that a pod or a node got done. Its name is the reason of its event.
type Step string

// The steps that tell more than how far a pod got.
const (
	Pulling   Step = "Pulling"
	Pulled    Step = "Pulled"
	Started   Step = "Started"
	Killed    Step = "Killing"
	NodeReady Step = "NodeReady"
)

// A Progress is a step, with the last stage that it leaves behind.
type Progress struct {
	Step   Step
	Beyond rule.Stage
	// Image is that of a pull, or "*" for all of a pod's. Took is the pull's time, and Queued
	// how much of that it waited for others. Start is the time of the pod's whole start.
	Image               string
	Took, Queued, Start float64
}

// A sign is the words that tell of a step. In a log, origin is how the place in the
// source begins, which spares most lines a search.
type sign struct {
	step          Step
	beyond        rule.Stage
	words, origin string
}

var eventSigns = []sign{
	{"SuccessfulCreate", rule.Admission, "Created pod: ", ""},
	{"ProvisioningSucceeded", rule.Scheduling, "Successfully provisioned volume ", ""},
	{"Scheduled", rule.Scheduling, "Successfully assigned ", ""},
	{"SuccessfulAttachVolume", rule.Attach, "Attach succeeded for volume ", ""},
	{"AddedInterface", rule.Sandbox, "Add eth0 [", ""},
	{Pulling, rule.Sandbox, "ulling image ", ""},
	{Pulled, rule.Pull, "Successfully pulled image ", ""},
	{"Created", rule.Pull, "already present on machine", ""},
	{Started, rule.Containers, "Started container", ""},
	{Started, rule.Containers, "Container started", ""},
	{Killed, rule.Anywhere, "Stopping container ", ""},
	{NodeReady, rule.Anywhere, "status is now: NodeReady", ""},
}

var logSigns = []sign{
	{"SuccessfulCreate", rule.Admission, "SuccessfulCreate", "event.go"},
	{Started, rule.Containers, "pod startup duration", "pod_startup"},
	{"AddedInterface", rule.Sandbox, "ContainerStarted", "kubelet.go"},
	{NodeReady, rule.Anywhere, "just became ready", "kubelet_node_status"},
	{NodeReady, rule.Anywhere, "NodeReady", "kubelet_node_status"},
	{Pulled, rule.Pull, "returns image reference", "PullImage"},
	{Pulling, rule.Sandbox, "PullImage", "PullImage"},
}

// Progress returns the step that the message tells of, if any.
func (m *Message) Progress() (p Progress) {
	signs := eventSigns
	if m.Warning || m.Form == Status {
		return p
	} else if m.Form == Log {
		signs = logSigns
	}
	for _, s := range signs {
		if m.Reason == string(s.step) || strings.HasPrefix(m.Reason, s.origin) && strings.Contains(m.Body(), s.words) {
			p.Step, p.Beyond = s.step, s.beyond
			break
		}
	}
	switch p.Step {
	case Started:
		// The kubelet's tracker gives the whole start, and the time of its pulls or when they began and ended.
		p.Start, _ = duration(field(m.Text, "podStartE2EDuration"))
		p.Took, _ = duration(field(m.Text, "totalImagesPullingTime"))
		_, began, _ := strings.Cut(m.Text, "firstStartedPulling")
		began, ended, _ := strings.Cut(began, "lastFinishedPulling")
		if from, to := isoTime(began), isoTime(ended[:min(len(ended), len(began))]); from > 0 && to > from {
			p.Took = to - from
		}
		if p.Took > 0 {
			p.Image = "*"
		}
	case Pulling, Pulled:
		_, rest, _ := strings.Cut(m.Text, "mage ")
		if strings.Contains(m.Text, "ack-off") || m.Form == Bare && !strings.ContainsAny(rest, `"'“`) {
			return Progress{}
		}
		// `in 2s (9s including waiting)`, of which older kubelets give only the first.
		own, _ := duration(strings.TrimSuffix(wordAfter(rest, " in "), "."))
		all, _ := duration(wordAfter(rest, "s ("))
		p.Image, p.Took, p.Queued = firstWord(rest), max(own, all), max(all-own, 0)
	}
	return p
}
