package history

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

// A Pace bounds what following the nodes may cost.
type Pace struct {
	// Share is the part of the time that looks at logs and folders may take.
	Share float64
	// Rest is the shortest time between two looks.
	Rest time.Duration
	// Quiet puts looks off until no pod has been starting for this long.
	Quiet time.Duration
}

const (
	// A kubelet that takes longer than slowAnswer to say that it is alive is starved or busy.
	slowAnswer = time.Second
	pingLimit  = 5 * time.Second
	// throttleSampling is how rarely a kubelet logs that its requests wait in its rate limiter.
	throttleSampling = 10.0
	// startSampling is how rarely it logs that it is still starting. cAdvisor can hold that up for minutes:
	// it tries each dead container for 3 s.
	startSampling = 5.0

	containersDir = "var/lib/containerd/io.containerd.grpc.v1.cri/containers"
)

var (
	logTime      = regexp.MustCompile(`^[IWE](\d{4} [\d:.]+) `)
	throttledFor = regexp.MustCompile(`(?:Throttling request took |Waited for |Waited before.*?delay=")([\d.hms]+)`)
)

// A node follows one node. Its lock is not held while it waits for the node.
type node struct {
	cluster cluster.Cluster
	launch  time.Time
	// read is how many bytes of each component's log were read.
	read map[string]int64
	// setUp holds the volumes that each pod's folder has shown.
	setUp map[string]map[string]bool

	mu sync.Mutex
	results.NodeHistory
	runtime runtimeLog
	folders map[string][]results.FolderState
}

// Follow watches the cluster's nodes until ctx ends, if its provider shows their logs.
func (r *Recorder) Follow(ctx context.Context, c cluster.Cluster, client kubernetes.Interface,
	launch time.Time, pace Pace,
) {
	if _, ok := c.(cluster.LogReader); !ok {
		return
	}
	var loops sync.WaitGroup
	names := c.Access().NodeNames()
	for _, name := range names {
		n := &node{
			NodeHistory: results.NodeHistory{Name: name}, cluster: c, launch: launch, runtime: newRuntimeLog(),
			read: map[string]int64{}, setUp: map[string]map[string]bool{}, folders: map[string][]results.FolderState{},
		}
		r.mu.Lock()
		r.nodes = append(r.nodes, n)
		r.mu.Unlock()
		loops.Go(func() {
			for next := launch; n.ping(ctx, client, pace.Rest) == nil; {
				r.mu.Lock()
				starting := time.Since(r.lastStart) < pace.Quiet
				r.mu.Unlock()
				if begun := time.Now(); !starting && begun.After(next) {
					n.look(ctx)
					next = begun.Add(time.Duration(float64(time.Since(begun)) * float64(len(names)) / pace.Share))
				}
			}
		})
	}
	loops.Wait()
}

// Look catches up with the nodes, once Follow has returned.
func (r *Recorder) Look(ctx context.Context) {
	var looks sync.WaitGroup
	for _, n := range r.nodes {
		looks.Go(func() { n.look(ctx) })
	}
	looks.Wait()
}

func (n *node) now() float64 { return time.Since(n.launch).Seconds() }

