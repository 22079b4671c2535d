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
)

const (
	// clusterMemory is what a cluster of one node and a few pods takes, with some to spare.
	clusterMemory = 768 << 20
	// trialsPerCPU keeps half of the machine free, as a waiting cluster takes about a tenth of a CPU.
	trialsPerCPU = 4
	// calmShare of the machine may be busy, over calmWindow, for a trial to be
	// added. The rest is for its start, which keeps more than one CPU busy.
	calmShare  = 0.5
	calmWindow = 500 * time.Millisecond
	// slackShare of the machine may be busy, over slackWindow, for AwaitSlack to return.
	slackShare  = 0.7
	slackWindow = time.Second
	// startRoom is kept free before another trial's launch: more than a cluster
	// takes to start and be set up.
	startRoom = 10 * time.Second
	// launchRoom is kept free after the launch of a new kind of trial. One whose
	// pods start at once has ended by then, and need not be repeated.
	launchRoom = 1500 * time.Millisecond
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
	kinds        map[string]habit
}

// A habit is what the trials of one kind were seen to do.
type habit int

const (
	unknown habit = iota
	waits
	cpuBound
)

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
		turn: semaphore.NewWeighted(1), kinds: map[string]habit{},
	}
}

// Size is the most trials that the pool ever runs at once.
func (p *Pool) Size() int { return p.size }

// Room is how many small clusters fit into the memory that is free now.
func (p *Pool) Room() int {
	free, _ := p.freeMemory() // Zero gives the one seat.
	return max(1, int(free/clusterMemory)-1)
}

// Admit waits until a trial may start. Trials of one kind have the same workload and cluster.
// One that is to run alone waits until the pool is empty, and keeps others out.
func (p *Pool) Admit(ctx context.Context, kind string, alone bool) (*Seat, error) {
	s := &Seat{pool: p, kind: kind, alone: alone}
	s.update(func() { p.queue = append(p.queue, s) })
	defer s.update(func() { p.queue = without(p.queue, s) })
	// The machine must be calm for a whole window in which the other trials could
	// share it: the load before a launch says nothing about the load after it.
	recent := window{read: p.readCPU, length: calmWindow}
	for !p.seat(s, recent.busyAtMost(calmShare)) {
		if err := recent.advance(ctx); err != nil {
			return nil, err
		}
		s.update(func() {
			if !p.mayJoin(s) {
				recent.readings = nil
			}
		})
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
	recent := window{read: p.readCPU, length: slackWindow}
	for began := time.Now(); time.Since(began) < limit() && !recent.busyAtMost(slackShare); {
		if err := recent.advance(ctx); err != nil {
			return err
		}
	}
	return nil
}

// mayJoin reports whether a trial is the next to run beside the others. The caller has the lock.
func (p *Pool) mayJoin(s *Seat) bool {
	if p.next() != s || len(p.seats) >= p.size || slices.ContainsFunc(p.seats, (*Seat).needsQuiet) {
		return false
	}
	// Memory for one more cluster stays free, as those that run may still grow.
	free, err := p.freeMemory()
	return err == nil && free >= 2*clusterMemory
}

// next skips the trials that must run alone, because they wait for an empty pool anyway. It prefers a kind
// that is already running. A new kind may be CPU-bound, and its trial would then have to be repeated.
func (p *Pool) next() (next *Seat) {
	for _, s := range p.queue {
		switch {
		case s.alone || p.kinds[s.kind] == cpuBound:
		case slices.ContainsFunc(p.seats, func(seated *Seat) bool { return seated.kind == s.kind }):
			return s
		case next == nil:
			next = s
		}
	}
	return next
}

// seat lets a trial in if it is the first to wait for an empty pool, or if it may join the others.
func (p *Pool) seat(s *Seat, calm bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.seats) == 0 && p.queue[0] != s || len(p.seats) > 0 && (!calm || !p.mayJoin(s)) {
		return false
	}
	for _, other := range p.seats {
		s.shared, other.shared = true, true
		if !other.launched.IsZero() {
			p.kinds[other.kind] = max(p.kinds[other.kind], waits)
		}
	}
	s.alone = s.alone || p.kinds[s.kind] == cpuBound
	p.seats = append(p.seats, s)
	return true
}

func without(seats []*Seat, s *Seat) []*Seat {
	return slices.DeleteFunc(seats, func(other *Seat) bool { return other == s })
}
