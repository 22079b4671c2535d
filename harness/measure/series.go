package measure

import (
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
)

const (
	// slack is how many seconds before the launch or a stop a reading may be taken
	// and still count for it. Reading all of a busy cluster's components takes about that long.
	slack = 2.0
	// bornSlack allows for a start time that varies between scrapes, because it is derived
	// from the boot time in whole seconds.
	bornSlack = 1.5
	// endSlack allows for the rounding of readings' times.
	endSlack = 0.01
)

// A Series holds one component's readings of a counter or a gauge, in order of
// time. It is the one place that decides what a restart does to a counter.
type Series struct {
	Points []Point
	// BeforeStops is Evidence.BeforeStops. Without it, a reading counts as the one
	// taken for a stop if it is recent enough.
	BeforeStops []float64

	outages []results.Outage
	// shared is set if several processes may answer at one address.
	shared bool
}

// A Point is a reading, with the start of the process that gave it, or 0 if that is not known.
type Point struct {
	results.Reading
	Born float64
}

// NewSeries returns an empty series for a component, given all of a trial's
// outages. The machine may be empty if the component's name is unique.
func NewSeries(outages []results.Outage, machine, component string) *Series {
	s := Series{shared: strings.HasPrefix(component, results.ComponentAPIServer)}
	for _, o := range outages {
		if o.Component == component && (machine == "" || o.Machine == machine) {
			s.outages = append(s.outages, o)
		}
	}
	return &s
}

// Add reports whether it took the reading. It skips a value that could not be
// read, and one from inside an outage, which may be the old process's or the new one's.
func (s *Series) Add(at, born float64, value *float64) bool {
	during := func(o results.Outage) bool { return o.From < at && (o.To == nil || at < *o.To) }
	if value == nil || slices.ContainsFunc(s.outages, during) {
		return false
	}
	s.Points = append(s.Points, Point{results.Reading{At: at, Value: *value}, born})
	return true
}

// AddAll adds readings that do not say which process gave them.
func (s *Series) AddAll(readings []results.Reading) *Series {
	for _, r := range readings {
		s.Add(r.At, 0, &r.Value)
	}
	return s
}

// A Span lies between two readings of a counter.
type Span struct {
	Was, Now Point
	// Complete is set if the two readings account for all that happened between them.
	Complete bool

	restarted, unrelated bool
}

// Spans yields each span of a counter, with the index of the point that ends it.
func (s *Series) Spans() iter.Seq2[int, Span] {
	return func(yield func(int, Span) bool) {
		for i := 1; i < len(s.Points); i++ {
			if !yield(i, s.span(s.Points[i-1], s.Points[i])) {
				return
			}
		}
	}
}

func (s *Series) span(was, now Point) Span {
	var stops []float64
	for _, o := range s.outages {
		if was.At <= o.From && o.From < now.At {
			stops = append(stops, o.From)
		}
	}
	span := Span{Was: was, Now: now}
	switch {
	// A reading that arrived late may still be the old process's.
	case len(stops) > 0 && (now.Born == 0 || Restarted(was.Born, now.Born)):
		// A restart loses what was counted since the last reading, unless that was just before the stop.
		span.restarted, span.Complete = true, len(stops) == 1 && s.standsFor(was.At, stops[0])
	case now.Value >= was.Value && !Restarted(was.Born, now.Born):
		span.Complete = true
	case s.shared:
		// Behind a load balancer, the other process may have counted for months.
		span.unrelated = true
	default:
		span.restarted = true
	}
	return span
}

// standsFor reports whether a reading is the one that was taken for a stop.
func (s *Series) standsFor(at, stop float64) bool {
	later := func(asked float64) bool { return at < asked && asked <= stop }
	return at >= stop-slack && !slices.ContainsFunc(s.BeforeStops, later)
}

// base returns the one of a span's two samples that growth counts from, or
// zero after a restart.
func base[T any](s Span, was, now T) (zero T) {
	switch {
	case s.restarted:
		return zero
	case s.unrelated:
		return now
	}
	return was
}

// Gain is what the counter is known to have gained. Unless the span is
// Complete, it may have gained any amount more.
func (s Span) Gain() float64 { return s.Now.Value - base(s, s.Was.Value, s.Now.Value) }

// Gained returns what a counter is known to have gained, and in how long, over
// the spans that overlap a time.
func (s *Series) Gained(from, to float64) (gained, elapsed float64) {
	for _, span := range s.Spans() {
		if span.Now.At > from && span.Was.At < to && !span.unrelated {
			gained, elapsed = gained+span.Gain(), elapsed+span.Now.At-span.Was.At
		}
	}
	return gained, elapsed
}

// Accumulated returns what a counter is known to have gained by each reading.
func (s *Series) Accumulated() []results.Reading {
	sums := make([]results.Reading, len(s.Points))
	for i, p := range s.Points {
		sums[i].At = p.At
	}
	for i, span := range s.Spans() {
		sums[i].Value = sums[i-1].Value + span.Gain()
	}
	return sums
}

// Restarted reports whether two start times are those of different processes.
func Restarted(was, now float64) bool { return math.Abs(now-was) > bornSlack }

// KubeletCPU returns the CPU time of a node's kubelet. The provider's meter is
// preferred to the kubelet's own metrics: it is read more often, and counts mount(8) too.
func KubeletCPU(outages []results.Outage, processes []results.Process, k results.Kubelet) *Series {
	s := NewSeries(outages, k.Node, results.ComponentKubelet)
	for _, p := range processes {
		if p.Machine == k.Node && p.Component == results.ComponentKubelet {
			return s.AddAll(p.CPUSeconds)
		}
	}
	for _, sample := range k.Samples {
		s.Add(sample.At, sample.Born, sample.CPUSeconds)
	}
	return s
}

// ServerCounter returns a counter of the nth API server, counting from 1.
func ServerCounter(outages []results.Outage, n int, samples []results.APIServerSample,
	counter func(results.APIServerSample) float64,
) (s *Series, taken []results.APIServerSample) {
	s = NewSeries(outages, "", results.APIServerName(n))
	for _, sample := range samples {
		if s.Add(sample.At, sample.Born, new(counter(sample))) {
			taken = append(taken, sample)
		}
	}
	return s, taken
}

// covers reports whether the readings account for all of a trial that ran until end.
func covers(s *Series, end float64) bool {
	for _, span := range s.Spans() {
		if span.Now.At > 0 && !span.Complete {
			return false
		}
	}
	return len(s.Points) > 0 && s.Points[0].At <= 0 && s.Points[len(s.Points)-1].At >= end-endSlack
}

// growth is how much a counter grew from the launch to the end. A stretch that
// the readings do not account for widens the value, and never counts as zero.
func growth(counter *Series, end float64) (v stats.Range, measured bool) {
	for _, span := range counter.Spans() {
		if span.Now.At <= 0 {
			continue
		}
		measured = true
		if v.High += span.Gain(); span.Was.At >= -slack {
			v.Low += span.Gain()
		}
	}
	if !covers(counter, end) {
		v.High = math.Inf(1)
	}
	return v, measured
}

// highest is the highest reading from the launch on. A gauge may have been
// higher between two readings, so it is a lower bound.
func highest(gauge *Series) (v stats.Range, measured bool) {
	v = stats.AtLeast(0)
	for _, p := range gauge.Points {
		if p.At >= -slack {
			v.Low, measured = max(v.Low, p.Value), measured || p.At > 0
		}
	}
	return v, measured
}
