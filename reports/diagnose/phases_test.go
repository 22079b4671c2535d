package diagnose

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
		name        string
		pod         results.Pod
		runtime     milestones
		mountFailed bool
		want        []Span
	}{
		{"all is known", gated, milestones{at(4), at(5), at(6.5)}, false, []Span{
			{PhaseScheduling, 0, 1}, {PhaseVolumes, 1, 4}, {PhaseSandbox, 4, 5}, {PhaseContainers, 5, 6.5},
			{PhaseStatusLag, 6.5, 10}, {PhaseGates, 10, 19}, {PhaseStatusLag, 19, 20},
		}},
		{"no runtime log", started, milestones{}, false, []Span{{PhaseScheduling, 0, 1}, {PhaseUnattributed, 1, 7}, {PhaseStatusLag, 7, 10}}},
		{"never scheduled", results.Pod{UID: "u", ObservedFor: 60}, milestones{}, false, []Span{{PhaseScheduling, 0, 60}}},
		{"never created", results.Pod{ObservedFor: 60}, milestones{}, false, []Span{{PhaseUnattributed, 0, 60}}},
		{"stuck, with no word why", stuck, milestones{}, false, []Span{{PhaseScheduling, 0, 1}, {PhaseUnattributed, 1, 60}}},
		{"stuck on a mount", stuck, milestones{}, true, []Span{{PhaseScheduling, 0, 1}, {PhaseVolumes, 1, 60}}},
		{"stuck on the sandbox", stuck, milestones{asked: at(2)}, true, []Span{{PhaseScheduling, 0, 1}, {PhaseVolumes, 1, 2}, {PhaseSandbox, 2, 60}}},
	} {
		if diff := cmp.Diff(tt.want, split(&tt.pod, tt.runtime, tt.mountFailed)); diff != "" {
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
			UID: "u", Scheduled: at(), SandboxReady: at(), Started: at(), RuntimeStarted: skewed(), Ready: at(),
			Gates: []results.Gate{{Opened: at()}}, ObservedFor: 100,
		}
		wantGapless(t, &p, split(&p, milestones{skewed(), skewed(), skewed()}, rapid.Bool().Draw(t, "failed")))
	})
}

func FuzzRuntimeLog(f *testing.F) {
	f.Add(`time="2025-03-11T14:00:00.5+01:00" level=info msg="RunPodSandbox for &PodSandboxMetadata{Name:p,Uid:u,} returns sandbox id \"s\""`)
	f.Fuzz(func(t *testing.T, line string) {
		log := runtimeLog{byUID: map[string]*runtimeTimes{}, owners: map[string]*runtimeTimes{}}
		log.add(line)
		for _, times := range log.byUID {
			if times.made != 0 && times.made != times.asked {
				t.Errorf("one line gave two times: %+v", times)
			}
		}
	})
}
