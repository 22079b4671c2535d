package evidence

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/results"
)

// lookSpan is the time between two readings of the counters. One reading says little,
// because the counters may have run for months.
const lookSpan = 5 * time.Second

// Look collects evidence about the pods that are waiting in a namespace now, or in all if it is empty.
// It fails only if it cannot read the pods. Anything else that it cannot read becomes a note.
func Look(ctx context.Context, client kubernetes.Interface, namespace string) (*results.Look, error) {
	r := newRecorder(Trial{Client: client})
	pods, err := r.survey(ctx, namespace)
	where := fmt.Sprintf("namespace %q", namespace)
	if namespace == corev1.NamespaceAll {
		where = "the cluster"
	}
	if err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", where, err)
	}
	if len(pods.nodes) == 0 {
		return nil, fmt.Errorf("%s has no pods; check its name and the context", where)
	}
	look := &results.Look{Evidence: results.Evidence{Waiting: pods.waiting, Surveyed: pods.at}}
	if len(pods.waiting) == 0 {
		return look, nil
	}
	events := observe.NewEvents(client, []string{namespace})
	r.check("events", events.Complete(ctx))
	look.Events = events.All()

	nodes := delayingNodes(pods.waiting)
	if len(nodes) > maxNodes {
		const tooMany = "pods wait on %d nodes; the %d with the longest waits were read"
		look.Notes, nodes = []string{fmt.Sprintf(tooMany, len(nodes), maxNodes)}, nodes[:maxNodes]
	}
	for _, node := range nodes {
		r.kubelets[node] = &results.Kubelet{Node: node, Demand: pods.nodes[node].Demand(pods.at)}
	}
	if len(nodes) > 0 {
		r.scrapeAll(ctx)
	}
	answered := slices.ContainsFunc(nodes, func(node string) bool { return r.kubelets[node].Samples != nil })
	if (answered || r.servers[0] != nil) && retry.Sleep(ctx, lookSpan) == nil {
		r.scrapeAll(ctx)
	}
	workqueue.ParallelizeUntil(ctx, parallelReads, len(nodes), func(i int) { r.describe(ctx, r.kubelets[nodes[i]]) })
	look.APIServer = r.servers[0]
	for _, node := range nodes {
		look.Kubelets = append(look.Kubelets, *r.kubelets[node])
	}
	look.Notes = append(look.Notes, r.notes()...)
	return look, ctx.Err()
}

// delayingNodes returns the nodes of pods that have not started, longest wait first.
func delayingNodes(waiting []results.WaitingPod) (nodes []string) {
	seen := map[string]bool{"": true}
	oldestFirst := func(a, b results.WaitingPod) int { return cmp.Compare(b.Age, a.Age) }
	for _, w := range slices.SortedFunc(slices.Values(waiting), oldestFirst) {
		if !w.Running && !w.Terminating && !seen[w.Node] {
			seen[w.Node], nodes = true, append(nodes, w.Node)
		}
	}
	return nodes
}

// describe reads what is needed only once from a node: its settings, queue, pods and version.
func (r *Recorder) describe(ctx context.Context, k *results.Kubelet) {
	k.Config = r.config(ctx, k.Node)
	r.readQueue(ctx, k.Node)
	// All of a node's pods share one limiter, whatever their namespace.
	var census podstate.Census
	err := r.eachPod(ctx, corev1.NamespaceAll, "spec.nodeName="+k.Node, census.Add)
	if r.check("the pods of other namespaces, so their objects are not counted", err) {
		k.Demand = census.Demand(time.Now())
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	node, err := r.client.CoreV1().Nodes().Get(ctx, k.Node, metav1.GetOptions{})
	if r.check("the nodes' versions", err) {
		k.Version = node.Status.NodeInfo.KubeletVersion
	}
}
