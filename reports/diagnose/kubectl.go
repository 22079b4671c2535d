package diagnose

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
)

var (
	// `describe` prints type, reason, age, source and message.
	describedEvent = regexp.MustCompile(`^(?:Normal|Warning|Error)\s+(\w+)\s+(\S+)(?: \(x(\d+) over (\S+)\))?\s+([\w./-]+)(?:, (\S+))?\s+(.*)`)
	// `get events` and `events` print [namespace,] age, type, reason, object and message.
	listedEvent = regexp.MustCompile(`^(?:([a-z0-9-]+)\s+)??(\d\w*|<\w+>)(?: \(x(\d+) over (\S+)\))?\s+(?:Normal|Warning|Error)\s+(\w+)\s+(\w+)/(\S+)\s+(.*)`)
	// `get pods` prints [namespace,] name, ready, status, restarts and age, and
	// with -o wide the address, node, nominated node and readiness gates.
	listedPod = regexp.MustCompile(`^(?:([a-z0-9-]+)\s+)?(?:pod/)?([a-z0-9][a-z0-9.-]*)\s+(\d+)/(\d+)\s+([A-Z][\w:/]+)\s+\d+(?: \([^)]*\))?\s+(\d\w*)(?:\s+\S+\s+(\S+)(?:\s+\S+\s+(\d+)/(\d+))?)?`)
)

// addTableRow takes a line that may be a row of kubectl's, and reports whether it was.
func (p *paste) addTableRow(line string) bool {
	// No row has these so early, and nearly every log line does.
	if head := line[:min(len(line), 24)]; strings.ContainsAny(head, `{["`) || find(head, "dd:dd:dd") >= 0 {
		return false
	}
	if m := describedEvent.FindStringSubmatch(line); m != nil {
		e, ok := pastedEvent(m[1], m[2], m[3], m[4], m[7], line)
		if ok {
			p.addDescribedEvent(e, m[6])
		}
		return ok
	}
	if m := listedEvent.FindStringSubmatch(line); m != nil {
		e, ok := pastedEvent(m[5], m[2], m[3], m[4], m[8], line)
		if ok && strings.EqualFold(m[6], "pod") {
			e.namespace, e.pod = m[1], m[7]
			p.addPastedEvent(e)
		}
		return ok
	}
	if m := listedPod.FindStringSubmatch(line); m != nil {
		p.addListedPod(m, line)
		return true
	}
	return false
}

func pastedEvent(reason, age, count, over, message, line string) (event, bool) {
	e := event{reason: reason, message: message, count: number(count), first: undated, last: undated, line: line}
	last, ok := duration(age)
	if ok {
		first, _ := duration(over)
		e.first, e.last = -max(first, last), -last
	}
	return e, ok || strings.HasPrefix(age, "<")
}

func (p *paste) addDescribedEvent(e event, node string) {
	d := &p.description
	if e.reason == "Scheduled" {
		if namespace, name, ok := strings.Cut(wordAfter(e.message, "assigned "), "/"); ok && name != d.pod.Name {
			// The events before it were this pod's too.
			p.facts.troubles.progressed(d.pod.Name)
			p.endDescription()
			d.pod.Namespace, d.pod.Name = namespace, name
		}
	}
	e.namespace, e.pod, e.node = d.pod.Namespace, d.pod.Name, cmp.Or(node, d.pod.Node)
	p.addPastedEvent(e)
}

// addPastedEvent remembers where each pod went, as only one event says so.
func (p *paste) addPastedEvent(e event) {
	if e.reason == "Scheduled" {
		replace(&p.facts.pod(e.pod).Node, wordAfter(e.message, " to "))
	}
	if known := p.facts.pods[e.pod]; known != nil && e.node == "" {
		e.node = known.Node
	}
	p.facts.addEvent(e)
}

func (p *paste) addListedPod(m []string, line string) {
	w := results.WaitingPod{Namespace: m[1], Name: m[2], Reason: strings.TrimPrefix(m[5], "Init:"), Node: strings.TrimPrefix(m[7], "<none>")}
	w.Age, _ = duration(m[6])
	gated := m[8] != m[9]
	switch w.Reason {
	case "Completed", "Succeeded", "Evicted", "Error":
		return
	case "Terminating":
		// The table gives the pod's age, not that of its deletion.
		w.Terminating, w.Age, w.Reason = true, 0, ""
	case "Running":
		if m[3] == m[4] && !gated {
			return
		}
		w.Running, w.Reason = true, ""
	}
	pod := p.facts.addWaiting(w)
	pod.line = clip(line)
	if gated && pod.Gates == nil {
		pod.Gates = []string{}
	}
}

// A description is the pod that `kubectl describe` is in the middle of.
type description struct {
	pod results.WaitingPod
	// name is the last "Name:", which is a pod's if "Namespace:" follows.
	name string
	// waiting is set below a container's "State: Waiting".
	waiting, gates bool
	// unready is set once a line has shown that the pod is not ready.
	unready bool
	secrets []corev1.Volume
}

// addDescribed takes a line that may be from `kubectl describe pod`, and
// reports whether it was.
func (p *paste) addDescribed(line string) bool {
	d := &p.description
	key, value, _ := strings.Cut(line[:min(len(line), maxQuote)], ":")
	value = strings.TrimSpace(value)
	switch {
	case key == "Name":
		d.name = value
	case key == "Namespace" && d.name != "":
		name := d.name
		p.endDescription()
		d.pod.Name, d.pod.Namespace = name, value
	case d.pod.Name == "":
		return false
	case key == "Node":
		d.pod.Node, _, _ = strings.Cut(strings.TrimPrefix(value, "<none>"), "/")
	case key == "Status":
		d.pod.Running, d.pod.Terminating = value == "Running", strings.HasPrefix(value, "Terminating")
		d.unready = value == "Pending" || d.pod.Terminating
	case key == "State", key == "Last State":
		d.waiting = key == "State" && value == "Waiting"
		d.unready, d.pod.Running = d.unready || d.waiting, d.pod.Running && !d.waiting
	case key == "Reason" && d.waiting:
		if d.pod.Reason == "" || value != "PodInitializing" && value != "ContainerCreating" {
			d.pod.Reason = value
		}
	case key == "SecretName" && len(d.secrets) < maxEntries:
		d.secrets = append(d.secrets, corev1.Volume{VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: value}}})
	case key == "Readiness Gates", key == "Conditions":
		d.gates = key == "Readiness Gates"
	case d.gates && len(d.pod.Gates) < maxFrames && (strings.HasSuffix(line, " False") || strings.HasSuffix(line, " <none>")):
		d.pod.Gates, d.unready = append(d.pod.Gates, firstWord(line)), true
	default:
		return false
	}
	return d.pod.Name != ""
}

func (p *paste) endDescription() {
	d := &p.description
	if d.unready {
		p.facts.addWaiting(d.pod)
	}
	if len(d.secrets) > 0 {
		pod := corev1.Pod{Spec: corev1.PodSpec{NodeName: d.pod.Node, Volumes: d.secrets}}
		pod.Namespace = d.pod.Namespace
		p.count(&pod)
	}
	*d = description{}
}
