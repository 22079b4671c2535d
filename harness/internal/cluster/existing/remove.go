package existing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/internal/words"
)

// How long each kind of wait may last.
const (
	requestTimeout = time.Minute
	// kubeletTimeout is how long kubelets get to remove pods before the pods are force-deleted.
	// Waiting keeps this trial's unmounts out of the next trial. A kubelet that is waiting for a pod's
	// volumes looks at the pod again only after two minutes.
	kubeletTimeout = 150 * time.Second
	removalTimeout = 10 * time.Minute
	pullTimeout    = 3 * time.Minute
	pollInterval   = 500 * time.Millisecond
)

var podsResource = corev1.SchemeGroupVersion.WithResource("pods")

// otherResources are the rest of what a trial creates.
var otherResources = []schema.GroupVersionResource{
	corev1.SchemeGroupVersion.WithResource("secrets"),
	corev1.SchemeGroupVersion.WithResource("configmaps"),
	corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"),
	{Group: "apps", Version: "v1", Resource: "statefulsets"},
	{Group: "apps", Version: "v1", Resource: "deployments"},
	{Group: "batch", Version: "v1", Resource: "jobs"},
	{Group: "batch", Version: "v1", Resource: "cronjobs"},
}

// namespaces lists those of podstall's namespaces that match a label selector.
func (p *Provider) namespaces(ctx context.Context, selector string) ([]corev1.Namespace, error) {
	list, err := p.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	foreign := func(ns corev1.Namespace) bool { return !strings.HasPrefix(ns.Name, namePrefix) }
	return slices.DeleteFunc(list.Items, foreign), nil
}

// remove removes the trials that the namespaces belong to.
func (p *Provider) remove(ctx context.Context, namespaces []corev1.Namespace) error {
	trials := sets.New[string]()
	for _, ns := range namespaces {
		trials.Insert(ns.Labels[trialLabel])
	}
	if len(trials) == 0 {
		return nil
	}
	ids := strings.Join(sets.List(trials), ",")
	return p.removeMatching(ctx, fmt.Sprintf("%s=podstall,%s in (%s)", managedByLabel, trialLabel, ids))
}

// removeMatching returns once the matching namespaces are gone. Each round
// starts from what is there, so a failed request costs only that round.
func (p *Provider) removeMatching(ctx context.Context, selector string) error {
	ctx, cancel := context.WithTimeout(ctx, removalTimeout)
	defer cancel()
	r := removal{Provider: p, selector: selector, started: time.Now(), begun: map[types.UID]bool{}}
	var lastErr error
	for {
		done, err := r.round(ctx)
		if done {
			return nil
		}
		if ctx.Err() == nil {
			lastErr = err
		}
		// Retrying does not fix a permission error.
		if !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) && retry.Sleep(ctx, pollInterval) == nil {
			continue
		}
		return errors.Join(fmt.Errorf("gave up removing the namespaces %s", r.describe()), lastErr)
	}
}

// A removal is the state of one call of removeMatching.
type removal struct {
	*Provider
	selector string
	started  time.Time
	// begun holds the namespaces whose deletion has been asked for.
	begun map[types.UID]bool
	left  []corev1.Namespace
}

func (r *removal) round(ctx context.Context) (done bool, err error) {
	left, err := r.namespaces(ctx, r.selector)
	if err != nil {
		return false, err
	}
	r.left = left
	if len(left) == 0 {
		return true, nil
	}
	if !slices.ContainsFunc(left, func(ns corev1.Namespace) bool { return !awaitsOnlyDiscovery(&ns) }) {
		r.options.Note(fmt.Sprintf("emptied %s; the deletion finishes when an unavailable API service is back",
			strings.Join(namesOf(left), ", ")))
		return true, nil
	}
	if len(r.begun) == 0 {
		if err := r.releaseVolumes(ctx, namesOf(left)); err != nil {
			r.options.Note(fmt.Sprintf("volumes with the reclaim policy Retain may be left behind: %v", err))
		}
	}
	var errs []error
	for _, ns := range left {
		errs = append(errs, r.begin(ctx, &ns), r.unblock(ctx, &ns))
	}
	return false, errors.Join(errs...)
}

