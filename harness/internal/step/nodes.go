package step

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/scenarios"
)

func (r *Runner) nodesOf(step scenarios.Step) []string {
	if step.Node != "" {
		return []string{step.Node}
	}
	return r.Cluster.Access().NodeNames()
}

func (r *Runner) labelNodes(ctx context.Context, step *planned) ([]string, error) {
	defer r.Schedule.Act()()
	labels, err := json.Marshal(step.Labels)
	if err != nil {
		return nil, err
	}
	nodes, patch := r.nodesOf(step.Step), fmt.Appendf(nil, `{"metadata":{"labels":%s}}`, labels)
	for _, node := range nodes {
		if err := r.Workload.Outages.Retry(ctx, func(ctx context.Context) error {
			_, err := r.Client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
			return err
		}); err != nil {
			return nil, workload.AsRefusal(err)
		}
		step.markActed()
	}
	return nodes, nil
}
