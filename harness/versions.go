package harness

import (
	"context"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
)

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
