package invariant

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// manifestPoll is how often a kubelet reads its static pods' files, should it have missed a change.
const manifestPoll = 20.0

// A pod is a pod's history, arranged for the checks. What did not happen has the time never.
type pod struct {
	*results.PodHistory
	findings
	scenario *scenarios.Scenario
	trial    *results.Trial
	changes  map[results.Object][]results.Change
	batch    *scenarios.Batch
	// node is nil if what really happened to the pod is not known. Then runs is empty, and no deadline applies.
	node            *node
	runs, sandboxes []*run

	// end is the time up to which it was observed.
	created, scheduled, end float64
	// Its deletion was asked for between asked and deleted.
	asked, deleted, gone float64
	// finished is when its phase turned terminal, and doomed the earliest that it may have been due to stop.
	finished, doomed float64

	// hindrances hold up all promises, and startHindrances only starts.
	hindrances, startHindrances []span
	// blocked is when its sync waited for the runtime or for a hook.
	blocked []span
	// recovered is when its faults and their back-offs are over. Faults with no end do not count.
	recovered float64
	// faulted is set if a fault of the runtime may have failed its probes.
	faulted bool
	// slack is added to each deadline.
	slack float64
}

// A run is one container of the runtime, or a sandbox.
type run struct {
	results.ContainerShape
	program     scenarios.Program
	id, sandbox string
	// nth counts the container's earlier runs in this sandbox, and restarts those in all.
	nth, restarts int
	// starting and stopping are when the kubelet first asked for that.
	created, starting, started, stopping, signalled, killed, exited float64
	// code is nil if it is not known.
	code *int32
}

func (r *run) life() span { return span{r.started, r.exited} }

func (r *run) start() event { return happened(r.started, "container %s started", r.Name) }

func (r *run) exit() event {
	if r.code == nil {
		return happened(r.exited, "container %s exited", r.Name)
	}
	return happened(r.exited, "container %s exited with code %d", r.Name, *r.code)
}

func (r *run) succeeded() bool { return r.code != nil && *r.code == 0 }
func (r *run) failed() bool    { return r.code != nil && *r.code != 0 }

func podsOf(s *scenarios.Scenario, t *results.Trial, h *results.History) (pods []*pod) {
	changes, scheduled := map[results.Object][]results.Change{}, map[string]float64{}
	for _, c := range t.Changes {
		changes[c.Object] = append(changes[c.Object], c)
	}
	for _, p := range t.Pods {
		scheduled[p.UID] = p.Created + orNever(p.Scheduled)
	}
	onNode, mirrors := map[string][]*pod{}, map[string]int{}
	for i := range h.Pods {
		p := &pod{PodHistory: &h.Pods[i], scenario: s, trial: t, changes: changes, end: t.Seconds}
		var timed bool
		p.scheduled, timed = scheduled[p.UID]
		if p.batch = s.Batch(p.Batch); timed && p.batch != nil && len(p.States) > 0 {
			pods, onNode[p.Node] = append(pods, p), append(onNode[p.Node], p)
			mirrors[p.StaticUID]++
		}
	}
	for i, n := range h.Nodes {
		kubelet := t.Versions.Kubelet
		if j := slices.IndexFunc(t.Nodes, func(m results.Node) bool { return m.Name == n.Name }); j >= 0 {
			kubelet = t.Nodes[j].Kubelet
		}
		node := newNode(s, &h.Nodes[i], kubelet, onNode[n.Name])
		for _, p := range onNode[n.Name] {
			// Successive mirrors of one static pod cannot be told apart on the node.
			if (p.StaticUID == "" || mirrors[p.StaticUID] == 1) && p.logIsComplete(n.Until) {
				p.node, p.end = node, min(p.end, n.Until)
			}
			p.arrange()
		}
		node.findBusyTimes(onNode[n.Name])
		delete(onNode, n.Name)
	}
	for _, unfollowed := range onNode {
		for _, p := range unfollowed {
			p.arrange()
		}
	}
	return pods
}

// logIsComplete reports whether the runtime's log has each start that the pod's status tells of.
func (p *pod) logIsComplete(until float64) bool {
	for _, s := range p.States {
		for _, c := range containersIn(s) {
			logged := func(r results.ContainerRun) bool { return r.ID == idOf(c) && r.Started != nil }
			if s.At < until && c.State.Running != nil && !slices.ContainsFunc(p.Runs, logged) {
				return false
			}
		}
	}
	return true
}

