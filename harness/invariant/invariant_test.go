package invariant

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/doctable"
	"github.com/podstall/podstall/scenarios"
)

const seeds = 50

// endingFor returns the end of a pod's life in which a flaw shows.
func endingFor(invariant, clause string) string {
	const ofFinishedPods = "exit-not-reported not-terminal wrong-phase terminal-phase-changed starts-after-end"
	switch {
	case invariant == "cleaned-up":
		return "forced"
	case slices.Contains(strings.Fields(ofFinishedPods), clause):
		return "completed"
	}
	return "deleted"
}

func clausesOf(j Judgement) (clauses []string) {
	for _, v := range j.Violations {
		clauses = append(clauses, v.Clause)
	}
	return clauses
}

func TestWellBehavedPodBreaksNothing(t *testing.T) {
	for _, ending := range []string{"deleted", "forced", "completed"} {
		for seed := range uint64(seeds) {
			m := play(seed, ending, "")
			if j := m.judge(); len(j.Violations)+len(j.Unchecked)+len(j.Pending) > 0 {
				t.Fatalf("%s, seed %d: %+v", ending, seed, j)
			}
			// Nor does it at any earlier time.
			if m.endAt(m.now * m.rand.Float64()); len(m.judge().Violations) > 0 {
				t.Fatalf("%s, seed %d, ended at %.1f s: %+v", ending, seed, m.trial.Seconds, m.judge())
			}
		}
	}
}

func TestEachFlawBreaksItsClauseFirst(t *testing.T) {
	for _, v := range All() {
		for clause := range v.Clauses {
			t.Run(v.Name+"/"+clause, func(t *testing.T) {
				for seed := range uint64(seeds) {
					j := play(seed, endingFor(v.Name, clause), clause).judge()
					if len(j.Violations) == 0 || !j.Violations[0].Matches(v.Name+"/"+clause) {
						t.Fatalf("seed %d: %+v", seed, j.Violations)
					}
					if got := j.Violations[0]; len(got.Evidence) == 0 || got.Summary == "" || got.Pod != "app-0" {
						t.Errorf("seed %d: %+v", seed, got)
					}
					if all := clausesOf(j); slices.Contains(all[1:], clause) {
						t.Errorf("seed %d: the clause is repeated in %v", seed, all)
					}
				}
			})
		}
	}
}

