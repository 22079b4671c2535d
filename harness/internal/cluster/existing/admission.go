package existing

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

const enforceLabel = "pod-security.kubernetes.io/enforce"

// checkAdmission creates the scenario's pods as a dry run. A trial's namespaces do not exist yet,
// so it uses the default namespace, which may have its own policies and quotas. So only a
// rejection by the cluster-wide Pod Security level is a refusal. Any other rejection is a warning.
func (p *Provider) checkAdmission(ctx context.Context, s *scenarios.Scenario, site site) ([]string, error) {
	var warnings []string
	asked := map[string]bool{}
	for _, b := range s.Batches {
		if b.Selector != "" || asked[string(b.PodTemplate)] {
			continue
		}
		asked[string(b.PodTemplate)] = true
		pod, err := site.samplePod(b, metav1.NamespaceDefault)
		if err != nil {
			return nil, cluster.Refuse("%w", err)
		}
		dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
		_, err = p.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, dryRun)
		insecure := apierrors.IsForbidden(err) && strings.Contains(err.Error(), "violates PodSecurity")
		switch {
		case insecure && p.followsDefaults(ctx):
			return nil, cluster.Refuse("this cluster would not admit the pods of batch %s; fix its podTemplate: %w",
				b.Name, err)
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil && len(warnings) == 0:
			warnings = append(warnings, fmt.Sprintf("the pods of batch %s may not be admitted, "+
				"because a dry run in the namespace default failed: %v", b.Name, err))
		}
	}
	return warnings, nil
}

// followsDefaults reports whether the default namespace sets no Pod Security level itself.
func (p *Provider) followsDefaults(ctx context.Context) bool {
	enforcing := metav1.ListOptions{FieldSelector: "metadata.name=default", LabelSelector: enforceLabel}
	list, err := p.client.CoreV1().Namespaces().List(ctx, enforcing)
	return err == nil && len(list.Items) == 0
}

// samplePod returns a pod as a trial would create it for the batch, but with a generated name.
func (s site) samplePod(b scenarios.Batch, namespace string) (*corev1.Pod, error) {
	b.Kind, b.Pods, b.Namespaces = scenarios.KindPod, 1, 1
	builder := manifests.New(&scenarios.Scenario{Batches: []scenarios.Batch{b}}, manifests.Site{
		Image: s.image, Namespace: namespace, NodeSelector: s.selector, Provisioned: true, Restricted: true,
	})
	object, err := builder.Units(&b)[0].Object()
	if err != nil {
		return nil, err
	}
	pod := object.(*corev1.Pod)
	pod.Name, pod.GenerateName = "", namePrefix+"-"
	return pod, nil
}
