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

// A loan is the cluster as one trial has it.
type loan struct {
	provider *Provider
	access   cluster.Access
}

func (p *Provider) lend(ctx context.Context, s *scenarios.Scenario, site site) (cluster.Cluster, error) {
	// Nodes come and go between trials.
	nodes, err := p.usableNodes(ctx, site.selector)
	if err != nil {
		// It was a refusal before the run; now it is the cluster's failure.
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
	return &loan{p, access}, nil
}

func (l *loan) Access() cluster.Access { return l.access }

func (l *loan) Broken() <-chan error { return nil }

// Close removes the namespaces that carry the loan's labels. There are no logs
// to hand over.
func (l *loan) Close(ctx context.Context) error {
	// An empty name, like a missing file, is no error to RemoveAll.
	return errors.Join(os.RemoveAll(l.access.Kubeconfig), l.provider.removeLabelled(ctx, l.access.Labels))
}

func (p *Provider) removeLabelled(ctx context.Context, set labels.Set) error {
	if err := p.removeMatching(ctx, set.String()); err != nil {
		return fmt.Errorf("%w\nto remove what is left: podstall clean --provider existing --context %s",
			err, p.kubeconfig.CurrentContext)
	}
	return nil
}