func TestExcuses(t *testing.T) {
	fault := func(f scenarios.Injection, length float64) func(*model) {
		return func(m *model) {
			m.scenario.Faults = []scenarios.Injection{f}
			m.trial.Faults = []results.FaultWindow{{From: m.stalledAt, To: new(m.stalledAt + length)}}
		}
	}
	outage := func(machine string) func(*model) {
		return func(m *model) {
			m.trial.Outages = append(m.trial.Outages,
				results.Outage{Machine: machine, Component: "kubelet", From: m.stalledAt})
		}
	}
	starved := func(length float64) func(*model) {
		return func(m *model) {
			m.history.Nodes[0].Unresponsive = []results.Range{{Low: m.stalledAt, High: m.stalledAt + length}}
		}
	}
	runtime := scenarios.Injection{Target: scenarios.TargetRuntime, Error: "away"}
	elsewhere := runtime
	elsewhere.Match.Batch = "other"
	registry := scenarios.Injection{Target: scenarios.TargetRegistry, Bandwidth: 1}
	slowStart := scenarios.Injection{Target: scenarios.TargetCNI, Delay: scenarios.Duration(50 * time.Second)}
	hang := scenarios.Injection{Target: scenarios.TargetCNI, Delay: scenarios.Duration(longWait * time.Second)}
	for _, test := range []struct {
		name, flaw string
		change     func(*model)
		excused    bool
	}{
		{"a fault, and the back-off after it", "not-started", fault(runtime, 100), true},
		{"a fault that ended long ago", "not-started", fault(runtime, 5), false},
		{"a fault for another batch", "not-started", fault(elsewhere, longWait), false},
		{"a fault without effect", "not-started", fault(scenarios.Injection{Target: scenarios.TargetAPI}, longWait),
			false},
		{"a delay of each call", "no-sandbox", fault(slowStart, longWait), true},
		{"a delay that outlasts its fault", "no-sandbox", fault(hang, 2), true},
		{"a delay that ended long ago", "no-sandbox", fault(slowStart, 2), false},
		{"a slow registry, for a start", "not-started", fault(registry, longWait), true},
		{"a slow registry, for a deletion", "stays-pulling", fault(registry, longWait), false},
		{"a failing API, for a volume", "unmounted",
			fault(scenarios.Injection{Target: scenarios.TargetAPI, Error: "500"}, 1e3), false},
		{"an outage", "stays-empty", outage("node-1"), true},
		{"an outage of another node", "stays-empty", outage("node-2"), false},
		{"a starved kubelet", "stays-empty", starved(2 * longWait), true},
		{"a kubelet that was briefly starved", "stays-empty", starved(20), false},
		{"the rate limiter", "no-sandbox", func(m *model) {
			m.history.Nodes[0].Throttled = []results.Range{{High: 150}}
		}, true},
		{"thousands of volumes", "no-sandbox", func(m *model) { m.pod.Shape.Volumes = 3000 }, true},
		{"a deleted secret", "no-sandbox", func(m *model) {
			m.trial.Changes = []results.Change{{Object: modelSecret}}
		}, true},
		{"a secret that is yet to be created", "no-sandbox", func(m *model) {
			m.scenario.Steps = []scenarios.Step{{Do: scenarios.CreateObjects, Batch: "app"}}
			m.trial.Omit(results.StepNotRun, 0)
		}, true},
		{"a volume from the template", "no-sandbox", func(m *model) {
			m.scenario.Batches[0].PodTemplate = scenarios.Patch(`{"spec":{"volumes":[{"name":"v","secret":{}}]}}`)
		}, true},
		{"a pod that is not scheduled", "no-sandbox", func(m *model) { m.trial.Pods[0].Scheduled = nil }, true},
		{"a hook of unknown length", "start-not-reported",
			func(m *model) { m.pod.Shape.Containers[2].PostStart = &results.Hook{} }, true},
		{"a short hook", "start-not-reported", func(m *model) {
			m.pod.Shape.Containers[2].PostStart = &results.Hook{Sleep: new(int64(3))}
		}, false},
		{"a stop for a probe, which was in its hook", "grace-cut", func(m *model) {
			main := &m.pod.Shape.Containers[2]
			main.PreStop, main.PostStart = &results.Hook{Sleep: new(int64(modelGrace))}, &results.Hook{Sleep: new(int64(1))}
		}, true},
		{"a hook that only the deletion began", "grace-cut", func(m *model) {
			m.pod.Shape.Containers[1].Probes = nil
			m.pod.Shape.Containers[2].PreStop = &results.Hook{Sleep: new(int64(modelGrace))}
		}, false},
		{"a finalizer", "stays-empty", func(m *model) {
			m.stalled = false
			m.report(func() { m.state.Grace, m.state.Status.Phase = new(int64(0)), corev1.PodSucceeded })
		}, true},
		{"a release before 1.27", "deleted-not-terminal", func(m *model) { m.trial.Versions.Kubelet = "1.26.3" }, true},
		{"a kubelet restart before 1.35", "readiness-lost",
			func(m *model) { m.trial.Outages[0].Component = "kubelet" }, true},
		{"a kubelet restart from 1.35", "readiness-lost", func(m *model) {
			m.trial.Outages[0].Component, m.trial.Versions.Kubelet = "kubelet", "1.35.0"
		}, false},
		{"a probe that never passed", "readiness-lost", func(m *model) {
			m.scenario.Batches[0].Programs["main"] = scenarios.Program{Probe: "readiness", PassAfter: scenarios.Never}
		}, true},
		{"a static pod after a kubelet restart", "terminal-phase-changed", func(m *model) {
			m.pod.StaticUID, m.trial.Outages = "s", []results.Outage{{Machine: "node-1", Component: "kubelet"}}
		}, true},
		{"a reboot", "restart-count-fell", func(m *model) { m.trial.Outages[0].Reboot = true }, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := play(1, endingFor("", test.flaw), test.flaw)
			if m.stalled {
				m.endAt(m.stalledAt + longWait)
			}
			test.change(m)
			if got := clausesOf(m.judge()); slices.Contains(got, test.flaw) == test.excused {
				t.Errorf("the clauses are %v; want %s excused: %v", got, test.flaw, test.excused)
			}
		})
	}
}

