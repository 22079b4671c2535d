package harness

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/cluster/kind"
	"github.com/podstall/podstall/harness/internal/cluster/local"
	"github.com/podstall/podstall/scenarios"
)

// chooseProvider resolves Auto, and refuses options that the provider would ignore.
func chooseProvider(ctx context.Context, o Options) (Provider, error) {
	c := o.Cluster
	chosen := c.Kubeconfig+c.Context+c.StorageClass != "" || len(c.NodeSelector) > 0 || c.AnyNode || c.QPS != 0
	switch {
	case !slices.Contains([]Provider{Auto, Local, Kind, Existing}, o.Provider):
		return "", unknownProvider(o.Provider)
	case o.Provider != Existing && chosen:
		const flags = "--kubeconfig, --context, --storage-class, --node-selector, --any-node and --qps"
		return "", cluster.Refuse("%s are for your own cluster; add --provider existing", flags)
	case o.Provider == Existing && o.Keep:
		return "", cluster.Refuse("--keep is for clusters that podstall makes; it leaves nothing on an existing one")
	case o.Provider == Local && o.Image != "":
		return "", cluster.Refuse("the local provider uses no node image; remove --image, or add --provider kind")
	case o.Provider != Auto:
		return o.Provider, nil
	case o.Image != "":
		o.Observer.Note("using kind, because --image names a node image")
		return Kind, nil
	}
	whyNot := local.Usable()
	if whyNot == nil {
		return Local, nil
	}
	// If kind cannot run either, the simplest fix on Linux is to run the local provider with sudo.
	if runtime.GOOS == "linux" && !(Checkup{Checks: kind.Doctor(ctx)}).OK() {
		o.Observer.Note("kind cannot run here; `podstall doctor` says why")
		return Local, nil
	}
	o.Observer.Note("using kind, because " + whyNot.Error())
	return Kind, nil
}

func unknownProvider(name Provider) error {
	return cluster.Refuse("there is no provider %q; choose auto, local, kind or existing", name)
}

func openProvider(name Provider, cases []scenarios.Case, o Options) (cluster.Provider, error) {
	if name == Existing {
		o.Cluster.Image, o.Cluster.Note = o.Image, o.Observer.Note
		return existing.New(o.Cluster)
	}
	var compared []scenarios.Cluster
	for _, c := range slices.Concat(cases, o.ComparedWith) {
		compared = append(compared, c.Scenario.Cluster)
	}
	store, err := binaries.Open(binaries.Options{Note: o.Observer.Note, Compared: compared, Earlier: o.Earlier})
	if err != nil {
		return nil, err
	}
	if name == Kind {
		return &kind.Provider{Store: store, Image: o.Image, Note: o.Observer.Note}, nil
	}
	return local.New(store), nil
}

// Clean removes what killed runs have left on this machine, and also the
// clusters that were kept if kept is set. It says what it removed.
func Clean(ctx context.Context, kept bool) ([]string, error) {
	return sweep(ctx, func(_ string, wasKept bool) bool { return kept || !wasKept })
}

// CleanNamed removes one cluster that was kept, and says what it removed.
func CleanNamed(ctx context.Context, name string) ([]string, error) {
	var others []string
	removed, err := sweep(ctx, func(leftover string, kept bool) bool {
		if kept {
			others = append(others, leftover)
		}
		return leftover == name
	})
	switch {
	case len(removed) > 0 || err != nil:
		return removed, err
	case len(others) == 0:
		const hint = "one that was kept under sudo needs sudo here too"
		return nil, cluster.Refuse("there is no kept cluster %q, and no other kept cluster; %s", name, hint)
	}
	return nil, cluster.Refuse("there is no kept cluster %q; choose from %s", name, strings.Join(others, ", "))
}

func sweep(ctx context.Context, chosen cluster.Sweep) ([]string, error) {
	folders, localErr := local.Sweep(chosen)
	nodes, kindErr := kind.Sweep(ctx, chosen)
	return append(folders, nodes...), errors.Join(localErr, kindErr)
}

// CleanExisting removes the namespaces that killed runs have left on a cluster.
func CleanExisting(ctx context.Context, c ClusterOptions) ([]string, error) {
	provider, err := existing.New(c)
	if err != nil {
		return nil, err
	}
	return provider.Clean(ctx)
}
