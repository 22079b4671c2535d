package diagnose

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/podstall/podstall/harness/release"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A node is a kubelet. The one without a name takes evidence that names none.
type node struct {
	results.Kubelet
	// work is what its counters grew by. At is the time covered, or zero if the
	// counters run from a start that is not known.
	work *results.KubeletSample
	// live is set when work covers a moment of the wait, not all of it.
	live bool
	// churned is set when pods left or the kubelet restarted, which makes it
	// fetch objects again with good reason.
	churned bool
	// lines counts those of its log, and logEnd is the last time in that.
	lines  int
	logEnd float64
	// quietEnd is the last time of a line that is no warning.
	quietEnd float64
	// ready is when it last became so, and started when it last started a pod.
	ready, started moment
	throttled      throttleLines
	lists          listTraces
}

func (f *facts) node(name string) *node {
	if n := f.nodes[name]; n != nil {
		return n
	}
	if len(f.nodes) >= maxNodes && name != "" {
		return f.node("")
	}
	n := &node{Kubelet: results.Kubelet{Node: strings.Clone(name)}}
	f.nodes[n.Node] = n
	return n
}

func (n *node) addLine(m *read.Message) {
	if n.lines++; m.Dated() {
		if n.logEnd = m.Last; !m.Warning {
			n.quietEnd = m.Last
		}
	}
}

// minor returns 21 for v1.21.2, and zero for what is no release.
func minor(release string) int {
	v, err := version.ParseGeneric(release)
	if err != nil {
		return 0
	}
	return int(v.Minor())
}

// release returns the release whose remedies apply to a node, or to all of them.
// A kubelet that streams by a feature gate counts as one that does by default.
func (q *analysis) release(name string) string {
	nodes := []*node{q.nodes[""], q.nodes[name]}
	if name == "" {
		nodes = inOrder(q.nodes)
	}
	for _, n := range nodes {
		switch {
		case n == nil:
		case q.streams(n) && minor(n.Version) < release.StreamingMinor:
			return fmt.Sprint("1.", release.StreamingMinor)
		case minor(n.Version) > 0:
			return n.Version
		}
	}
	return soleRelease(q.versions)
}

// mergeNodes joins what pasted files say of one node under different names: the
// journal's short host name, the node's full name, or none at all.
func (f *facts) mergeNodes() {
	names := map[string]bool{}
	for name := range f.nodes {
		names[name] = true
	}
	for key := range f.troubles.byKey {
		names[key.node] = true
	}
	delete(names, "")
	if len(names) == 0 {
		for _, p := range f.everyPod {
			if p.Node != "" && p.stuck && !p.Running {
				names[p.Node] = true
			}
		}
	}
	renamed := map[string]string{}
	for name := range names {
		if short, _, ok := strings.Cut(name, "."); ok && names[short] {
			renamed[short] = name
		}
	}
	for short := range renamed {
		delete(names, short)
	}
	if len(names) == 1 {
		for name := range names {
			renamed[""] = name
		}
	}
	for from, to := range renamed {
		if n := f.nodes[from]; n != nil {
			f.node(to).absorb(n)
			delete(f.nodes, from)
		}
	}
	for _, t := range f.troubles.byKey {
		if t.rule.Stage == rule.Anywhere || t.rule.Stage > rule.Scheduling {
			t.node = cmp.Or(renamed[t.node], t.node)
		}
	}
}

func (n *node) absorb(other *node) {
	n.Config, n.Demand, n.work = cmp.Or(n.Config, other.Config), cmp.Or(n.Demand, other.Demand), cmp.Or(n.work, other.work)
	n.lines, n.logEnd = n.lines+other.lines, max(n.logEnd, other.logEnd)
	n.quietEnd = max(n.quietEnd, other.quietEnd)
	n.ready, n.started = cmp.Or(n.ready, other.ready), cmp.Or(n.started, other.started)
	if other.throttled.longest > n.throttled.longest {
		n.throttled = other.throttled
	}
	if other.lists.count > n.lists.count {
		n.lists = other.lists
	}
}
