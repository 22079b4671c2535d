package read

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// podRow fits `get pods`: [namespace,] name, ready, status, restarts and age, and
// with -o wide the address, node, nominated node and readiness gates.
var podRow = regexp.MustCompile(`^[*|\s]*(?:([a-z0-9-]+)\s+)?(?:pods?/|po/)?([a-z0-9][a-z0-9.-]*)[\s|]+(\d+)/(\d+)` +
	`[\s|*]+([A-Z][\w:/]+)(?:[\s|*]+(\d+)(?: \([^)]*\))?` +
	`(?:[\s|]+(\d\w*|<\w+>)(?:\s+\S+\s+(\S+)(?:\s+\S+\s+(\d+)/(\d+))?)?)?|$)`)

// podCells fits a row's first cells anywhere, for a table that has lost its line ends.
var podCells = regexp.MustCompile(`\s[a-z0-9][a-z0-9.-]*\s+\d+/\d+\s+[A-Z][\w:/]+\s+\d+\b(?:\s+` + age + `\b)?`)

// addPodRows takes the rows of `get pods` in a line, and reports whether it had nothing else.
func (f *file) addPodRows(line string) bool {
	if strings.IndexByte(line, '/') < 0 || len(line) > maxMessage {
		return false
	}
	rows := podCells.FindAllString(line, -1)
	if len(rows) <= 1 && f.addPodRow(line) {
		return len(line) <= maxQuote
	}
	for _, row := range rows {
		f.addPodRow(strings.Join(strings.Fields(row), " "))
	}
	f.Unwell = f.Unwell || len(rows) > 0
	return false
}

// addPodRow takes a line that may be a row of `get pods`, and reports whether it was.
func (f *file) addPodRow(line string) bool {
	m := podRow.FindStringSubmatch(line)
	if m == nil {
		return false
	}
	status, gated := m[5], m[9] != m[10]
	p := Pod{Row: Quote(line), Restarts: number(m[6])}
	p.Namespace, p.Name = m[1], m[2]
	p.Reason, p.Node = strings.TrimPrefix(status, "Init:"), strings.TrimPrefix(m[8], "<none>")
	p.Age, _ = duration(m[7])
	// A wide row that was wrapped has left its gates on the next line.
	wrapped := m[9] == "" && slices.Contains(f.listing.columns, "NODE") && !strings.HasSuffix(line, "<none>")
	f.Unwell = f.Unwell || p.Restarts >= manyRestarts || wrapped && f.width <= widest
	switch {
	case status == "Completed", status == "Succeeded", status == "Running" && m[3] == m[4] && !gated:
		p.Well = true
	case status == "Terminating":
		// The table gives the pod's age, not that of its deletion.
		p.Terminating, p.Age, p.Reason = true, 0, ""
	case status == "Running":
		if p.Running, p.Reason = true, ""; gated && m[3] == m[4] {
			p.Gates = []string{}
		}
	default:
		p.Failed = p.Restarts == 0 && (status == "Error" || status == "Evicted") || status == "ContainerStatusUnknown"
		word := Says(&p.WaitingPod, status, "")
		word.Row = p.Row
		f.emit(word)
	}
	f.addPod(p)
	return true
}

// A listing is a table of secrets, ConfigMaps or claims.
type listing struct {
	kind    string
	columns []string
	// namespace is the one that the last command named.
	namespace string
}

var (
	namespaceFlag = regexp.MustCompile(`\s(?:-n|--namespace)[ =]?([a-z0-9-]+)`)
	describedPod  = regexp.MustCompile(` describe (?:pods?|po)[ /](?:-n \S+ )?([a-z0-9][a-z0-9.-]*)(?: -.*)?$`)
	// A secret's row is known by its type, even without the table's head.
	secretRow = regexp.MustCompile(`^(?:([a-z0-9-]+)\s+)?(?:secret/)?([a-z0-9][a-z0-9.-]*)\s+` +
		`(?:Opaque|kubernetes\.io/[a-z-]+)\s+\d+\s+(` + age + `)$`)
)

