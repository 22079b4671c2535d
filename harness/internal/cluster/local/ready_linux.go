package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
)

// await polls through errors, which are normal while a cluster starts.
func await(ctx context.Context, what string, check func(context.Context) error) error {
	var last error
	for began := time.Now(); ; {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil {
			last = err
		}
		// On a crowded machine, eager polling would itself hold the start up.
		pause := min(max(20*time.Millisecond, time.Since(began)/100), time.Second)
		if err := receive(ctx, time.After(pause)); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, errors.Join(err, last))
		}
	}
}

// The API server sleeps for a second before it makes its default roles and
// priority classes. A kubelet needs neither, as the Node authorizer knows its rights.
const (
	rolesCheck      = "poststarthook/rbac/bootstrap-roles"
	prioritiesCheck = "poststarthook/scheduling/bootstrap-system-priority-classes"
)

// ready returns a check that an API server passes its own, but for those named.
func ready(client kubernetes.Interface, except ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		request := client.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
		for _, check := range except {
			request.Param("exclude", check)
		}
		return request.Do(ctx).Error()
	}
}

// awaitDefaults waits for the last that an API server makes: its roles, and then
// the Service whose address the kubelet gives to every container.
func awaitDefaults(ctx context.Context, client kubernetes.Interface) error {
	if err := await(ctx, "the API server's default roles", ready(client)); err != nil {
		return err
	}
	return await(ctx, "the API server's Service", func(ctx context.Context) error {
		_, err := client.CoreV1().Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
		return err
	})
}

// awaitControllers proves the controller manager and the scheduler at work, or
// their start would be counted in the first pods' wait. The probe is admitted
// only once its service account has been made, and fits no node, so that it
// warms no kubelet.
func awaitControllers(ctx context.Context, client kubernetes.Interface) error {
	const namespace, name = metav1.NamespaceSystem, "podstall-probe"
	if err := await(ctx, "the controller manager", func(ctx context.Context) error {
		_, err := client.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
		return err
	}); err != nil {
		return err
	}
	pods := client.CoreV1().Pods(namespace)
	if err := await(ctx, "the probe pod", func(ctx context.Context) error {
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
	if err := await(ctx, "the scheduler", func(ctx context.Context) error {
		pod, err := pods.Get(ctx, name, metav1.GetOptions{})
		if err == nil && len(pod.Status.Conditions) == 0 {
			return errors.New("it has not looked at the probe pod")
		}
		return err
	}); err != nil {
		return err
	}
	return pods.Delete(ctx, name, metav1.DeleteOptions{})
}

// awaitNode returns once pods can be scheduled on the node.
//
// An old kubelet reports its status every 10 s, but for one early report that it
// makes on seeing its pod subnet. Assigned at registration, as a controller
// would, that report says "not ready". So the subnet is held back until the last
// step of the kubelet's start, which is to publish its CSINode.
func awaitNode(ctx context.Context, client kubernetes.Interface, index int, cacheTTL time.Duration) error {
	name, nodes := nodeName(index), client.CoreV1().Nodes()
	if err := await(ctx, "the kubelet on "+name, func(ctx context.Context) error {
		_, err := client.StorageV1().CSINodes().Get(ctx, name, metav1.GetOptions{})
		return err
	}); err != nil {
		return err
	}
	var metadata string
	if cacheTTL > 0 {
		metadata = fmt.Sprintf(`"metadata": {"annotations": {%q: "%.0f"}}, `, corev1.ObjectTTLAnnotationKey, cacheTTL.Seconds())
	}
	patch := fmt.Appendf(nil, `{%s"spec": {"podCIDR": %q}}`, metadata, podSubnet(index))
	if _, err := nodes.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	return await(ctx, name, func(ctx context.Context) error {
		node, err := nodes.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		return schedulable(node)
	})
}

func schedulable(node *corev1.Node) error {
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if i < 0 {
		return errors.New("it has no Ready condition")
	}
	if ready := node.Status.Conditions[i]; ready.Status != corev1.ConditionTrue {
		return fmt.Errorf("it is not ready: %s", ready.Message)
	}
	for _, taint := range node.Spec.Taints {
		// Other taints are the scenario's own doing.
		if strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
			return fmt.Errorf("it has the taint %s", taint.Key)
		}
	}
	return nil
}
