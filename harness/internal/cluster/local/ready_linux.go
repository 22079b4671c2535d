package local

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
)

// The API server sleeps for a second before it makes its default roles and
// priority classes. A kubelet needs neither, as the Node authorizer knows its rights.
const (
	rolesCheck      = "poststarthook/rbac/bootstrap-roles"
	prioritiesCheck = "poststarthook/scheduling/bootstrap-system-priority-classes"
)

// awaitDefaults waits for the last objects that an API server creates: its roles, and then the
// Service whose address the kubelet gives to every container.
func awaitDefaults(ctx context.Context, client kubernetes.Interface) error {
	if err := retry.Until(ctx, "the API server's default roles", cluster.Ready(client)); err != nil {
		return err
	}
	services := client.CoreV1().Services(metav1.NamespaceDefault)
	return awaitObject(ctx, "the API server's Service", services.Get, "kubernetes")
}

func awaitObject[T any](ctx context.Context, what string,
	get func(context.Context, string, metav1.GetOptions) (T, error), name string) error {
	return retry.Until(ctx, what, func(ctx context.Context) error {
		_, err := get(ctx, name, metav1.GetOptions{})
		return err
	})
}

// awaitControllers waits until the controller manager and the scheduler work. Otherwise their
// start would count in the first pods' wait. The probe pod is admitted only once its service
// account exists. It fits no node, so that it does not warm up a kubelet.
func awaitControllers(ctx context.Context, client kubernetes.Interface) error {
	const namespace, name = metav1.NamespaceSystem, "podstall-probe"
	accounts := client.CoreV1().ServiceAccounts(namespace)
	if err := awaitObject(ctx, "the controller manager", accounts.Get, "default"); err != nil {
		return err
	}
	pods := client.CoreV1().Pods(namespace)
	if err := retry.Until(ctx, "the probe pod", func(ctx context.Context) error {
		_, err := pods.Create(ctx, &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: corev1.PodSpec{
				AutomountServiceAccountToken: new(false),
				NodeSelector:                 map[string]string{name: "nowhere"},
				Containers:                   []corev1.Container{{Name: name, Image: cluster.Image}},
			},
		}, metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	if err := retry.Until(ctx, "the scheduler", func(ctx context.Context) error {
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		if err == nil && len(pod.Status.Conditions) == 0 {
			return errors.New("it has not looked at the probe pod")
		}
		return err
	}); err != nil {
		return err
	}
	return retry.Until(ctx, "the probe pod to be deleted", func(ctx context.Context) error {
		if err := pods.Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
}

// awaitNode returns once pods can be scheduled on the node.
//
// An old kubelet reports its status every 10 s, and once more when it first sees its pod subnet. If the
// subnet is assigned at registration, as a controller would do, that extra report says "not ready". So
// the subnet is assigned after the last step of the kubelet's start, which is to publish its CSINode.
func awaitNode(ctx context.Context, client kubernetes.Interface, index int, cacheTTL time.Duration) error {
	name, nodes := nodeName(index), client.CoreV1().Nodes()
	if err := awaitObject(ctx, "the kubelet on "+name, client.StorageV1().CSINodes().Get, name); err != nil {
		return err
	}
	var annotations string
	if cacheTTL > 0 {
		annotations = fmt.Sprintf(`"annotations": {%q: "%.0f"}`, corev1.ObjectTTLAnnotationKey, cacheTTL.Seconds())
	}
	patch := fmt.Appendf(nil, `{"metadata": {%s}, "spec": {"podCIDR": %q}}`, annotations, podSubnet(index))
	if err := retry.Until(ctx, "the pod subnet of "+name, func(ctx context.Context) error {
		_, err := nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}); err != nil {
		return err
	}
	return cluster.AwaitNode(ctx, client, name)
}
