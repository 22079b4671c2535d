package invariant

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A model plays one pod's life as a kubelet would, with seeded delays, and with at most one flaw.
// The pod has an init container, a sidecar, and a main container that crashes once.
type model struct {
	rand *rand.Rand
	// flaw is the clause that it is to break.
	flaw string
	// ending is how the pod ends: deleted, forced or completed.
	ending   string
	scenario scenarios.Scenario
	trial    results.Trial
	history  results.History

	pod   *results.PodHistory
	state results.PodState
	now   float64
	// stalled is set once the kubelet does nothing more, at the time stalledAt.
	stalled   bool
	stalledAt float64
}

const (
	modelGrace = 90
	// longWait is longer than any deadline.
	longWait = 200
)

var modelSecret = results.Object{Kind: "Secret", Namespace: "podstall", Name: "key"}

func play(seed uint64, ending, flaw string) *model {
	m := &model{rand: rand.New(rand.NewPCG(seed, 0)), ending: ending, flaw: flaw}
	m.setUp()
	m.start()
	m.disturb()
	if ending == "completed" {
		m.complete()
	} else {
		m.remove()
	}
	m.endAt(m.now + longWait)
	return m
}

func (m *model) judge() Judgement { return Judge(&m.scenario, &m.trial, &m.history, "") }

func (m *model) endAt(end float64) {
	node := &m.history.Nodes[0]
	m.trial.Seconds, node.Until, node.Looked = end, end, &end
	if n := len(m.pod.Folder); n > 0 {
		m.pod.Folder[n-1].Until = end
	}
}

func (m *model) setUp() {
	probe := corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 10, FailureThreshold: 3, SuccessThreshold: 1}
	main := scenarios.Program{Probe: scenarios.ProbeReadiness, StopAfter: scenarios.DurationOrNever(time.Minute)}
	side := scenarios.Program{Probe: scenarios.ProbeLiveness}
	shape := results.PodShape{
		RestartPolicy: corev1.RestartPolicyAlways, Grace: modelGrace, Volumes: 1, Needs: []results.Object{modelSecret},
		Containers: []results.ContainerShape{
			{Name: "setup", Init: true},
			{Name: "side", Init: true, Sidecar: true, Probes: map[string]corev1.Probe{"liveness": probe}},
			{Name: "main", Image: "app:1", Probes: map[string]corev1.Probe{"readiness": probe}},
		},
	}
	if m.ending == "completed" {
		shape.RestartPolicy = corev1.RestartPolicyOnFailure
	}
	switch m.flaw {
	case "against-policy":
		shape.RestartPolicy = corev1.RestartPolicyNever
	case "deadline-ignored":
		shape.ActiveDeadline = new(int64(60))
	case "stays-ready":
		main.FailAfter = scenarios.Duration(20 * time.Second)
	case "probe-ignored":
		side.FailAfter = scenarios.Duration(60 * time.Second)
	case "ready-early":
		side.Probe, side.PassAfter = scenarios.ProbeReadiness, scenarios.DurationOrNever(time.Minute)
		shape.Containers[1].Probes = map[string]corev1.Probe{"readiness": probe}
	}
	m.scenario.Batches = []scenarios.Batch{{Name: "app",
		Programs: map[string]scenarios.Program{"main": main, "side": side}}}
	m.trial = results.Trial{
		Valid: true, Versions: results.Versions{Kubelet: "1.34.3"}, Pods: []results.Pod{{UID: "u",
			Scheduled: new(0.0)}},
	}
	m.history = results.History{
		Nodes: []results.NodeHistory{{Name: "node-1", Boots: []float64{-5}}},
		Pods:  []results.PodHistory{{Name: "app-0", UID: "u", Batch: "app", Node: "node-1", Shape: shape}},
	}
	m.pod, m.state.Status.Phase = &m.history.Pods[0], corev1.PodPending
	m.report(func() {})
}

// is reports whether the kubelet has a flaw, and has got far enough to show it.
func (m *model) is(flaws ...string) bool { return !m.stalled && slices.Contains(flaws, m.flaw) }

// stallIf makes a kubelet with one of the flaws do nothing from here on.
func (m *model) stallIf(flaws ...string) {
	if m.is(flaws...) {
		m.stalled, m.stalledAt = true, m.now
	}
}

// soon does something after a short delay.
func (m *model) soon(act func()) {
	if !m.stalled {
		m.now += 0.05 + m.rand.Float64()
		act()
	}
}

func (m *model) report(change func()) {
	m.soon(func() {
		change()
		s := m.state
		s.At, s.Status = m.now, *s.Status.DeepCopy()
		m.pod.States = append(m.pod.States, s)
	})
}

