package invariant

import (
	"slices"

	"github.com/podstall/podstall/scenarios"
)

const (
	// probeDeadline comes on top of a probe's own periods.
	probeDeadline = 20.0
	// jitter is how far a logged time may be from the true one.
	jitter = 1.0
)

func orderKept() Invariant {
	return Invariant{
		Name:    "order-kept",
		Promise: "Init containers and sidecars run in order. Probes run, and readiness follows them.",
		Source:  concepts + "workloads/pods/init-containers/#detailed-behavior",
		Clauses: map[string]string{
			"starts-early":         "A container started before its turn",
			"init-runs-again":      "An init container that had succeeded ran again",
			"sidecar-stops-early":  "A sidecar was stopped before its turn",
			"ready-early":          "A container was ready before its probe passed",
			"stays-ready":          "A container stayed ready while its probe failed",
			"stays-ready-stopping": "A stopping container stayed ready while its probe failed",
			"stays-unready":        "A container stayed unready with no probe failing",
			"probe-ignored":        "A failing liveness or startup probe stopped nothing",
		},
		check: func(p *pod) {
			for _, r := range p.runs {
				if r.started != never {
					checkStartOrder(p, r)
					checkStopOrder(p, r)
					checkProbes(p, r)
				}
			}
		},
	}
}

// passing returns when a run's program passes its probe.
func (r *run) passing() span {
	s := span{r.started + seconds(r.program.PassAfter), never}
	if r.program.FailAfter > 0 {
		s.to = r.started + seconds(r.program.FailAfter)
	}
	if r.program.StopAfter != 0 {
		s.to = min(s.to, r.signalled)
	}
	return s
}

// passedBy reports whether a run's probe of some kinds can have passed by a time. The mark of an earlier
// run may let it pass at once.
func (r *run) passedBy(at float64, kinds ...scenarios.Probe) bool {
	return r.nth > 0 || !slices.Contains(kinds, r.program.Probe) || r.starting+seconds(r.program.PassAfter) < at+jitter
}

func checkStartOrder(p *pod, r *run) {
	for _, c := range p.Shape.Containers {
		if !c.Init || c.Name == r.Name && c.Sidecar {
			break
		}
		done, evidence := false, []event{r.start()}
		for _, o := range p.runs {
			if o.Name != c.Name || o.sandbox != r.sandbox || o.created >= r.created || o.started == never {
				continue
			}
			if evidence = []event{r.start(), o.start(), o.exit()}; c.Name == r.Name && o.succeeded() {
				p.broke("init-runs-again", r.started, evidence...)
			}
			ended := !o.failed() && (o.exited < r.started+jitter || p.hindered(span{o.started, r.started}))
			done = done || c.Sidecar && o.passedBy(r.started, scenarios.ProbeStartup) || !c.Sidecar && ended
		}
		if c.Name == r.Name {
			break
		}
		if !done {
			p.broke("starts-early", r.started, append(evidence, happened(r.started, "%s was not done", c.Name))...)
		}
	}
}

func checkStopOrder(p *pod, r *run) {
	least, _ := p.graces(r.signalled)
	// The order ends with the grace period. A probe may stop a sidecar at any time.
	if r.signalled < p.deleted || r.signalled > p.asked+least-shortestGrace || p.hindered(span{p.asked, r.signalled}) ||
		hasProbe(r.ContainerShape, scenarios.ProbeLiveness, scenarios.ProbeStartup) && r.program.Probe == "" ||
		r.program.Probe != scenarios.ProbeReadiness && (r.passing().from > p.asked || r.passing().to < r.signalled) {
		return
	}
	for _, other := range p.stopsBefore(r) {
		if other.started < r.signalled && min(other.exited, p.end) > r.signalled+jitter {
			p.broke("sidecar-stops-early", r.signalled, p.deletion(),
				happened(r.signalled, "sidecar %s got SIGTERM", r.Name), other.exit(),
				happened(r.signalled, "container %s was still running", other.Name))
		}
	}
}

// checkProbes knows a probe's answers only if the container runs a program.
func checkProbes(p *pod, r *run) {
	kind, passing := r.program.Probe, r.passing()
	probe, programmed := r.Probes[string(kind)]
	if r.Init && !r.Sidecar || len(r.Probes) > 1 || len(r.Probes) == 1 && !programmed ||
		programmed && r.program.AnswerIn.Seconds()+jitter > float64(probe.TimeoutSeconds) {
		return
	}
	round := float64(probe.PeriodSeconds) + r.program.AnswerIn.Seconds()
	w := p.waitForSync(probeDeadline + float64(probe.InitialDelaySeconds) +
		round*float64(1+max(probe.FailureThreshold, probe.SuccessThreshold)))
	w.nth = r.nth
	live := span{r.started, min(r.exited, r.stopping, p.doomed)}
	passes := happened(passing.from, "its %s probe began to pass", kind)
	fails := happened(passing.to, "its %s probe began to fail", kind)

	if at := p.firstShown(r, ready); at != never && !r.passedBy(at, scenarios.ProbeReadiness, scenarios.ProbeStartup) {
		p.broke("ready-early", at, r.start(), happened(at, "it was ready"), passes)
	}
	for _, w.span = range p.while(shows(r, unready)) {
		since := happened(w.from, "it was shown running and unready")
		if w.span = w.within(live); kind == scenarios.ProbeReadiness || kind == scenarios.ProbeStartup {
			w.span = w.within(passing)
			p.expect("stays-unready", w, r.start(), passes, since)
		} else {
			p.expect("stays-unready", w, r.start(), since)
		}
	}
	if kind == scenarios.ProbeReadiness {
		clause := "stays-ready"
		if passing.to == r.signalled {
			if p.firstShown(r, ready) > r.signalled {
				// The program may not have been far enough to catch the signal.
				return
			}
			// Readiness does not wait for the pod's sync. A mirror pod is not updated once its file has gone.
			clause, w.pauses = "stays-ready-stopping", nil
			w.deadline = signalDeadline + round*float64(probe.FailureThreshold)
		}
		for _, s := range p.while(shows(r, ready)) {
			if w.span = s.within(span{passing.to, min(r.exited, p.gone)}); p.StaticUID != "" {
				w.to = min(w.to, p.asked)
			}
			p.expect(clause, w, r.start(), fails, happened(s.to, "it turned unready"))
		}
	} else if programmed {
		w.span = span{r.started, passing.from}.within(live)
		p.expect("probe-ignored", w, happened(r.started, "container %s started, with its %s probe failing", r.Name,
			kind))
		if w.span = (span{passing.to, never}).within(live); kind == scenarios.ProbeLiveness {
			p.expect("probe-ignored", w, r.start(), fails)
		}
	}
}
