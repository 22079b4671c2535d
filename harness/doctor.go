package harness

import (
	"context"
	"slices"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/cluster/kind"
	"github.com/podstall/podstall/harness/internal/cluster/local"
)

// A Checkup says whether one provider can run here.
type Checkup struct {
	Provider Provider
	Checks   []Check
}

// A Check is one thing that a provider needs.
type Check = cluster.Check

// OK reports whether nothing needs fixing.
func (c Checkup) OK() bool {
	return !slices.ContainsFunc(c.Checks, func(c Check) bool { return c.Fix != "" })
}

// Doctor checks what a provider needs; Auto stands for both that it chooses
// between. It changes nothing, and reaches a cluster only for Existing.
func Doctor(ctx context.Context, provider Provider, c ClusterOptions) ([]Checkup, error) {
	if provider != Existing && (c.Kubeconfig != "" || c.Context != "") {
		return nil, cluster.Refuse("--kubeconfig and --context are for your own cluster; add --provider existing")
	}
	providers := []Provider{provider}
	if provider == Auto {
		providers = []Provider{Local, Kind}
	}
	var checkups []Checkup
	for _, p := range providers {
		var checks []cluster.Check
		switch p {
		case Local:
			checks = append(local.Doctor(ctx), binaries.Doctor(ctx)...)
		case Kind:
			checks = kind.Doctor(ctx)
		case Existing:
			checks = existing.Doctor(ctx, existing.Options{
				Kubeconfig: c.Kubeconfig, Context: c.Context, NodeSelector: c.NodeSelector,
			})
		default:
			return nil, cluster.Refuse("there is no provider %q; choose auto, local, kind or existing", p)
		}
		checkups = append(checkups, Checkup{p, checks})
	}
	return checkups, context.Cause(ctx)
}
