package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
)

// startLimit is long, because an emulated or busy machine is slow but still works.
const startLimit = 5 * time.Minute

// These are the CPU weights of clusters that share a machine. A slow start harms nothing, but slow pods do.
// runningWeight is the kernel's default.
const (
	startingWeight = 25
	runningWeight  = 100
	weightPerPod   = 10
	mostWeight     = 1000
)

func (d *design) start(ctx context.Context, r cluster.Request) (cluster.Cluster, error) {
	// A leftover that cannot be removed does not stop this cluster. `podstall clean` reports the error.
	_, _ = Sweep(cluster.Abandoned)
	s, err := newScratch(d.parent)
	if err != nil {
		return nil, err
	}
	c := &running{design: d, scratch: s, request: r, broken: make(chan error, 1)}
	weight := runningWeight
	if r.Crowded {
		weight = min(weight+weightPerPod*d.scenario.Counts().Pods, mostWeight)
	}
	if err = c.boot(ctx, r.Stagger); err == nil {
		err = c.claimCPU(weight)
	}
	if err != nil {
		return nil, errors.Join(err, c.Close(ctx))
	}
	return c, nil
}

func (c *running) claimCPU(weight int) error {
	if !c.request.Yields {
		return nil
	}
	return c.scratch.cgroup.SetWeight(weight)
}

func (c *running) boot(ctx context.Context, stagger []time.Duration) error {
	delays := make([]time.Duration, c.design.scenario.Cluster.Nodes)
	copy(delays, stagger)
	limit := startLimit + slices.Max(delays)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the cluster was not up after %s", limit))
	defer cancel()

	if err := c.makeMachines(ctx); err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	// A program that dies ends the boot at once, rather than at its time limit.
	go func() {
		select {
		case err := <-c.broken:
			abort(err)
			// Put the error back, so that the trial sees it if the boot has just finished.
			c.report(err)
		case <-ctx.Done():
		}
	}()
	client, err := kubernetes.NewForConfig(c.access.Config)
	if err != nil {
		return err
	}
	// Each program starts as soon as it would not have to back off and retry.
	serving := make(chan struct{})
	group, booting := errgroup.WithContext(ctx)
	group.Go(func() error { return c.bootControlPlane(booting, client, serving) })
	for i := range c.nodes {
		group.Go(func() error { return c.bootNode(booting, client, i, serving, delays[i]) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, a := range c.design.addons {
		if a.Install == nil {
			continue
		}
		if err := a.Install(ctx, c.design.scenario, client, c.admin.ca); err != nil {
			return fmt.Errorf("installing %s: %w", a.Name, err)
		}
	}
	return nil
}

func (c *running) bootControlPlane(ctx context.Context, client kubernetes.Interface, serving chan<- struct{}) error {
	d := c.design
	if err := c.supervise(ctx, c.control, d.etcdDaemon()); err != nil {
		return err
	}
	if err := c.startAddons(ctx, c.control); err != nil {
		return err
	}
	if err := c.supervise(ctx, c.control, d.apiServer(d.servers.observer)); err != nil {
		return err
	}
	if err := retry.Until(ctx, "the API server", cluster.Ready(client, rolesCheck, prioritiesCheck)); err != nil {
		return err
	}
	// The other API servers start after the first. Old releases that start together race to create the
	// same objects, and the loser exits.
	others, starting := errgroup.WithContext(ctx)
	for i, s := range d.servers.shared {
		if s != d.servers.observer {
			others.Go(func() error { return c.Start(starting, cluster.APIServer(i+1)) })
		}
	}
	if err := others.Wait(); err != nil {
		return err
	}
	close(serving)
	if err := c.supervise(ctx, c.control, d.controller(schedulerName)); err != nil {
		return err
	}
	return c.startControllerManager(ctx, client)
}

func (c *running) startControllerManager(ctx context.Context, client kubernetes.Interface) error {
	// The controller manager waits until all of the API server's health checks pass, and asks only once a second.
	if c.design.answersHealthCheck() {
		stop, err := c.control.answerHealthCheck(ctx, c.serving)
		if err != nil {
			return err
		}
		defer stop()
	} else if err := retry.Until(ctx, "the API server", cluster.Ready(client)); err != nil {
		return err
	}
	if err := c.supervise(ctx, c.control, c.design.controllerManager()); err != nil {
		return err
	}
	if err := awaitControllers(ctx, client); err != nil {
		return err
	}
	return awaitDefaults(ctx, client)
}

func (c *running) bootNode(ctx context.Context, client kubernetes.Interface, index int,
	serving <-chan struct{}, delay time.Duration) error {
	node := c.nodes[index]
	if err := c.Start(ctx, cluster.Containerd(node.name)); err != nil {
		return err
	}
	if err := node.run(ctx, importImage(imageFile)); err != nil {
		return err
	}
	if err := c.startAddons(ctx, node); err != nil {
		return err
	}
	select {
	case <-serving:
	case <-ctx.Done():
	}
	if retry.Sleep(ctx, delay) != nil {
		return context.Cause(ctx)
	}
	if c.design.kubeletTraits.ProbesDocker {
		stop, err := node.answerDockerProbe()
		if err != nil {
			return err
		}
		defer stop()
	}
	c.access.Nodes[index] = cluster.Node{Name: node.name, KubeletStarted: time.Now()}
	if askForStaticPods(c.design.scenario) != "" {
		c.access.Nodes[index].StaticPodDir = node.Path(staticPodDir)
	}
	if err := c.supervise(ctx, node, node.components[kubeletName].Process); err != nil {
		return err
	}
	return awaitNode(ctx, client, index, c.design.scenario.Cluster.CacheTTL.Std())
}
