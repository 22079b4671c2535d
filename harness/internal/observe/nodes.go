package observe

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

// Nodes tells dead nodes from overloaded ones. A dead node makes a trial invalid, while
// an overloaded node is what many trials are meant to show.
type Nodes struct {
	// Disturbed is set when steps or faults may make a live node look dead.
	Disturbed bool

	client  kubernetes.Interface
	options metav1.ListOptions
	matters func(node string) bool
	// notReady holds the first message of each node that was not ready.
	notReady map[string]string
}

// NewNodes returns an observer of the selected nodes. matters says whether a node affects the trial.
func NewNodes(client kubernetes.Interface, selector map[string]string, matters func(node string) bool) *Nodes {
	options := metav1.ListOptions{LabelSelector: labels.Set(selector).String()}
	return &Nodes{client: client, options: options, matters: matters, notReady: map[string]string{}}
}

// Describe returns the versions that the nodes report, by node name.
func (n *Nodes) Describe(ctx context.Context) (map[string]results.Node, error) {
	described := map[string]results.Node{}
	_, err := listAll(ctx, new(Outages), n.client.CoreV1().Nodes().List, n.options, func(node *corev1.Node) {
		info := node.Status.NodeInfo
		kubelet := strings.TrimPrefix(info.KubeletVersion, "v")
		described[node.Name] = results.Node{Kubelet: kubelet, Runtime: info.ContainerRuntimeVersion}
	})
	return described, err
}

// Follow calls fail when a node dies, until ctx ends.
func (n *Nodes) Follow(ctx context.Context, fail func(error)) {
	watchUntimed(ctx, n.client.CoreV1().Nodes().Watch, n.options, func(node *corev1.Node, event watch.EventType) {
		if err := n.check(node, event); err != nil {
			fail(err)
		}
	})
}

func (n *Nodes) check(node *corev1.Node, event watch.EventType) error {
	gone, ready := event == watch.Deleted, cluster.ReadyCondition(node)
	if (ready.Status == "" || ready.Status == corev1.ConditionTrue) && !gone || !n.matters(node.Name) {
		return nil
	}
	if gone {
		return fmt.Errorf("node %s was removed", node.Name)
	}
	dead := ready.Status == corev1.ConditionUnknown || strings.Contains(ready.Message, "container runtime is down")
	if dead && !n.Disturbed {
		return fmt.Errorf("node %s died: %s", node.Name, ready.Message)
	}
	if _, known := n.notReady[node.Name]; !known {
		n.notReady[node.Name] = ready.Message
	}
	return nil
}

// Notes names the nodes that were alive but not ready. Call it after Follow has returned.
func (n *Nodes) Notes() (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(n.notReady)) {
		notes = append(notes, fmt.Sprintf("node %s was not ready for part of the trial: %s", name, n.notReady[name]))
	}
	return notes
}

// AwaitHeartbeats returns once each node's kubelet has renewed its lease, which
// it does every ten seconds whatever its rate limit. Kubernetes itself takes
// almost a minute to notice a dead kubelet, and a trial can time out sooner.
func (n *Nodes) AwaitHeartbeats(ctx context.Context, nodes []string) error {
	leases, first := n.client.CoordinationV1().Leases(corev1.NamespaceNodeLease), map[string]string{}
	for begun := time.Now(); ; {
		var silent []string
		for _, node := range nodes {
			var lease *coordinationv1.Lease
			err := retry.Do(ctx, func(ctx context.Context) (err error) {
				lease, err = leases.Get(ctx, node, metav1.GetOptions{})
				return err
			})
			if err != nil {
				return fmt.Errorf("reading the lease of node %s: %w", node, err)
			}
			if first[node] = cmp.Or(first[node], lease.ResourceVersion); first[node] == lease.ResourceVersion {
				silent = append(silent, node)
			}
		}
		if nodes = silent; len(nodes) == 0 {
			return nil
		}
		if time.Since(begun) > retry.Limit {
			return fmt.Errorf("node %s died: its kubelet has not renewed its lease in %s", nodes[0], retry.Limit)
		}
		if err := retry.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}
