package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A node is a kubelet. The one without a name takes evidence that names none.
type node struct {
	results.Kubelet
	// Work is what its counters grew by. At is the time covered, or zero if the
	// counters run from a start that is not known.
	Work *results.KubeletSample
	// Live is set when Work covers a moment of the wait, not all of it.
	Live bool
	// churned is set when pods left it, and restarted when its kubelet did.
	churned, restarted bool
	// well and Unwell are set by its conditions, if the input has them.
	well, Unwell bool
	// Lines counts those of its log, which a tool may have collected. quietEnd leaves out the warnings.
	Lines            int
	collected        bool
	logEnd, quietEnd lastTimes
	// ready is when it last became so, started when it last started a pod, and
	// queued when its log last showed a request that waited.
	ready, started, queued moment
	Throttled              throttleLines
	Lists                  listTraces
	limiter
}

// NodeNamed returns an empty node for a name that has none.
func (f *facts) NodeNamed(name string) *node { return cmp.Or(f.nodes[name], &node{}) }

// WholeLog reports whether its log is more than somebody may have picked by hand.
func (n *node) WholeLog() bool {
	const excerpt = 40
	return n.Lines > excerpt || n.collected && n.Lines > 1
}

// node adds the node if it is new.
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

// logOf returns the node whose log has a problem.
func (f *facts) logOf(t *problem) *node {
	if t.central {
		return &f.controlPlane
	}
	return f.NodeNamed(t.node)
}

var uid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (f *facts) addLine(m *read.Message) {
	n := &f.controlPlane
	if m.Speaker != read.ControlPlane {
		n = f.node(m.Node)
	}
	n.Lines, n.collected = n.Lines+1, n.collected || m.Collected
	if n.logEnd.see(m.Last); !m.Warning {
		n.quietEnd.see(m.Last)
	}
	if strings.HasPrefix(m.Reason, "kubelet_volumes.go") && strings.Contains(m.Text, "Cleaned up orphaned pod") {
		f.remove(uid.FindString(m.Body()))
	}
}

func (f *facts) remove(pod string) {
	if len(f.removed) >= maxEntries {
		clear(f.removed)
	}
	f.removed[strings.Clone(pod)] = true
}

// minor returns 21 for v1.21.2, and zero for what is no release.
func minor(version string) int { return int(release.TraitsOf(version).Minor) }

// release returns the release whose remedies apply to a node, or to all of them.
// A kubelet that streams by a feature gate counts as one that does by default.
func (f *facts) release(name string) string {
	nodes := []*node{f.nodes[""], f.nodes[name]}
	if name == "" {
		nodes = inOrder(f.nodes)
	}
	for _, n := range nodes {
		switch {
		case n == nil:
		case n.Streams && minor(n.Version) < release.StreamingMinor:
			return fmt.Sprint("1.", release.StreamingMinor)
		case minor(n.Version) > 0:
			return n.Version
		}
	}
	return soleRelease(f.input.Versions)
}

// mergeNodes joins what pasted files say of one node under different names: the
// journal's short host name, the node's full name, or none at all.
func (f *facts) mergeNodes() {
	names := map[string]bool{}
	for name := range f.nodes {
		names[name] = true
	}
	for key := range f.table.byKey {
		names[key.node] = true
	}
	if delete(names, ""); len(names) == 0 {
		for _, p := range where(f.everyPod, func(p *pod) bool { return p.Node != "" && p.Stuck && !p.Running }) {
			names[p.Node] = true
		}
	}
	renamed := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if short, _, ok := strings.Cut(name, "."); ok && names[short] {
			renamed[short] = name
			delete(names, short)
		}
	}
	if len(names) == 1 {
		renamed[""] = slices.Collect(maps.Keys(names))[0]
	}
	for from, to := range renamed {
		if n := f.nodes[from]; n != nil {
			f.node(to).absorb(n)
			delete(f.nodes, from)
		}
	}
	for _, t := range f.table.byKey {
		if t.rule.Stage == rule.Anywhere || t.rule.Stage > rule.Scheduling {
			t.node = cmp.Or(renamed[t.node], t.node)
		}
	}
}

func (n *node) absorb(other *node) {
	n.Config, n.Demand = cmp.Or(n.Config, other.Config), cmp.Or(n.Demand, other.Demand)
	n.Work, n.queued = cmp.Or(n.Work, other.Work), cmp.Or(n.queued, other.queued)
	n.Lines, n.collected = n.Lines+other.Lines, n.collected || other.collected
	n.ready, n.started = cmp.Or(n.ready, other.ready), cmp.Or(n.started, other.started)
	for clock := range n.logEnd {
		n.logEnd.see(other.logEnd[clock])
		n.quietEnd.see(other.quietEnd[clock])
	}
	if other.Throttled.Longest > n.Throttled.Longest {
		n.Throttled = other.Throttled
	}
	if other.Lists.Count > n.Lists.Count {
		n.Lists = other.Lists
	}
}
