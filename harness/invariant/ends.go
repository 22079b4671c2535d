package invariant

import (
	"slices"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
)

const (
	// shortestGrace is what a kubelet gives a container after its preStop hook has used the grace period up.
	shortestGrace = 2.0
	// killDeadline is short because only a timer in the runtime stands between SIGTERM and SIGKILL.
	killDeadline = 4.0
)

func podEnds() Invariant {
	return Invariant{
		Name: "pod-ends",
		Promise: "A deleted pod's containers get SIGTERM promptly, and their whole grace period. " +
			"None starts after the deletion. Then the pod goes.",
		Source: lifecycleDocs + "#pod-termination",
		Clauses: map[string]string{
			"no-sigterm":            "A deleted pod's container got no SIGTERM",
			"no-sigterm-sidecar":    "A deleted pod's sidecar got no SIGTERM in its turn",
			"no-sigterm-pulling":    "A deleted pod's container got no SIGTERM during a pull",
			"grace-cut":             "A container was killed within its grace period",
			"grace-exceeded":        "A container outlived its grace period",
			"starts-after-deletion": "A container started in a deleted pod",
			"stays-pulling":         "A deleted pod stayed during a pull",
			"stays-unstarted":       "A deleted pod that had never started stayed",
			"stays-sandbox":         "A deleted pod stayed, with its sandbox running",
			"stays-mounted":         "A deleted pod stayed, with a volume set up",
			"stays-empty":           "A deleted pod stayed, with nothing left of it",
			"deadline-ignored":      "A container outlived activeDeadlineSeconds",
		},
		movesPod: true,
		check: func(p *pod) {
			if p.node == nil {
				return
			}
			checkActiveDeadline(p)
			if p.deleted != never {
				for _, r := range p.runs {
					checkStop(p, r)
				}
				checkRemoval(p)
			}
		},
	}
}

func (p *pod) deletion() event { return happened(p.deleted, "the pod was deleted") }

// graces returns the least and the most grace period that a container may be given by a time.
func (p *pod) graces(by float64) (least, most float64) {
	all := []float64{}
	for _, s := range p.States {
		// The kubelet itself asks for 0 once it has reported that all containers have ended.
		stopped := s.At > by && len(all) > 0 && !slices.ContainsFunc(containersIn(s), running)
		if s.Deleting && p.StaticUID == "" && !stopped {
			all = append(all, 0)
			if s.Grace != nil {
				all[len(all)-1] = float64(*s.Grace)
			}
		}
	}
	// A stop may have begun before the deletion, and a kubelet may never see the grace period of a forced one.
	if len(all) == 0 || all[0] == 0 || p.stopsByItself() {
		all = append(all, float64(p.Shape.Grace))
	}
	return slices.Min(all), slices.Max(all)
}

// beforeStops returns the times in which the kubelet had to finish other work on a deleted pod.
// A pull is no such work: it can be abandoned.
func (p *pod) beforeStops() (spans []span) {
	for _, call := range p.Calls {
		if call.Name != "StopContainer" || call.From < p.deleted && p.stopsByItself() {
			spans = append(spans, span{call.From, orNever(call.To)})
		}
	}
	for _, r := range p.runs {
		spans = append(spans, p.postStart(r))
	}
	return spans
}

// stopsBefore returns the runs that must have exited before a run gets its signal.
func (p *pod) stopsBefore(r *run) (earlier []*run) {
	if !r.Sidecar || p.node.minor < release.SidecarOrderMinor {
		return nil
	}
	for _, other := range p.runs {
		if p.placeOf(other.Name) > p.placeOf(r.Name) && other.started != never {
			earlier = append(earlier, other)
		}
	}
	return earlier
}

