package phase

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// launch is when the pods below are created and scheduled, in Unix seconds.
const launch = 1000

// startOf is a pod that got its sandbox at once, and was asked to pull an image.
// It has a container from a time on, or never if that is zero.
func startOf(image string, container float64) *start {
	s := &start{
		Pod: &results.Pod{UID: "u", Node: "n", Scheduled: new(0.0), ObservedFor: 60}, origin: launch,
		calls:  &read.Calls{Asked: launch, Made: launch + 1, Tries: 1},
		events: podEvents{scheduled: launch, lags: []float64{0}, pulling: map[string]float64{image: launch + 0.5}, lastWord: Pull},
	}
	if container > 0 {
		s.calls.Containers = []*read.Container{{Asked: launch + container, Started: launch + container + 1}}
		s.Started, s.Ready, s.RuntimeStarted = new(container+2), new(container+2), new(container+1)
	}
	return s
}

func pulled(image string, from, to float64) *read.Pull {
	p := &read.Pull{Image: image, From: launch + from}
	if to > 0 {
		p.To = launch + to
	}
	return p
}

func failed(p *read.Pull) *read.Pull { p.Failed = true; return p }

func TestPulls(t *testing.T) {
	cached := startOf("", 20)
	cached.events.pulling = map[string]float64{}
	unheard := startOf("", 20)
	unheard.events.pulling = nil
	for name, c := range map[string]struct {
		pod          *start
		log          []*read.Pull
		queued, pull float64
	}{
		"alone":                   {startOf("a", 20), []*read.Pull{pulled("a:latest", 1, 20)}, 0, 19},
		"behind another":          {startOf("a", 20), []*read.Pull{pulled("b", 0, 18), pulled("a", 18, 20)}, 17, 2},
		"beside another":          {startOf("a", 20), []*read.Pull{pulled("a", 1, 19), pulled("b", 15, 20)}, 0, 18},
		"held up on the way":      {startOf("a", 20), []*read.Pull{pulled("a", 19, 20)}, 0, 19},
		"after a failure":         {startOf("a", 20), []*read.Pull{failed(pulled("a", 1, 2)), pulled("b", 10, 19), pulled("a", 19, 20)}, 0, 19},
		"with its image at hand":  {cached, []*read.Pull{pulled("b", 1, 20)}, 0, 0},
		"with its events dropped": {unheard, []*read.Pull{pulled("b", 0, 18), pulled("a", 18, 20)}, 17, 2},
		"still queued":            {startOf("a", 0), []*read.Pull{pulled("b", 0, 0)}, 59, 0},
		"still pulling":           {startOf("a", 0), []*read.Pull{pulled("b", 0, 18), pulled("a", 18, 0)}, 17, 42},
	} {
		addNode([]*start{c.pod}, newPulls(c.log), results.Tally{})
		spans := split(c.pod.Pod, c.pod.milestones)
		if Time(spans, PullQueue) != c.queued || Time(spans, Pull) != c.pull {
			t.Errorf("%s: got %v, want %g s in the queue and %g s of pull", name, spans, c.queued, c.pull)
		}
	}
}

func TestInitContainers(t *testing.T) {
	s := startOf("a", 20)
	s.InitStarted, s.Initialized, s.events.pulling["a"] = new(3.0), new(15.0), launch+14.5
	s.calls.Containers = append([]*read.Container{{Asked: launch + 1, Started: launch + 2}}, s.calls.Containers...)
	addNode([]*start{s}, newPulls([]*read.Pull{pulled("a", 15, 20)}), results.Tally{})
	want := []Span{{Sandbox, 0, 1}, {Containers, 1, 2}, {Init, 2, 15}, {Pull, 15, 20}, {Containers, 20, 21}, {StatusLag, 21, 22}}
	if diff := cmp.Diff(want, split(s.Pod, s.milestones)); diff != "" {
		t.Error(diff)
	}
}

// The kubelet's requests for sandboxes took 24 s more than the runtime saw.
func TestTimeOnTheWayToTheRuntime(t *testing.T) {
	for name, c := range map[string]struct{ logged, volumes []float64 }{
		"all alike":                 {[]float64{12, 12}, []float64{0, 0}},
		"one with slow volumes too": {[]float64{42, 12}, []float64{30, 0}},
		"one spared":                {[]float64{12, 0, 12}, []float64{0, 0, 0}},
	} {
		var starts []*start
		for _, at := range c.logged {
			s := startOf("a", 0)
			s.calls.Asked, s.calls.Made = launch+at, launch+at+1
			starts = append(starts, s)
		}
		addNode(starts, nil, results.Tally{Count: float64(len(starts)), Seconds: 24 + float64(len(starts))})
		var volumes []float64
		for _, s := range starts {
			volumes = append(volumes, Time(split(s.Pod, s.milestones), Volumes))
		}
		if diff := cmp.Diff(c.volumes, volumes, cmpopts.EquateApprox(0, 1e-9)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// A clock that is off may leave time unattributed, but moves none to another phase.
func TestSkewedClocks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wait := rapid.Float64Range(5, 200).Draw(t, "wait")
		skew := math.Copysign(rapid.Float64Range(clockSlack+1, 300).Draw(t, "skew"), rapid.Float64Range(-1, 1).Draw(t, "sign"))
		// On kind the whole cluster may be off. Elsewhere a node may be, and there is no log.
		whole := rapid.Bool().Draw(t, "whole cluster")
		phases := func(skew float64) []Span {
			s := startOf("a", wait+1)
			s.calls.Asked, s.calls.Made = launch+wait+skew, launch+wait+1+skew
			if c := s.calls.Containers[0]; whole {
				c.Asked, c.Started, s.events.scheduled = c.Asked+skew, c.Started+skew, launch+skew
			} else {
				s.calls, s.events.lags, *s.RuntimeStarted = nil, []float64{-skew}, min(*s.RuntimeStarted+skew, *s.Started)
			}
			addNode([]*start{s}, nil, results.Tally{})
			return split(s.Pod, s.milestones)
		}
		right, got := phases(0), phases(skew)
		for _, p := range All() {
			if p != Unattributed && Time(got, p) > Time(right, p)+1e-9 {
				t.Errorf("got %v, where the truth is %v", got, right)
			}
		}
	})
}
