package existing

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// A pull is one image on one node.
type pull struct{ node, image string }

// lackingImage returns the nodes that are not known to have the site's image.
func (s site) lackingImage() (nodes []string) {
	for _, n := range s.nodes {
		if !hasImage(&n, s.image) {
			nodes = append(nodes, n.Name)
		}
	}
	return nodes
}

// pullImage starts one pod on each node that may lack the image, so that the
// first trial does not time a download, and a wrong image is found at once.
func (p *Provider) pullImage(ctx context.Context, site site, like scenarios.Batch) (err error) {
	nodes := slices.DeleteFunc(site.lackingImage(), func(node string) bool { return p.pulled[pull{node, site.image}] })
	if len(nodes) == 0 {
		return nil
	}
	pod, err := site.puller(like)
	if err != nil {
		return err
	}
	p.options.Note(fmt.Sprintf("pulling %s on %s", site.image, words.Count(len(nodes), "node")))
	labels := p.owner.newLabels()
	namespace := namePrefix + "-pull-" + labels[trialLabel]
	defer func() { err = errors.Join(err, p.removeLabelled(context.WithoutCancel(ctx), labels)) }()

	err = p.runPullers(ctx, metav1.ObjectMeta{Name: namespace, Labels: labels}, nodes, pod)
	if apierrors.IsForbidden(err) || wait.Interrupted(err) && ctx.Err() == nil {
		err = cluster.Refuse("the pods that pull %s did not start, so a trial would time the download; "+
			"pass --image with one that the nodes list in their status, or select other nodes: %w", site.image, err)
	}
	for _, node := range nodes {
		p.pulled[pull{node, site.image}] = err == nil
	}
	return err
}

// puller returns a minimal pod with the batch's labels, security contexts and resources, which policies often require.
func (s site) puller(like scenarios.Batch) (*corev1.Pod, error) {
	pod, err := s.samplePod(scenarios.Batch{Name: "pull"}, "")
	model, modelErr := s.samplePod(scenarios.Batch{Name: "pull", PodTemplate: like.PodTemplate}, "")
	if err := errors.Join(err, modelErr); err != nil {
		return nil, err
	}
	pod.Labels, pod.Spec.SecurityContext = model.Labels, model.Spec.SecurityContext
	container, modelled := &pod.Spec.Containers[0], model.Spec.Containers[0]
	container.SecurityContext, container.Resources = modelled.SecurityContext, modelled.Resources
	return pod, nil
}

// runPullers returns once a copy of the pod has started on each node.
func (p *Provider) runPullers(ctx context.Context, namespace metav1.ObjectMeta, nodes []string, pod *corev1.Pod) error {
	core, create := p.client.CoreV1(), metav1.CreateOptions{}
	if _, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: namespace}, create); err != nil {
		return err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	_, err := core.ServiceAccounts(namespace.Name).Create(ctx, account, create)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	for _, node := range nodes {
		pod.Namespace, pod.Spec.NodeName = namespace.Name, node
		if _, err := core.Pods(namespace.Name).Create(ctx, pod, create); err != nil {
			return err
		}
	}
	failures := []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName"}
	limit := p.pullTimeout
	return wait.PollUntilContextTimeout(ctx, pollInterval, limit, false, func(ctx context.Context) (bool, error) {
		pods, err := core.Pods(namespace.Name).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		done := true
		for _, pod := range pods.Items {
			done = done && pod.Status.Phase != corev1.PodPending
			for _, c := range pod.Status.ContainerStatuses {
				if w := c.State.Waiting; w != nil && slices.Contains(failures, w.Reason) {
					return false, cluster.Refuse("node %s cannot pull %s (%s); pass --image with an image "+
						"that the node can pull, and that runs until it is stopped",
						pod.Spec.NodeName, pod.Spec.Containers[0].Image, w.Message)
				}
			}
		}
		return done, nil
	})
}