// A hook has used the grace period up, so SIGKILL must follow SIGTERM after 2 s.
func TestHookComesOffTheGracePeriod(t *testing.T) {
	for left, want := range map[float64][]string{2: nil, 8: {"grace-exceeded"}} {
		m := play(1, "deleted", "")
		main, side := m.run("main"), m.run("side")
		m.pod.Shape.Containers[2].PreStop = &results.Hook{Sleep: new(int64(modelGrace))}
		m.pod.Shape.Containers[1].Probes = nil
		// An outage that is over cannot have cut the hook short, though its back-off still lasts.
		m.trial.Outages = []results.Outage{{Machine: "node-1", From: *main.Signalled - 9, To: new(*main.Signalled - 8)}}
		*main.Signalled += modelGrace
		main.Killed = new(*main.Signalled + left)
		main.Exited, side.Signalled, side.Exited = main.Killed, main.Killed, main.Killed
		m.pod.States = slices.DeleteFunc(m.pod.States, func(s results.PodState) bool {
			return s.At > *main.Signalled-modelGrace
		})
		m.pod.Folder = m.pod.Folder[:1]
		if m.endAt(*main.Killed + 1); !slices.Equal(clausesOf(m.judge()), want) {
			t.Errorf("SIGKILL after %g s: got %v, want %v", left, clausesOf(m.judge()), want)
		}
	}
}

// With the policy OnFailure, a container that a probe has stopped is restarted even if it exits with 0.
func TestAStoppedContainerHasFailed(t *testing.T) {
	for stopped, want := range map[bool]bool{false: true, true: false} {
		m := play(1, "deleted", "against-policy")
		m.pod.Shape.RestartPolicy = corev1.RestartPolicyOnFailure
		first := &m.pod.Runs[slices.IndexFunc(m.pod.Runs, func(r results.ContainerRun) bool { return r.Container == "main" })]
		if first.ExitCode = new(int32(0)); stopped {
			m.pod.Calls = append(m.pod.Calls, results.RuntimeCall{
				Name: "StopContainer", Subject: first.ID, From: *first.Exited - 0.1, To: first.Exited,
			})
		}
		if got := clausesOf(m.judge()); slices.Contains(got, "against-policy") != want {
			t.Errorf("stopped: %v; the clauses are %v", stopped, got)
		}
	}
}

// Other pods keep a node at work. That excuses a wait only if their statuses are late too.
func TestOnlyABacklogExcusesAWait(t *testing.T) {
	for lag, want := range map[float64][]string{0.5: {"no-sigterm"}, 5: nil} {
		m := play(1, "deleted", "no-sigterm")
		for at := m.stalledAt - 10; at < m.stalledAt+40; at += 0.2 {
			id := fmt.Sprint(at)
			shown := corev1.ContainerStatus{Name: "main", ContainerID: "containerd://" + id}
			shown.State.Running = &corev1.ContainerStateRunning{}
			m.trial.Pods = append(m.trial.Pods, results.Pod{UID: id})
			m.history.Pods = append(m.history.Pods, results.PodHistory{
				UID: id, Batch: "other", Node: "node-1",
				Shape: results.PodShape{Containers: []results.ContainerShape{{Name: "main"}}},
				Runs:  []results.ContainerRun{{ID: id, Container: "main", Sandbox: "s", Started: new(at - lag)}},
				States: []results.PodState{{At: at, Status: corev1.PodStatus{
					ContainerStatuses: []corev1.ContainerStatus{shown},
				}}},
			})
		}
		m.scenario.Batches = append(m.scenario.Batches, scenarios.Batch{Name: "other"})
		m.endAt(m.stalledAt + 30)
		if got := clausesOf(Judge(&m.scenario, &m.trial, &m.history, "app")); !slices.Equal(got, want) {
			t.Errorf("with a lag of %g s: got %v, want %v", lag, got, want)
		}
	}
}

