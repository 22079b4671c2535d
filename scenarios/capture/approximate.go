package capture

import (
	"fmt"
	"maps"
	"slices"
)

// A blend describes pods that use count objects each. All pods share the first
// `shared` of them, except that the first `few` pods share one fewer.
type blend struct {
	style
	count, shared, few int
	size               size
}

// newBlend keeps the number of distinct objects. If n pods have c objects of which s are shared, there
// are s + n(c-s) distinct ones. That number grows in steps of n-1, so each of the `few` pods adds one more.
func newBlend(pods, references, distinct int) blend {
	b := blend{count: max(1, divide(references, pods), (distinct+pods-1)/pods)}
	beyond, step := max(0, distinct-b.count), max(1, pods-1)
	b.shared, b.few = b.count-beyond/step, beyond%step
	return b
}

// approximate makes a few batches of all pods with the same traits.
func approximate(pods []*pod, n *notes) []*batch {
	var batches []*batch
	for number, members := range partition(pods, func(p *pod) traits { return p.traits }) {
		total := countPods(members)
		blends, ownClaims := blendsOf(members)
		cuts := []int{0, total}
		for _, b := range blends {
			cuts = append(cuts, b.few)
		}
		slices.Sort(cuts)
		cuts = slices.Compact(cuts)
		for i, from := range cuts[:len(cuts)-1] {
			groups := []objectGroup{{style: style{kind: kindClaim}, own: divide(ownClaims, total)}}
			for j, b := range blends {
				if from < b.few {
					b.shared--
				}
				g := objectGroup{style: b.style, own: b.count - b.shared, shared: b.shared, size: b.size}
				if len(cuts) > 2 && g.shared > 0 {
					g.pool = fmt.Sprintf("pool-%d-%d", number+1, j+1)
				}
				groups = append(groups, g)
			}
			b := newBatch(podsBetween(members, from, cuts[i+1]))
			b.setObjects(groups, n)
			batches = append(batches, b)
		}
	}
	return batches
}

func blendsOf(pods []*pod) (blends []blend, ownClaims int) {
	references, sizes := map[style]int{}, map[style][]size{}
	seen := map[use]bool{}
	for _, p := range pods {
		ownClaims += p.ownClaims * p.copies
		for _, u := range p.uses {
			if references[u.style] += p.copies; !seen[u] {
				seen[u], sizes[u.style] = true, append(sizes[u.style], u.size)
			}
		}
	}
	for _, s := range slices.SortedFunc(maps.Keys(references), style.compare) {
		b := newBlend(countPods(pods), references[s], len(sizes[s]))
		b.style, b.size = s, meanSize(sizes[s])
		blends = append(blends, b)
	}
	return blends, ownClaims
}

// podsBetween returns the pods numbered from `from` to below `to`, where each copy of a pod has a number.
func podsBetween(pods []*pod, from, to int) []*pod {
	var between []*pod
	for _, p := range pods {
		part := *p
		if part.copies = min(to, p.copies) - max(from, 0); part.copies > 0 {
			between = append(between, &part)
		}
		from, to = from-p.copies, to-p.copies
	}
	return between
}

// divide rounds to the nearest.
func divide(a, b int) int { return (a + b/2) / b }

// meanSize leaves out the sizes that are not known.
func meanSize(sizes []size) size {
	var sum size
	known := 0
	for _, s := range sizes {
		if s != (size{}) {
			sum, known = size{sum.bytes + s.bytes, sum.keys + s.keys}, known+1
		}
	}
	return size{divide(sum.bytes, max(1, known)), divide(sum.keys, max(1, known))}
}