// status returns a container's status, for a change to it.
func (m *model) status(name string) *corev1.ContainerStatus {
	list := &m.state.Status.InitContainerStatuses
	if name == "main" {
		list = &m.state.Status.ContainerStatuses
	}
	i := slices.IndexFunc(*list, func(c corev1.ContainerStatus) bool { return c.Name == name })
	if i < 0 {
		i, *list = len(*list), append(*list, corev1.ContainerStatus{Name: name})
	}
	return &(*list)[i]
}

// run returns a container's last run. The empty name is the sandbox.
func (m *model) run(name string) *results.ContainerRun {
	for i, r := range slices.Backward(m.pod.Runs) {
		if r.Container == name {
			return &m.pod.Runs[i]
		}
	}
	return nil
}

func (m *model) call(name, subject string) {
	m.pod.Calls = append(m.pod.Calls, results.RuntimeCall{Name: name, Subject: subject, From: m.now,
		To: new(m.now + 0.01)})
}

func (m *model) create(name string) {
	m.soon(func() {
		r := results.ContainerRun{ID: fmt.Sprint(len(m.pod.Runs)), Container: name, Created: m.now}
		if name != "" {
			r.Sandbox = m.run("").ID
		}
		m.pod.Runs = append(m.pod.Runs, r)
		m.call("CreateContainer", r.Sandbox)
	})
}

func (m *model) launch(name string) {
	m.create(name)
	if name == "main" {
		m.stallIf("stays-created")
	}
	m.soon(func() { m.call("StartContainer", m.run(name).ID); m.run(name).Started = new(m.now + 0.01) })
}

func (m *model) showRunning(name string) {
	m.report(func() {
		c := m.status(name)
		if c.ContainerID != "" {
			c.RestartCount, c.LastTerminationState = c.RestartCount+1, c.State
		}
		c.ContainerID, c.Started, c.Ready = "containerd://"+m.run(name).ID, new(true), name == "side"
		if c.State = (corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}); name == "main" {
			m.state.Status.Phase = corev1.PodRunning
		}
	})
}

func (m *model) showReady(ready bool) {
	m.report(func() {
		condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
		if ready && !m.is("wrong-ready-condition") {
			condition.Status = corev1.ConditionTrue
		}
		m.status("main").Ready, m.state.Status.Conditions = ready, []corev1.PodCondition{condition}
	})
}

func (m *model) signal(name string) {
	m.soon(func() {
		m.call("StopContainer", m.run(name).ID)
		m.run(name).Signalled = cmp.Or(m.run(name).Signalled, new(m.now))
	})
}

func (m *model) exit(name string, code int32) {
	m.soon(func() { m.run(name).Exited, m.run(name).ExitCode = new(m.now), &code })
}

func (m *model) showExit(name string) {
	m.report(func() {
		c := m.status(name)
		end := &corev1.ContainerStateTerminated{ContainerID: c.ContainerID, ExitCode: *m.run(name).ExitCode}
		if m.is("wrong-exit-code") {
			end.ExitCode++
		}
		c.State, c.Ready = corev1.ContainerState{Terminated: end}, false
	})
}

func (m *model) folder(state results.FolderState) {
	m.soon(func() {
		if n := len(m.pod.Folder); n > 0 {
			m.pod.Folder[n-1].Until = m.now - 0.01
		}
		state.At, state.Until = m.now, m.now
		m.pod.Folder = append(m.pod.Folder, state)
	})
}

func (m *model) start() {
	if m.is("stays-unstarted") {
		return
	}
	m.folder(results.FolderState{Exists: true, Volumes: 1})
	m.stallIf("no-sandbox")
	m.launch("")
	for i := 0; i == 0 || i == 1 && m.is("init-runs-again"); i++ {
		m.launch("setup")
		m.showRunning("setup")
		if m.is("running-uninitialized") {
			m.report(func() { m.state.Status.Phase = corev1.PodRunning })
		}
		m.exit("setup", map[bool]int32{true: 1}[m.is("starts-early")])
		m.showExit("setup")
	}
	m.stallIf("not-started")
	m.launch("side")
	m.showRunning("side")
	if m.is("stays-pulling") {
		return
	}
	m.launch("main")
	m.stallIf("start-not-reported")
	m.showRunning("main")
	if !m.is("runs-twice") {
		m.exit("main", 1)
		m.showExit("main")
	}
	m.stallIf("not-restarted")
	m.now += 10 * m.rand.Float64()
	m.launch("main")
	m.showRunning("main")
	m.stallIf("stays-unready")
	m.showReady(true)
	m.stallIf("stays-ready", "probe-ignored", "deadline-ignored", "wrong-ready-condition")
}

