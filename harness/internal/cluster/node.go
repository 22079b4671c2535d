package cluster

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/podstall/podstall/harness/internal/retry"
)

// Connect reaches one of podstall's own clusters, with no limit on the request rate.
func Connect(kubeconfig string) (*rest.Config, kubernetes.Interface, error) {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, nil, err
	}
	config.QPS = -1
	// Setting a proxy function, even one that returns no proxy, keeps the transport out of client-go's
	// cache. That cache would otherwise grow with every cluster of a run.
	config.Proxy = http.ProxyURL(nil)
	client, err := kubernetes.NewForConfig(config)
	return config, client, err
}

// Ready returns a check of an API server's /readyz, which skips the named checks.
func Ready(client kubernetes.Interface, except ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		request := client.CoreV1().RESTClient().Get().AbsPath("/readyz").MaxRetries(0)
		for _, check := range except {
			request.Param("exclude", check)
		}
		return request.Do(ctx).Error()
	}
}

// AwaitNode returns once a new node takes pods.
func AwaitNode(ctx context.Context, client kubernetes.Interface, name string) error {
	return retry.Until(ctx, name, func(ctx context.Context) error {
		node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if ready := ReadyCondition(node); ready.Status != corev1.ConditionTrue {
			return fmt.Errorf("it is not ready: %s", ready.Message)
		}
		// The controller manager may have set this taint just before the node was ready. It would lift it only 5 s later.
		if i := slices.IndexFunc(node.Spec.Taints, evictsFromUnready); i >= 0 {
			node.Spec.Taints = slices.Delete(node.Spec.Taints, i, i+1)
			if node, err = client.CoreV1().Nodes().Update(ctx, node, metav1.UpdateOptions{}); err != nil {
				return err
			}
		}
		for _, taint := range node.Spec.Taints {
			// Other taints come from the scenario.
			if strings.HasPrefix(taint.Key, "node.kubernetes.io/") {
				return fmt.Errorf("it has the taint %s", taint.Key)
			}
		}
		return nil
	})
}

func evictsFromUnready(t corev1.Taint) bool {
	return t.Key == corev1.TaintNodeNotReady && t.Effect == corev1.TaintEffectNoExecute
}

// ReadyCondition returns what a node says of its readiness.
func ReadyCondition(node *corev1.Node) corev1.NodeCondition {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c
		}
	}
	return corev1.NodeCondition{Message: "it has no Ready condition"}
}

// Sysctl reads a number of this machine's kernel, such as fs/mount-max.
func Sysctl(name string) (int, error) {
	text, err := os.ReadFile("/proc/sys/" + name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}

// FreeBytes returns the free space on a folder's disk.
func FreeBytes(dir string) (uint64, error) {
	var disk syscall.Statfs_t
	if err := syscall.Statfs(dir, &disk); err != nil {
		return 0, fmt.Errorf("%s: %w", dir, err)
	}
	return disk.Bavail * uint64(disk.Bsize), nil
}
