package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/internal/retry"
)

// running is a cluster that is up or starting.
type running struct {
	design         *design
	scratch        *scratch
	request        cluster.Request
	admin, serving identity
	access         cluster.Access
	control        *host
	nodes          []*host
	broken         chan error
}

func (c *running) Access() cluster.Access { return c.access }

func (c *running) Broken() <-chan error { return c.broken }

// report keeps the first failure; the rest follow from it.
func (c *running) report(err error) {
	select {
	case c.broken <- err:
	default:
	}
}

// supervise starts a program that must run for the whole trial. If it dies, the trial is invalid,
// so it is not restarted.
func (c *running) supervise(ctx context.Context, h *host, p machine.Process) error {
	if c.request.Crowded && h == c.control {
		// Fewer collections and no spinning threads save a sixth of a small cluster's CPU time.
		p.Env = slices.Concat(p.Env, []string{"GOGC=300", "GOMAXPROCS=1"})
	}
	if err := h.Start(ctx, p); err != nil {
		return err
	}
	go func() {
		switch exit, err := h.Wait(context.WithoutCancel(ctx), p.Name); {
		case err != nil:
			c.report(fmt.Errorf("%s is gone: %w", h.name, err))
		case !exit.Asked:
			c.report(h.exitError(p.Name, exit))
		}
	}()
	return nil
}

// hosts leaves out those that a failed start never made.
func (c *running) hosts() []*host {
	return slices.DeleteFunc(append([]*host{c.control}, c.nodes...), func(h *host) bool { return h == nil })
}

// eachHost acts on one host after another, and continues after errors.
func (c *running) eachHost(act func(*host) error) (err error) {
	for _, h := range c.hosts() {
		err = errors.Join(err, act(h))
	}
	return err
}

func (c *running) host(name string) (*host, error) {
	for _, h := range c.hosts() {
		if h.name == name {
			return h, nil
		}
	}
	return nil, fmt.Errorf("the cluster has no node %q; its nodes are node-1 to node-%d", name, len(c.nodes))
}

func (c *running) Stop(ctx context.Context, p cluster.Process, signal syscall.Signal) error {
	h, err := c.host(p.Machine)
	if err != nil {
		return err
	}
	return h.Terminate(ctx, machine.Termination{Name: p.Component, Signal: signal})
}

func (c *running) Start(ctx context.Context, p cluster.Process) error {
	h, err := c.host(p.Machine)
	if err != nil {
		return err
	}
	component, ok := h.components[p.Component]
	if !ok {
		return fmt.Errorf("%s runs no %s", p.Machine, p.Component)
	}
	if err := c.supervise(ctx, h, component.Process); err != nil {
		return err
	}
	return retry.Until(ctx, p.String(), component.serves)
}

func (c *running) Reboot(ctx context.Context, node string) error {
	h, err := c.host(node)
	if err != nil {
		return err
	}
	if err := h.KillAll(ctx); err != nil {
		return err
	}
	// Removing the pods' cgroups also thaws a container that runc held frozen, so that it can die.
	if err := errors.Join(c.scratch.cgroup.Child(node).Child("kubepods").Remove(), h.Reset(ctx)); err != nil {
		return fmt.Errorf("rebooting %s: %v", node, err) //nolint:errorlint // A PathError would end the whole run.
	}
	return c.startAddons(ctx, h)
}

func (c *running) Files(node string) (fs.FS, error) {
	h, err := c.host(node)
	if err != nil {
		return nil, err
	}
	return os.DirFS(h.Path("/")), nil
}

func (c *running) LoadImage(ctx context.Context, archive string) error {
	for _, node := range c.nodes {
		if err := withFile(archive, func(r io.Reader) error { return node.loadImage(ctx, r) }); err != nil {
			return fmt.Errorf("loading %s: %w", archive, err)
		}
	}
	return nil
}

func (c *running) Usage(ctx context.Context) (all []cluster.Usage, err error) {
	for _, h := range c.hosts() {
		processes, err := h.Usage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, processes...)
	}
	return all, nil
}

func (c *running) ResetPeaks(ctx context.Context) error {
	return c.eachHost(func(h *host) error { return h.ResetPeaks(ctx) })
}

func (c *running) CPUTime() (time.Duration, error) { return c.scratch.cgroup.CPUTime() }

func (c *running) Mounts(ctx context.Context, node string) (int, error) {
	h, err := c.host(node)
	if err != nil {
		return 0, err
	}
	return h.Mounts(ctx)
}

func (c *running) Keep(ctx context.Context) error {
	return errors.Join(c.saveLogs(), c.eachHost(func(h *host) error { return h.Detach(ctx) }), c.scratch.Keep())
}

func (c *running) Close(context.Context) error {
	// Nodes stop first. Otherwise their logs would end with errors about the missing API server.
	var nodes sync.WaitGroup
	for _, h := range c.hosts() {
		if h != c.control {
			nodes.Go(h.Stop)
		}
	}
	nodes.Wait()
	if c.control != nil {
		c.control.Stop()
	}
	return errors.Join(c.saveLogs(), c.scratch.remove())
}

func (c *running) saveLogs() error {
	return errors.Join(c.scratch.checkRoom(), c.eachHost(func(h *host) error { return h.saveLogs(c.request.Logs) }))
}

func (c *running) OpenLog(_ context.Context, p cluster.Process, offset int64) (io.ReadCloser, error) {
	h, err := c.host(p.Machine)
	if err != nil {
		return nil, err
	}
	log, err := os.Open(machine.LogFile(h.scratch, p.Component))
	if err != nil {
		return nil, err
	}
	if _, err := log.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}
