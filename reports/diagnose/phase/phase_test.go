package phase

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
)

func TestSplit(t *testing.T) {
	at := func(s float64) *float64 { return &s }
	started := results.Pod{UID: "u", Node: "n", Scheduled: at(1), Started: at(10), RuntimeStarted: at(6), Ready: at(10)}
	gated := started
	gated.Gates, gated.Ready = []results.Gate{{Opened: at(12)}, {Opened: at(19)}}, at(20)
	stuck := results.Pod{UID: "u", Node: "n", Scheduled: at(1), ObservedFor: 60}
	for _, tt := range []struct {
		name    string
		pod     results.Pod
		runtime milestones
		want    []Span
	}{
		{"all is known", gated, milestones{asked: at(4), made: at(5), containers: []container{{asked: 6, started: at(6.5)}}}, []Span{
			{Scheduling, 0, 1}, {Volumes, 1, 4}, {Sandbox, 4, 5}, {Containers, 5, 6.5},
			{StatusLag, 6.5, 10}, {Gates, 10, 19}, {StatusLag, 19, 20},
		}},
		{"no runtime log", started, milestones{runtimeStarted: at(6)}, []Span{{Scheduling, 0, 1}, {Unattributed, 1, 7}, {StatusLag, 7, 10}}},
		{"never scheduled", results.Pod{UID: "u", ObservedFor: 60}, milestones{}, []Span{{Scheduling, 0, 60}}},
		{"never created", results.Pod{ObservedFor: 60}, milestones{}, []Span{{Admission, 0, 60}}},
		{"stuck, with no word why", stuck, milestones{}, []Span{{Scheduling, 0, 1}, {Unattributed, 1, 60}}},
		{"stuck on a mount", stuck, milestones{lastWord: Volumes}, []Span{{Scheduling, 0, 1}, {Volumes, 1, 60}}},
		{"a webhook's wait", results.Pod{UID: "u", Due: at(2), Created: 10, ObservedFor: 60}, milestones{}, []Span{{Admission, -8, 0}, {Scheduling, 0, 60}}},
		{"stuck on the sandbox", stuck, milestones{asked: at(2)}, []Span{{Scheduling, 0, 1}, {Volumes, 1, 2}, {Sandbox, 2, 60}}},
	} {
		if diff := cmp.Diff(tt.want, split(&tt.pod, tt.runtime)); diff != "" {
			t.Errorf("%s: %s", tt.name, diff)
		}
	}
}

// Clocks disagree, so any times in any order must give a whole, ordered split.
func TestSplitIsGapless(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := func() *float64 { return rapid.Ptr(rapid.Float64Range(0, 100), true).Draw(t, "time") }
		skewed := func() *float64 { return rapid.Ptr(rapid.Float64Range(-200, 200), true).Draw(t, "node's time") }
		p := results.Pod{
			UID: "u", Scheduled: at(), SandboxReady: at(), Started: at(), Initialized: at(), Ready: at(),
			Gates: []results.Gate{{Opened: at()}}, ObservedFor: 100,
		}
		end := 0.0
		sure := func() float64 { return rapid.Float64Range(-200, 200).Draw(t, "node's time") }
		for _, s := range split(&p, milestones{
			attached: skewed(), asked: skewed(), made: skewed(), refused: skewed(), runtimeStarted: skewed(),
			containers: []container{{sure(), skewed(), nil}, {sure(), skewed(), &pull{sure(), sure(), sure()}}},
		}) {
			if s.From != end || s.To <= s.From {
				t.Fatalf("%v leaves a gap, or is empty", s)
			}
			end = s.To
		}
		if p.Ready != nil && end != *p.Ready || p.Ready == nil && end != p.ObservedFor {
			t.Fatalf("the spans end at %v", end)
		}
	})
}
