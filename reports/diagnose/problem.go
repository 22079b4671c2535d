package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A problem is one rule's message about one thing, however often it came.
type problem struct {
	problemKey
	count int
	// first and last are in seconds on the source's own clock, or NaN. They bound
	// one bout; end is the last message of any.
	first, last float64
	end         moment
	// backOff and took are durations that the messages give, and timeout is one
	// after which a component says such a thing.
	backOff, took, timeout float64
	// pause is the longest silence between two of a log's messages.
	pause    float64
	minCount int
	// text is the longest of its messages, and line quotes that.
	text, line string
	// message is the rule's that the text matched.
	message *rule.Message
	// other is a shorter one, which may give another reason.
	other   string
	volumes []string
	// origin is the place in the source of the last line that counted, and counted its time.
	origin  string
	counted float64
	// These are set once all is read. timed is set when the waits of its pods are known.
	pod   *pod
	state state
	timed bool
}

type problemKey struct {
	rule          *rule.Rule
	form          read.Form
	node, subject string
	object        read.Ref
	// central is set for the control plane's log.
	central bool
}

const (
	// An error that recurs this often over this long is no longer a passing one.
	lastingCount, lastingSeconds = 4, 30
	// undatedCount stands in for both where the lines carry no times.
	undatedCount = 10
	// maxText is enough of a message to tell its variant, and maxVolumes as many
	// as can be followed one by one.
	maxText, maxVolumes = 1200, 8
	// A bout ends after a silence a little longer than the longest back-off of a
	// pod's tries, or of a client's requests.
	podPause, nodePause = 330, 65
)

// standing reports whether a pod's status says it now.
func (t *problem) standing() bool { return t.form == read.Status }

func (t *problem) quote() string { return t.line }

// seen is the time from its first message to its last.
func (t *problem) seen() float64 {
	if math.IsNaN(t.first) {
		return 0
	}
	return t.last - t.first
}

// span is how long it is known to have gone on.
func (t *problem) span() float64 { return max(t.seen(), t.backOff, t.took, t.timeout) }

// lasting reports whether it is more than a few passing errors.
func (t *problem) lasting() bool {
	switch {
	// A back-off belongs to the volume, and a passing denial often comes after timeouts raised it.
	case max(t.took, t.timeout) >= lastingSeconds, t.backOff >= lastingSeconds && t.rule.Name != nodeDenial:
		return true
	case math.IsNaN(t.first):
		return t.count >= undatedCount
	}
	return t.count >= lastingCount && t.seen() >= lastingSeconds
}

type problemTable struct {
	byKey map[problemKey]*problem
	// total counts each rule's messages, also those of problems that were forgotten.
	total map[*rule.Rule]int
	// ignored counts messages down to the next try at making room.
	ignored int
}

func (f *facts) addProblem(m *read.Message, match rule.Match) {
	r := match.Rule
	if r.Cause == rule.Harmless && len(r.Bugs) == 0 {
		return
	}
	// Operators repeat others' errors in the normal events of their own Deployment.
	if m.Form == read.Event && !m.Warning && strings.HasPrefix(m.Object.Name, "deployment/") {
		return
	}
	key := problemKey{rule: r, form: m.Form, node: m.Node, subject: match.Subject}
	key.central = m.Form == read.Log && m.Speaker == read.ControlPlane
	if r.Scope == rule.PodScope || m.Form != read.Log {
		if key.object = m.About(); key.object.Name == "" && f.byUID != nil {
			key.object = f.byUID[m.PodUID()]
		}
		f.addVolumes(m, key.object)
	}
	if r.Stage == rule.Scheduling {
		key.node = ""
	}
	f.table.total[r] += m.Count
	t := f.table.byKey[key]
	if t == nil && f.table.hasRoom() {
		key.node, key.subject, key.object = strings.Clone(key.node), strings.Clone(key.subject), key.object.Clone()
		t = &problem{problemKey: key}
		f.table.byKey[key] = t
	}
	if t != nil {
		t.add(m, match, moment{m.Last, f.messages})
	}
}

