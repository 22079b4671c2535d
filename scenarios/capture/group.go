package capture

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/scenarios"
)

// Beyond these, an exact scenario would pass the limits on a scenario file.
const (
	maxBatchGroups = 40
	maxExactGroups = 3000
	maxExactShapes = 250_000 // in bytes of JSON
)

// Up to maxSeparateWorkloads similar Deployments of one pod each get their own batch, so that they can
// be scaled separately. More than that are taken as copies, such as one for each tenant, and make one batch.
const maxSeparateWorkloads = 10

// A batch is a scenario's batch under construction, with the pods that it stands for.
type batch struct {
	scenarios.Batch
	members []*pod
	shape   shape
	// controlled is set if one controller made several of its pods.
	controlled bool
}

func newBatch(members []*pod) *batch {
	first := members[0]
	return &batch{members: members, shape: parseShape(first.shape), Batch: scenarios.Batch{
		Kind: first.kind, Pods: countPods(members), Schedule: first.schedule, ReadinessGates: first.gates,
		ServiceAccountToken: first.token,
	}}
}

func countPods(pods []*pod) int {
	count := 0
	for _, p := range pods {
		count += p.copies
	}
	return count
}

// group sorts pods into batches. The pods of a batch have the same traits, use objects
// in the same way, and were launched together.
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
			b := newBatch(alike)
			b.controlled = true
			batches = append(batches, b)
			continue
		}
		parts := waves(alike)
		kind := alike[0].kind
		scalable := kind == scenarios.KindDeployment || kind == scenarios.KindStatefulSet
		if scalable && len(alike) <= maxSeparateWorkloads {
			parts = slices.Collect(slices.Chunk(alike, 1))
		}
		for _, part := range parts {
			batches = append(batches, newBatch(part))
		}
	}

	pools := map[*class]string{}
	for _, b := range batches {
		b.setObjects(classes.groups(b, pools), n)
	}
	agreeOnDrivers(batches)
	if batches = joinNamespaces(batches); isTooComplex(batches) {
		n.add("which pods share which objects, as the pattern is too complex: " +
			"similar pods keep their mean number of objects, and their number of distinct objects")
		batches = approximate(pods, n)
	}

	namespaces, kept := map[string]bool{}, 1
	for _, b := range batches {
		kept = max(kept, b.Namespaces)
		for _, p := range b.members {
			namespaces[p.namespace] = true
		}
	}
	n.count("separate namespaces: their pods run in another namespace here, but keep their own objects",
		len(namespaces)-kept)
	return batches
}

// agreeOnDrivers moves a pool of claims to the CSI driver if any of its batches needs that.
// All batches that use a pool must have the same driver.
func agreeOnDrivers(batches []*batch) {
	onCSI := map[string]bool{}
	for _, b := range batches {
		if b.PVCs.Pool != "" && b.PVCs.Driver == scenarios.DriverCSI {
			onCSI[b.PVCs.Pool] = true
		}
	}
	for _, b := range batches {
		if onCSI[b.PVCs.Pool] {
			b.PVCs.Driver = scenarios.DriverCSI
		}
	}
}

func isTooComplex(batches []*batch) bool {
	total, most, shapes := 0, 0, 0
	for _, b := range batches {
		further := len(b.Secrets.Also) + len(b.ConfigMaps.Also)
		total, most, shapes = total+further, max(most, further), shapes+len(b.members[0].shape)
	}
	return len(batches) > scenarios.MaxBatches || most > maxBatchGroups || total > maxExactGroups ||
		shapes > maxExactShapes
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
		// A batch spreads its pods evenly over its namespaces. A pool never spans namespaces,
		// so the first condition keeps batches with a pool separate.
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
