package invariant

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func statusTrue() Invariant {
	return Invariant{
		Name: "status-true",
		Promise: "The status agrees with what the containers did. A terminal phase never changes. " +
			"Statuses and exit codes do not vanish.",
		Source: lifecycleDocs + "#pod-phase",
		Clauses: map[string]string{
			"terminal-phase-changed": "A terminal phase changed",
			"back-to-pending":        "A running pod went back to Pending",
			"running-uninitialized":  "The phase was Running during an init container",
			"terminal-while-running": "The phase was terminal while a container ran",
			"wrong-phase":            "The terminal phase contradicts the exit codes",
			"not-terminal":           "A finished pod got no terminal phase",
			"deleted-not-terminal":   "A deleted pod went without a terminal phase",
			"status-lost":            "The status forgot that a container had run",
			"exit-code-lost":         "A made-up exit code replaced the real one",
			"wrong-exit-code":        "An exit code differs from the runtime's",
			"restart-count-fell":     "A restart count fell",
			"start-not-reported":     "A container's start was not reported",
			"exit-not-reported":      "A container's exit was not reported",
			"wrong-ready-condition":  "The Ready condition contradicts the containers",
		},
		check: func(p *pod) {
			for i, s := range p.States {
				if p.unchecked = p.unchecked || s.Gap; i > 0 {
					checkTransition(p, p.States[i-1], s)
				}
				checkPhase(p, s)
			}
			if p.node != nil {
				checkReports(p)
			}
		},
	}
}

// vouchedFor reports whether the kubelet's release makes promises about a state.
func (p *pod) vouchedFor(s results.PodState) bool {
	return !s.Deleting || p.StaticUID == "" && p.node != nil && p.node.minor >= release.TerminalOnDeletionMinor
}

func phase(s results.PodState) event { return happened(s.At, "the phase was %s", s.Status.Phase) }

func checkTransition(p *pod, old, s results.PodState) {
	if terminal(old) && s.Status.Phase != old.Status.Phase && !p.mayBeginAgain(s.At) {
		p.broke("terminal-phase-changed", s.At, phase(old), phase(s))
	}
	// A pod that loses its sandbox starts afresh. Without the node's account, that cannot be ruled out.
	if p.node == nil || p.rebooted(s.At) || len(p.sandboxes) > 1 || !p.vouchedFor(s) {
		return
	}
	if old.Status.Phase == corev1.PodRunning && s.Status.Phase == corev1.PodPending {
		p.broke("back-to-pending", s.At, phase(old), phase(s))
	}
	now := containersIn(s)
	for _, was := range containersIn(old) {
		var is corev1.ContainerStatus
		if i := slices.IndexFunc(now, func(c corev1.ContainerStatus) bool { return c.Name == was.Name }); i >= 0 {
			is = now[i]
		}
		evidence := []event{describe(old.At, was.Name, was), describe(s.At, was.Name, is)}
		switch end := is.State.Terminated; {
		case hasRun(was) && !hasRun(is):
			p.broke("status-lost", s.At, evidence...)
		case is.RestartCount < was.RestartCount:
			p.broke("restart-count-fell", s.At, evidence...)
		case end != nil && end.Reason == unknownEnd && was.State.Terminated != nil &&
			was.State.Terminated.Reason != unknownEnd:
			p.broke("exit-code-lost", s.At, evidence...)
		}
	}
}

func hasRun(c corev1.ContainerStatus) bool {
	return running(c) || c.State.Terminated != nil || c.LastTerminationState.Terminated != nil
}

func describe(at float64, name string, c corev1.ContainerStatus) event {
	switch end := c.State.Terminated; {
	case end != nil:
		return happened(at, "%s was shown terminated with code %d (%s), after %d restarts", name, end.ExitCode,
			end.Reason, c.RestartCount)
	case running(c):
		return happened(at, "%s was shown running, after %d restarts", name, c.RestartCount)
	case c.State.Waiting != nil:
		return happened(at, "%s was shown waiting (%s), after %d restarts", name, c.State.Waiting.Reason,
			c.RestartCount)
	}
	return happened(at, "%s had no status", name)
}

