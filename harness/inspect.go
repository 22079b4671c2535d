package harness

import (
	"context"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/observe/evidence"
	"github.com/podstall/podstall/harness/results"
)

// Inspect collects evidence about the pods that are waiting in a namespace of
// the cluster that c's Kubeconfig and Context name. It changes nothing, and
// reads no secret or ConfigMap. It takes some seconds if pods are starting.
func Inspect(ctx context.Context, c ClusterOptions, namespace string) (*results.Look, error) {
	_, config, err := existing.LoadKubeconfig(c.Kubeconfig, c.Context)
	if err != nil {
		return nil, err
	}
	// Enough for a few requests to each of some dozens of nodes.
	config.QPS, config.Burst = 20, 50
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return evidence.Look(ctx, client, namespace)
}