// addCommand takes a line that may be a command, which says what its output is about.
func (f *file) addCommand(line string) {
	f.listing = listing{}
	if m := namespaceFlag.FindStringSubmatch(line); m != nil {
		f.listing.namespace = m[1]
	}
	if strings.Contains(line, " describe ") && f.description.told {
		// What follows is another object's, whether or not its name was pasted.
		f.endDescription()
	}
	if m := describedPod.FindStringSubmatch(line); m != nil && !f.description.pod.ref().IsPod() {
		f.description.pod.Name = m[1]
	}
}

// addListed takes a line that may be from a table of objects, and reports whether it was.
func (f *file) addListed(line string) bool {
	l := &f.listing
	// What somebody searched for is no message.
	searches := containsAny(line, "| grep ", "|grep ")
	if searches || containsAny(line, "kubectl ", " get ", " describe po") {
		f.addCommand(line)
		return searches && len(line) <= maxQuote/2
	}
	if strings.HasPrefix(line, "NAME") && len(line) <= maxQuote/2 {
		l.columns = strings.Fields(line)
		f.evidence = f.evidence || slices.Contains(l.columns, "READY") || slices.Contains(l.columns, "STATUS")
		heads := strings.Join(l.columns, " ")
		if l.kind = ""; strings.HasSuffix(heads, "NAME DATA AGE") {
			l.kind = "configmap"
		} else if strings.Contains(heads, "NAME STATUS VOLUME ") {
			l.kind = "persistentvolumeclaim"
		}
		return true
	}
	o := Object{Kind: "secret", Ref: Ref{Namespace: l.namespace}}
	if m := submatch(secretRow, line, " Opaque ", " kubernetes.io/"); m != nil {
		o.Namespace, o.Name, o.Row = cmp.Or(m[1], o.Namespace), m[2], Quote(line)
		o.Age, _ = duration(m[3])
		f.addExisting(o)
		return true
	}
	if l.kind == "" {
		return false
	}
	cells, name := strings.Fields(line), max(slices.Index(l.columns, "NAME"), 0)
	var ok bool
	if o.Age, ok = duration(cells[len(cells)-1]); !ok || len(cells) < name+3 {
		l.kind = ""
		return false
	}
	if name > 0 {
		o.Namespace = cells[0]
	}
	_, o.Name = cutLast(cells[name], "/")
	o.Kind, o.Row = l.kind, Quote(line)
	f.Unwell = f.Unwell || mentionsWaiting(line)
	f.addExisting(o)
	return true
}

// A description is the object that `kubectl describe` is in the middle of.
type description struct {
	pod  Pod
	node Node
	// name is the last "Name:", which begins an object if "Namespace:" follows.
	name string
	// state is that of the container whose lines these are, and section the heading above.
	state, section string
	// unready and well are set by the lines that show how the pod fares.
	unready, well bool
	// told is set once it has an event.
	told bool
	// said holds the reasons that containers give.
	said    []string
	secrets []corev1.Volume
}

const (
	// mostListed bounds what is kept of one description.
	mostListed = 10_000
	// manyRestarts show a container that only happens to run just now. A few come with any reboot.
	manyRestarts = 5
)

var podPhase = regexp.MustCompile(`^(?:Pending|Running|Succeeded|Failed|Terminating)\b`)

