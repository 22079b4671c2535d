package capture

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/podstall/podstall/scenarios"
)

// A class is a set of objects that the same pods use, in the same way.
type class struct {
	id    int
	pods  int
	sizes []size
}

// classes holds the class of each object that has more than one user.
type classes map[objectKey]*class

func classify(pods []*pod) classes {
	// Two objects have the same path if the same pods have used them in the same
	// way so far. Numbering the paths keeps this linear in the references.
	type step struct {
		from, pod int
		style
	}
	steps, path, users := map[step]int{}, map[objectKey]int{}, map[objectKey]int{}
	var objects []use
	for i, p := range pods {
		for _, u := range p.uses {
			if users[u.object] == 0 {
				objects = append(objects, u)
			}
			s := step{path[u.object], i, u.style}
			steps[s] = cmp.Or(steps[s], len(steps)+1)
			path[u.object], users[u.object] = steps[s], users[u.object]+p.copies
		}
	}
	all := classes{}
	shared := slices.DeleteFunc(objects, func(u use) bool { return users[u.object] < 2 })
	for i, alike := range partition(shared, func(u use) int { return path[u.object] }) {
		c := &class{id: i + 1, pods: users[alike[0].object]}
		for _, u := range alike {
			all[u.object], c.sizes = c, append(c.sizes, u.size)
		}
	}
	return all
}

// A slot is a subset of a pod's objects: those of a class, or the unshared ones if class is nil.
type slot struct {
	style
	class *class
}

func (s slot) classID() int { return cmp.Or(s.class, &class{}).id }

// slots counts a pod's objects. Within each style, the unshared objects come first.
func (cs classes) slots(p *pod) ([]slot, map[slot]int) {
	counts := map[slot]int{}
	for _, u := range p.uses {
		counts[slot{u.style, cs[u.object]}]++
	}
	if p.ownClaims > 0 {
		counts[slot{style: style{kind: kindClaim}}] += p.ownClaims
	}
	return slices.SortedFunc(maps.Keys(counts), func(a, b slot) int {
		return cmp.Or(a.compare(b.style), cmp.Compare(a.classID(), b.classID()))
	}), counts
}

// signature is equal for pods whose objects one batch can describe.
func (cs classes) signature(p *pod) string {
	var text []byte
	slots, counts := cs.slots(p)
	for _, s := range slots {
		text = fmt.Appendln(text, s.style, s.classID(), counts[s])
	}
	return string(text)
}

// An objectGroup is some of each pod's objects, of one style and size.
type objectGroup struct {
	style
	own, shared int
	pool        string
	size        size
}

// groups describes a batch's objects. A class that other batches use too is
// given a pool.
func (cs classes) groups(b *batch, pools map[*class]string) []objectGroup {
	ownSizes := map[style][]size{}
	for _, p := range b.members {
		for _, u := range p.uses {
			if cs[u.object] == nil {
				ownSizes[u.style] = append(ownSizes[u.style], u.size)
			}
		}
	}
	var groups []objectGroup
	slots, counts := cs.slots(b.members[0])
	for _, s := range slots {
		if s.class == nil {
			groups = append(groups, objectGroup{style: s.style, own: counts[s], size: meanSize(ownSizes[s.style])})
			continue
		}
		if s.class.pods > b.Pods && pools[s.class] == "" {
			pools[s.class] = "pool-" + strconv.Itoa(len(pools)+1)
		}
		size := meanSize(s.class.sizes)
		groups = append(groups, objectGroup{style: s.style, shared: counts[s], pool: pools[s.class], size: size})
	}
	if b.Pods == 1 && b.Kind != scenarios.KindPod {
		b.shareWithReplicas(groups)
	}
	return groups
}

// shareWithReplicas marks the objects of a controller's only pod as shared,
// because any further replica would use the same ones.
func (b *batch) shareWithReplicas(groups []objectGroup) {
	for i, g := range groups {
		// A batch has only one group of claims and one of pull secrets, so a pool would take these too.
		pooled := g.mount == "" && slices.ContainsFunc(groups, func(other objectGroup) bool {
			return other.kind == g.kind && other.pool != ""
		})
		perPod := 0
		if g.kind == kindClaim {
			perPod = b.members[0].ownClaims
			// A StatefulSet's live pod does not say which claims came from its templates.
			if b.Kind == scenarios.KindStatefulSet && !b.members[0].created.IsZero() {
				perPod = g.own
			}
		}
		if g.own > 0 && !pooled {
			groups[i].own, groups[i].shared = perPod, g.own-perPod
		}
	}
}

func (b *batch) setObjects(groups []objectGroup, n *notes) {
	of := func(kind string) []objectGroup {
		return slices.DeleteFunc(slices.Clone(groups), func(g objectGroup) bool { return g.kind != kind })
	}
	b.Secrets, b.ConfigMaps = asObjects(of(kindSecret)), asObjects(of(kindConfigMap))
	b.PullSecrets, b.PVCs = asReferences(of(kindPullSecret), n), asReferences(of(kindClaim), n)
	if b.members[0].csiClaims {
		b.PVCs.Driver = scenarios.DriverCSI
	}
}

// asObjects puts the largest group first, and the others in its Also.
func asObjects(groups []objectGroup) scenarios.Objects {
	var joined []objectGroup
	for _, g := range groups {
		// A group can hold own objects and one set of shared ones.
		i := len(joined) - 1
		if i >= 0 && joined[i].style == g.style && joined[i].size == g.size && joined[i].shared == 0 {
			g.own += joined[i].own
			joined = joined[:i]
		}
		joined = append(joined, g)
	}
	slices.SortStableFunc(joined, func(a, b objectGroup) int { return cmp.Compare(b.own+b.shared, a.own+a.shared) })

	var all scenarios.Objects
	for i, g := range joined {
		o := scenarios.Objects{References: g.references(), SubPaths: g.subPaths, Size: g.size.bytes,
			Content: g.content, Immutable: g.immutable, Optional: g.optional}
		if g.size.keys > 1 {
			o.Keys = g.size.keys
		}
		if g.mount != scenarios.MountVolume {
			o.Mount = g.mount
		}
		if i == 0 {
			all = o
		} else {
			all.Also = append(all.Also, o)
		}
	}
	return all
}

// asReferences joins the groups, because a batch has only one group of claims and one of pull secrets.
func asReferences(groups []objectGroup, n *notes) scenarios.References {
	var sum objectGroup
	for _, g := range groups {
		switch {
		case g.shared == 0:
		case sum.shared == 0:
			sum.pool = g.pool
		default:
			n.add("the sharing of some claims or pull secrets between batches: each batch has its own set")
			sum.pool = ""
		}
		sum.own += g.own
		sum.shared += g.shared
	}
	return sum.references()
}

func (g objectGroup) references() scenarios.References {
	r := scenarios.References{Count: g.own + g.shared, Pool: g.pool}
	if g.own > 0 {
		r.Shared = g.shared
	} else if g.shared > 0 {
		r.Sharing = scenarios.SharingBatch
	}
	return r
}
