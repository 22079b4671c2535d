package observe

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

// Nodes tells a node that is dead, which spoils a trial, from one that is
// overloaded, which is what a trial is there to show.
type Nodes struct {
	// Disturbed is set when steps or faults may make a live node look dead.
	Disturbed bool

	client  kubernetes.Interface
	options metav1.ListOptions
	matters func(node string) bool

	mu sync.Mutex
	// unwell holds the first complaint of each node that was not ready.
	unwell map[string]string
}

// NewNodes returns an observer of the selected nodes. matters says whether a
// node's fate bears on the trial.
func NewNodes(client kubernetes.Interface, selector map[string]string, matters func(node string) bool) *Nodes {
	options := metav1.ListOptions{LabelSelector: labels.Set(selector).String()}
	return &Nodes{client: client, options: options, matters: matters, unwell: map[string]string{}}
}

// Describe returns what the nodes say of themselves, by name.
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
	followLoosely(ctx, n.client.CoreV1().Nodes().Watch, n.options, func(node *corev1.Node, event watch.EventType) {
		if err := n.check(node, event); err != nil {
			fail(err)
		}
	})
}

func (n *Nodes) check(node *corev1.Node, event watch.EventType) error {
	gone := event == watch.Deleted
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
	if i < 0 && !gone || !n.matters(node.Name) {
		return nil
	}
	if gone {
		return fmt.Errorf("node %s was removed", node.Name)
	}
	ready := node.Status.Conditions[i]
	dead := ready.Status == corev1.ConditionUnknown || strings.Contains(ready.Message, "container runtime is down")
	if dead && !n.Disturbed {
		return fmt.Errorf("node %s died: %s", node.Name, ready.Message)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, known := n.unwell[node.Name]; !known {
		n.unwell[node.Name] = ready.Message
	}
	return nil
}

// Notes names the nodes that were alive but not ready.
func (n *Nodes) Notes() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	var notes []string
	for _, name := range slices.Sorted(maps.Keys(n.unwell)) {
		notes = append(notes, fmt.Sprintf("node %s was not ready for part of the trial: %s", name, n.unwell[name]))
	}
	return notes
}

// AwaitHeartbeats returns once each node's kubelet has renewed its lease, which
// it does every ten seconds whatever its rate limit. Kubernetes itself takes
// most of a minute to miss a kubelet, and a trial can time out sooner.
func (n *Nodes) AwaitHeartbeats(ctx context.Context, nodes []string) error {
	first := map[string]string{}
	for begun := time.Now(); ; {
		var silent []string
		for _, node := range nodes {
			err := retry.Do(ctx, func(ctx context.Context) error {
				lease, err := n.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
				if err != nil {
					return err
				}
				if first[node] == "" {
					first[node] = lease.ResourceVersion
				}
				if first[node] == lease.ResourceVersion {
					silent = append(silent, node)
				}
				return nil
			})
			if err != nil {
				return fmt.Errorf("reading the lease of node %s: %w", node, err)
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
