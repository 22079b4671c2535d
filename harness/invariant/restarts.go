package invariant

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// aftermath is how long a trial looks for harm after a component is back.
const aftermath = 15.0

func restartHarmless() Invariant {
	return Invariant{
		Name:    "restart-harmless",
		Promise: "A restart of the kubelet, the runtime or the API server does not disturb a running pod.",
		Source:  lifecycleDocs + "#kubelet-restarts",
		Clauses: map[string]string{
			"container-stopped": "A healthy container was stopped after a restart",
			"pod-rejected":      "A running pod was failed after a restart",
			"readiness-lost":    "A healthy container turned unready after a restart",
		},
		check: func(p *pod) {
			for _, o := range p.outages() {
				for _, r := range p.runs {
					// Only a container that had got past its hook and its startup probe counts as undisturbed.
					if !o.Reboot && p.firstShown(r, startedUp) < o.From &&
						min(r.exited, r.stopping, p.doomed) > o.From {
						checkUndisturbed(p, r, o)
					}
				}
			}
		},
	}
}

func checkUndisturbed(p *pod, r *run, o results.Outage) {
	restart, after := happened(o.From, "%s was restarted", o.Component), span{o.From, orNever(o.To) + 2*usualDeadline}
	// Harm after a later outage belongs to that one.
	for _, later := range p.outages() {
		if later.From > o.From {
			after.to = min(after.to, later.From)
		}
	}
	if p.end < min(orNever(o.To)+aftermath, r.exited, p.doomed) {
		p.unchecked, p.pending = true, true
	}
	// Probes are known to pass only if they are a program's, and nothing stands in their way.
	passes := func(until float64, kinds ...scenarios.Probe) bool {
		passing, programmed := r.passing(), len(r.Probes) == 1 && r.program.Probe != ""
		return !hasProbe(r.ContainerShape, kinds...) || programmed && !p.faulted && r.program.AnswerIn == 0 &&
			passing.from < o.From && passing.to >= until &&
			(r.program.PassAfter == 0 || r.program.Probe != scenarios.ProbeLiveness)
	}
	// If a probe stops a container that will not be restarted, the kubelet stops the sidecars after it.
	follows := r.Sidecar && p.Shape.RestartPolicy == corev1.RestartPolicyNever &&
		slices.ContainsFunc(p.runs, func(other *run) bool { return !other.Sidecar && other.stopping < r.stopping })
	reason := p.States[len(p.States)-1].Status.Reason
	if p.finished < min(after.to, p.asked) && reason != "" && reason != "DeadlineExceeded" {
		p.broke("pod-rejected", p.finished, r.start(), restart,
			happened(p.finished, "the pod failed with the reason %s", reason))
	} else if r.stopping < min(after.to, p.doomed) && !follows &&
		passes(r.stopping, scenarios.ProbeLiveness, scenarios.ProbeStartup) {
		p.broke("container-stopped", r.stopping, r.start(), restart, happened(r.stopping, "the kubelet stopped it"))
	}
	if p.node.minor < release.ReadyAcrossRestartMinor && p.kubeletRestarted(after.to) {
		return
	}
	for _, s := range p.while(shows(r, ready)) {
		lost := s.from < o.From && after.from < s.to && s.to < min(after.to, r.exited, r.stopping, p.doomed)
		if lost && passes(s.to, scenarios.ProbeReadiness, scenarios.ProbeLiveness) {
			p.broke("readiness-lost", s.to, happened(s.from, "container %s was ready", r.Name), restart,
				happened(s.to, "it was not"))
		}
	}
}

// mayBeginAgain reports whether the kubelet may have forgotten that a pod ended. It never reads a static pod's status.
func (p *pod) mayBeginAgain(by float64) bool { return p.StaticUID != "" && p.kubeletRestarted(by) }

func (p *pod) kubeletRestarted(by float64) bool {
	return slices.ContainsFunc(p.outages(), func(o results.Outage) bool {
		return o.Component == results.ComponentKubelet && o.From < by
	})
}
