package evidence

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/workqueue"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

const (
	// stalledAfter is how long a pod waits to start before its kubelet is profiled.
	stalledAfter = 15 * time.Second
	// sameMoment is the most seconds between the readings of two API servers whose figures may be added.
	sameMoment = 1.0
)

// A Trial is what a Recorder needs to know about a trial.
type Trial struct {
	Client kubernetes.Interface
	// Servers has a client for each API server, in order. If it is empty, Client is used.
	Servers    []kubernetes.Interface
	Nodes      []string
	Namespaces []string
	// Meter is nil if the provider cannot see the processes.
	Meter cluster.Meter
	// Pods returns the timelines so far.
	Pods func() []results.Pod
	// InOutage, if set, reports whether a step has a component stopped.
	InOutage func() bool
	Files    cluster.Sink
	// Profile records each followed kubelet's CPU throughout, and its heap at the end.
	Profile bool
}

// A Recorder collects evidence during a trial. Call Begin just before the
// launch, Follow and Read while the pods are timed, and End once they have returned.
type Recorder struct {
	reader
	trial Trial
	// Readings are timed from begun. SoFar converts their times to count from the launch.
	begun time.Time

	// guard covers the readings, which several of Follow's loops add to.
	guard       sync.Mutex
	kubelets    map[string]*results.Kubelet
	servers     [][]results.APIServerSample
	processes   []results.Process
	beforeStops []float64
	// cpuPieces holds each node's CPU profiles, and profiles the files to store.
	cpuPieces map[string][][]byte
	profiles  map[string][]byte
	profiling sync.WaitGroup

	// Each kind is read by one goroutine at a time, so that its counters stay in order.
	kubeletTurn, serverTurn, meterTurn sync.Mutex
	// peaksReset is set if the kernel's high-water marks count from the launch.
	peaksReset bool

	// kubeletCost and serverCost are those of Begin's readings.
	kubeletCost, serverCost time.Duration
}

func newRecorder(t Trial) *Recorder {
	if len(t.Servers) == 0 {
		t.Servers = []kubernetes.Interface{t.Client}
	}
	return &Recorder{
		reader: reader{client: t.Client, inOutage: t.InOutage}, trial: t, begun: time.Now(),
		servers:  make([][]results.APIServerSample, len(t.Servers)),
		kubelets: map[string]*results.Kubelet{}, profiles: map[string][]byte{}, cpuPieces: map[string][][]byte{},
	}
}

// Begin takes the baseline readings.
func Begin(ctx context.Context, t Trial) *Recorder {
	r := newRecorder(t)
	// A provider that cannot see the processes does not know how many servers there are.
	if len(t.Servers) == 0 && t.Meter == nil && !r.hasOneServer(ctx) {
		// An entry without samples stands for the other servers.
		r.servers = append(r.servers, nil)
	}
	// With more than maxNodes nodes, a node is followed only once a pod stalls on it.
	// A profile of the whole trial cannot wait for that.
	if len(t.Nodes) <= maxNodes || t.Profile {
		for _, node := range t.Nodes[:min(len(t.Nodes), maxNodes)] {
			r.kubelets[node] = &results.Kubelet{Node: node}
		}
	}
	r.kubeletCost, r.serverCost = r.scrapeAll(ctx)
	if t.Meter != nil {
		// A peak from a component's start, or from the trial's set-up, would hide a lower peak in the trial.
		r.peaksReset = r.check("the components' peak memory", t.Meter.ResetPeaks(ctx))
	}
	// The meter comes last here and first at the end, so that the CPU time
	// between them is the trial's and not that of the scrapes.
	r.readMeter(ctx)
	return r
}

// ReadWatches takes an extra reading of the API servers, when the watches may be at their peak.
func (r *Recorder) ReadWatches(ctx context.Context) { r.readServers(ctx) }

// Read takes readings just before a process is stopped, because its counters are then lost.
func (r *Recorder) Read(ctx context.Context) {
	r.guard.Lock()
	r.beforeStops = append(r.beforeStops, r.now())
	r.guard.Unlock()
	// In an outage the scrapes may hang, and the stop does not wait for them.
	r.readMeter(ctx)
	r.scrapeAll(ctx)
	r.readMeter(ctx)
}

