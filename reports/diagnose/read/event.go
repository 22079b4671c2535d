package read

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// kubectl's releases, its flags and web consoles each lay out an event's cells
// in their own way, so each cell is known by its shape, wherever it stands.

const age, ageCell, gap = `(?:\d+[smhdy])+`, `(?:(` + age + `)|<\w+>)`, `[\s|*",]`

var (
	typeAndReason = regexp.MustCompile(`(?:^|` + gap + `)(Warning|Normal)` + gap + `+(?:(?:` + age +
		`|\S+/\S+)[\s|]+)?([A-Z][a-z]+[A-Za-z]*)(?:` + gap + `|:|$)`)
	// Where the type is missing, or does not come before the reason.
	reasonAlone = regexp.MustCompile(`(?:^|` + gap + `)(Failed[A-Z][A-Za-z]+|[A-Z][a-z]+[A-Za-z]*Failed|BackOff|` +
		`Unhealthy|NetworkNotReady|SandboxChanged)` + gap)
	repeated = regexp.MustCompile(ageCell + `?\s*\(x(\d+) over ` + ageCell + `\)`)
	// Two ages and a count, in tables up to 1.11; one age and a count, in wide ones.
	agesAndCount = regexp.MustCompile(`(?:^|\s)(` + age + `)\s+(` + age + `)\s+(\d+)\s`)
	wideEnd      = regexp.MustCompile(`\s(` + age + `)\s+(\d+)\s+\S+\.[0-9a-f]{16}$`)
	inWords      = regexp.MustCompile(`(\d+) times in the last (\d+) (sec|min|hour|day)`)
	oneAge       = regexp.MustCompile(`(?:^|[\s|])(` + age + `)(?:[\s|]|$)`)
	objectCell   = regexp.MustCompile(`(?i)(?:^|[\s|])(pod|node|persistentvolumeclaim|replicaset|statefulset|` +
		`daemonset|deployment|job|cronjob)/([a-z0-9][a-z0-9.-]*)`)
	// Before 1.13 the name and the kind have a cell each.
	nameAndKind = regexp.MustCompile(`\s([a-z0-9][a-z0-9.-]*?)(?:\.[0-9a-f]{16})?\s+(Pod)\s`)
	sourceCell  = regexp.MustCompile(`kubelet, ([a-z0-9][\w.-]*)|\{kubelet ([\w.-]+)\}`)
	nextRow     = regexp.MustCompile(`\s(?:(?:Warning|Normal)\s+[A-Z]\w+\s+` + ageCell + `|` + age +
		`(?: \(x\d+ over \w+\))?\s+(?:Warning|Normal)\s+[A-Z]\w+)\s`)
)

// cellRoom is how far into a row the cells before its message may reach.
const cellRoom = 240

// splitRows undoes the loss of a table's line ends.
func splitRows(line string) []string {
	if strings.Count(line, "Warning ")+strings.Count(line, "Normal ") < 2 {
		return []string{line}
	}
	var rows []string
	from := 0
	for _, at := range nextRow.FindAllStringIndex(line, -1) {
		rows, from = append(rows, line[from:at[0]+1]), at[0]+1
	}
	return append(rows, line[from:])
}

// readEvent fills in what a row says of an event, and reports whether it is one.
func (f *file) readEvent(m *Message) bool {
	head, cells := m.Text[:min(len(m.Text), cellRoom)], 0
	if !containsAny(head, "Warning", "Normal", "Fail", "(x", " times ", "BackOff", "Unhealthy") {
		return false
	}
	if at := typeAndReason.FindStringSubmatchIndex(head); at != nil {
		m.Warning, m.Reason, cells = head[at[2]] == 'W', head[at[4]:at[5]], at[5]
	} else if at := reasonAlone.FindStringSubmatchIndex(head); at != nil && (m.Dated() || oneAge.MatchString(head)) {
		m.Warning, m.Reason, cells = true, head[at[2]:at[3]], at[3]
	}
	// An age or an object further on than this belongs to the message.
	const nextCells = 64
	lead := head[:min(len(head), cells+nextCells)]
	if !readCount(m, lead) && m.Reason == "" {
		return false
	}
	m.Form = Event
	if cell := objectCell.FindStringSubmatch(head[:min(len(head), cells+2*nextCells)]); cell != nil {
		m.Object = object(cell[1], "", cell[2])
	} else if cell := nameAndKind.FindStringSubmatch(head[:cells]); cell != nil && number(cell[1]) == 0 {
		m.Object.Name = cell[1]
	}
	if first := firstWord(head); m.Object.Name != "" && 'a' <= head[0] && head[0] <= 'z' && !containsAny(first, "/") {
		m.Object.Namespace = first
	}
	if cell := sourceCell.FindStringSubmatch(head); cell != nil {
		m.Node = cell[1] + cell[2]
	}
	return true
}

