package kind

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
)

// A node is a running machine.
type node struct {
	machine
	engine    engine
	container string
	// probe reads /proc, and reader reads files.
	probe, reader *shell

	// mu guards the rest.
	mu        sync.Mutex
	processes map[string]process
	started   time.Time
}

func (n *node) run(ctx context.Context, command ...string) (string, error) {
	return n.engine.run(ctx, append([]string{"exec", n.container}, command...)...)
}

// components lists those of the node's programs that a trial depends on.
func (n *node) components() (names []string) {
	if n.controlPlane {
		names = append(names, etcd, apiServer, controllerManager, scheduler)
	}
	if n.runsPods {
		names = append(names, kubelet, containerd)
	}
	return names
}

// machineOf names where a component runs, as the results do.
func (n *node) machineOf(component string) string {
	if component == kubelet || component == containerd {
		return n.name
	}
	return cluster.ControlPlane
}

// attach finds the components' processes.
func (n *node) attach(ctx context.Context) (err error) {
	if n.probe, err = startShell(n.engine, n.container, probeScript); err != nil {
		return err
	}
	if n.reader, err = startShell(n.engine, n.container, readScript); err != nil {
		return err
	}
	n.processes = map[string]process{}
	return n.track(ctx, n.components()...)
}

// track records the components' processes. If one of them ends, the cluster is broken.
func (n *node) track(ctx context.Context, components ...string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	sample, err := n.sample(ctx, everyProcess)
	if err != nil {
		return err
	}
	for _, component := range components {
		p, ok := sample.oldest(component)
		if !ok {
			return fmt.Errorf("%s is not running on %s", component, n.name)
		}
		n.processes[component] = p
		if component == kubelet {
			n.started = time.Now().Add(p.started - sample.uptime)
		}
	}
	return nil
}

// untrack allows a component to end, and returns its process ID if it was running.
func (n *node) untrack(component string) (pid int64, ok bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	p, ok := n.processes[component]
	delete(n.processes, component)
	return p.pid, ok
}

func (n *node) kubeletStarted() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.started
}

// usage fails if a component has exited or been restarted.
func (n *node) usage(ctx context.Context) ([]cluster.Usage, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	var pids string
	for _, p := range n.processes {
		pids += fmt.Sprint(p.pid, " ")
	}
	sample, err := n.sample(ctx, pids)
	if err != nil {
		return nil, fmt.Errorf("reading the processes of %s: %w", n.name, err)
	}
	var usage []cluster.Usage
	for _, component := range n.components() {
		known, running := n.processes[component]
		if !running {
			continue
		}
		same := func(p process) bool { return p.pid == known.pid && p.started == known.started }
		i := slices.IndexFunc(sample.processes, same)
		if i < 0 {
			return nil, fmt.Errorf("%s on %s exited", component, n.machineOf(component))
		}
		p := sample.processes[i]
		usage = append(usage, cluster.Usage{
			Machine: n.machineOf(component), Component: component, CPU: p.cpu, Stopped: p.stopped,
			MemoryBytes: p.memory, PeakMemoryBytes: p.peakMemory,
		})
	}
	return usage, nil
}

// resetPeaks sets the components' high-water marks back, as proc_pid_clear_refs(5) describes.
func (n *node) resetPeaks(ctx context.Context) error {
	script := "set -e"
	n.mu.Lock()
	for _, p := range n.processes {
		script += fmt.Sprintf("; echo 5 >/proc/%d/clear_refs", p.pid)
	}
	n.mu.Unlock()
	_, err := n.run(ctx, "sh", "-c", script)
	return err
}

func (n *node) loadImage(ctx context.Context, archive io.Reader) error {
	// The node's entrypoint chooses a snapshotter, and ctr does not know which.
	const script = `snapshotter=$(sed -n 's/^ *snapshotter = "\(..*\)"/\1/p' /etc/containerd/config.toml | head -n 1)
		exec ctr --namespace k8s.io images import --snapshotter "${snapshotter:-overlayfs}" -`
	return n.engine.pipe(ctx, archive, nil, "exec", "--interactive", n.container, "sh", "-c", script)
}