// Follow samples until ctx ends.
func (r *Recorder) Follow(ctx context.Context, launch time.Time) {
	var loops sync.WaitGroup
	if r.trial.Profile {
		for _, node := range r.nodes() {
			r.profiling.Go(func() { r.profileThroughout(ctx, node) })
		}
	}
	turn := 0
	loops.Go(func() {
		pace(ctx, kubeletShare, r.kubeletCost, func(ctx context.Context) time.Duration {
			nodes := r.nodes()
			if turn++; len(nodes) == 0 {
				return 0
			}
			r.kubeletTurn.Lock()
			defer r.kubeletTurn.Unlock()
			return r.readKubelet(ctx, nodes[turn%len(nodes)])
		})
	})
	loops.Go(func() { pace(ctx, serverShare, r.serverCost, r.readServers) })
	loops.Go(func() { pace(ctx, meterShare, 0, r.readMeter) })
	loops.Go(func() {
		profiled := map[string]bool{}
		if retry.Sleep(ctx, stalledAfter) == nil {
			next := func(ctx context.Context) time.Duration { return r.profileStall(ctx, launch, profiled) }
			pace(ctx, profileShare, 0, next)
		}
	})
	loops.Wait()
}

// End takes the last readings. It returns the evidence, and notes on what could
// not be read; only a failure to store a file is an error.
func (r *Recorder) End(ctx context.Context, launch time.Time) (*results.Evidence, []string, error) {
	r.readMeter(ctx)
	r.scrapeAll(ctx)
	pods, err := r.survey(ctx, r.trial.Namespaces...)
	r.check("the pods' last state", err)
	e := r.SoFar(launch)
	e.Waiting, e.Surveyed = pods.waiting, pods.at
	for i := range e.Kubelets {
		k := &e.Kubelets[i]
		k.Config = r.config(ctx, k.Node)
		if census := pods.nodes[k.Node]; census != nil {
			k.Demand = census.Demand(pods.at)
		}
	}
	err = r.storeProfiles(ctx, e)
	notes := r.notes()
	if len(r.trial.Nodes) > maxNodes {
		notes = append(notes, fmt.Sprintf("metrics were read from %d of %d nodes", len(e.Kubelets), len(r.trial.Nodes)))
	}
	return e, notes, err
}

// scrapeAll returns the cost of one kubelet's reading, and of the servers'.
func (r *Recorder) scrapeAll(ctx context.Context) (kubeletCost, serverCost time.Duration) {
	r.kubeletTurn.Lock()
	defer r.kubeletTurn.Unlock()
	var servers sync.WaitGroup
	servers.Go(func() { serverCost = r.readServers(ctx) })
	nodes := r.nodes()
	workqueue.ParallelizeUntil(ctx, parallelReads, len(nodes), func(i int) {
		if cost := r.readKubelet(ctx, nodes[i]); i == 0 {
			kubeletCost = cost
		}
	})
	servers.Wait()
	return kubeletCost, serverCost
}

func (r *Recorder) now() float64 { return time.Since(r.begun).Seconds() }

func (r *Recorder) reading(n int) results.Reading {
	return results.Reading{At: r.now(), Value: float64(n)}
}

func (r *Recorder) nodes() []string {
	r.guard.Lock()
	defer r.guard.Unlock()
	return slices.Sorted(maps.Keys(r.kubelets))
}

func (r *Recorder) update(node string, change func(*results.Kubelet)) {
	r.guard.Lock()
	defer r.guard.Unlock()
	change(r.kubelets[node])
}

func (r *Recorder) readKubelet(ctx context.Context, node string) time.Duration {
	found := func(d measure.Dumps) bool { return d.Kubelets != nil }
	dumps, cost, ok := r.scrape(ctx, "kubelet metrics", r.proxy(node, "metrics"), found)
	if ok {
		dumps.Kubelets[0].At = r.now()
		r.update(node, func(k *results.Kubelet) { k.Samples = append(k.Samples, dumps.Kubelets[0].KubeletSample) })
	}
	return cost
}

func (r *Recorder) readServers(ctx context.Context) (cost time.Duration) {
	r.serverTurn.Lock()
	defer r.serverTurn.Unlock()
	samples := map[int]results.APIServerSample{}
	for i, server := range r.trial.Servers {
		sample, spent, ok := r.serverSample(ctx, server)
		if cost += spent; ok {
			sample.At = r.now()
			samples[i] = sample
		}
	}
	r.guard.Lock()
	defer r.guard.Unlock()
	at := r.now()
	for i, sample := range samples {
		// All samples get the same time, unless a later server was slow to answer.
		if at-sample.At < sameMoment {
			sample.At = at
		}
		r.servers[i] = append(r.servers[i], sample)
	}
	return cost
}

