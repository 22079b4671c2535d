package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// The analyzers here go by what a trial measured of pods that had started.

// longestSync is the most that a pod waits for its next sync: syncFrequency, a
// minute by default, with up to half as much jitter, and a margin for the sync itself.
const longestSync = 100

// An update is a change on its way to one pod.
type update struct {
	change   *results.Change
	delivery *results.Delivery
}

// wait is how long the update took, or was awaited.
func (u update) wait() float64 { return *cmp.Or(u.delivery.After, &u.delivery.ObservedFor) }

// lateUpdates returns those that need a cause, longest first. Where the symptom
// showed, it takes less.
func lateUpdates(t *results.Trial) (late []update) {
	limit := float64(puzzlingAfter)
	if orZero(t.Reproduced) {
		limit = slowAfter
	}
	for i := range t.Changes {
		for j := range t.Changes[i].Deliveries {
			// A deletion leaves a volume as it is.
			u := update{&t.Changes[i], &t.Changes[i].Deliveries[j]}
			if u.change.Revision != nil && u.delivery.Never == "" && u.wait() >= limit {
				late = append(late, u)
			}
		}
	}
	slices.SortStableFunc(late, func(a, b update) int { return cmp.Compare(b.wait(), a.wait()) })
	return late
}

// staleObjects tells a cache that holds old content from a volume that only waits for its turn.
func (q *analysis) staleObjects() {
	if q.trial == nil {
		return
	}
	var readers []*results.Pod
	behind := 1.0
	for i := range q.trial.Pods {
		p := &q.trial.Pods[i]
		for _, stale := range orZero(p.Reads).Stale {
			// The content stays wrong for as long as the pod is seen.
			if behind = max(behind, p.Created+p.ObservedFor-stale.Replaced); len(readers) == 0 || readers[len(readers)-1] != p {
				readers = append(readers, p)
			}
		}
	}
	late := lateUpdates(q.trial)
	refused := where(q.all, func(t *trouble) bool {
		// A sound reflector recovers with its next LIST. Those of secrets and ConfigMaps are named object-NAME.
		return t.rule.Name == versionAhead && t.count > 1 && strings.Contains(t.text, "object-")
	})
	switch {
	case len(readers) > 0:
		q.describeStaleReads(q.find(staleCache, readers[0].Node, behind), readers)
	case len(refused) > 0:
		q.describeRefusedLists(q.find(staleCache, refused[0].node, max(refused[0].span(), longestSync)), refused[0])
	case len(late) == 0:
	case late[0].delivery.After != nil && late[0].wait() <= longestSync:
		q.describeSyncDelay(q.find(syncDelay, "", late[0].wait()), late)
	case late[0].wait() > longestSync && q.synced(late[0]):
		q.describeMissedSync(q.find(staleCache, "", late[0].wait()), late)
	default:
		q.describeUnseen(q.find(unknown, "", 0), late)
	}
}

// beingDeleted reports whether the pod that an update was for was being deleted.
func (q *analysis) beingDeleted(u update) bool {
	return slices.ContainsFunc(q.trial.Pods, func(p results.Pod) bool { return p.UID == u.delivery.PodUID && p.Terminating != nil })
}

// errorsOf returns the troubles of the pod that an update was for.
func (q *analysis) errorsOf(u update) []*trouble {
	return where(q.all, func(t *trouble) bool {
		return t.object.Name == u.delivery.Pod && agree(t.object.Namespace, u.change.Namespace) && t.rule.Cause != rule.Harmless
	})
}

// synced reports whether nothing is seen to keep the kubelet from syncing an
// update's pod. Only then does old content point at the cache.
func (q *analysis) synced(u update) bool { return !q.beingDeleted(u) && len(q.errorsOf(u)) == 0 }

// readinessResets names a kubelet that forgot, as it restarted, that its pods were ready.
func (q *analysis) readinessResets() {
	if !q.reproduced() {
		return
	}
	for _, n := range inOrder(q.nodes) {
		if len(n.Samples) == 0 || !measure.Restarted(n.Samples[0].Born, n.Samples[len(n.Samples)-1].Born) {
			continue
		}
		var pods []*pod
		for _, t := range q.trial.Pods {
			p := q.findPod(read.Ref{Namespace: t.Namespace, Name: t.Name})
			// A restart or a failed probe is a reason of the pod's own.
			blamed := q.has(func(d *draft) bool { return slices.Contains(d.pods, p) && halfOf(d.rule.Stage) == afterStart })
			if p != nil && t.Node == n.Node && orZero(t.ReadyFlips) > 0 && orZero(t.Restarts) == 0 && !blamed {
				pods = append(pods, p)
			}
		}
		if len(pods) > 0 {
			d := q.find(readinessReset, n.Node, 1)
			d.pods = pods
			q.describeReset(d)
		}
	}
}

// refetches names kubelets that fetch the same objects again and again. It delays
// no pod, so it is named only for a symptom that nothing else explains.
func (q *analysis) refetches() {
	if !q.reproduced() || len(q.drafts) > 0 || q.server == nil || longestStart(q.waiting) >= puzzlingAfter {
		return
	}
	objects := 0
	for _, n := range q.nodes {
		if n.watches() {
			return
		}
		objects += orZero(n.Demand).Objects
	}
	// A pod's start fetches each object once or twice.
	const again = 3
	if gets := q.server.Gets.Count; objects > 0 && gets >= again*float64(objects) {
		q.describeRefetches(q.find(refetching, "", 1), gets, objects)
	}
}

// outages keeps the time for which a step took a component away from being put
// down to anything else. That is no finding, as the scenario asked for it.
func (q *analysis) outages() {
	for _, o := range q.declaredOutages() {
		longest := 0.0
		for _, p := range q.waiting {
			if q.nodes[o.Machine] != nil && o.Machine != p.Node {
				continue
			}
			overlap := min(*cmp.Or(o.To, &q.trial.Seconds), p.placed+p.forStart) - max(o.From, p.placed)
			if overlap > p.inOutage {
				p.accounted, p.inOutage, longest = p.accounted+overlap-p.inOutage, overlap, max(longest, overlap)
			}
		}
		if longest >= slowAfter {
			q.noteOutage(o, longest)
		}
	}
}
