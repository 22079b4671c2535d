package existing

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// selector returns the labels that a variant's nodes must have. A scenario may come from a
// stranger, so it can only narrow the user's --node-selector.
func (p *Provider) selector(s *scenarios.Scenario) (map[string]string, error) {
	allowed, own := p.options.NodeSelector, s.Cluster.NodeSelector
	if len(allowed)+len(own) == 0 && !p.options.AnyNode {
		return nil, cluster.Refuse("this load can stall other people's pods on the nodes that it reaches; " +
			"choose the nodes with --node-selector KEY=VALUE, or pass --any-node")
	}
	if labels.Conflicts(allowed, own) {
		return nil, cluster.Refuse("cluster.nodeSelector asks for %s, which is outside --node-selector %s; "+
			"both must hold, so change one of them", labels.Set(own), labels.Set(allowed))
	}
	selector := labels.Merge(allowed, own)
	if _, err := labels.ValidatedSelectorFromSet(selector); err != nil {
		return nil, cluster.Refuse("the node selector is not valid: %w", err)
	}
	return selector, nil
}

// checkPlacement refuses a podTemplate that asks for a node outside the site.
// Affinities, tolerations and other schedulers need no check: every pod carries
// the selector, and a kubelet rejects a pod whose selector it does not match.
func (s site) checkPlacement(batches []scenarios.Batch) error {
	for _, b := range batches {
		plain := corev1.PodSpec{Containers: []corev1.Container{{Name: scenarios.MainContainer}}}
		t, err := b.PatchTemplate(corev1.PodTemplateSpec{Spec: plain})
		if err != nil {
			return cluster.Refuse("batch %s: podTemplate: %w", b.Name, err)
		}
		wanted := labels.Set(t.Spec.NodeSelector)
		if !slices.ContainsFunc(s.nodes, func(n corev1.Node) bool {
			return cmp.Or(t.Spec.NodeName, n.Name) == n.Name && wanted.AsSelector().Matches(labels.Set(n.Labels))
		}) {
			return cluster.Refuse("the podTemplate of batch %s asks for %s, which is not among the nodes "+
				"that podstall may use (%s); change one of them",
				b.Name, describePlace(t.Spec), describeSelector(s.selector))
		}
	}
	return nil
}

func describePlace(spec corev1.PodSpec) string {
	place := "a node"
	if spec.NodeName != "" {
		place = "node " + spec.NodeName
	}
	if len(spec.NodeSelector) > 0 {
		place += " with " + labels.Set(spec.NodeSelector).String()
	}
	return place
}

func describeSelector(selector map[string]string) string {
	return cmp.Or(labels.Set(selector).String(), "--any-node")
}
