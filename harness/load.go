package harness

import (
	"cmp"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/pool"
)

// A loadMeter finds out whether a trial competed with other work for the CPUs. A
// cluster that fills the machine by itself is a result, and is not flagged.
type loadMeter struct {
	read func() (cpuReading, bool)
	// accounted is set if the readings tell the cluster's own share.
	accounted bool
	// yielding reports whether a cluster that yields the CPUs to this one has been starting since then.
	yielding func(since time.Time) bool

	first, last        cpuReading
	samples, contended int
}

type cpuReading struct {
	at  time.Time
	all pool.CPU
	// cluster is in CPU seconds since some earlier moment.
	cluster float64
}

func newLoadMeter(c cluster.Cluster, parallel int, seat *pool.Seat) *loadMeter {
	account, accounted := c.(cluster.CPUAccount)
	// Only a cluster that has a cgroup of its own can yield.
	yielding := func(since time.Time) bool { return accounted && seat.OtherStarted(since) }
	return &loadMeter{accounted: accounted, yielding: yielding, read: func() (cpuReading, bool) {
		// Where a cluster's share is unknown, only side-by-side trials are suspect.
		if c.Access().Shared || !accounted && parallel == 1 {
			return cpuReading{}, false
		}
		all, err := pool.ReadCPU()
		reading := cpuReading{at: time.Now(), all: all}
		if err != nil || !accounted {
			return reading, err == nil
		}
		used, err := account.CPUTime()
		reading.cluster = used.Seconds()
		return reading, err == nil
	}}
}

// Time counts as contended when the machine is nearly full, so that processes
// wait for a CPU, and other work takes more of it than podstall's own watching does.
const (
	fullShare   = 0.9
	othersShare = 0.2
)

// sample judges the time since the last call.
func (m *loadMeter) sample() {
	now, ok := m.read()
	if !ok {
		return
	}
	if load := now.all.Since(m.last.all); !m.last.at.IsZero() && load.Total > 0 {
		others := load.Busy - (now.cluster - m.last.cluster)
		m.samples++
		if load.Busy >= fullShare*load.Total && others >= othersShare*load.Total && !m.yielding(m.last.at) {
			m.contended++
		}
	}
	m.first, m.last = cmp.Or(m.first, now), now
}

// saturated reports whether a fifth of the trial was contended.
func (m *loadMeter) saturated() bool {
	return m.contended > 0 && m.contended*5 >= m.samples
}

const (
	// boundCPUs is the mean load, from the launch, at which a cluster counts as CPU-bound.
	boundCPUs = 0.5
	// shortestWait is the time below which starting the pods, and not a timer, may decide a trial's times.
	shortestWait = 8 * time.Second
)

// cpuBound reports whether the cluster kept the CPUs busy, or hardly waited.
func (m *loadMeter) cpuBound() bool {
	took := m.last.at.Sub(m.first.at)
	return m.accounted && (took < shortestWait || m.last.cluster-m.first.cluster >= boundCPUs*took.Seconds())
}
