package measure

import (
	"math"
)

// endSlack allows for the rounding of readings' times.
const endSlack = 0.01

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
func growth(counter *Series, end float64) (v Value, measured bool) {
	for _, span := range counter.Spans() {
		if span.Now.At <= 0 {
			continue
		}
		measured = true
		if v.High += span.Gain(); span.Was.At >= -Slack {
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
func highest(gauge *Series) (v Value, measured bool) {
	v = atLeast(0)
	for _, p := range gauge.Points {
		if p.At >= -Slack {
			v.Low, measured = max(v.Low, p.Value), measured || p.At > 0
		}
	}
	return v, measured
}