// readCount fills in how often and when, and reports whether the text gave a count.
func readCount(m *Message, lead string) bool {
	var last, first, count string
	if cell := oneAge.FindStringSubmatch(lead); cell != nil {
		last = cell[1]
	}
	if cell := repeated.FindStringSubmatch(m.Text); cell != nil {
		last, count, first = cmp.Or(cell[1], "0s"), cell[2], cell[3]
	} else if cell := agesAndCount.FindStringSubmatch(lead); cell != nil {
		last, first, count = cell[1], cell[2], cell[3]
	} else if cell := wideEnd.FindStringSubmatch(m.Text); cell != nil {
		first, count = cell[1], cell[2]
	} else if cell := inWords.FindStringSubmatch(m.Text); cell != nil {
		last, count, first = cmp.Or(last, "0s"), cell[1], cell[2]+cell[3][:1]
	}
	if a, ok := duration(last); ok && (!m.Dated() || count != "") {
		b, _ := duration(cmp.Or(first, last))
		m.First, m.Last = -max(a, b), -min(a, b)
	}
	m.Count = max(number(count), 1)
	return count != ""
}

func object(kind, namespace, name string) Ref {
	if kind = strings.ToLower(kind); kind != "pod" && kind != "" {
		name = kind + "/" + name
	}
	return Ref{namespace, name}
}

// place gives an event that names no object to the one that is being described.
func (f *file) place(m *Message) {
	d := &f.description
	if _, rest, ok := strings.Cut(m.Text, "Successfully assigned "); ok {
		var named Ref
		if named.Namespace, named.Name, ok = strings.Cut(firstWord(rest), "/"); !ok {
			named = Ref{Name: named.Namespace}
		}
		m.Node = strings.TrimRight(wordAfter(rest, " to "), ".*|")
		if m.Object.Name == "" && named.Name != d.pod.Name {
			if !d.pod.ref().IsPod() {
				m.Formerly = d.pod.ref()
			}
			f.endDescription()
			d.pod.Namespace, d.pod.Name = named.Namespace, named.Name
		}
		m.Object = named
	}
	if m.Object.Name == "" && (m.Form == Event || m.Dated() && d.pod.ref().IsPod() || m.Progress().Step != "") {
		m.Object, m.Node, d.told = d.pod.ref(), cmp.Or(m.Node, d.pod.Node), true
	}
}

// FromEvent reads one of the API's events.
func FromEvent(e *corev1.Event) Message {
	about := e.InvolvedObject
	m := said(Event, object(about.Kind, about.Namespace, about.Name), e.Reason+" "+e.Message)
	m.Warning, m.Reason, m.Count = e.Type == corev1.EventTypeWarning, e.Reason, max(int(e.Count), 1)
	m.Node, m.Speaker = e.Source.Host, program(cmp.Or(e.Source.Component, e.ReportingController))
	// The scheduler fills in the newer fields, and the kubelet the older.
	first, last := e.FirstTimestamp.Time, e.LastTimestamp.Time
	if first.IsZero() {
		first, last = e.EventTime.Time, e.EventTime.Time
	}
	if series := e.Series; series != nil {
		m.Count, last = int(series.Count), series.LastObservedTime.Time
	}
	if !first.IsZero() && !last.Before(first) {
		m.First, m.Last = Seconds(first), Seconds(last)
	}
	m.Row = fmt.Sprintf("%s (x%d) %s/%s: %s", e.Reason, m.Count, strings.ToLower(about.Kind), about.Name, e.Message)
	return m
}
