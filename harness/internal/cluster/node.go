package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Schedulable returns the reason why a new node takes no pods yet, if there is one.
func Schedulable(ctx context.Context, client kubernetes.Interface, name string) error {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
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

// Sysctl reads a number of this machine's kernel, such as fs/mount-max.
func Sysctl(name string) (int, error) {
	text, err := os.ReadFile("/proc/sys/" + name)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(text)))
}
