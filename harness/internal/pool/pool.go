// Package pool decides when one more trial may run beside the others.
//
// Most trials wait for a timer, so other trials do not affect them. Two things would: a cluster
// that starts during their launch, and a CPU-bound trial. So clusters start one at a time and never
// during a launch, and a kind of trial that was CPU-bound once runs alone from then on.
package pool

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/podstall/podstall/harness/internal/retry"
)

const (
	// clusterMemory is what a cluster of one node and a few pods takes, with some to spare.
	clusterMemory = 768 << 20
	// trialsPerCPU keeps half of the machine free, as a waiting cluster takes about a tenth of a CPU.
	trialsPerCPU = 4
	// calmShare of the machine may be busy, over calmWindow, for a trial to be
	// added. The rest is for its start, which keeps more than one CPU busy.
	calmShare  = 0.5
	calmWindow = time.Second
	// slackShare of the machine may be busy for AwaitSlack to return.
	slackShare = 0.7
	// startRoom is kept free before another trial's launch: more than a cluster
	// takes to start and be set up.
	startRoom = 10 * time.Second
	// BoundCPUs is the mean load, from the launch, at which a cluster counts as CPU-bound.
	BoundCPUs = 0.5
)

// A Pool is shared by all the runs of one process.
type Pool struct {
	size       int
	readCPU    func() (CPU, error)
	freeMemory func() (int64, error)
	turn       *semaphore.Weighted

	mu sync.Mutex
	// queue holds the trials that wait, in the order in which they asked.
	queue, seats []*Seat
	cpuBound     map[string]bool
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
		size: size, readCPU: readCPU, freeMemory: freeMemory,
		turn: semaphore.NewWeighted(1), cpuBound: map[string]bool{},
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
	s.update(func() { p.queue = append(p.queue, s) })
	defer s.update(func() { p.queue = without(p.queue, s) })
	// The machine must be calm for a whole window in which the other trials could
	// share it: the load before a launch says nothing about the load after it.
	const readings = 10
	var since []CPU
	for !p.seat(s, len(since) > readings && since[readings].Since(since[0]).calm()) {
		if err := retry.Sleep(ctx, calmWindow/readings); err != nil {
			return nil, err
		}
		var next bool
		if s.update(func() { next = p.mayJoin(s) }); !next {
			since = nil
		} else if now, err := p.readCPU(); err == nil {
			since = append(since[max(0, len(since)-readings):], now)
		}
	}
	return s, nil
}

// AwaitSlack is for trials whose times do not count, and which therefore take no seat. It waits until the
// machine has had CPU time to spare for a whole window, or for at most the limit. Callers take turns, so
// each sees the load that the one before it added.
func (p *Pool) AwaitSlack(ctx context.Context, limit func() time.Duration) error {
	if err := p.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.turn.Release(1)
	for began := time.Now(); time.Since(began) < limit(); {
		// A load that cannot be read counts as none.
		from, _ := p.readCPU()
		if err := retry.Sleep(ctx, calmWindow); err != nil {
			return err
		}
		to, _ := p.readCPU()
		if load := to.Since(from); load.Busy <= slackShare*load.Total {
			break
		}
	}
	return nil
}

func (l Load) calm() bool { return l.Busy <= calmShare*l.Total }

// mayJoin reports whether a trial is the next to run beside the others. It passes
// those that must run alone, as they have to wait for the others to end anyway. The caller has the lock.
func (p *Pool) mayJoin(s *Seat) bool {
	next := slices.IndexFunc(p.queue, func(s *Seat) bool { return !s.alone && !p.cpuBound[s.kind] })
	if next < 0 || p.queue[next] != s || len(p.seats) >= p.size || slices.ContainsFunc(p.seats, (*Seat).needsQuiet) {
		return false
	}
	// Memory for one more cluster stays free, as those that run may still grow.
	free, err := p.freeMemory()
	return err == nil && free >= 2*clusterMemory
}

func (s *Seat) needsQuiet() bool {
	return s.alone || !s.launched && time.Until(s.due) < startRoom
}

// seat lets a trial in if it is the first to wait for an empty pool, or if it may join the others.
func (p *Pool) seat(s *Seat, calm bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.seats) == 0 && p.queue[0] != s || len(p.seats) > 0 && (!calm || !p.mayJoin(s)) {
		return false
	}
	s.alone = s.alone || p.cpuBound[s.kind]
	p.seats = append(p.seats, s)
	for _, seat := range p.seats {
		seat.shared = seat.shared || len(p.seats) > 1
	}
	return true
}

func without(seats []*Seat, s *Seat) []*Seat {
	return slices.DeleteFunc(seats, func(other *Seat) bool { return other == s })
}

// Up says that the cluster has started, and how long it is until the launch.
func (s *Seat) Up(wait time.Duration) { s.update(func() { s.due = time.Now().Add(wait) }) }

// Launched says that the pods are on their way.
func (s *Seat) Launched() { s.update(func() { s.launched = true }) }

// MarkCPUBound says that trials of this kind must run alone.
func (s *Seat) MarkCPUBound() { s.update(func() { s.pool.cpuBound[s.kind] = true }) }

// Leave frees the seat, and reports whether another trial ran at the same time.
func (s *Seat) Leave() (shared bool) {
	s.update(func() { s.pool.seats, shared = without(s.pool.seats, s), s.shared })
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
