package read

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// A Node is what an object, a description or a row says of a node.
type Node struct {
	// Version is its kubelet's, such as 1.31.2.
	Name, Version string
	// Conditions has only Ready, without times, if the node came from a table.
	Conditions []corev1.NodeCondition
}

// Problems returns the conditions that are not as on a healthy node.
func (n Node) Problems() []corev1.NodeCondition {
	return slices.DeleteFunc(slices.Clone(n.Conditions), func(c corev1.NodeCondition) bool {
		if c.Type == corev1.NodeReady {
			return c.Status == corev1.ConditionTrue
		}
		// Distributions add conditions of their own, for which True may be good or bad.
		known := c.Type == corev1.NodeNetworkUnavailable || strings.HasSuffix(string(c.Type), "Pressure")
		return !known || c.Status != corev1.ConditionTrue
	})
}

// addNode also hands on what the node's problems say, as messages.
func (f *file) addNode(n Node) {
	if f.evidence = true; len(f.Nodes) >= maxKept {
		return
	}
	n.Version = f.addVersion(n.Version)
	f.Nodes = append(f.Nodes, n)
	for _, c := range n.Problems() {
		f.Unwell = true
		words := strings.TrimRight(string(c.Type)+"="+string(c.Status)+" "+c.Reason+": "+c.Message, " :")
		m := said(Status, object("node", "", n.Name), "node status "+words)
		m.Row, m.Reason, m.Speaker, m.Node = n.Name+": "+words, c.Reason, Kubelet, n.Name
		f.emit(m)
	}
}

const klogTime = "I0102 15:04:05"

const describedTime = `\w{3}, \d\d \w{3} \d{4} [\d:]{8} [+-]\d{4}`

var (
	// nodeRow fits `get nodes`: name, status, roles (from 1.8), age and version.
	nodeRow = regexp.MustCompile(`^(?:node/)?([a-z0-9][\w.-]*)\s+(Ready|NotReady|Unknown)(?:,\w+)*\s+(?:\S+\s+)?` +
		age + `\s+(v1\.\S+)`)
	// conditionRow fits `describe node`: type, status, last heartbeat, last transition, reason and message.
	conditionRow = regexp.MustCompile(`^(\w+)\s+(True|False|Unknown)\s+(` + describedTime + `)\s+(` + describedTime +
		`)\s+(\w*)\s*(.*)`)
)

// addNodeLine takes a line that may be from `get nodes` or `describe node`, and reports whether it was.
func (f *file) addNodeLine(line string) bool {
	d := &f.description
	if m := submatch(nodeRow, line, " v1."); m != nil {
		statuses := map[string]corev1.ConditionStatus{"Ready": corev1.ConditionTrue, "NotReady": corev1.ConditionFalse}
		ready := corev1.NodeCondition{Type: corev1.NodeReady, Status: cmp.Or(statuses[m[2]], corev1.ConditionUnknown)}
		f.addNode(Node{m[1], m[3], []corev1.NodeCondition{ready}})
		return true
	}
	if m := submatch(conditionRow, line, ", "); m != nil && len(d.node.Conditions) < mostListed {
		c := corev1.NodeCondition{
			Type: corev1.NodeConditionType(m[1]), Status: corev1.ConditionStatus(m[2]), Reason: m[5], Message: m[6],
		}
		// A time that does not parse stays zero, which stands for one that is not known.
		c.LastHeartbeatTime.Time, _ = time.Parse(time.RFC1123Z, m[3])
		c.LastTransitionTime.Time, _ = time.Parse(time.RFC1123Z, m[4])
		d.node.Conditions = append(d.node.Conditions, c)
		return true
	}
	switch key, value, _ := strings.Cut(line, ":"); {
	case (key == "Roles" || key == "Role") && d.name != "":
		name := d.name
		f.endDescription()
		d.node.Name, d.pod.Name, d.pod.Node = name, "node/"+name, name
	case key == "RenewTime" && f.muted > 0:
		// A tool took this along with the logs, which are thus known to have nothing more up to this time.
		if at, err := time.Parse(time.RFC1123Z, strings.TrimSpace(value)); err == nil {
			f.emit(LogLine(d.node.Name, at.Format(klogTime)))
			for _, c := range f.running {
				m := LogLine(d.node.Name, at.Add(-c.age).Format(klogTime))
				m.Reason, m.Object.Name = string(Started), c.pod
				f.emit(m)
			}
			f.running = nil
		}
	case key == "Kubelet Version":
		d.node.Version = value
	default:
		return false
	}
	return true
}

// A container is the first run of one of a pod's containers, which has not ended.
type container struct {
	pod string
	age time.Duration
}

// containerRow fits `crictl ps`: the age, state, name, attempt, sandbox and pod. A later attempt may be part of a
// crash loop, and errors from an hour ago are known to have ended anyway.
var containerRow = regexp.MustCompile(` (\d+|About a) (s|m)(?:econd|inute)s? ago +Running +\S+ +0 +\w{13} +(\S+)`)

// addContainerRow takes a line that may show that a container started, which most kubelets do not log.
func (f *file) addContainerRow(line string) {
	if m := submatch(containerRow, line, " ago "); m != nil && len(f.running) < mostListed {
		age, _ := time.ParseDuration(strings.Replace(m[1], "About a", "1", 1) + m[2]) // It has that shape.
		f.running = append(f.running, container{strings.Clone(m[3]), age})
	}
}
