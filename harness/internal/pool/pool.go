// Package pool decides when one more trial may run beside the others.
//
// Most trials spend their time waiting for a timer, and do not notice company.
// What they would notice is another cluster's start at their own launch, or a
// trial that computes. So starts take turns and keep clear of launches, and a
// kind of trial that was seen to compute has the machine to itself from then on.
package pool

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/podstall/podstall/harness/internal/retry"
)

const (
	// clusterMemory is what a cluster of one node and a few pods takes, with some to spare.
	clusterMemory = 768 << 20
	// trialsPerCPU follows from a waiting cluster's taking about a tenth of a CPU,
	// and half of the machine being kept free.
	trialsPerCPU = 4
	// calmShare of the machine may be busy, over calmWindow, for a trial to be
	// added. The rest is for its start, which keeps more than one CPU busy.
	calmShare  = 0.5
	calmWindow = time.Second
	// startRoom is kept free before another trial's launch: more than a cluster
	// takes to start and be set up.
	startRoom = 10 * time.Second
	// ComputingCPUs is the mean load, from the launch, of a cluster whose times
	// depend on getting a CPU at once.
	ComputingCPUs = 0.5
)

// A Pool is shared by all the runs of one process.
type Pool struct {
	size       int
	readCPU    func() (CPU, error)
	freeMemory func() (int64, error)
	// door keeps the trials in the order in which they asked.
	door chan struct{}

	mu       sync.Mutex
	seats    []*Seat
	computes map[string]bool
}

// New returns a pool that fits this machine. It has one seat where the
// machine's load cannot be read.
func New() *Pool {
	p := newPool(0, ReadCPU, freeMemory)
	p.size = min(p.Room(), max(1, int(trialsPerCPU*allowedCPUs())))
	return p
}

func newPool(size int, readCPU func() (CPU, error), freeMemory func() (int64, error)) *Pool {
	return &Pool{
		size: size, readCPU: readCPU, freeMemory: freeMemory, door: make(chan struct{}, 1), computes: map[string]bool{},
	}
}

// Size is the most trials that the pool ever runs at once.
func (p *Pool) Size() int { return p.size }

// Room is how many small clusters fit into the memory that is free now.
func (p *Pool) Room() int {
	free, _ := p.freeMemory() // Zero gives the one seat.
	return max(1, int(free/clusterMemory)-1)
}

// A Seat is one trial's place in the pool.
type Seat struct {
	pool *Pool
	kind string
	// The pool's lock guards the rest.
	alone, shared bool
	// due is when the launch is expected; it is zero while the cluster starts.
	due      time.Time
	launched bool
}

// Admit waits until a trial may start. Trials of one kind have the same workload and cluster.
// One that is to run alone waits until the pool is empty, and keeps others out.
func (p *Pool) Admit(ctx context.Context, kind string, alone bool) (*Seat, error) {
	s := &Seat{pool: p, kind: kind, alone: alone}
	select {
	case p.door <- struct{}{}:
		defer func() { <-p.door }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	// The machine must have been calm for a whole window in which the others
	// were ready for company: before a launch, it says nothing of what follows.
	const looks = 10
	var since []CPU
	for {
		now, err := p.readCPU()
		if since = append(since, now); err != nil || !p.hasRoom(s) {
			since = nil
		}
		if len(since) > looks && now.Since(since[0]).calm() || p.empty() {
			p.seat(s)
			return s, nil
		}
		if err := retry.Sleep(ctx, calmWindow/looks); err != nil {
			return nil, err
		}
		since = since[max(0, len(since)-looks):]
	}
}

func (l Load) calm() bool { return l.Busy <= calmShare*l.Total }

func (p *Pool) hasRoom(s *Seat) bool {
	free, err := p.freeMemory()
	p.mu.Lock()
	defer p.mu.Unlock()
	// One cluster's worth stays free, as those that run may yet grow.
	return err == nil && free >= 2*clusterMemory && len(p.seats) < p.size && !s.alone && !p.computes[s.kind] &&
		!slices.ContainsFunc(p.seats, (*Seat).needsQuiet)
}

func (s *Seat) needsQuiet() bool {
	return s.alone || !s.launched && time.Until(s.due) < startRoom
}

func (p *Pool) empty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.seats) == 0
}

func (p *Pool) seat(s *Seat) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.alone = s.alone || p.computes[s.kind]
	p.seats = append(p.seats, s)
	for _, seat := range p.seats {
		seat.shared = seat.shared || len(p.seats) > 1
	}
}

// Up says that the cluster has started, and how long it is until the launch.
func (s *Seat) Up(wait time.Duration) { s.update(func() { s.due = time.Now().Add(wait) }) }

// Launched says that the pods are on their way.
func (s *Seat) Launched() { s.update(func() { s.launched = true }) }

// Computed says that trials of this kind must run alone.
func (s *Seat) Computed() { s.update(func() { s.pool.computes[s.kind] = true }) }

// Leave frees the seat, and reports whether another trial ran at the same time.
func (s *Seat) Leave() (shared bool) {
	s.update(func() {
		s.pool.seats = slices.DeleteFunc(s.pool.seats, func(other *Seat) bool { return other == s })
		shared = s.shared
	})
	return shared
}

// update does nothing for a nil seat, which is that of a trial in no pool.
func (s *Seat) update(change func()) {
	if s != nil {
		s.pool.mu.Lock()
		defer s.pool.mu.Unlock()
		change()
	}
}

// A CPU is a reading of the machine's time, and of the time that podstall's container may use.
type CPU struct{ Machine, Container Load }

// A Load is in CPU seconds. It is zero for a container that has no limit.
type Load struct{ Total, Busy float64 }

// Since returns the load after an earlier reading: the machine's or the container's, whichever was fuller.
func (c CPU) Since(from CPU) Load {
	machine := Load{c.Machine.Total - from.Machine.Total, c.Machine.Busy - from.Machine.Busy}
	container := Load{c.Container.Total - from.Container.Total, c.Container.Busy - from.Container.Busy}
	if container.Busy*machine.Total > machine.Busy*container.Total {
		return container
	}
	return machine
}
