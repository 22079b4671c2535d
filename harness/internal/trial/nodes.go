package trial

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/results"
)

// watchNodes records the nodes, and fails the trial if one dies.
func (r *run) watchNodes(ctx context.Context) error {
	r.nodes = observe.NewNodes(r.client, r.access.NodeSelector, func(name string) bool {
		// On a shared cluster, nodes come and go for reasons of their own.
		ours := !r.access.Shared && slices.ContainsFunc(r.access.Nodes, func(n cluster.Node) bool { return n.Name == name })
		return ours || r.timelines.Hosts(name)
	})
	described, err := r.nodes.Describe(ctx)
	if apierrors.IsForbidden(err) {
		r.note("nodes may not be read, so one that died would go unnoticed")
	} else if err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	for _, node := range r.access.Nodes {
		record := described[node.Name]
		record.Name = node.Name
		r.result.Nodes = append(r.result.Nodes, record)
	}
	r.background.Go(func() { r.nodes.Follow(ctx, r.fail) })
	return nil
}

func (r *run) recordLaunch() {
	r.result.LaunchedAt = r.start.UTC()
	for i, node := range r.access.Nodes {
		if !node.KubeletStarted.IsZero() {
			r.result.Nodes[i].KubeletAge = new(r.start.Sub(node.KubeletStarted).Seconds())
		}
	}
}

// checkHeartbeats makes sure that a pod which looks stuck had a live kubelet,
// where the provider cannot vouch for that.
func (r *run) checkHeartbeats(ctx context.Context) error {
	if r.Cluster.Broken() != nil {
		return nil
	}
	var nodes []string
	for _, pod := range r.result.Pods {
		if pod.Node != "" && pod.Outcome != results.OutcomeDeleted && pod.Started == nil {
			nodes = append(nodes, pod.Node)
		}
	}
	slices.Sort(nodes)
	err := r.nodes.AwaitHeartbeats(ctx, slices.Compact(nodes))
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		r.note("node leases could not be read, so a kubelet that died in the trial's last minute would go unnoticed")
		return nil
	}
	return err
}
