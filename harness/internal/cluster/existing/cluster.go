package existing

import (
	"context"
	"errors"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// A trialCluster is one trial's access to the cluster.
type trialCluster struct {
	provider *Provider
	access   cluster.Access
}

func (p *Provider) startTrial(ctx context.Context, s *scenarios.Scenario, site site) (cluster.Cluster, error) {
	// Nodes come and go between trials.
	nodes, err := p.usableNodes(ctx, site.selector)
	if err != nil {
		// Drop the Refusal: once the run has begun, this is a failure of the cluster.
		return nil, errors.New(err.Error())
	}
	access := cluster.Access{
		Config:       rest.CopyConfig(p.config),
		Image:        site.image,
		NodeSelector: site.selector,
		Shared:       true,
		StorageClass: site.class,
		Labels:       p.owner.newLabels(),
	}
	for _, n := range nodes {
		access.Nodes = append(access.Nodes, cluster.Node{Name: n.Name})
	}
	// The credentials are copied only for a program that needs them.
	if s.Operator != nil && len(s.Operator.Command) > 0 {
		if access.Kubeconfig, err = writeKubeconfig(p.kubeconfig); err != nil {
			return nil, err
		}
	}
	return &trialCluster{p, access}, nil
}

func (c *trialCluster) Access() cluster.Access { return c.access }

func (c *trialCluster) Broken() <-chan error { return nil }

// Close removes the trial's namespaces. This provider has no logs to save.
func (c *trialCluster) Close(ctx context.Context) error {
	// RemoveAll accepts an empty path.
	return errors.Join(os.RemoveAll(c.access.Kubeconfig), c.provider.removeLabelled(ctx, c.access.Labels))
}

func (p *Provider) removeLabelled(ctx context.Context, set labels.Set) error {
	if err := p.removeMatching(ctx, set.String()); err != nil {
		return fmt.Errorf("%w\nto remove what is left: podstall clean --provider existing --context %s",
			err, p.kubeconfig.CurrentContext)
	}
	return nil
}
