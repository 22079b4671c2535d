package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
)

// running is a kind cluster.
type running struct {
	record *record
	nodes  []*node
	logs   cluster.Sink
	// created is closed when kind has returned.
	created chan struct{}

	config *rest.Config
	client kubernetes.Interface

	broken       chan error
	stopWatching func()
}

var _ interface {
	cluster.Cluster
	cluster.Restarter
	cluster.NodeFiles
	cluster.ImageLoader
	cluster.Meter
	cluster.Keeper
	cluster.LogReader
} = (*running)(nil)

// workers returns the nodes that run pods.
func (c *running) workers() []*node {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *node) bool { return !n.runsPods })
}

func (c *running) worker(name string) (*node, error) {
	for _, n := range c.workers() {
		if n.name == name {
			return n, nil
		}
	}
	return nil, fmt.Errorf("the cluster has no node %q that runs pods", name)
}

func (c *running) Access() cluster.Access {
	access := cluster.Access{
		Name: c.record.Name, Config: c.config, Kubeconfig: c.record.kubeconfig(), Image: cluster.Image,
	}
	for _, n := range c.workers() {
		access.Nodes = append(access.Nodes, cluster.Node{Name: n.name, KubeletStarted: n.kubeletStarted()})
	}
	return access
}

func (c *running) Broken() <-chan error { return c.broken }

// watch reports the first component that dies. systemd or the kubelet would soon restart it, and
// the trial would only look slow.
func (c *running) watch() {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	c.stopWatching = func() { cancel(); done.Wait() }
	done.Go(func() {
		for retry.Sleep(ctx, time.Second) == nil {
			if _, err := c.Usage(ctx); err != nil && ctx.Err() == nil {
				c.broken <- err
				return
			}
		}
	})
}

func (c *running) Usage(ctx context.Context) (all []cluster.Usage, err error) {
	for _, n := range c.nodes {
		usage, err := n.usage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, usage...)
	}
	return all, nil
}

func (c *running) ResetPeaks(ctx context.Context) error {
	return each(c.nodes, func(_ int, n *node) error { return n.resetPeaks(ctx) })
}

func (c *running) Mounts(ctx context.Context, name string) (int, error) {
	n, err := c.worker(name)
	if err != nil {
		return 0, err
	}
	out, err := n.run(ctx, "grep", "--count", "", "/proc/1/mountinfo")
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
}

func (c *running) LoadImage(ctx context.Context, archive string) error {
	return each(c.workers(), func(_ int, n *node) error {
		file, err := os.Open(archive)
		if err != nil {
			return err
		}
		return errors.Join(n.loadImage(ctx, file), file.Close())
	})
}

func (c *running) Close(ctx context.Context) error {
	return errors.Join(c.detach(), c.saveLogs(ctx), c.record.remove(context.WithoutCancel(ctx)))
}

func (c *running) Keep(ctx context.Context) error {
	return errors.Join(c.detach(), c.saveLogs(ctx), c.record.Keep())
}

func (c *running) detach() error {
	c.stopWatching()
	return each(c.nodes, func(_ int, n *node) error { return errors.Join(n.probe.close(), n.reader.close()) })
}
