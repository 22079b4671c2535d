package kind

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
)

// saveLogs keeps each component's log as the component wrote it. kind's own
// CollectLogs would add prefixes, and copy every pod's log besides.
func (c *running) saveLogs(ctx context.Context) error {
	return each(c.nodes, func(_ int, n *node) (err error) {
		for _, component := range n.components() {
			err = errors.Join(err, c.saveOutput(ctx, n.machineOf(component), component, n.logCommand(component)...))
		}
		return err
	})
}

// saveStartLogs keeps whatever logs a cluster that failed to start has so far.
// Errors are expected, and would only hide the one that matters.
func (c *running) saveStartLogs(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	_ = c.saveLogs(ctx)
	_ = each(c.nodes, func(_ int, n *node) error {
		if !n.runsPods {
			_ = c.saveOutput(ctx, n.name, kubelet, n.logCommand(kubelet)...)
			_ = c.saveOutput(ctx, n.name, containerd, n.logCommand(containerd)...)
		}
		return c.saveOutput(ctx, n.name, "console", "logs", n.container)
	})
}

// logCommand returns the engine's arguments that print a component's log.
func (n *node) logCommand(component string) []string {
	if component == kubelet || component == containerd {
		unit := "_SYSTEMD_UNIT=" + component + ".service"
		return []string{"exec", n.container, "journalctl", "--quiet", "--all", "--output=cat", unit}
	}
	// The runtime puts a time, a stream and a flag before each line.
	const script = `cut -d' ' -f4- /var/log/pods/kube-system_"$0"-*/"$0"/*.log`
	return []string{"exec", n.container, "sh", "-c", script, component}
}

func (c *running) saveOutput(ctx context.Context, machine, component string, args ...string) error {
	r := c.record.engine.stream(ctx, args...)
	return errors.Join(c.logs.Copy(results.LogName(machine, component), r), r.Close())
}

func (c *running) OpenLog(ctx context.Context, p cluster.Process, offset int64) (io.ReadCloser, error) {
	n, err := c.worker(p.Machine)
	if err != nil {
		return nil, err
	}
	r := c.record.engine.stream(ctx, n.logCommand(p.Component)...)
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}