// begin deletes a namespace, which stops its controllers from replacing pods,
// and then the pods, which would otherwise get their full grace period.
func (r *removal) begin(ctx context.Context, ns *corev1.Namespace) error {
	if r.begun[ns.UID] {
		return nil
	}
	if ns.DeletionTimestamp == nil {
		only := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(ns.UID))}
		if err := r.client.CoreV1().Namespaces().Delete(ctx, ns.Name, only); ignoreGone(err) != nil {
			return err
		}
	}
	err := ignoreGone(r.deletePods(ctx, ns.Name, 1))
	r.begun[ns.UID] = err == nil
	return err
}

func (r *removal) deletePods(ctx context.Context, namespace string, graceSeconds int64) error {
	options := *metav1.NewDeleteOptions(graceSeconds)
	return r.client.CoreV1().Pods(namespace).DeleteCollection(ctx, options, metav1.ListOptions{})
}

// unblock removes what keeps a namespace's objects from being deleted.
func (r *removal) unblock(ctx context.Context, ns *corev1.Namespace) error {
	// The operator that would have removed its finalizers has stopped.
	pods, err := r.stripFinalizers(ctx, podsResource, ns.Name)
	if err != nil || time.Since(r.started) < r.kubeletTimeout {
		return err
	}
	if pods > 0 {
		r.options.Note(fmt.Sprintf("the kubelets had not removed %s of %s after %v; deleting by force, "+
			"so the nodes may stay busy for a while", words.Count(pods, "pod"), ns.Name, r.kubeletTimeout))
		return r.deletePods(ctx, ns.Name, 0)
	}
	if !hasCondition(ns, corev1.NamespaceFinalizersRemaining, corev1.ConditionTrue) {
		return nil
	}
	for _, resource := range otherResources {
		// Check does not require these permissions, and not every cluster has every kind.
		if _, err := r.stripFinalizers(ctx, resource, ns.Name); ignoreGone(err) != nil && !apierrors.IsForbidden(err) {
			return err
		}
	}
	return nil
}

// stripFinalizers removes the finalizers of objects that are being deleted, and returns the number
// of all objects. It reads only their metadata.
func (r *removal) stripFinalizers(ctx context.Context, kind schema.GroupVersionResource, ns string) (int, error) {
	objects := r.metadata.Resource(kind).Namespace(ns)
	list, err := objects.List(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, err
	}
	for _, o := range list.Items {
		if o.DeletionTimestamp == nil || len(o.Finalizers) == 0 {
			continue
		}
		patch := []byte(`{"metadata":{"finalizers":null}}`)
		_, err := objects.Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if ignoreGone(err) != nil {
			return 0, err
		}
	}
	return len(list.Items), nil
}

// describe names the namespaces that are left, with the cluster's own reasons.
func (r *removal) describe() string {
	if len(r.left) == 0 {
		return "labelled " + r.selector
	}
	text := strings.Join(namesOf(r.left), ", ")
	for _, c := range r.left[0].Status.Conditions {
		if c.Status == corev1.ConditionTrue {
			text += "\n  " + c.Message
		}
	}
	return text
}

// awaitsOnlyDiscovery reports whether a namespace is empty, and stays only
// because an aggregated API, such as a broken metrics server, does not answer.
func awaitsOnlyDiscovery(ns *corev1.Namespace) bool {
	return hasCondition(ns, corev1.NamespaceDeletionDiscoveryFailure, corev1.ConditionTrue) &&
		hasCondition(ns, corev1.NamespaceDeletionContentFailure, corev1.ConditionFalse) &&
		hasCondition(ns, corev1.NamespaceContentRemaining, corev1.ConditionFalse)
}

func hasCondition(ns *corev1.Namespace, kind corev1.NamespaceConditionType, status corev1.ConditionStatus) bool {
	return slices.ContainsFunc(ns.Status.Conditions, func(c corev1.NamespaceCondition) bool {
		return c.Type == kind && c.Status == status
	})
}

func namesOf(namespaces []corev1.Namespace) (names []string) {
	for _, ns := range namespaces {
		names = append(names, ns.Name)
	}
	return names
}

func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
