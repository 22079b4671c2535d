package manifests

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/scenarios"
)

// A group is a run of alike references in each pod of a batch.
type group struct {
	scenarios.Objects
	batch *scenarios.Batch
	kind  scenarios.ObjectKind
	// noun is the word for that kind in generated names.
	noun string
	// first is the position of its first reference among the pod's of that kind.
	first int
}

func groupsOf(batch *scenarios.Batch, kind scenarios.ObjectKind) []group {
	var objects scenarios.Objects
	var noun string
	switch kind {
	case scenarios.Secrets:
		noun, objects = "secret", batch.Secrets
	case scenarios.ConfigMaps:
		noun, objects = "configmap", batch.ConfigMaps
	case scenarios.PullSecrets:
		noun, objects.References = "pull", batch.PullSecrets
	case scenarios.Claims:
		noun, objects.References = "claim", batch.PVCs
	}
	var groups []group
	first := 0
	for _, o := range objects.Groups() {
		groups = append(groups, group{o, batch, kind, noun, first})
		first += o.Count
	}
	return groups
}

// slot is what every pod calls its reference j, as a volume or a file.
func (g group) slot(j int) string { return fmt.Sprintf("%s-%d", g.noun, g.first+j) }

// isShared reports whether reference j is to an object that other pods use too.
func (g group) isShared(j int) bool {
	_, shared := g.Split()
	return j < shared
}

// fromTemplate reports whether a StatefulSet names the object of reference j.
func (g group) fromTemplate(j int) bool {
	return g.kind == scenarios.Claims && !g.isShared(j) && !g.batch.Separate()
}

// object names what a pod's reference j is to. The word before the noun is
// "pool", "shared" or a number, so no choice of names makes two collide.
func (g group) object(pod, j int) string {
	switch {
	case g.isShared(j) && g.Pool != "":
		return fmt.Sprintf("%s-pool-%s-%d", g.Pool, g.noun, j)
	case g.isShared(j):
		return fmt.Sprintf("%s-shared-%s", g.batch.Name, g.slot(j))
	case g.fromTemplate(j):
		return fmt.Sprintf("%s-%s-%d", g.slot(j), g.batch.Name, pod/g.batch.UsedNamespaces())
	default:
		return fmt.Sprintf("%s-%d-%s", g.batch.Name, pod, g.slot(j))
	}
}

// A referent is an object that some pod refers to.
type referent struct {
	namespace, name string
	shared          bool
	group           group
}

// referents yields each object of a kind once.
func (b *Builder) referents(kind scenarios.ObjectKind) iter.Seq[referent] {
	return func(yield func(referent) bool) {
		pooled := map[[2]string]bool{}
		for i := range b.scenario.Batches {
			for _, g := range groupsOf(&b.scenario.Batches[i], kind) {
				for r := range b.referentsOf(g) {
					if key := [2]string{r.namespace, r.name}; r.shared && g.Pool != "" {
						if pooled[key] {
							continue
						}
						pooled[key] = true
					}
					if !yield(r) {
						return
					}
				}
			}
		}
	}
}

func (b *Builder) referentsOf(g group) iter.Seq[referent] {
	return func(yield func(referent) bool) {
		_, shared := g.Split()
		namespaces := g.batch.UsedNamespaces()
		for pod := range g.batch.Pods {
			namespace := b.Namespace(pod % namespaces)
			// The first pod in each namespace brings the shared objects.
			from := shared
			if pod < namespaces {
				from = 0
			}
			for j := from; j < g.Count; j++ {
				if !yield(referent{namespace, g.object(pod, j), g.isShared(j), g}) {
					return
				}
			}
		}
	}
}

// Referred names, once each, the objects that a step picks from a batch.
func (b *Builder) Referred(batch *scenarios.Batch, step scenarios.Step) []types.NamespacedName {
	picks := func(ordinals []int, n int) bool { return len(ordinals) == 0 || slices.Contains(ordinals, n) }
	var names []types.NamespacedName
	seen := map[types.NamespacedName]bool{}
	for _, g := range groupsOf(batch, step.Of) {
		for pod := range batch.Pods {
			for j := range g.Count {
				if !picks(step.Pods, pod) || !picks(step.Objects, g.first+j) {
					continue
				}
				namespace := b.Namespace(pod % batch.UsedNamespaces())
				name := types.NamespacedName{Namespace: namespace, Name: g.object(pod, j)}
				if !seen[name] {
					seen[name] = true
					names = append(names, name)
				}
			}
		}
	}
	return names
}
