package diagnose

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/internal/podstate"
)

// noTime is "now" for pasted objects, which do not say when they were taken.
var noTime time.Time

// A document is one object in YAML or indented JSON, while its lines are being
// gathered. A list is taken item by item, so that it may be of any length.
type document struct {
	// lines have lost the indentation that the object's own keys had.
	lines        []string
	indent, size int
	json         bool
}

const maxDocument = 2 << 20

var (
	firstKey = regexp.MustCompile(`^(\s*(?:- )?)("?)(?:apiVersion|kind|metadata|spec|status)"?:`)
	ownKey   = regexp.MustCompile(`^(?:"?[a-z][A-Za-z]*"?:(?:\s|$)|[}\]#])`)
)

// addToDocument takes a line that may be part of an object, and reports whether it was.
func (p *paste) addToDocument(raw string) bool {
	text := strings.TrimLeft(raw, " \t")
	if d := &p.document; d.lines != nil {
		switch indent := len(raw) - len(text); {
		case text == "" || strings.Trim(text, " .…[]()<>") == "" && strings.ContainsAny(text, ".…"):
			// People put dots for what they leave out.
			return true
		case indent == d.indent && strings.HasPrefix(strings.TrimPrefix(text, `"`), "items"):
			*d = document{}
			return true
		case d.size < maxDocument && (indent > d.indent || indent == d.indent && ownKey.MatchString(text) && !d.repeats(text)):
			d.lines, d.size = append(d.lines, raw[d.indent:]), d.size+len(raw)
			return true
		}
		p.endDocument()
	}
	if strings.HasPrefix(text, `{"`) && strings.Contains(text[:min(len(text), 64)], `"apiVersion":`) {
		return p.addObject([]byte(closeJSON(text)))
	}
	if text == "" || !strings.ContainsRune(`akms-"`, rune(text[0])) {
		return false
	}
	m := firstKey.FindStringSubmatch(raw)
	if m == nil {
		return false
	}
	p.document = document{lines: []string{raw[len(m[1]):]}, indent: len(m[1]), json: m[2] != ""}
	return true
}

// repeats reports whether a line has the key that began the document, and so
// begins the next one.
func (d *document) repeats(line string) bool {
	key, _, _ := strings.Cut(d.lines[0], ":")
	return strings.HasPrefix(line, key+":")
}

// endDocument reads as much of the object as makes sense. What is left over
// may still hold a message, so it is read line by line.
func (p *paste) endDocument() {
	d := p.document
	p.document = document{}
	keep := len(d.lines)
	for drop := 1; keep > 0; keep, drop = max(keep-drop, 0), drop+(len(d.lines)-keep)/4 {
		text := strings.Join(d.lines[:keep], "\n")
		if d.json {
			if p.addObject([]byte(closeJSON("{" + text))) {
				break
			}
		} else if data, err := yaml.YAMLToJSON([]byte(text)); err == nil && p.addObject(data) {
			break
		}
	}
	rest := d.lines[keep:]
	for _, line := range rest {
		p.addLoose(line)
	}
	// YAML folds kopf's records over several lines.
	for record := range strings.SplitSeq(strings.Join(mapped(rest, strings.TrimSpace), " "), "kopf.zalando.org/") {
		p.recognised = p.facts.operator.addLine(record) || p.recognised
	}
	if p.recognised && len(rest) > namedAtMost {
		p.facts.note("an object's YAML or JSON is malformed, and was read only up to there")
	}
}

// closeJSON ends whatever is open in JSON that was cut short.
func closeJSON(text string) string {
	var open []byte
	whole, depth := 0, 0
	for i, quoted := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			open = append(open, c+2) // Each closing bracket comes two after its opening one.
			whole, depth = i+1, len(open)
		case (c == '}' || c == ']') && len(open) > 0:
			open = open[:len(open)-1]
			whole, depth = i+1, len(open)
		case c == ',':
			whole, depth = i, len(open)
		}
	}
	end := func(text string, depth int) string {
		for i := depth - 1; i >= 0; i-- {
			text += string(open[i])
		}
		return text
	}
	if closed := end(text, len(open)); json.Valid([]byte(closed)) {
		return closed
	}
	return end(text[:whole], depth)
}

// addObject takes an object as JSON, and reports whether it was well formed.
func (p *paste) addObject(data []byte) bool {
	var head struct {
		metav1.TypeMeta
		Items []json.RawMessage `json:"items"`
		// An event is known by this, where its kind was cut off.
		Involved *corev1.ObjectReference `json:"involvedObject"`
	}
	if json.Unmarshal(data, &head) != nil {
		return false
	}
	switch {
	case head.Items != nil:
		for _, item := range head.Items {
			p.addObject(item)
		}
	case head.Involved != nil:
		var e corev1.Event
		if json.Unmarshal(data, &e) != nil {
			return false
		}
		if p.recognised = true; e.InvolvedObject.Kind == "Pod" {
			p.addPastedEvent(eventOf(&e))
		}
	case head.Kind == "KubeletConfiguration":
		p.addSettings(string(data))
	case strings.EqualFold(head.Kind, "Pod"), head.Kind == "":
		var pod corev1.Pod
		if json.Unmarshal(data, &pod) != nil {
			return false
		}
		p.addPod(&pod)
	}
	return true
}

func (p *paste) addPod(pod *corev1.Pod) {
	w, waiting := podstate.Waiting(pod, noTime)
	hasStatus := pod.Status.Phase != "" || len(pod.Status.Conditions) > 0 || len(pod.Status.ContainerStatuses) > 0
	p.count(pod)
	switch {
	case hasStatus || w.Progress != nil || w.Terminating:
		if p.recognised = true; waiting {
			w.Name = cmp.Or(w.Name, unnamedPod)
			p.facts.addWaiting(w)
		}
	case pod.Name != "":
		p.background = true
		p.facts.note("a pod's YAML ends before its status, so it cannot show whether the pod waits")
	}
}

// unnamedPod stands for a pod whose name was cut off, in sentences and commands.
const unnamedPod = "POD"

func (d *Dossier) count(pod *corev1.Pod) {
	if len(pod.Spec.Volumes)+len(pod.Spec.Containers) == 0 || d.counted > maxPods {
		return
	}
	d.counted += 1 + len(pod.Spec.Volumes)
	if d.censuses == nil {
		d.censuses = map[string]*podstate.Census{}
	}
	if d.censuses[pod.Spec.NodeName] == nil {
		d.censuses[pod.Spec.NodeName] = new(podstate.Census)
	}
	d.censuses[pod.Spec.NodeName].Add(pod)
}
