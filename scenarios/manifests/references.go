package manifests

import (
	"fmt"
	"iter"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/scenarios"
)

// A group is one of a batch's groups of references.
type group struct {
	scenarios.Group
	batch *scenarios.Batch
}

func groupsOf(batch *scenarios.Batch, kinds ...scenarios.ObjectKind) (groups []group) {
	for _, g := range batch.Groups() {
		if g.Count > 0 && slices.Contains(kinds, g.Kind) {
			groups = append(groups, group{g, batch})
		}
	}
	return groups
}

// nouns are the words for the kinds in generated names.
var nouns = map[scenarios.ObjectKind]string{
	scenarios.Secrets: "secret", scenarios.ConfigMaps: "configmap",
	scenarios.PullSecrets: "pull", scenarios.Claims: "claim",
}

// slot is the name of the volume or file for reference j. It is the same in every pod.
func (g group) slot(j int) string { return fmt.Sprintf("%s-%d", nouns[g.Kind], g.First+j) }

// isShared reports whether reference j is to an object that other pods use too.
func (g group) isShared(j int) bool {
	_, shared := g.Split()
	return j < shared
}

// fromTemplate reports whether a StatefulSet names the object of reference j.
func (g group) fromTemplate(j int) bool {
	return g.Kind == scenarios.Claims && !g.isShared(j) && !g.batch.Separate()
}

// object returns the name of the object behind a pod's reference j. The word before
// the noun is "pool", "shared" or a number, so two names can never collide.
func (g group) object(pod, j int) string {
	switch {
	case g.isShared(j) && g.Pool != "":
		return fmt.Sprintf("%s-pool-%s-%d", g.Pool, nouns[g.Kind], j)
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

// referents yields each object of some kinds once.
func (b *Builder) referents(kinds ...scenarios.ObjectKind) iter.Seq[referent] {
	var groups []group
	for _, kind := range kinds {
		for i := range b.scenario.Batches {
			groups = append(groups, groupsOf(&b.scenario.Batches[i], kind)...)
		}
	}
	return func(yield func(referent) bool) {
		pooled := map[[2]string]bool{}
		for _, g := range groups {
			_, shared := g.Split()
			namespaces := g.batch.UsedNamespaces()
			for pod := range g.batch.Pods {
				// The first pod in each namespace brings the shared objects.
				namespace, from := b.Namespace(pod%namespaces), shared
				if pod < namespaces {
					from = 0
				}
				for j := from; j < g.Count; j++ {
					key := [2]string{namespace, g.object(pod, j)}
					if !pooled[key] && !yield(referent{namespace, key[1], g.isShared(j), g}) {
						return
					}
					if g.isShared(j) && g.Pool != "" {
						pooled[key] = true
					}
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
				if !picks(step.Pods, pod) || !picks(step.Objects, g.First+j) {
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
