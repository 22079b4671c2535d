package invariant

import (
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// updateDeadline comes on top of a sync period, with its jitter, and the cache's lifetime.
const updateDeadline = 20.0

func volumesIntact() Invariant {
	return Invariant{
		Name:    "volumes-intact",
		Promise: "While a container runs, its volumes are mounted, complete, and fresh within a sync period.",
		Source:  concepts + "configuration/configmap/#mounted-configmaps-are-updated-automatically",
		Clauses: map[string]string{
			"unmounted": "A running container's CSI volume was unmounted",
			"emptied":   "A running container's volume lost its contents",
			"stale":     "A change did not reach a running pod's volume",
		},
		check: func(p *pod) {
			if p.node != nil {
				checkMounted(p)
				checkFresh(p)
			}
		},
	}
}

// folderAt returns what the last look before a time found.
func (p *pod) folderAt(at float64) (state results.FolderState) {
	for _, s := range p.Folder {
		if s.At <= at {
			state = s
		}
	}
	return state
}

func checkMounted(p *pod) {
	for _, r := range p.runs {
		seen := false
		for _, s := range p.Folder {
			// The kubelet no longer answers for a pod that was removed by force.
			during := r.started <= s.Until && min(r.exited, p.gone) > s.At+jitter
			if seen = seen || during; during && s.Lost != "" {
				clause := "emptied"
				if strings.HasPrefix(s.Lost, "csi/") {
					clause = "unmounted"
				}
				p.broke(clause, s.At, r.start(), happened(s.At, "volume %s was gone from the node", s.Lost), r.exit())
			}
		}
		if !seen && p.Shape.Volumes > 0 && r.started != never && (min(r.exited, p.gone) > p.end || len(p.Folder) == 0) {
			p.unchecked = true
			p.pending = p.pending || p.node.Looked != nil && min(r.exited, p.gone) > p.end && r.nth < awaitedRuns
		}
	}
}

func checkFresh(p *pod) {
	w := p.waitForSync(1.5*p.node.syncPeriod + p.scenario.Cluster.CacheTTL.Seconds() + updateDeadline)
	for _, object := range p.Shape.Needs {
		for _, change := range p.changes[object] {
			i := slices.IndexFunc(change.Deliveries, func(d results.Delivery) bool { return d.PodUID == p.UID })
			if i < 0 || change.Deliveries[i].Never != "" {
				continue
			}
			d := change.Deliveries[i]
			// The earliest that it can have come is what counts against the kubelet.
			arrived := change.At + min(orNever(d.After), orNever(d.Earliest))
			w.span = span{change.At, min(arrived, p.doomed)}
			p.expect("stale", w, happened(change.At, "%s %s was changed", object.Kind, object.Name),
				happened(arrived, "the change reached the volume"))
		}
	}
}
