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
	Checks   []cluster.Finding
}

// OK reports whether nothing needs fixing.
func (c Checkup) OK() bool {
	return !slices.ContainsFunc(c.Checks, func(c cluster.Finding) bool { return c.Fix != "" })
}

// Doctor checks what a provider needs; Auto stands for both that it chooses
// between. It changes nothing, and reaches a cluster only for Existing.
func Doctor(ctx context.Context, provider Provider, c ClusterOptions) ([]Checkup, error) {
	if provider != Existing && (c.Kubeconfig != "" || c.Context != "") {
		return nil, cluster.Refuse("--kubeconfig and --context are for your own cluster; add --provider existing")
	}
	var checkups []Checkup
	if provider == Local || provider == Auto {
		checkups = append(checkups, Checkup{Local, append(local.Doctor(ctx), binaries.Doctor(ctx)...)})
	}
	switch provider {
	case Local:
	case Kind, Auto:
		checkups = append(checkups, Checkup{Kind, kind.Doctor(ctx)})
	case Existing:
		checkups = append(checkups, Checkup{Existing, existing.Doctor(ctx, c)})
	default:
		return nil, unknownProvider(provider)
	}
	return checkups, context.Cause(ctx)
}

// A Catalog lists the releases of a component that a scenario can name.
type Catalog = binaries.Catalog

// A Release is one entry of a Catalog.
type Release = binaries.Release

// Versions lists the releases of kubernetes, kubelet or containerd that are
// cached or can be fetched for this machine's architecture.
func Versions(ctx context.Context, component string) (Catalog, error) {
	c, ok := map[string]binaries.Component{
		"kubernetes": binaries.Kubernetes,
		"kubelet":    binaries.Kubernetes,
		"containerd": binaries.Containerd,
	}[component]
	if !ok {
		return Catalog{}, cluster.Refuse("%q is not a component; choose kubernetes, kubelet or containerd", component)
	}
	store, err := binaries.Open(binaries.Options{})
	if err != nil {
		return Catalog{}, err
	}
	catalog := store.Available(ctx, c)
	catalog.Component = component
	return catalog, context.Cause(ctx)
}
