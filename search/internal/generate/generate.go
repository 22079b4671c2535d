// Package generate makes up the cases of a hunt. A case is one batch of one pod,
// with steps and faults that concern it alone. A pack is a scenario of many
// cases, which share a cluster and what happens to its node.
//
// The tables here say what pods can be and what can happen to them. They hold
// nothing about any bug.
package generate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios"
)

const (
	// PackSize is the number of cases in a pack. A scenario's limit of 100 faults leaves room for theirs.
	PackSize = 64
	// drafts is the number of cases that compete for each place in a pack.
	drafts = 4
	// patience is a pack's timeout. A trial ends sooner if no promise is open.
	patience = 60 * second
	strategy = "configMapAndSecretChangeDetectionStrategy"
)

// roomy are the kubelet settings that keep a pack's cases from waiting for each other.
func roomy() map[string]json.RawMessage {
	return fields.Members(json.RawMessage(`{"kubeAPIQPS":500,"kubeAPIBurst":1000,"maxPods":250,` +
		`"registryPullQPS":0,"serializeImagePulls":false}`))
}

// A Generator makes packs. Those from Next depend only on its arguments and the seed.
type Generator struct {
	seed  uint64
	packs uint64
	// around is the user's scenario, if there is one.
	around scenarios.Scenario
	// seen counts the cases so far that had each pair of traits.
	seen map[[2]string]int
}

// New returns a generator. If around is set, each case begins as one of its batches.
func New(seed uint64, around *scenarios.Scenario) (*Generator, error) {
	g := &Generator{seed: seed, seen: map[[2]string]int{}}
	if around == nil {
		return g, nil
	}
	if g.around = standalone(*around); len(g.around.Batches) == 0 {
		return nil, errors.New("a hunt varies the pods that a scenario creates, and this one only has selectors; " +
			"make a scenario from its pods with `podstall capture`")
	}
	return g, nil
}

// Next returns the next pack, for the release in cluster.
func (g *Generator) Next(cluster scenarios.Cluster) (scenarios.Scenario, error) {
	g.packs++
	random := rand.New(rand.NewPCG(g.seed, g.packs))
	pack := scenarios.Scenario{Cluster: cluster}
	if g.packs%2 == 1 && len(g.around.Steps)+len(g.around.Faults) > 0 {
		return g.vary(random, g.around, cluster, g.seen)
	}
	// Taking turns covers every table within a few packs, which chance would not.
	turn := int(g.packs + g.seed%1000)
	settings := fmt.Sprintf(`{"syncFrequency":"10s",%q:%q}`, strategy, []string{"Watch", "Cache", "Get"}[turn%3])
	pack.Cluster.KubeletConfig = merged(fields.Members(json.RawMessage(settings)), cluster.KubeletConfig)
	pack.Cluster.CSIRepublish = cluster.CSIRepublish || random.IntN(4) == 0
	events := nodeEvents(random)
	pack.Steps = events[turn%len(events)]
	return fill(pack, random, g.seen, func(d *draft, i int) {
		if len(g.around.Batches) > 0 {
			d.copyShape(pick(d, g.around.Batches...))
		} else if i%2 == 0 || d.chance(0.4) {
			d.apply(objectUses(), pick(d, 1, 1, 2))
		}
		d.apply(shapes(), pick(d, 0, 1, 1, 2, 2, 3, 4))
		d.launch()
		// Only a pod that stays can show whether it recovers from a fault at its start.
		stays := len(d.faults) > 0 && d.chance(0.35)
		d.live(pick(d, 0, 0, 1, 1, 2))
		if !stays && d.chance(0.75) {
			d.end()
		}
	})
}

// Vary returns a pack of variations on some of an earlier pack's cases. The
// number seeds it. It has no effect on what Next returns.
func (g *Generator) Vary(pack scenarios.Scenario, cases []string, number uint64) (scenarios.Scenario, error) {
	pack.Batches = slices.DeleteFunc(slices.Clone(pack.Batches), func(b scenarios.Batch) bool {
		return !slices.Contains(cases, b.Name)
	})
	return g.vary(rand.New(rand.NewPCG(^g.seed, number)), pack, pack.Cluster, maps.Clone(g.seen))
}

func (*Generator) vary(
	random *rand.Rand, parent scenarios.Scenario, cluster scenarios.Cluster, seen map[[2]string]int,
) (scenarios.Scenario, error) {
	pack := Common(parent)
	pack.Cluster = cluster
	return fill(pack, random, seen, func(d *draft, _ int) {
		d.copyCase(parent.Only(pick(d, parent.Batches...).Name))
		d.apply(shapes(), pick(d, 0, 1, 1, 2))
		if d.live(pick(d, 0, 1)); d.chance(0.4) {
			d.end()
		}
	})
}

// fill adds the cases to a pack. For each place it takes, of a few valid drafts,
// the one whose combinations of traits have been tried least.
func fill(
	pack scenarios.Scenario, random *rand.Rand, seen map[[2]string]int, write func(d *draft, i int),
) (scenarios.Scenario, error) {
	pack.APIVersion, pack.Name, pack.Trials, pack.Timeout = scenarios.APIVersion, "hunt", 1, patience
	pack.Symptom = &scenarios.Symptom{Violates: scenarios.AnyInvariant}
	pack.Cluster.KubeletConfig = merged(roomy(), pack.Cluster.KubeletConfig)
	empty, minor := pack, release.TraitsOf(string(pack.Cluster.KubeletVersion())).Minor
	for i := range PackSize {
		var best *draft
		var bestPairs [][2]string
		for valid, invalid := 0, 0; valid < drafts; {
			d := newDraft(random, caseName(i), minor, empty.Steps)
			write(d, i)
			s := d.addTo(empty)
			if _, err := s.Plan(); err != nil || d.mayClash() {
				// The tables do not know each other, so some of their combinations are not allowed.
				if invalid++; invalid > 1000 {
					return pack, errors.Join(errors.New("no valid case can be made from this scenario"), err)
				}
				continue
			}
			if pairs := pairsOf(s.Traits()); best == nil || novelty(pairs, seen) > novelty(bestPairs, seen) {
				best, bestPairs = d, pairs
			}
			valid++
		}
		for _, pair := range bestPairs {
			seen[pair]++
		}
		pack = best.addTo(pack)
	}
	return pack, nil
}

func pairsOf(traits sets.Set[string]) (pairs [][2]string) {
	list := sets.List(traits)
	for i, a := range list {
		for _, b := range list[i+1:] {
			pairs = append(pairs, [2]string{a, b})
		}
	}
	return pairs
}

// novelty is a mean, so that a case does not win by its size.
func novelty(pairs [][2]string, seen map[[2]string]int) (mean float64) {
	for _, pair := range pairs {
		mean += 1 / float64((1+seen[pair])*len(pairs))
	}
	return mean
}

func merged(settings map[string]json.RawMessage, over scenarios.Patch) scenarios.Patch {
	maps.Copy(settings, fields.Members(over))
	return patchOf(settings)
}

func patchOf[T any](value T) scenarios.Patch {
	patch, _ := json.Marshal(value) // It is given only types that can be encoded.
	return patch
}
