package diagnose

import (
	"math"
	"slices"
	"time"

	"github.com/podstall/podstall/reports/diagnose/read"
)

// The evidence has three clocks, all in seconds. kubectl's ages count back from zero,
// a log's times without a year lie in the year 2000, and the rest are Unix times.
const (
	day = 86400
	// otherClock is a distance that only two kinds of clock have between them.
	otherClock = 5 * 365 * day
	year2000   = 946_684_800
	// agesStep is how far two ages can be from their true distance: kubectl gives whole minutes from ten on.
	agesStep = 60
	// recent is twice the kubelet's longest back-off, with a margin. What has not recurred in that time has ended.
	recent = 2 * podPause
)

// A moment places a message: by its time where two have one clock, and else by
// its place in the input. The zero moment is never.
type moment struct {
	at    float64
	order int
}

// now is the moment of a status, which is later than all that led to it.
var now = moment{math.Inf(1), math.MaxInt}

// since returns how long after another a moment came, if their clocks can tell.
func (m moment) since(other moment) (seconds float64, ok bool) {
	seconds = m.at - other.at
	return seconds, m.order > 0 && other.order > 0 && math.Abs(seconds) < otherClock
}

func (m moment) after(other moment) bool {
	if seconds, ok := m.since(other); ok && seconds != 0 {
		return seconds > 0
	}
	return m.order > other.order
}

// String is empty for a moment that has no time.
func (m moment) String() string {
	switch at := time.Unix(int64(m.at), 0).UTC(); {
	case m == now:
		return "at the end of the evidence"
	case m.order == 0 || math.IsNaN(m.at):
		return ""
	case m.at <= 0:
		return span(max(-m.at, 1)) + " before the end of the evidence"
	case m.at < year2000+otherClock:
		return at.Format("Jan 2 15:04:05")
	default:
		return at.Format(time.RFC3339)
	}
}

// lastTimes holds the latest time on each clock.
type lastTimes []float64

func (l lastTimes) clock(at float64) int {
	return slices.IndexFunc(l, func(last float64) bool { return math.Abs(last-at) < otherClock })
}

func (l *lastTimes) see(at float64) {
	if i := l.clock(at); i >= 0 {
		(*l)[i] = max((*l)[i], at)
	} else if !math.IsNaN(at) {
		*l = append(*l, at)
	}
}

// since returns how long the evidence goes on after a time, or zero if that is not known.
func (l lastTimes) since(at float64) float64 {
	if i := l.clock(at); i >= 0 {
		return l[i] - at
	}
	return 0
}

// add sees a message's time. In a log without years, it first puts January after December.
func (l *lastTimes) add(m *read.Message) {
	if gap := l.since(m.Last); math.Abs(m.Last-year2000) < otherClock && math.Abs(gap) > 300*day {
		shift := math.Copysign(366*day, gap)
		m.First, m.Last = m.First+shift, m.Last+shift
	}
	l.see(m.Last)
}