func checkPhase(p *pod, s results.PodState) {
	// A pod that was rejected, evicted or out of time has a reason, and fails whatever its containers do.
	byExits, allSucceeded := terminal(s) && s.Status.Reason == "", true
	for _, r := range p.runs {
		for _, c := range containersIn(s) {
			if end := endOf(c, r); end != nil && r.code != nil && end.ExitCode != *r.code {
				p.broke("wrong-exit-code", s.At, r.exit(), happened(s.At, "the status gave the code %d", end.ExitCode))
			}
		}
		if s.Status.Phase == corev1.PodRunning && r.Init && !r.Sidecar && shows(r, running)(s) && p.vouchedFor(s) {
			p.broke("running-uninitialized", s.At, r.start(), phase(s))
		}
		if byExits && r.started < s.At && min(r.exited, p.end) > s.At+slowCall &&
			!p.hindered(span{s.At, s.At + jitter}) {
			p.broke("terminal-while-running", s.At, r.start(), phase(s), r.exit())
		}
	}
	if !byExits || p.node == nil || !p.vouchedFor(s) {
		return
	}
	evidence := []event{phase(s)}
	for _, c := range p.Shape.Containers {
		r := p.latest(c.Name, s.At)
		if c.Sidecar {
			continue
		}
		if allSucceeded = allSucceeded && r != nil && r.exited < s.At && r.succeeded(); r != nil {
			evidence = append(evidence, r.exit())
		}
		if r != nil && r.failed() && r.started != never && r.exited < s.At && !c.Init &&
			s.Status.Phase == corev1.PodSucceeded {
			p.broke("wrong-phase", s.At, phase(s), r.exit())
		}
	}
	if allSucceeded && s.Status.Phase == corev1.PodFailed && !s.Deleting && !p.rebooted(s.At) {
		p.broke("wrong-phase", s.At, evidence...)
	}
}

// checkReports gives the status a deadline to catch up with the node.
func checkReports(p *pod) {
	// A kubelet writes the status when a sync begins, so not while one waits or stops the pod.
	w := p.waitForSync(usualDeadline)
	for _, r := range p.runs {
		w.nth, w.span = r.nth, span{r.started, min(r.exited, p.doomed, p.firstShown(r, running))}
		p.expect("start-not-reported", w, r.start())
		for _, s := range p.while(shows(r, running)) {
			w.span = s.within(span{r.exited, min(p.asked, p.finished)})
			p.expect("exit-not-reported", w, r.exit())
		}
	}
	w.nth = 0
	known := func(r *run) bool { return r.Sidecar || r.code != nil && !r.OwnPolicy || r != p.latest(r.Name, never) }
	if at := p.completed(); !slices.ContainsFunc(p.runs, func(r *run) bool { return !known(r) }) {
		w.span = span{at, min(p.asked, p.finished)}
		p.expect("not-terminal", w, happened(at, "the pod's last container exited"))
	}
	for _, s := range p.while(p.contradictsReadiness) {
		w.span = s.within(span{p.created, p.doomed})
		p.expect("wrong-ready-condition", w, happened(s.from,
			"the Ready condition and the containers' readiness differed"))
	}
	// Only the kubelet's own deletion must follow a terminal phase. It comes when no container runs.
	last := p.States[len(p.States)-1]
	forced := slices.ContainsFunc(p.scenario.Steps, func(s scenarios.Step) bool {
		return s.Batch == p.Batch && (s.Force || s.Grace != nil && *s.Grace == 0)
	})
	graceful := p.first(func(s results.PodState) bool { return s.Grace != nil && *s.Grace > 0 }) != never
	if last.Gone && !last.Gap && p.vouchedFor(last) && graceful && !forced && p.batch.Selector == "" &&
		!terminal(last) {
		p.broke("deleted-not-terminal", last.At, p.deletion(),
			happened(last.At, "it went in the phase %s", last.Status.Phase))
	}
}

func (p *pod) contradictsReadiness(s results.PodState) bool {
	all := !slices.ContainsFunc(p.Shape.Containers, func(c results.ContainerShape) bool {
		isReady := func(shown corev1.ContainerStatus) bool { return shown.Name == c.Name && shown.Ready }
		return (!c.Init || c.Sidecar) && !slices.ContainsFunc(containersIn(s), isReady)
	})
	condition := podstate.Condition(&corev1.Pod{Status: s.Status}, corev1.PodReady)
	return all != (condition.Status == corev1.ConditionTrue) && condition.Reason != "ReadinessGatesNotReady"
}
