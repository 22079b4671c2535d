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
func (s site) lackingImage() []string {
	var nodes []string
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

	if err = p.startPullers(ctx, namespace, labels, nodes, pod); err == nil {
		err = p.awaitPullers(ctx, namespace, site.image)
	}
	if apierrors.IsForbidden(err) || wait.Interrupted(err) && ctx.Err() == nil {
		err = cluster.Refuse("the pods that pull %s did not start, so a trial would time the download; "+
			"pass --image with one that the nodes list in their status, or select other nodes: %w", site.image, err)
	}
	for _, node := range nodes {
		p.pulled[pull{node, site.image}] = err == nil
	}
	return err
}

// puller returns a bare pod that has what policies commonly ask of the batch's own.
func (s site) puller(like scenarios.Batch) (*corev1.Pod, error) {
	pod, err := s.samplePod(scenarios.Batch{Name: "pull"}, "")
	if err != nil {
		return nil, err
	}
	model, err := s.samplePod(scenarios.Batch{Name: "pull", PodTemplate: like.PodTemplate}, "")
	if err != nil {
		return nil, err
	}
	pod.Labels, pod.Spec.SecurityContext = model.Labels, model.Spec.SecurityContext
	container, modelled := &pod.Spec.Containers[0], model.Spec.Containers[0]
	container.SecurityContext, container.Resources = modelled.SecurityContext, modelled.Resources
	return pod, nil
}

func (p *Provider) startPullers(
	ctx context.Context, namespace string, labels map[string]string, nodes []string, pod *corev1.Pod,
) error {
	core := p.client.CoreV1()
	if _, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: labels}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	if _, err := core.ServiceAccounts(namespace).Create(ctx, account, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	for _, node := range nodes {
		pod.Namespace, pod.Spec.NodeName = namespace, node
		if _, err := core.Pods(namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// pullFailures are the reasons for which a container waits for an image in vain.
var pullFailures = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName"}

func (p *Provider) awaitPullers(ctx context.Context, namespace, image string) error {
	return wait.PollUntilContextTimeout(ctx, p.timeouts.poll, p.timeouts.pull, false, func(ctx context.Context) (bool, error) {
		pods, err := p.client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		done := true
		for _, pod := range pods.Items {
			done = done && pod.Status.Phase != corev1.PodPending
			for _, c := range pod.Status.ContainerStatuses {
				if w := c.State.Waiting; w != nil && slices.Contains(pullFailures, w.Reason) {
					return false, cluster.Refuse("node %s cannot pull %s (%s); pass --image with one that it can, and that runs until it is stopped", pod.Spec.NodeName, image, w.Message)
				}
			}
		}
		return done, nil
	})
}
