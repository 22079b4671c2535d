package existing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// A need is what a run does to one kind of object. The namespaces do not exist
// beforehand, so each must be granted for the whole cluster.
type need struct {
	// resource is written as kubectl takes it, such as jobs.batch or pods/status.
	resource string
	// verbs are separated by spaces.
	verbs string
	// evidence names what is lost without the permission. Empty means that
	// the run cannot do without it.
	evidence string
}

// cleanupNeeds are the permissions needed to remove a trial's namespaces.
var cleanupNeeds = []need{
	{resource: "namespaces", verbs: "list delete"},
	{resource: "pods", verbs: "list patch delete deletecollection"},
}

// resources names the objects that steps act on, as a role does.
var resources = map[scenarios.ObjectKind]string{
	scenarios.Secrets: "secrets", scenarios.PullSecrets: "secrets", scenarios.ConfigMaps: "configmaps",
	"pvcs": "persistentvolumeclaims",
}

func needsOf(s *scenarios.Scenario) []need {
	needs := append([]need{
		{resource: "nodes", verbs: "list"},
		{resource: "nodes", verbs: "watch", evidence: "node failures, so a failed node's pods will look slow"},
		{resource: "namespaces", verbs: "create"},
		{resource: "serviceaccounts", verbs: "create"},
		{resource: "pods", verbs: "create watch"},
		{resource: "events", verbs: "list watch", evidence: "the pods' events"},
		{resource: "leases.coordination.k8s.io", verbs: "get", evidence: "proof that a stuck pod's kubelet was alive"},
		{resource: "leases.coordination.k8s.io", verbs: "list", evidence: "upper bounds for the API servers' figures"},
		{resource: "nodes/proxy", verbs: "get", evidence: "the kubelets' metrics, profiles and settings"},
	}, cleanupNeeds...)
	add := func(wanted bool, resource, verbs string) {
		if wanted {
			needs = append(needs, need{resource: resource, verbs: verbs})
		}
	}
	counts := s.Counts()
	add(counts.Secrets > 0, "secrets", "create")
	add(counts.ConfigMaps > 0, "configmaps", "create")
	add(counts.Claims > 0, "persistentvolumeclaims", "create list")
	add(counts.Claims > 0, "storageclasses.storage.k8s.io", "list")
	add(s.Operator != nil, "events", "create")
	add(s.Operator != nil, "pods/status", "patch")
	for _, b := range s.Batches {
		add(b.ReadinessGates > 0, "pods/status", "patch")
		add(b.Kind == scenarios.KindJob, "jobs.batch", "create")
		add(b.Kind == scenarios.KindJob && b.Churn != nil, "jobs.batch", "delete")
		add(b.Kind == scenarios.KindCronJob, "cronjobs.batch", "create")
		add(b.Kind == scenarios.KindDeployment, "deployments.apps", "create")
		add(b.Kind == scenarios.KindStatefulSet, "statefulsets.apps", "create")
	}
	for _, step := range s.Steps {
		resource := resources[step.Of]
		add(step.Do == scenarios.EvictPods, "pods/eviction", "create")
		add(step.Do == scenarios.UpdateObjects, resource, "update")
		add(step.Do == scenarios.DeleteObjects || step.Do == scenarios.RecreateObjects, resource, "delete")
	}
	return needs
}

// checkPermissions lists all missing permissions at once. One that only provides evidence is a warning.
func (p *Provider) checkPermissions(ctx context.Context, needs []need) (warnings []string, err error) {
	var missing []string
	for _, n := range needs {
		denied, err := p.denied(ctx, n)
		if err != nil {
			return nil, err
		}
		what := strings.Join(denied, ", ") + " " + n.resource
		switch {
		case len(denied) == 0 || slices.Contains(missing, what):
		case n.evidence != "":
			warnings = append(warnings, fmt.Sprintf("you may not %s, so the results will lack %s", what, n.evidence))
		default:
			missing = append(missing, what)
		}
	}
	if len(missing) > 0 {
		return nil, cluster.Refuse("context %s lacks these permissions, for all namespaces:\n  %s\n"+
			"ask for a ClusterRole that grants them, such as docs/examples/cluster-role.yaml",
			p.kubeconfig.CurrentContext, strings.Join(missing, "\n  "))
	}
	return warnings, nil
}

// denied returns those of a need's verbs that the cluster would refuse.
func (p *Provider) denied(ctx context.Context, n need) (verbs []string, err error) {
	p.reviewing.Lock()
	defer p.reviewing.Unlock()
	var request authorizationv1.ResourceAttributes
	request.Resource, request.Group, _ = strings.Cut(n.resource, ".")
	request.Resource, request.Subresource, _ = strings.Cut(request.Resource, "/")
	reviews := p.client.AuthorizationV1().SelfSubjectAccessReviews()
	for verb := range strings.FieldsSeq(n.verbs) {
		request.Verb = verb
		if _, known := p.allowed[request]; !known {
			review := &authorizationv1.SelfSubjectAccessReview{}
			review.Spec.ResourceAttributes = &request
			if review, err = reviews.Create(ctx, review, metav1.CreateOptions{}); err != nil {
				return nil, p.unreachable(err)
			}
			p.allowed[request] = review.Status.Allowed
		}
		if !p.allowed[request] {
			verbs = append(verbs, verb)
		}
	}
	return verbs, nil
}
