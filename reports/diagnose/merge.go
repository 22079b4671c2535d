package diagnose

import (
	"cmp"
	"strings"
)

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
		for _, p := range f.pods {
			if p.Node != "" && !p.Running {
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
		if t.complaint != noNodeFits {
			t.node = cmp.Or(renamed[t.node], t.node)
		}
	}
}

func (n *node) absorb(other *node) {
	n.Config, n.Demand, n.work = cmp.Or(n.Config, other.Config), cmp.Or(n.Demand, other.Demand), cmp.Or(n.work, other.work)
	n.logged, n.logEnd = n.logged || other.logged, later(n.logEnd, other.logEnd)
	if other.throttled.longest > n.throttled.longest {
		n.throttled = other.throttled
	}
	if other.lists.count > n.lists.count {
		n.lists = other.lists
	}
}
