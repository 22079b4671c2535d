package diagnose

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness/results"
)

// recorded lists trials of real clusters, and all the causes that each must
// give, in order. `make test-causes` provokes them afresh.
var recorded = []struct {
	name string
	want []finding.Cause
	// alone is what the log of the kubelet, or else the operator, gives by itself.
	alone []finding.Cause
}{
	{"healthy", nil, nil},
	{"throttling-1.20.3", []finding.Cause{throttling}, []finding.Cause{throttling}},
	{"relist-1.21.2", []finding.Cause{relist, throttling}, []finding.Cause{relist, throttling}},
	{"throttling-1.22.4", []finding.Cause{throttling}, []finding.Cause{throttling}},
	// Waits of a fifth of a second are not logged.
	{"claims", []finding.Cause{claimQueue}, nil},
	{"missing", []finding.Cause{missingObject}, []finding.Cause{missingObject}},
	// A log says nothing of CPU.
	{"cpu", []finding.Cause{cpuBound}, nil},
	// The waits are too short to be logged, yet a higher limit cut p95 from 18 s to 3.5 s.
	{"subpaths", []finding.Cause{cpuBound, throttling}, nil},
	{"denial", []finding.Cause{nodeDenial}, []finding.Cause{nodeDenial}},
	{"slow-server", []finding.Cause{slowServer}, []finding.Cause{unknown}},
	{"shedding-server", []finding.Cause{slowServer}, []finding.Cause{unknown}},
	// Six thousand volumes, but other work left the kubelet 4% of a core.
	{"starved-machine", []finding.Cause{unknown}, []finding.Cause{unknown}},
	{"unschedulable", []finding.Cause{"unschedulable"}, nil},
	{"image", []finding.Cause{"image-pull"}, []finding.Cause{"image-pull"}},
	{"sandbox", []finding.Cause{"sandbox-failure"}, []finding.Cause{"sandbox-failure"}},
	{"hung", []finding.Cause{lockHeld, lockHeld}, []finding.Cause{lockHeld, lockHeld}},
	{"nested", []finding.Cause{lockHeld}, []finding.Cause{lockHeld}},
	// The log does not name the pod that loses, so a leak looks like a hold.
	{"leaked", []finding.Cause{lockLeaked}, []finding.Cause{lockHeld}},
	{"starved", []finding.Cause{poolStarved}, nil},
	{"mute", []finding.Cause{watchSilent}, nil},
}

func TestRecordedTrials(t *testing.T) {
	for _, tt := range recorded {
		t.Run(tt.name, func(t *testing.T) {
			trial := load(t, tt.name)
			d, err := Trial(trial)
			check(t, err)
			wantCauses(t, d, tt.want...)

			log, err := trial.Open(results.LogName("host", "operator"))
			if err != nil {
				log, err = trial.Open(results.LogName("node-1", "kubelet"))
			}
			check(t, err)
			defer log.Close()
			wantCauses(t, diagnose(t, log), tt.alone...)
		})
	}
}

func TestTwoCausesOfOneWaitDoNotRuleEachOtherOut(t *testing.T) {
	for _, name := range []string{"subpaths", "relist-1.21.2"} {
		d, err := Trial(load(t, name))
		check(t, err)
		for _, f := range d.Findings {
			for _, out := range f.RuledOut {
				if slices.Contains(causes(d), out.Cause) {
					t.Errorf("%s: %s rules out %s, which is named too", name, f.Cause, out.Cause)
				}
			}
		}
	}
}

func TestSubPathsShowInTheSummary(t *testing.T) {
	d, err := Trial(load(t, "subpaths"))
	check(t, err)
	wantText(t, d, "waited, with a mount table of up to 2,531 entries.")
}

// A version may be cited, but must not decide.
func TestVersionsDoNotDecide(t *testing.T) {
	for name, version := range map[string]string{"relist-1.21.2": "1.34.3", "throttling-1.22.4": "1.21.2"} {
		trial := load(t, name)
		before, err := Trial(trial)
		check(t, err)
		trial.Variant, trial.Versions.Kubelet, trial.Nodes[0].Kubelet = version, version, version
		after, err := Trial(trial)
		check(t, err)
		wantCauses(t, after, causes(before)...)
	}
}

func TestRecordedPhases(t *testing.T) {
	for _, tt := range recorded {
		trial := load(t, tt.name)
		all, err := phase.Of(trial)
		check(t, err)
		for i, spans := range all {
			wantGapless(t, &trial.Pods[i], spans)
		}
	}
	for name, want := range map[string]phase.Phase{
		"throttling-1.22.4": phase.Volumes, "relist-1.21.2": phase.Volumes, "claims": phase.Volumes, "missing": phase.Volumes,
		"unschedulable": phase.Scheduling, "sandbox": phase.Sandbox, "image": phase.Pull, "hung": phase.Gates,
	} {
		all, err := phase.Of(load(t, name))
		check(t, err)
		longest := slices.MaxFunc(slices.Concat(all...), func(a, b phase.Span) int { return int(math.Round((a.To - a.From) - (b.To - b.From))) })
		if longest.Phase != want {
			t.Errorf("%s: the longest phase is %v, want %s", name, longest, want)
		}
	}
}

