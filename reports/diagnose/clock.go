package diagnose

import (
	"math"
	"time"

	"github.com/podstall/podstall/reports/diagnose/read"
)

// The evidence has three clocks, all in seconds. kubectl's ages count back from zero,
// a log's times without a year lie in the year 2000, and the rest are Unix times.
const ages, yearless, unix = 0, 1, 2

func clockOf(at float64) int {
	const year2005 = 1_104_537_600
	if at <= 0 {
		return ages
	} else if at < year2005 {
		return yearless
	}
	return unix
}

const (
	day = 86400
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
	return seconds, m.order > 0 && other.order > 0 && clockOf(m.at) == clockOf(other.at) && math.Abs(seconds) < now.at
}

func (m moment) after(other moment) bool {
	if seconds, ok := m.since(other); ok && seconds != 0 {
		return seconds > 0
	}
	return m.order > other.order
}

// String is empty for a moment that has no time.
func (m moment) String() string {
	switch {
	case m == now:
		return "at the end of the evidence"
	case m.order == 0 || math.IsNaN(m.at):
		return ""
	case clockOf(m.at) == ages:
		return span(max(-m.at, 1)) + " before the end of the evidence"
	case clockOf(m.at) == yearless:
		return time.Unix(int64(m.at), 0).UTC().Format("Jan 2 15:04:05")
	}
	return time.Unix(int64(m.at), 0).UTC().Format(time.RFC3339)
}

// lastTimes holds the latest time on each clock, or zero.
type lastTimes [3]float64

func (l *lastTimes) see(at float64) { l[clockOf(at)] = later(l[clockOf(at)], at) }

// since returns how long the evidence goes on after a time, or zero if that is not known.
func (l *lastTimes) since(at float64) float64 { return later(0, l[clockOf(at)]-at) }

// add sees a message's time. In a log without years, it first puts January after December.
func (l *lastTimes) add(m *read.Message) {
	if gap := l[yearless] - m.Last; clockOf(m.Last) == yearless && l[yearless] > 0 && math.Abs(gap) > 300*day {
		shift := math.Copysign(366*day, gap)
		m.First, m.Last = m.First+shift, m.Last+shift
	}
	l.see(m.Last)
}

// later is max, but for a second time that may be NaN.
func later(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}
