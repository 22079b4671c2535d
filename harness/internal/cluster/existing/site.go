package existing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// fallbackImage is Kubernetes' own program that does nothing.
const fallbackImage = "registry.k8s.io/pause:3.10"

// A site is the part of the cluster that one variant will use.
type site struct {
	selector map[string]string
	nodes    []corev1.Node
	image    string
	// class is where claims come from.
	class    string
	warnings []string
}

// survey finds a variant's site, and refuses if the variant cannot run there.
func (p *Provider) survey(ctx context.Context, s *scenarios.Scenario) (site site, err error) {
	if site.selector, err = p.selector(s); err != nil {
		return site, err
	}
	if site.warnings, err = p.checkPermissions(ctx, needsOf(s)); err != nil {
		return site, err
	}
	if s.Counts().Claims > 0 {
		if err := p.surveyStorage(ctx, &site); err != nil {
			return site, err
		}
	}
	if site.nodes, err = p.usableNodes(ctx, site.selector); err != nil {
		return site, err
	}
	if err := site.checkPlacement(s.Batches); err != nil {
		return site, err
	}
	site.image = cmp.Or(p.options.Image, defaultImage(site.nodes, s.Batches))
	site.checkNodes(s.Counts().Pods)
	return site, nil
}

// usableNodes returns the selected nodes that would take an ordinary Linux pod.
func (p *Provider) usableNodes(ctx context.Context, selector map[string]string) ([]corev1.Node, error) {
	list, err := p.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: labels.Set(selector).String()})
	if err != nil {
		return nil, p.unreachable(err)
	}
	asked := describeSelector(selector)
	if len(list.Items) == 0 {
		return nil, cluster.Refuse("no node matches %s; `kubectl get nodes --show-labels` lists their labels", asked)
	}
	nodes := slices.DeleteFunc(slices.Clone(list.Items), func(n corev1.Node) bool { return whyUnusable(&n) != "" })
	if len(nodes) == 0 {
		n := &list.Items[0]
		return nil, cluster.Refuse("no node that matches %s can take pods: %s %s", asked, n.Name, whyUnusable(n))
	}
	return nodes, nil
}

// whyUnusable says why a node takes no pods, or returns "".
func whyUnusable(n *corev1.Node) string {
	switch {
	case cluster.ReadyCondition(n).Status != corev1.ConditionTrue:
		return "is not Ready"
	case n.Spec.Unschedulable:
		return "is cordoned"
	case n.Status.NodeInfo.OperatingSystem != "linux":
		return "does not run Linux"
	}
	for _, taint := range n.Spec.Taints {
		// Every pod tolerates this one, which stays for some seconds on a node that has become Ready.
		tolerated := taint.Key == corev1.TaintNodeNotReady && taint.Effect == corev1.TaintEffectNoExecute
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !tolerated {
			return "has the taint " + taint.ToString()
		}
	}
	return ""
}

func (s *site) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}

func (s *site) checkNodes(pods int) {
	var room int64
	kinds := map[string]bool{}
	for _, n := range s.nodes {
		room += n.Status.Allocatable.Pods().Value()
		kinds[n.Status.NodeInfo.KubeletVersion+" with "+n.Status.NodeInfo.ContainerRuntimeVersion] = true
	}
	if int64(pods) > room {
		s.warn("the nodes hold %d pods at most, and the scenario has %d; the rest will not be scheduled", room, pods)
	}
	if names := strings.Join(slices.Sorted(maps.Keys(kinds)), "; "); len(kinds) > 1 {
		s.warn("the nodes differ (%s), so their times will be mixed; narrow the node selector", names)
	}
}

// defaultImage prefers one that the nodes have. Programs need a shell, which a pause image lacks.
func defaultImage(nodes []corev1.Node, batches []scenarios.Batch) string {
	image := cmp.Or(pauseImageOn(nodes), fallbackImage)
	if slices.ContainsFunc(batches, hasPrograms) && !manifests.IsBusybox(image) {
		return manifests.Busybox
	}
	return image
}

// pauseImage matches the names that distributions give it, such as k3s's
// rancher/mirrored-pause and Google's pause-amd64.
var pauseImage = regexp.MustCompile(`/(mirrored-)?pause(-amd64|-arm64)?:`)

// pauseImageOn returns a pause image that every node has, or "". A cluster
// that cannot reach the public registry still has one of its own.
func pauseImageOn(nodes []corev1.Node) string {
	for _, image := range nodes[0].Status.Images {
		for _, name := range image.Names {
			// A cluster that --keep left has podstall's own.
			idles := pauseImage.MatchString(name) || name == cluster.Image
			if idles && !slices.ContainsFunc(nodes, func(n corev1.Node) bool { return !hasImage(&n, name) }) {
				return name
			}
		}
	}
	return ""
}

// hasImage can miss an image, because a node lists only its largest ones.
func hasImage(n *corev1.Node, name string) bool {
	named := func(i corev1.ContainerImage) bool { return slices.Contains(i.Names, name) }
	return slices.ContainsFunc(n.Status.Images, named)
}

// unreachable explains a failed request to the cluster.
func (p *Provider) unreachable(err error) error {
	if apierrors.IsUnauthorized(err) {
		return cluster.Refuse("the cluster of context %s does not accept its credentials; log in again: %w",
			p.kubeconfig.CurrentContext, err)
	}
	return fmt.Errorf("asking the cluster of context %s: %w", p.kubeconfig.CurrentContext, err)
}

// checkScenario refuses what would reach beyond the trial's own namespaces.
func checkScenario(s *scenarios.Scenario) (err error) {
	const otherwise = "; use --provider local or kind"
	if len(s.Images) > 0 {
		err = cluster.Refuse("images cannot be loaded on an existing cluster's nodes" + otherwise)
	}
	if len(s.Manifests) > 0 {
		const reason = "manifests are not applied to an existing cluster, because they may change others' objects"
		err = errors.Join(err, cluster.Refuse(reason+otherwise))
	}
	return err
}

func hasPrograms(b scenarios.Batch) bool { return len(b.Programs) > 0 }

// checkPrograms refuses programs if --image names an image that cannot run them.
func (s site) checkPrograms(batches []scenarios.Batch) error {
	if i := slices.IndexFunc(batches, hasPrograms); i >= 0 && !manifests.IsBusybox(s.image) {
		return cluster.Refuse("batch %s has programs, which need busybox; drop --image, or name a copy of %s",
			batches[i].Name, manifests.Busybox)
	}
	return nil
}