// addDescribed takes a line that may be from `kubectl describe`, and reports whether it was.
func (f *file) addDescribed(line string) bool {
	d := &f.description
	key, value, _ := strings.Cut(line[:min(len(line), maxQuote)], ":")
	value, last := strings.Trim(value, " \t*"), len(d.said)-1
	switch condition, holds, _ := strings.Cut(strings.Join(strings.Fields(key), " "), " "); {
	case key == "Name":
		d.name = value
	case key == "Namespace" && d.name != "":
		name := d.name
		f.endDescription()
		d.pod.Name, d.pod.Namespace = name, value
	case key == "Events" || strings.HasPrefix(line, "LAST SEEN"):
		if d.section == "Events" {
			// The last table of events was another object's.
			f.endDescription()
		}
		d.section = "Events"
		return len(value) < narrowest
	case key == "Node" && d.pod.ref().IsPod():
		d.pod.Node, _, _ = strings.Cut(strings.TrimPrefix(value, "<none>"), "/")
	case key == "StorageClass", key == "Replicas", key == "Selector":
		if d.pod.ref().IsPod() {
			d.pod.Name = "object/" + d.pod.Name
		}
	case key == "Status" && podPhase.MatchString(value):
		d.pod.Running, d.pod.Terminating = value == "Running", strings.HasPrefix(value, "Terminating")
		d.well = value == "Succeeded"
		d.unready = !d.well && !d.pod.Running
	case key == "State", key == "Last State":
		d.state = key + " " + value
		if d.state == "State Waiting" {
			d.unready, d.pod.Running = true, false
		}
	case key == "Reason" && d.state == "State Waiting" && len(d.said) < mostListed:
		d.said = append(d.said, value)
		if d.pod.Reason == "" || value != "PodInitializing" && value != "ContainerCreating" {
			d.pod.Reason = value
		}
	case key == "Reason" && d.state != "" && len(d.said) < mostListed:
		if value != "Completed" {
			d.said = append(d.said, "Terminated: "+value)
		}
	case key == "Exit Code" && last >= 0 && value != "0" && strings.HasPrefix(d.said[last], "Terminated"):
		d.said[last] += ", exit code " + value
	case key == "Ready" && value == "False" && d.state != "" && !d.well:
		// A finished init container is ready, so this is one that should be.
		d.unready = true
	case key == "Restart Count":
		d.pod.Restarts = max(d.pod.Restarts, number(value))
	case key == "SecretName" && len(d.secrets) < mostListed:
		secret := &corev1.SecretVolumeSource{SecretName: value}
		d.secrets = append(d.secrets, corev1.Volume{VolumeSource: corev1.VolumeSource{Secret: secret}})
	case key == "Readiness Gates", key == "Conditions", key == "Volumes":
		d.section, d.state = key, ""
	case condition == "PodScheduled" && holds == "False":
		d.unready, d.said = true, append(d.said, "Unschedulable")
	case d.section == "Conditions" && condition == "Ready" && (holds == "True" || holds == "False"):
		d.well = d.well || holds == "True"
		d.unready = !d.well || d.pod.Terminating
	case d.section == "Readiness Gates" && len(d.pod.Gates) < mostListed && (holds == "False" || holds == "<none>"):
		d.pod.Gates, d.unready = append(d.pod.Gates, condition), true
	default:
		return false
	}
	return true
}

// endDescription also begins the next, of a pod that has no name yet.
func (f *file) endDescription() {
	f.flush()
	d := f.description
	f.description = description{}
	f.description.pod.Name = f.unnamed()
	switch {
	case len(d.node.Conditions) > 0:
		f.addNode(d.node)
	case strings.Contains(d.pod.Name, "/"):
	case d.unready, !d.well && d.pod.Restarts >= manyRestarts && len(d.said) > 0:
		for _, reason := range d.said {
			f.emit(Says(&d.pod.WaitingPod, reason, ""))
		}
		f.addPod(d.pod)
	case d.well:
		f.Unwell = f.Unwell || d.pod.Restarts >= manyRestarts
		d.pod.Well = true
		f.addPod(d.pod)
	}
	if len(d.secrets) > 0 {
		pod := corev1.Pod{Spec: corev1.PodSpec{NodeName: d.pod.Node, Volumes: d.secrets}}
		pod.Namespace = d.pod.Namespace
		f.count(&pod)
	}
}