func checkStop(p *pod, r *run) {
	if r.started == never || r.exited < p.deleted {
		return
	}
	pauses := p.beforeStops()
	lastStart := wait{span: span{p.deleted, r.starting}, deadline: signalDeadline, pauses: pauses}
	if _, late := p.overdue(lastStart); late {
		p.broke("starts-after-deletion", r.starting, p.deletion(), r.start())
	}
	least, most := p.graces(r.killed)
	from, signal := max(p.deleted, r.started), happened(r.signalled, "container %s got SIGTERM", r.Name)
	kill := happened(r.killed, "container %s got SIGKILL", r.Name)
	// After a forced deletion, cleaned-up takes over.
	until := min(r.exited, r.killed, p.gone)

	// A preStop hook and the containers that stop first may each use the grace period up.
	turn := wait{span: span{from, min(until, r.signalled)}, deadline: signalDeadline, pauses: pauses}
	hook := min(hookTime(r.PreStop, r.program.PreStop), most)
	turn.deadline += hook
	for _, other := range p.stopsBefore(r) {
		turn.from = max(turn.from, min(other.exited, from+most+signalDeadline))
	}
	clause := "no-sigterm"
	if slices.ContainsFunc(p.pulls(true), span{from, from + signalDeadline}.overlaps) {
		clause = "no-sigterm-pulling"
	} else if r.Sidecar {
		clause = "no-sigterm-sidecar"
	}
	p.expect(clause, turn, r.start(), p.deletion(), signal)

	grace := happened(p.deleted, "the pod was deleted, with a grace period of %.0f s", most)
	stop := wait{span: span{from, until}, deadline: most + shortestGrace + signalDeadline, pauses: pauses}
	// A signal that came late is reported already.
	if !p.broken[clause] {
		p.expect("grace-exceeded", stop, grace, signal, kill)
	}
	// The hook's time comes off the grace period. A fault or an outage may have cut the hook short.
	if r.PreStop != nil && from+hook < r.signalled+jitter && !p.faulted && !p.inOutage(span{from, until}) &&
		(r.PreStop.Sleep != nil || r.program.PreStop != 0) {
		left := wait{span: span{r.signalled, until}, deadline: max(most-hook, shortestGrace) + killDeadline}
		p.expect("grace-exceeded", left, grace, signal, kill)
	}
	// A stop for a probe, with its own grace period, may have been in its hook when the pod was deleted.
	began := r.stopping
	if p.stopsByItself() {
		began -= hook
	}
	// If a stop fails, the kubelet goes on to stop the sandbox, which kills all that is in it.
	if began >= p.deleted-1 && r.killed < p.asked+least-1 && !p.hindered(span{p.asked, r.killed}) {
		p.broke("grace-cut", r.killed, grace, signal, kill)
	}
}

// checkRemoval waits for the kubelet's last deletion. Only a finalizer can keep the pod after that.
func checkRemoval(p *pod) {
	released := p.first(func(s results.PodState) bool { return s.Gone || s.Grace != nil && *s.Grace == 0 })
	w := wait{span: span{p.deleted, released}, deadline: usualDeadline, pauses: p.blocked}
	evidence := []event{p.deletion()}
	// The containers that start late have their own clause, and do not excuse the wait until then.
	for _, r := range p.runs {
		if r.started != never && r.exited > w.from && r.starting < p.due(w) {
			w.from, evidence = r.exited, []event{p.deletion(), r.exit()}
		}
	}
	at, late := p.overdue(w)
	if !late {
		return
	}
	clause := "stays-empty"
	switch {
	case slices.ContainsFunc(p.pulls(true), span{w.from, at}.overlaps):
		clause = "stays-pulling"
	case len(p.sandboxes) == 0:
		clause = "stays-unstarted"
	case p.sandboxes[len(p.sandboxes)-1].exited > at:
		clause = "stays-sandbox"
	case p.folderAt(at).Volumes > 0:
		clause = "stays-mounted"
	}
	p.broke(clause, at, append(evidence, happened(at, "the pod was still there"), happened(p.gone, "it went"))...)
}

func checkActiveDeadline(p *pod) {
	if p.Shape.ActiveDeadline == nil || len(p.sandboxes) == 0 {
		return
	}
	// The kubelet counts from its first sight of the pod, which is no later than this.
	over := p.sandboxes[0].created + float64(*p.Shape.ActiveDeadline)
	w := p.waitForSync(usualDeadline)
	for _, r := range p.runs {
		if w.nth, w.span = r.nth, r.life().within(span{over, min(r.stopping, p.asked)}); !r.Sidecar {
			p.expect("deadline-ignored", w, r.start(), happened(over, "the pod's active deadline was over"))
		}
	}
}