func TestWhatWasNotObservedIsUnchecked(t *testing.T) {
	all := len(All())
	during := func(seconds time.Duration) func(*model) {
		return func(m *model) {
			length := scenarios.Duration(seconds * time.Second)
			m.scenario.Faults = []scenarios.Injection{{Target: scenarios.TargetRuntime, Error: "away", For: length}}
			m.trial.Faults = []results.FaultWindow{{From: m.stalledAt}}
		}
	}
	for _, test := range []struct {
		name, flaw         string
		change             func(*model)
		unchecked, pending int
	}{
		{"an old folder", "", func(m *model) { m.history = results.History{} }, all, 0},
		{"an existing cluster", "no-sigterm", func(m *model) { m.history.Nodes = nil }, all, 0},
		{"an invalid trial", "no-sigterm", func(m *model) { m.trial.Valid = false }, all, 0},
		{"a log that lacks a start", "", func(m *model) { m.pod.Runs = m.pod.Runs[:2] }, all, 0},
		{"a gap in the watch", "", func(m *model) { m.pod.States[3].Gap = true }, 1, 0},
		{"folders that cannot be read", "", func(m *model) { m.history.Nodes[0].Looked, m.pod.Folder = nil, nil }, 2,
			0},
		{"a trial that ends within a deadline", "stays-empty", func(m *model) { m.endAt(m.stalledAt + 5) }, 1, 1},
		{"a fault that has yet to end", "stays-empty", during(500), 1, 1},
		{"a fault without end", "stays-empty", during(0), 1, 0},
		{"a call that a fault holds up", "stays-empty", func(m *model) {
			during(500)(m)
			m.pod.Calls = append(m.pod.Calls, results.RuntimeCall{Name: "StopPodSandbox", From: m.stalledAt})
		}, all, all},
		{"an outage without end", "stays-empty", func(m *model) {
			m.trial.Outages = append(m.trial.Outages, results.Outage{Machine: "node-1", From: m.stalledAt})
		}, 1, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			m := play(1, "deleted", test.flaw)
			test.change(m)
			if j := m.judge(); len(j.Violations) > 0 || len(j.Unchecked) != test.unchecked ||
				len(j.Pending) != test.pending {
				t.Errorf("got %+v, want %d unchecked and %d pending", j, test.unchecked, test.pending)
			}
		})
	}
}

func TestASidecarMayStopAfterTheLastContainer(t *testing.T) {
	for policy, want := range map[corev1.RestartPolicy]bool{corev1.RestartPolicyNever: false, corev1.RestartPolicyAlways: true} {
		m := &model{rand: rand.New(rand.NewPCG(1, 0))}
		m.setUp()
		m.start()
		m.pod.Shape.RestartPolicy = policy
		m.signal("main")
		m.trial.Outages = []results.Outage{{Component: results.ComponentAPIServer, From: m.now + 1, To: new(m.now + 2)}}
		m.now += 20
		m.signal("side")
		m.endAt(m.now + 1)
		if got := clausesOf(m.judge()); slices.Contains(got, "container-stopped") != want {
			t.Errorf("under the policy %s, the clauses are %v", policy, got)
		}
	}
}

func TestATrialWaitsForASlowSandbox(t *testing.T) {
	for seconds, want := range map[float64]bool{5: true, 2 * usualDeadline: false} {
		m := play(1, "deleted", "")
		m.pod.States, m.pod.Runs, m.pod.DeletionAsked = m.pod.States[:1], nil, nil
		m.pod.Calls = []results.RuntimeCall{{Name: "RunPodSandbox", From: m.pod.States[0].At}}
		m.endAt(m.pod.States[0].At + seconds)
		if j := m.judge(); j.Moving != want {
			t.Errorf("after %g s: got %+v", seconds, j)
		}
	}
}

func TestScenariosKnowEveryClause(t *testing.T) {
	known := scenarios.Clauses()
	for _, v := range All() {
		if want := slices.Sorted(maps.Keys(v.Clauses)); !slices.Equal(slices.Sorted(slices.Values(known[v.Name])),
			want) {
			t.Errorf("scenarios.Clauses has %v for %s, want %v", known[v.Name], v.Name, want)
		}
	}
	if len(known) != len(All()) {
		t.Errorf("scenarios.Clauses has %d invariants, want %d", len(known), len(All()))
	}
}

func TestDocs(t *testing.T) {
	var rows [][]string
	for _, v := range All() {
		clauses := "`" + strings.Join(scenarios.Clauses()[v.Name], "`, `") + "`"
		rows = append(rows, []string{"[`" + v.Name + "`](" + v.Source + ")", v.Promise, clauses})
	}
	doctable.Check(t, "../../docs/reference/invariants.md", "clauses",
		[]string{"Invariant", "Promise", "Clauses"}, rows)
}