// ping rests, and then times an answer of the kubelet. Waking late counts too.
func (n *node) ping(ctx context.Context, client kubernetes.Interface, rest time.Duration) error {
	from := n.now()
	err := retry.Sleep(ctx, rest)
	if err == nil {
		limited, cancel := context.WithTimeout(ctx, pingLimit)
		defer cancel()
		err = client.CoreV1().RESTClient().Get().Resource("nodes").Name(n.Name).SubResource("proxy").
			Suffix("healthz", "ping").MaxRetries(0).Do(limited).Error()
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if to := n.now(); err != nil && ctx.Err() == nil || to-from > (rest+slowAnswer).Seconds() {
		n.Unresponsive = append(n.Unresponsive, results.Range{Low: from, High: to})
	}
	return ctx.Err()
}

// look reads what is new. What it cannot read, it leaves unknown.
func (n *node) look(ctx context.Context) {
	begun := n.now()
	var files fs.FS
	if provider, ok := n.cluster.(cluster.NodeFiles); ok {
		// A reboot changes the way to them.
		files, _ = provider.Files(n.Name)
	}
	// Folders come first, so that the logs show all that led to them.
	if files != nil {
		n.lookAtFolders(files)
	}
	err := errors.Join(n.readLog(ctx, results.ComponentKubelet, n.noteBusy),
		n.readLog(ctx, results.ComponentContainerd, func(line []byte) { n.runtime.read(line, n.launch) }))
	if files != nil {
		n.readExits(files)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if err == nil {
		n.Until = begun
	}
}

// readLog visits the new whole lines of a log, with the lock held.
func (n *node) readLog(ctx context.Context, component string, visit func(line []byte)) error {
	process := cluster.Process{Machine: n.Name, Component: component}
	log, err := n.cluster.(cluster.LogReader).OpenLog(ctx, process, n.read[component])
	if err != nil {
		return err
	}
	defer log.Close()
	for lines := bufio.NewReader(log); ; {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		n.read[component] += int64(len(line))
		n.mu.Lock()
		visit(line)
		n.mu.Unlock()
	}
}

// noteBusy notes the lines in which a kubelet says that it is throttled, or has yet to begin its work.
func (n *node) noteBusy(line []byte) {
	starting := bytes.Contains(line, []byte("runtime status check may not have completed yet"))
	if !starting && !bytes.Contains(line, []byte("Waited ")) && !bytes.Contains(line, []byte("Throttling ")) {
		return
	}
	// A line in another format is taken to be about all of the time since the last look.
	busy := results.Range{Low: n.Until, High: n.now()}
	year := n.launch.UTC().Format("2006 ")
	if at, err := time.Parse("2006 0102 15:04:05", year+group(logTime, string(line))); err == nil {
		waited, _ := time.ParseDuration(group(throttledFor, string(line))) // It is 0 if the line gives none.
		busy = results.Range{Low: at.Add(-waited).Sub(n.launch).Seconds(), High: at.Sub(n.launch).Seconds()}
	}
	if !starting {
		busy.High += throttleSampling
		n.Throttled = append(n.Throttled, busy)
	} else if busy.High > 0 {
		busy.High += startSampling
		n.Unresponsive = append(n.Unresponsive, busy)
	}
}

// readExits asks containerd's own files for what its log leaves out: exit codes, all that
// happened while it was down, and an exit that a later release may log in other words.
func (n *node) readExits(files fs.FS) {
	for _, r := range n.runtime.byID {
		if r.settled || r.Container == "" || r.Started == nil && r.Exited == nil && len(n.runtime.boots) < 2 {
			continue
		}
		var status struct {
			StartedAt, FinishedAt int64
			ExitCode              int32
		}
		data, err := fs.ReadFile(files, path.Join(containersDir, r.ID, "status"))
		if r.settled = errors.Is(err, fs.ErrNotExist) && r.Exited != nil; json.Unmarshal(data, &status) != nil {
			continue
		}
		since := func(nanoseconds int64) float64 { return time.Unix(0, nanoseconds).Sub(n.launch).Seconds() }
		n.mu.Lock()
		if status.StartedAt > 0 && r.Started == nil {
			r.Started = new(since(status.StartedAt))
		}
		if status.FinishedAt > 0 {
			keepFirst(&r.Exited, since(status.FinishedAt))
			r.ExitCode, r.settled = &status.ExitCode, true
		}
		n.mu.Unlock()
	}
}

// addTo adds the node's part to a history, whose pods are given by their UID on the node.
func (n *node) addTo(h *results.History, pods map[string][]*results.PodHistory) {
	n.mu.Lock()
	defer n.mu.Unlock()
	// Without this line, the log is of a level or a format that tells nothing.
	if len(n.runtime.boots) == 0 {
		return
	}
	stored := n.NodeHistory
	stored.Boots, stored.Pulls = n.runtime.boots, values(n.runtime.pulls)
	h.Nodes = append(h.Nodes, stored)
	for uid, all := range pods {
		for _, p := range all {
			if p.Node != n.Name {
				continue
			}
			for _, r := range n.runtime.runs[uid] {
				p.Runs = append(p.Runs, r.ContainerRun)
			}
			p.Calls, p.Folder = values(n.runtime.calls[uid]), slices.Clone(n.folders[uid])
		}
	}
}

func values(calls []*results.RuntimeCall) (all []results.RuntimeCall) {
	for _, call := range calls {
		all = append(all, *call)
	}
	return all
}
