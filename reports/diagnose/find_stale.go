package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// longestSync is the most that a pod waits for its next sync: syncFrequency, a
// minute by default, with up to half as much jitter, and a margin for the sync itself.
const longestSync = 100

// An update is a change on its way to one pod.
type update struct {
	Change   *results.Change
	Delivery *results.Delivery
}

// Wait is how long the update took, or was awaited.
func (u update) Wait() float64 { return *cmp.Or(u.Delivery.After, &u.Delivery.ObservedFor) }

// lateUpdates returns those that need a cause, longest first. Where the symptom showed, it takes less.
func lateUpdates(t *results.Trial) (late []update) {
	limit := float64(reportAfter)
	if orZero(t.Reproduced) {
		limit = slowAfter
	}
	for i := range t.Changes {
		for j := range t.Changes[i].Deliveries {
			// A deletion leaves a volume as it is.
			u := update{&t.Changes[i], &t.Changes[i].Deliveries[j]}
			if u.Change.Revision != nil && u.Delivery.Never == "" && u.Wait() >= limit {
				late = append(late, u)
			}
		}
	}
	slices.SortStableFunc(late, func(a, b update) int { return cmp.Compare(b.Wait(), a.Wait()) })
	return late
}

// findStale tells a cache that holds old content from a volume that only waits for its turn.
func findStale(f *facts) []*claim {
	const staleCache = "secret-cache-stale"
	if f.Trial == nil {
		return nil
	}
	one := func(c *claim, seconds float64) []*claim {
		c.seconds, c.standalone = seconds, true
		return []*claim{c}
	}
	var reads struct {
		Pods []string
		results.StaleRead
		Before float64
	}
	node, behind := "", 1.0
	for _, p := range f.Trial.Pods {
		if stale := orZero(p.Reads).Stale; len(stale) > 0 {
			if reads.Pods == nil {
				node, reads.StaleRead, reads.Before = p.Node, stale[0], max(p.Created-stale[0].Replaced, 0)
			}
			// The content stays wrong for as long as the pod is seen.
			reads.Pods, behind = append(reads.Pods, p.Name), max(behind, p.Created+p.ObservedFor-stale[0].Replaced)
		}
	}
	if reads.Pods != nil {
		return one(f.claim(staleCache, byError, node).words("stale reads", reads), behind)
	}
	for _, t := range f.problems {
		// A sound reflector recovers with its next LIST. Those of secrets and ConfigMaps are named object-NAME.
		if t.rule.Name == "resource-version-ahead" && t.count > 1 && strings.Contains(t.text, "object-") {
			c := f.claim("secret-cache-refused", byError, t.node)
			c.problems = []*problem{t}
			return one(c, max(t.span(), longestSync))
		}
	}
	late := lateUpdates(f.Trial)
	if late == nil {
		return nil
	}
	u := struct {
		update
		Count    int
		Shortest float64
		// Deleted and Error keep the kubelet from syncing the pod. Without them, old content points at the cache.
		Deleted bool
		Error   string
	}{update: late[0], Count: len(late), Shortest: late[len(late)-1].Wait()}
	u.Deleted = slices.ContainsFunc(f.Trial.Pods, func(p results.Pod) bool {
		return p.UID == u.Delivery.PodUID && p.Terminating != nil
	})
	u.Error = cmp.Or(f.Lines(f.findPod(read.Ref{Namespace: u.Change.Namespace, Name: u.Delivery.Pod}))...)
	name := "unknown-update"
	if u.Delivery.After != nil && u.Wait() <= longestSync {
		name = "volume-sync-delay"
	} else if u.Wait() > longestSync && !u.Deleted && u.Error == "" {
		name = staleCache
	}
	return one(f.claim(name, byError, "").words(name, u), u.Wait())
}