// readMeter does its work on this machine, so its duration bounds its cost.
func (r *Recorder) readMeter(ctx context.Context) time.Duration {
	if r.trial.Meter == nil {
		return 0
	}
	r.meterTurn.Lock()
	defer r.meterTurn.Unlock()
	start := time.Now()
	usage, err := r.trial.Meter.Usage(ctx)
	r.check("the components' CPU and memory", err)
	r.guard.Lock()
	for _, u := range usage {
		same := func(p results.Process) bool { return p.Machine == u.Machine && p.Component == u.Component }
		i := slices.IndexFunc(r.processes, same)
		if i < 0 {
			i = len(r.processes)
			r.processes = append(r.processes, results.Process{Machine: u.Machine, Component: u.Component})
		}
		p, at := &r.processes[i], r.now()
		p.CPUSeconds = append(p.CPUSeconds, results.Reading{At: at, Value: u.CPU.Seconds()})
		p.MemoryBytes = append(p.MemoryBytes, results.Reading{At: at, Value: float64(u.MemoryBytes)})
		if r.peaksReset && u.PeakMemoryBytes > 0 {
			p.PeakMemoryBytes = append(p.PeakMemoryBytes, results.Reading{At: at, Value: float64(u.PeakMemoryBytes)})
		}
	}
	r.guard.Unlock()
	for _, node := range r.nodes() {
		if mounts, err := r.trial.Meter.Mounts(ctx, node); r.check("the nodes' mount tables", err) {
			r.update(node, func(k *results.Kubelet) { k.Mounts = append(k.Mounts, r.reading(mounts)) })
		}
	}
	return time.Since(start)
}

// profileStall profiles one kubelet that keeps a pod waiting, each only once.
func (r *Recorder) profileStall(ctx context.Context, launch time.Time, profiled map[string]bool) time.Duration {
	stalled := r.stalledNodes(launch)
	i := slices.IndexFunc(stalled, func(node string) bool { return !profiled[node] })
	if i < 0 {
		// With many pods, the search has a cost too.
		return scrapeBase
	}
	node := stalled[i]
	profiled[node] = true
	if stacks := r.readQueue(ctx, node); stacks != nil {
		r.profiles[results.ProfileName(node, "goroutines.txt")] = stacks
	}
	// A process takes one CPU profile at a time.
	if !r.trial.Profile {
		r.profileCPU(ctx, node, stallProfileSeconds)
	}
	return profileCost
}

// stalledNodes returns the followed nodes on which a pod has stalled. It starts to follow
// such a node if there are fewer than maxNodes.
func (r *Recorder) stalledNodes(launch time.Time) (nodes []string) {
	pods, before := r.trial.Pods(), (time.Since(launch) - stalledAfter).Seconds()
	r.guard.Lock()
	defer r.guard.Unlock()
	for _, p := range pods {
		if p.Node == "" || p.Started != nil || p.Terminating != nil || p.Deleted != nil || p.Created > before {
			continue
		}
		if r.kubelets[p.Node] == nil && len(r.kubelets) < maxNodes {
			r.kubelets[p.Node] = &results.Kubelet{Node: p.Node}
		}
		if r.kubelets[p.Node] != nil && !slices.Contains(nodes, p.Node) {
			nodes = append(nodes, p.Node)
		}
	}
	return nodes
}

// SoFar returns a copy of the counters and gauges that have been read until now.
// Their times count from the launch, and are rounded down to a millisecond.
func (r *Recorder) SoFar(launch time.Time) *results.Evidence {
	r.guard.Lock()
	defer r.guard.Unlock()
	by := r.begun.Sub(launch).Seconds()
	move := func(at *float64) { *at = math.Floor((*at+by)*1000) / 1000 }
	moved := func(all []results.Reading) []results.Reading {
		return changed(all, func(r *results.Reading) { move(&r.At) })
	}
	servers := changed(r.servers, func(samples *[]results.APIServerSample) {
		*samples = changed(*samples, func(s *results.APIServerSample) { move(&s.At) })
	})
	e := &results.Evidence{APIServer: servers[0], MoreAPIServers: servers[1:]}
	e.BeforeStops = changed(r.beforeStops, move)
	e.Processes = changed(r.processes, func(p *results.Process) {
		p.CPUSeconds, p.MemoryBytes = moved(p.CPUSeconds), moved(p.MemoryBytes)
		p.PeakMemoryBytes = moved(p.PeakMemoryBytes)
	})
	for _, node := range slices.Sorted(maps.Keys(r.kubelets)) {
		k := *r.kubelets[node]
		k.Mounts, k.Queued = moved(k.Mounts), moved(k.Queued)
		k.Samples = changed(k.Samples, func(s *results.KubeletSample) { move(&s.At) })
		e.Kubelets = append(e.Kubelets, k)
	}
	return e
}

// changed returns a copy of a list, with a change made to each item.
func changed[T any](list []T, change func(*T)) []T {
	list = slices.Clone(list)
	for i := range list {
		change(&list[i])
	}
	return list
}
