// Package kind runs trials on kind clusters, in Docker or Podman.
package kind

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Provider makes kind clusters.
type Provider struct {
	// Store supplies the programs that a node image lacks.
	Store *binaries.Store
	// Image replaces the stock node images.
	Image string
	// Note is told about slow steps and removed leftovers.
	Note func(string)
}

// Check implements cluster.Provider. So that a dry run works anywhere, the lack
// of an engine is only a warning until Prepare.
func (p *Provider) Check(ctx context.Context, s *scenarios.Scenario) (outlook cluster.Outlook, err error) {
	config, err := clusterConfig(s.Cluster)
	if err != nil {
		return outlook, err
	}
	nodes := len(config.Nodes)
	h, err := findHost(ctx)
	if err != nil {
		outlook.Warnings = append(outlook.Warnings, noEngine(err).Error())
	} else if err := cluster.Require(h.checks(nodes)...); err != nil {
		return outlook, err
	} else if c := h.checkMemory(nodes, s.Counts().Pods); c.Fix != "" {
		outlook.Warnings = append(outlook.Warnings, fmt.Sprintf("the pods may not fit in %s; %s", c.Found, c.Fix))
	}

	base, err := p.chooseImage(ctx, h.engine, s.Cluster, config)
	if err == nil {
		err = h.checkStock(base)
	}
	if err != nil {
		return outlook, err
	}
	if h.engine == "" || !h.engine.has(ctx, base.ref) {
		outlook.Fetch = append(outlook.Fetch, "node image "+base.ref)
	} else if base, err = h.inspect(ctx, base.ref); err != nil {
		return outlook, err
	}
	versions, swaps, err := p.chooseSwaps(ctx, s.Cluster, base)
	if err != nil {
		return outlook, err
	}
	for _, swap := range swaps {
		name := fmt.Sprintf("%s %s", swap.component, *swap.release)
		if !swap.cached && !slices.Contains(outlook.Fetch, name) {
			outlook.Fetch = append(outlook.Fetch, name)
		}
	}
	if !p.Store.Holds(binaries.Busybox, release.DefaultBusybox) {
		outlook.Fetch = append(outlook.Fetch, "busybox "+release.DefaultBusybox)
	}
	warnings, err := checkVersions(versions, base, h)
	outlook.Warnings = append(outlook.Warnings, warnings...)
	return outlook, err
}

// Prepare implements cluster.Provider.
func (p *Provider) Prepare(ctx context.Context, s *scenarios.Scenario) (*cluster.Blueprint, error) {
	_, blueprint, err := p.design(ctx, s.Cluster)
	return blueprint, err
}

func (p *Provider) design(ctx context.Context, c scenarios.Cluster) (*design, *cluster.Blueprint, error) {
	config, err := clusterConfig(c)
	if err != nil {
		return nil, nil, err
	}
	h, err := findHost(ctx)
	if err != nil {
		return nil, nil, noEngine(err)
	}
	p.sweep(ctx)

	base, err := p.chooseImage(ctx, h.engine, c, config)
	if err != nil {
		return nil, nil, err
	}
	if !h.engine.has(ctx, base.ref) {
		p.Note("pulling " + base.ref)
		if _, err := h.engine.run(ctx, "pull", "--quiet", base.ref); err != nil {
			return nil, nil, fmt.Errorf("the node image is not available; name another with --image: %w", err)
		}
	}
	if base, err = h.inspect(ctx, base.ref); err != nil {
		return nil, nil, err
	}
	if err := cluster.Require(base.inotify.check(len(config.Nodes))); err != nil {
		return nil, nil, err
	}
	versions, swaps, err := p.chooseSwaps(ctx, c, base)
	if err != nil {
		return nil, nil, err
	}
	if _, err := checkVersions(versions, base, h); err != nil {
		return nil, nil, err
	}
	programs, err := p.fetch(ctx, swaps)
	if err != nil {
		return nil, nil, err
	}

	d := &design{engine: h.engine, config: config}
	nodeImage := results.Binary{Name: "node-image", Version: base.holds.Kubernetes, Source: base.ref, SHA256: base.id}
	blueprint := &cluster.Blueprint{Versions: versions, Binaries: []results.Binary{nodeImage}, Start: d.start}
	for _, program := range programs {
		blueprint.Binaries = append(blueprint.Binaries, program.Binary)
	}
	if err := adapt(config, h, base, versions, programs); err != nil {
		return nil, nil, err
	}
	if blueprint.KubeletConfig, err = kubeletSettings(config); err != nil {
		return nil, nil, err
	}
	busybox, err := p.Store.Get(ctx, binaries.Busybox, "")
	if err != nil {
		return nil, nil, err
	}
	binary, binaryErr := busybox.Binary("busybox")
	blueprint.Binaries = append(blueprint.Binaries, binary)
	if d.podImage, err = busybox.Image(h.arch); err == nil {
		d.image, err = h.engine.derive(ctx, base, programs)
	}
	return d, blueprint, errors.Join(binaryErr, err)
}

// sweep removes the clusters of killed runs, which would otherwise share the machine with this
// run. A failure to remove one does not stop the run.
func (p *Provider) sweep(ctx context.Context) {
	removed, err := Sweep(ctx, cluster.Abandoned)
	for _, what := range removed {
		p.Note("removed the leftover " + what)
	}
	if err != nil {
		p.Note("could not remove a leftover cluster: " + err.Error())
	}
}

func noEngine(err error) error {
	return cluster.Refuse("kind needs a container engine; %s:\n%w", installEngine, err)
}