func TestRecordedCharts(t *testing.T) {
	charts, err := Charts(load(t, "throttling-1.22.4"))
	check(t, err)
	last := map[string]float64{}
	for _, s := range charts {
		last[s.Name] = s.Points[len(s.Points)-1].Value
	}
	if len(charts) != 3 || last["LISTs of secrets and ConfigMaps"] != 600 || last["Volumes mounted"] != 600 || !slices.ContainsFunc(charts[0].Points, func(r results.Reading) bool { return r.Value > 90 }) {
		t.Errorf("want a wait of over 90 s, 600 LISTs and 600 mounts; got %v", charts)
	}
}

func TestRunMergesRounds(t *testing.T) {
	slow, stuck := *load(t, "throttling-1.22.4"), *load(t, "relist-1.21.2")
	slow.Variant, stuck.Variant = "v", "v"
	stuck.Round = 2
	broken := results.Trial{Variant: "v", Round: 3, InvalidReason: "etcd died"}
	d, err := Run(&results.Run{Trials: []results.Trial{slow, stuck, broken}}, "")
	check(t, err)
	wantCauses(t, d, relist, throttling)
	if diff := cmp.Diff([][]int{{2}, {1, 2}}, mapped(d.Findings, func(f finding.Finding) []int { return f.Rounds })); diff != "" {
		t.Error(diff)
	}
	if len(d.Notes) != 1 || !strings.Contains(d.Notes[0], "etcd died") {
		t.Errorf("notes: %q", d.Notes)
	}
	if _, err := Run(&results.Run{Trials: []results.Trial{broken}}, ""); err == nil {
		t.Error("a run without a valid trial passed for healthy")
	}
}

func load(t testing.TB, name string) *results.Trial {
	t.Helper()
	run, err := results.Load(filepath.Join("testdata", "trials", name))
	check(t, err)
	return &run.Trials[0]
}

// These were recorded from bugs of the kubelet, a node that was away, and a slow network plugin.
func TestTheWrongPartyIsNotBlamed(t *testing.T) {
	for name, want := range map[string]struct {
		cause           finding.Cause
		component, says string
	}{
		"deleted-while-pulling": {"stuck-terminating", "kubelet", `in the phase "pull"`},
		"sidecar-not-stopped":   {"stuck-terminating", "", "does not show whether the kubelet was late"},
		"start-not-retried":     {"start-not-retried", "kubelet", "runtime is briefly away"},
		"node-not-read":         {"apiserver-unreachable", "kubelet", "its own Node"},
		"node-not-ready":        {"node-not-ready", "node", "turned web-0 unready"},
		"slow-network-plugin":   {"sandbox-slow", "network plugin", "signal: killed"},
	} {
		t.Run(name, func(t *testing.T) {
			trial := load(t, name)
			trial.Reproduced = new(name != "slow-network-plugin")
			d, err := Trial(trial)
			check(t, err)
			wantCauses(t, d, causes(d)...)
			if len(d.Findings) == 0 || d.Findings[0].Cause != want.cause || d.Findings[0].Component != want.component {
				t.Fatalf("want %+v, got:\n%s", want, text(d))
			}
			wantText(t, d, want.says)
			for _, f := range d.Findings {
				if slices.Contains([]string{"workload", "kube-scheduler", "container runtime"}, f.Component) {
					t.Errorf("%s is blamed:\n%s", f.Component, text(d))
				}
			}
		})
	}
}

func TestAnEvictionIsNamedThoughNoPodWaited(t *testing.T) {
	d, err := Trial(load(t, "evicted"))
	check(t, err)
	wantCauses(t, d, "evicted")
}

func TestAnErrorThatHeldAStartUpIsNotSaidToHaveComeAfterIt(t *testing.T) {
	d, err := Trial(load(t, "secret-made-late"))
	check(t, err)
	wantCauses(t, d, missingObject)
	wantText(t, d, "That wait has ended")
}

func TestAProbesDelayIsNamedAndNoKubeletSettingIsTried(t *testing.T) {
	trial := load(t, "probe-slow")
	spans, err := phase.Of(trial)
	check(t, err)
	if longest, seconds := phase.Longest(spans[0]); longest != phase.Probes || seconds < 15 {
		t.Errorf("the phases are %v", spans[0])
	}
	d, err := Trial(trial)
	check(t, err)
	wantCauses(t, d, "probe-slow")
	changes, err := Changes(trial)
	check(t, err)
	if len(changes) != 1 || changes[0].Name != "earlier-probes" {
		t.Errorf("got %+v", changes)
	}
}
