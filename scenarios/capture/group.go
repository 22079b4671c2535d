package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/scenarios"
)

// Beyond these, an exact scenario is too long to read or shrink.
const (
	maxExactBatches = 200
	maxExactPools   = 40
)

// A batch is a scenario's batch in the making, with the pods that it stands for.
type batch struct {
	scenarios.Batch
	members []*pod
	// controlled is set if one controller made several of its pods.
	controlled bool
}

func newBatch(members []*pod, controlled bool) *batch {
	first := members[0]
	b := &batch{members: members, controlled: controlled, Batch: scenarios.Batch{
		Kind: first.kind, Pods: countPods(members), Schedule: first.schedule, ReadinessGates: first.gates,
	}}
	if first.containers > 1 {
		names := []string{`{"name":"` + scenarios.MainContainer + `"}`}
		for i := 1; i < first.containers; i++ {
			names = append(names, fmt.Sprintf(`{"name":"sidecar-%d"}`, i))
		}
		b.PodTemplate = scenarios.Patch(`{"spec":{"containers":[` + strings.Join(names, ",") + `]}}`)
	}
	return b
}

func countPods(pods []*pod) int {
	count := 0
	for _, p := range pods {
		count += p.copies
	}
	return count
}

// group sorts pods into batches: alike in their traits and in the objects that
// they use, and launched together.
func group(pods []*pod, n *notes) []*batch {
	podsOf := map[objectKey]int{}
	for _, p := range pods {
		podsOf[p.owner] += p.copies
	}
	type likeness struct {
		traits
		namespace, objects string
		// controller is empty for pods that each have an owner to themselves.
		controller objectKey
	}
	classes := classify(pods)
	var batches []*batch
	for _, alike := range partition(pods, func(p *pod) likeness {
		l := likeness{traits: p.traits, namespace: p.namespace, objects: classes.signature(p)}
		if podsOf[p.owner] > 1 {
			l.controller = p.owner
		}
		return l
	}) {
		if podsOf[alike[0].owner] > 1 {
			batches = append(batches, newBatch(alike, true))
			continue
		}
		for _, wave := range waves(alike) {
			batches = append(batches, newBatch(wave, false))
		}
	}

	pools := map[*class]string{}
	for _, b := range batches {
		b.setObjects(classes.groups(b, pools), n)
	}
	batches = joinNamespaces(batches)
	if len(batches) > maxExactBatches || len(pools) > maxExactPools {
		n.add("which pods share which objects, as the pattern is too intricate: batches keep the mean number for a pod and the number of distinct ones")
		batches = approximate(pods, n)
	}

	namespaces, kept := map[string]bool{}, 1
	for _, b := range batches {
		kept = max(kept, b.Namespaces)
		for _, p := range b.members {
			namespaces[p.namespace] = true
		}
	}
	n.count("namespaces whose pods moved in with others, though not sharing their objects", len(namespaces)-kept)
	return batches
}

// partition splits items by a key, in the order in which keys first appear.
func partition[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var parts [][]T
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, ok := places[key]; !ok {
			places[key] = len(parts)
			parts = append(parts, nil)
		}
		parts[places[key]] = append(parts[places[key]], item)
	}
	return parts
}

// joinNamespaces makes one batch of those that repeat in several namespaces.
func joinNamespaces(batches []*batch) []*batch {
	type likeness struct {
		traits
		controlled bool
		objects    string
	}
	var joined []*batch
	for _, alike := range partition(batches, func(b *batch) likeness {
		return likeness{b.members[0].traits, b.controlled, fmt.Sprint(b.Secrets, b.ConfigMaps, b.PullSecrets, b.PVCs)}
	}) {
		namespaces, members := map[string]bool{}, []*pod(nil)
		least, most := alike[0].Pods, 0
		for _, b := range alike {
			namespaces[b.members[0].namespace] = true
			members = append(members, b.members...)
			least, most = min(least, b.Pods), max(most, b.Pods)
		}
		// A batch deals its pods out evenly. Pools never span namespaces, so
		// batches that name one are left apart by the first test.
		if len(namespaces) < len(alike) || len(alike) == 1 || most > least+1 {
			joined = append(joined, alike...)
			continue
		}
		b := alike[0]
		b.members, b.Pods, b.Namespaces = members, countPods(members), len(alike)
		joined = append(joined, b)
	}
	return joined
}

// approximate makes one batch of all pods with the same traits. If each of n
// pods has c objects of which s are shared, there are s + n(c-s) distinct ones;
// it solves that for s.
func approximate(pods []*pod, n *notes) []*batch {
	var batches []*batch
	for _, members := range partition(pods, func(p *pod) traits { return p.traits }) {
		b := newBatch(members, false)
		references, distinct := map[style]int{}, map[style]map[objectKey]int{}
		ownClaims := 0
		for _, p := range members {
			ownClaims += p.ownClaims * p.copies
			for _, u := range p.uses {
				references[u.style] += p.copies
				if distinct[u.style] == nil {
					distinct[u.style] = map[objectKey]int{}
				}
				distinct[u.style][u.object] = u.size
			}
		}
		groups := []objectGroup{{style: style{kind: kindClaim}, own: divide(ownClaims, b.Pods)}}
		for _, s := range slices.SortedFunc(maps.Keys(references), style.compare) {
			count := max(1, divide(references[s], b.Pods))
			shared := min(count, max(0, divide(b.Pods*count-len(distinct[s]), max(1, b.Pods-1))))
			var sizes mean
			for _, size := range distinct[s] {
				sizes.add(size)
			}
			groups = append(groups, objectGroup{style: s, own: count - shared, shared: shared, size: sizes.value()})
		}
		b.setObjects(groups, n)
		batches = append(batches, b)
	}
	return batches
}

// divide rounds to the nearest.
func divide(a, b int) int { return (a + b/2) / b }

// A mean leaves out zeros, which stand for sizes that are not known.
type mean struct{ sum, count int }

func (m *mean) add(size int) {
	if size > 0 {
		m.sum += size
		m.count++
	}
}

func (m mean) value() int { return divide(m.sum, cmp.Or(m.count, 1)) }