func (p *pod) arrange() {
	p.created = p.States[0].At
	p.deleted, p.gone = p.first(deleting), p.first(func(s results.PodState) bool { return s.Gone })
	p.asked, p.finished = min(p.deleted, orNever(p.DeletionAsked)), p.first(terminal)
	if p.StaticUID != "" {
		p.dateRemovalOfFile()
	}
	p.doomed = min(p.asked, p.finished)
	if limit := p.Shape.ActiveDeadline; limit != nil {
		// The kubelet counts from a time that is cut to a second.
		p.doomed = min(p.doomed, p.created+float64(*limit)-2)
	}
	if reason := p.States[len(p.States)-1].Status.Reason; reason == "Evicted" || reason == "Preempting" {
		p.doomed = p.created
	}
	if p.node == nil {
		return
	}
	p.addHindrances()
	p.addRuns()
	p.doomed = min(p.doomed, p.completed())
	p.slack += float64(p.Shape.Volumes+max(0, p.node.volumes-manyVolumes)) * p.node.perVolume()
	for _, call := range p.Calls {
		p.blocked = append(p.blocked, span{call.From, orNever(call.To)})
	}
	for _, r := range p.runs {
		p.blocked = append(p.blocked, p.postStart(r))
	}
	for _, c := range p.Shape.Containers {
		// The hook of a stop that is not for a deletion blocks the pod's sync, and leaves no trace.
		if p.stopsByItself() {
			p.slack += min(hookTime(c.PreStop, p.batch.Programs[c.Name].PreStop), float64(p.Shape.Grace))
		}
	}
}

// dateRemovalOfFile finds when a static pod was deleted, which its mirror shows late or not at all.
func (p *pod) dateRemovalOfFile() {
	p.slack += manifestPoll
	for _, step := range p.trial.Steps {
		if step.Do == string(scenarios.DeletePods) && slices.Contains(strings.Split(step.Target, ", "), p.Name) {
			p.asked, p.deleted = min(step.At, orNever(step.Due))-1, step.At
			return
		}
	}
	p.end = min(p.end, p.asked, p.firstOmitted(scenarios.DeletePods))
	p.asked, p.deleted, p.gone = never, never, never
}

func (p *pod) addRuns() {
	for _, stored := range p.Runs {
		r := &run{
			id: stored.ID, sandbox: stored.Sandbox, program: p.batch.Programs[stored.Container], code: stored.ExitCode,
			created: stored.Created, started: orNever(stored.Started), exited: orNever(stored.Exited),
			signalled: orNever(stored.Signalled), killed: orNever(stored.Killed),
			starting: p.firstCall("StartContainer", stored.ID), stopping: p.firstCall("StopContainer", stored.ID),
		}
		r.starting = min(r.starting, r.started)
		for _, o := range p.outages() {
			// A reboot ends, without a word, all that was created before the runtime's next start.
			booted := func(at float64) bool { return o.From < at && at < r.created }
			if o.Reboot && !slices.ContainsFunc(p.node.Boots, booted) {
				r.exited = min(r.exited, max(o.From, r.created))
			}
		}
		i := p.placeOf(stored.Container)
		if stored.Sandbox == "" {
			p.sandboxes = append(p.sandboxes, r)
		}
		if i < 0 {
			continue
		}
		if r.ContainerShape = p.Shape.Containers[i]; r.code == nil {
			r.code = p.reportedCode(r)
		}
		if last := p.latest(r.Name, never); last != nil {
			if r.restarts = last.restarts + 1; last.sandbox == r.sandbox {
				r.nth = last.nth + 1
			}
		}
		p.runs = append(p.runs, r)
	}
}

// placeOf returns a container's place in the order of starts, or -1.
func (p *pod) placeOf(name string) int {
	return slices.IndexFunc(p.Shape.Containers, func(c results.ContainerShape) bool { return c.Name == name })
}

func (p *pod) firstCall(name, id string) float64 {
	for _, call := range p.Calls {
		if call.Name == name && call.Subject == id {
			return call.From
		}
	}
	return never
}

// reportedCode stands in for the exit code of a container that was removed before it could be read.
func (p *pod) reportedCode(r *run) *int32 {
	for _, s := range p.States {
		for _, c := range containersIn(s) {
			if end := endOf(c, r); end != nil {
				return &end.ExitCode
			}
		}
	}
	return nil
}

// latest returns a container's last run that was created by a time, or nil.
func (p *pod) latest(container string, at float64) *run {
	for _, r := range slices.Backward(p.runs) {
		if r.Name == container && r.created <= at {
			return r
		}
	}
	return nil
}

// restartDue reports whether the pod's policy is known to restart a run once it has exited.
func (p *pod) restartDue(r *run) bool {
	policy := p.Shape.RestartPolicy
	return !r.OwnPolicy && (r.Sidecar || policy == corev1.RestartPolicyAlways && !r.Init ||
		policy != corev1.RestartPolicyNever && r.failed())
}

// completed returns when the pod may have had nothing left to run but sidecars.
func (p *pod) completed() (at float64) {
	for _, c := range p.Shape.Containers {
		r := p.latest(c.Name, never)
		switch {
		case c.Sidecar, c.Init && (r == nil || r.succeeded() || p.Shape.RestartPolicy != corev1.RestartPolicyNever):
		case r == nil || p.restartDue(r):
			return never
		case c.Init:
			return r.exited
		default:
			at = max(at, r.exited)
		}
	}
	return at
}