// disturb changes the pod's secret, and restarts containerd.
func (m *model) disturb() {
	if m.stalled || m.run("main") == nil {
		return
	}
	delivery := results.Delivery{PodUID: "u", After: new(80 * m.rand.Float64())}
	if m.is("stale") {
		delivery.After = nil
	}
	m.trial.Changes = []results.Change{{Object: modelSecret, At: m.now, Revision: new(1),
		Deliveries: []results.Delivery{delivery}}}
	m.now += longWait
	m.trial.Outages = []results.Outage{{Machine: "node-1", Component: "containerd", From: m.now, To: new(m.now + 1)}}
	m.now += 20
	switch m.flaw {
	case "container-stopped":
		m.signal("main")
	case "pod-rejected":
		m.report(func() { m.state.Status.Phase, m.state.Status.Reason = corev1.PodFailed, "NodeAffinity" })
	case "readiness-lost":
		m.showReady(false)
	case "unmounted":
		m.folder(results.FolderState{Exists: true, Lost: "csi/disk"})
	case "emptied":
		m.folder(results.FolderState{Exists: true, Lost: "secret/key"})
	case "back-to-pending":
		m.report(func() { m.state.Status.Phase = corev1.PodPending })
	case "terminal-while-running":
		m.report(func() { m.state.Status.Phase = corev1.PodFailed })
	case "status-lost":
		m.report(func() { m.state.Status.InitContainerStatuses = m.state.Status.InitContainerStatuses[1:] })
	case "restart-count-fell":
		m.report(func() { m.status("main").RestartCount = 0 })
	case "exit-code-lost":
		m.report(func() { m.status("setup").State.Terminated.Reason = unknownEnd })
	}
	m.stallIf("pod-rejected")
	m.now += longWait
}

func (m *model) complete() {
	m.exit("main", 0)
	m.stallIf("exit-not-reported")
	m.showReady(false)
	m.showExit("main")
	m.takeDown()
	m.stallIf("not-terminal")
	m.report(func() {
		if m.state.Status.Phase = corev1.PodSucceeded; m.is("wrong-phase") {
			m.state.Status.Phase = corev1.PodFailed
		}
	})
	if m.now += longWait; m.is("terminal-phase-changed") {
		m.report(func() { m.state.Status.Phase = corev1.PodFailed })
	} else if m.is("starts-after-end") {
		m.launch("side")
	}
}

// takeDown stops the sidecar and the sandbox.
func (m *model) takeDown() {
	m.stallIf("no-sigterm-sidecar")
	m.signal("side")
	m.exit("side", 0)
	m.showExit("side")
	m.stallIf("stays-sandbox", "sandbox-runs")
	m.exit("", 0)
}

func (m *model) remove() {
	if m.is("stays-pulling", "no-sigterm-pulling") {
		m.history.Nodes[0].Pulls = []results.RuntimeCall{{Name: "PullImage", Subject: "app:1", From: m.now}}
	}
	m.report(func() {
		m.state.Deleting, m.state.Grace, m.pod.DeletionAsked = true, new(int64(modelGrace)), new(m.now-m.rand.Float64())
		if m.ending == "forced" {
			m.state.Gone, m.state.Grace = true, new(int64(0))
		}
	})
	shown := len(m.pod.States)
	m.stallIf("no-sigterm", "no-sigterm-pulling", "stays-unstarted", "container-runs")
	if m.run("main") != nil {
		m.stopMain()
	}
	m.takeDown()
	if m.is("starts-after-deletion") {
		m.now += 15
		m.launch("side")
	}
	m.stallIf("stays-mounted", "stays-pulling", "volume-stays")
	m.folder(results.FolderState{Exists: true, Lost: "secret/key"})
	m.stallIf("stays-empty", "folder-stays")
	if !m.is("deleted-not-terminal") {
		m.report(func() { m.state.Status.Phase = corev1.PodSucceeded })
	}
	m.report(func() { m.state.Gone, m.state.Grace = true, new(int64(0)) })
	m.folder(results.FolderState{})
	if m.ending == "forced" {
		m.pod.States = m.pod.States[:shown]
	}
}

func (m *model) stopMain() {
	m.signal("main")
	if m.is("sidecar-stops-early") {
		m.signal("side")
	}
	m.stallIf("stays-ready-stopping")
	m.showReady(false)
	m.stallIf("grace-exceeded")
	if m.now += 5 + 50*m.rand.Float64(); m.is("grace-cut") {
		m.run("main").Killed = new(m.now)
	}
	m.exit("main", 0)
	m.showExit("main")
}
