package kind

import (
	"context"
	"fmt"
	"syscall"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
)

// systemd would restart a killed unit, and would wait 90 s for a unit to stop. These scripts avoid both.
const (
	killScript = `kill -9 "$1"; systemctl stop "$0"`
	stopScript = `timeout "$2" systemctl stop "$0" || { ` + killScript + `; }`
)

// unitOf finds the node of a process that systemd runs. The control plane's are pods.
func (c *running) unitOf(p cluster.Process) (*node, error) {
	if p.Component != kubelet && p.Component != containerd {
		return nil, fmt.Errorf("the kind provider cannot restart %s", p)
	}
	return c.worker(p.Machine)
}

func (c *running) Stop(ctx context.Context, p cluster.Process, signal syscall.Signal) error {
	n, err := c.unitOf(p)
	if err != nil {
		return err
	}
	pid, ok := n.untrack(p.Component)
	if !ok {
		return fmt.Errorf("%s is stopped already", p)
	}
	script := stopScript
	if signal == syscall.SIGKILL {
		script = killScript
	}
	_, err = n.run(ctx, "sh", "-c", script, p.Component, fmt.Sprint(pid), fmt.Sprint(cluster.StopGrace.Seconds()))
	return err
}

func (c *running) Start(ctx context.Context, p cluster.Process) error {
	n, err := c.unitOf(p)
	if err != nil {
		return err
	}
	// containerd tells systemd when it serves, so for it this is the whole wait.
	if _, err := n.run(ctx, "systemctl", "start", p.Component); err != nil {
		return err
	}
	err = retry.Until(ctx, p.String(), func(ctx context.Context) error { return n.track(ctx, p.Component) })
	if err != nil || p.Component == containerd {
		return err
	}
	// A node stays Ready across a restart, so only the kubelet itself can tell.
	return retry.Until(ctx, p.String(), func(ctx context.Context) error {
		return c.client.CoreV1().RESTClient().Get().AbsPath("/api/v1/nodes", n.name, "proxy/healthz").Do(ctx).Error()
	})
}