// stopsByItself reports whether the kubelet may stop a container of the pod without a deletion.
func (p *pod) stopsByItself() bool {
	return slices.ContainsFunc(p.Shape.Containers, func(c results.ContainerShape) bool {
		return hasProbe(c, scenarios.ProbeLiveness, scenarios.ProbeStartup) || c.PostStart != nil ||
			p.Shape.ActiveDeadline != nil || c.Sidecar && p.Shape.RestartPolicy != corev1.RestartPolicyAlways
	})
}

func hasProbe(c results.ContainerShape, kinds ...scenarios.Probe) bool {
	return slices.ContainsFunc(kinds, func(kind scenarios.Probe) bool { _, ok := c.Probes[string(kind)]; return ok })
}

// hookTime returns how long a hook takes, which is never if that is not known.
func hookTime(h *results.Hook, programmed scenarios.DurationOrNever) float64 {
	switch {
	case h == nil:
		return 0
	case h.Sleep != nil:
		return float64(*h.Sleep)
	case programmed != 0:
		return seconds(programmed)
	}
	return never
}

// postStart returns when a run's hook may have been running. The status tells of a run only after it.
func (p *pod) postStart(r *run) span {
	hook := span{r.started, min(r.started+hookTime(r.PostStart, r.program.PostStart), p.firstShown(r, running))}
	if r.PostStart != nil && r.PostStart.Sleep == nil {
		hook.to = min(hook.to, r.exited)
	}
	return hook
}

// pulls returns the times in which the node pulled an image of the pod, or any image.
func (p *pod) pulls(own bool) (spans []span) {
	for _, pull := range p.node.Pulls {
		uses := func(c results.ContainerShape) bool {
			return c.Image != "" && (!own || strings.HasPrefix(pull.Subject, c.Image))
		}
		if slices.ContainsFunc(p.Shape.Containers, uses) {
			spans = append(spans, span{pull.From, orNever(pull.To)})
		}
	}
	return spans
}

func (p *pod) pullsImages() bool {
	return slices.ContainsFunc(p.Shape.Containers, func(c results.ContainerShape) bool { return c.Image != "" })
}

// rebooted reports whether the pod's node lost its power between the pod's creation and a time.
func (p *pod) rebooted(by float64) bool {
	return slices.ContainsFunc(p.outages(), func(o results.Outage) bool {
		return o.Reboot && o.From <= by && orNever(o.To) > p.created
	})
}

// while returns the spans in which the API showed the pod in a state.
func (p *pod) while(holds func(results.PodState) bool) (spans []span) {
	for i, s := range p.States {
		if to := never; holds(s) {
			if i+1 < len(p.States) {
				to = p.States[i+1].At
			}
			spans = append(spans, span{s.At, to})
		}
	}
	return merged(spans)
}

func (p *pod) first(holds func(results.PodState) bool) float64 {
	if i := slices.IndexFunc(p.States, holds); i >= 0 {
		return p.States[i].At
	}
	return never
}

// shows returns a test for a state in which the status is about a run, and passes a test of its own.
func shows(r *run, holds func(corev1.ContainerStatus) bool) func(results.PodState) bool {
	return func(s results.PodState) bool {
		return slices.ContainsFunc(containersIn(s), func(c corev1.ContainerStatus) bool {
			return idOf(c) == r.id && holds(c)
		})
	}
}

func (p *pod) firstShown(r *run, holds func(corev1.ContainerStatus) bool) float64 {
	return p.first(shows(r, holds))
}

func running(c corev1.ContainerStatus) bool   { return c.State.Running != nil }
func ready(c corev1.ContainerStatus) bool     { return running(c) && c.Ready }
func unready(c corev1.ContainerStatus) bool   { return running(c) && !c.Ready }
func startedUp(c corev1.ContainerStatus) bool { return running(c) && c.Started != nil && *c.Started }
func deleting(s results.PodState) bool        { return s.Deleting }

func terminal(s results.PodState) bool {
	return s.Status.Phase == corev1.PodSucceeded || s.Status.Phase == corev1.PodFailed
}

func containersIn(s results.PodState) []corev1.ContainerStatus {
	return slices.Concat(s.Status.InitContainerStatuses, s.Status.ContainerStatuses)
}

func idOf(c corev1.ContainerStatus) string {
	_, id, _ := strings.Cut(c.ContainerID, "://")
	return id
}

// unknownEnd is the reason that a kubelet gives with an exit code that it has made up.
const unknownEnd = "ContainerStatusUnknown"

// endOf returns what a status says of a run's end, or nil.
func endOf(c corev1.ContainerStatus, r *run) *corev1.ContainerStateTerminated {
	for _, end := range []*corev1.ContainerStateTerminated{c.State.Terminated, c.LastTerminationState.Terminated} {
		if end != nil && end.Reason != unknownEnd && strings.HasSuffix(end.ContainerID, "://"+r.id) {
			return end
		}
	}
	return nil
}