// hasRoom forgets passing problems when the table is full, so that one which
// begins late in a long log is still seen.
func (ts *problemTable) hasRoom() bool {
	if len(ts.byKey) < maxEntries {
		return true
	}
	if ts.ignored--; ts.ignored < 0 {
		maps.DeleteFunc(ts.byKey, func(_ problemKey, t *problem) bool { return !t.lasting() && !t.standing() })
		ts.ignored = len(ts.byKey)
	}
	return len(ts.byKey) < maxEntries
}

func (t *problem) add(m *read.Message, match rule.Match, at moment) {
	// In a log of days, only the last run of a problem tells of the present.
	silence, known := at.since(t.end)
	if logged := known && t.form == read.Log; t.end.order == 0 || logged && silence > recent {
		*t = problem{problemKey: t.problemKey, first: m.First, last: m.Last, minCount: math.MaxInt}
	} else if logged && t.first-m.Last > recent {
		return
	} else if logged && t.first < m.Last && m.Last < t.last-1 {
		// A second log fills in a pause that the first one seemed to show.
		t.pause = min(t.pause, max(m.Last-t.first, t.last-m.Last))
	} else if logged {
		t.pause = max(t.pause, silence, t.first-m.Last)
	}
	if t.standing() {
		at = now
	}
	if at.after(t.end) {
		t.end = at
	}
	pause, count := podPause, m.Count
	if t.rule.Scope == rule.NodeScope && t.form == read.Log {
		pause = nodePause
	}
	switch {
	case !m.Dated():
	case math.IsNaN(t.first):
		t.first, t.last = m.First, m.Last
	case max(m.First-t.last, t.first-m.Last) <= float64(pause):
		t.first, t.last = min(t.first, m.First), max(t.last, m.Last)
	case t.count >= lastingCount && t.seen() >= max(lastingSeconds, m.Last-m.First):
		// Another bout, or another clock. The one that counts is kept.
		count = 0
	default:
		t.count, t.first, t.last = 0, m.First, m.Last
	}
	// A kubelet logs one failure from two or three places at once.
	const sameFailure = 0.1
	named := t.subject != "" || t.object.Name != ""
	if t.form == read.Log && named && t.origin != m.Reason && math.Abs(m.Last-t.counted) < sameFailure {
		count = 0
	} else {
		replace(&t.origin, m.Reason)
		t.counted = m.Last
	}
	t.count += count
	t.minCount = min(t.minCount, max(match.Message.MinCount, 1))
	t.took, t.timeout = max(t.took, match.Took.Seconds()), max(t.timeout, match.Message.Proves.Seconds())
	if stage := t.rule.Stage; stage == rule.Volumes || stage == rule.Attach {
		if t.backOff = max(t.backOff, m.BackOff()); len(t.volumes) <= maxVolumes {
			if v := m.Volume(); v != "" && !slices.Contains(t.volumes, v) {
				t.volumes = append(t.volumes, strings.Clone(v))
			}
		}
	}
	// A margin keeps lines that differ only in a figure from being copied each time.
	const margin = 8
	if t.text == "" || len(t.text)+margin < min(len(m.Text), maxText) {
		t.other, t.text, t.message = cmp.Or(t.other, t.text), read.Shorten(m.Text, maxText), match.Message
		if t.line = t.text; m.Row != "" {
			t.line = read.Quote(m.Row)
		}
	} else if len(t.other)+margin < len(m.Text) && len(m.Text)+margin < len(t.text) {
		t.other = read.Shorten(m.Text, maxText)
	}
}

// sorted returns the problems, longest first.
func (ts *problemTable) sorted() []*problem {
	return slices.SortedFunc(maps.Values(ts.byKey), func(a, b *problem) int {
		return cmp.Or(cmp.Compare(b.span(), a.span()), b.count-a.count, cmp.Compare(a.end.order, b.end.order),
			cmp.Compare(a.object.Name, b.object.Name), cmp.Compare(a.object.Namespace, b.object.Namespace),
			cmp.Compare(a.rule.Name, b.rule.Name), cmp.Compare(a.subject, b.subject), cmp.Compare(a.node, b.node))
	})
}
