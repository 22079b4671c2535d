package invariant

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func podStarts() Invariant {
	return Invariant{
		Name:    "pod-starts",
		Promise: "Once faults end and its objects exist, a pod's containers run, and restart as its policy says.",
		Source:  lifecycleDocs + "#restart-policy",
		Clauses: map[string]string{
			"no-sandbox":       "A scheduled pod got no sandbox",
			"not-started":      "A container was not created in its turn",
			"stays-created":    "A container was created, and not started",
			"not-restarted":    "A container was not restarted after its back-off",
			"against-policy":   "A container was restarted against the policy",
			"runs-twice":       "A container ran twice at once",
			"starts-after-end": "A container started in a finished pod",
		},
		movesPod: true,
		check: func(p *pod) {
			if p.node != nil {
				checkProgress(p)
				checkRestarts(p)
			} else if p.Node == "" && p.deleted == never && len(p.States) == 1 {
				// The scheduler has yet to answer.
				p.unchecked, p.pending = true, p.pending || p.end < p.created+usualDeadline
			}
		},
	}
}

// checkProgress looks at each time in which nothing happened to the pod, for a start that was owed.
func checkProgress(p *pod) {
	moments := []float64{p.scheduled, never}
	for i, call := range p.Calls {
		// No deadline runs during a call. On a busy machine, the first ones take seconds.
		if moments = append(moments, orNever(call.To)); call.To == nil {
			p.await(min(p.end+1, call.From+usualDeadline), i)
		}
	}
	for _, r := range slices.Concat(p.runs, p.sandboxes) {
		if moments = append(moments, r.started, r.exited); r.Sidecar {
			moments = append(moments, p.firstShown(r, startedUp))
		}
		if r.exited != never {
			continue
		}
		// Its exit will make more promises due, and so will a change in its probe's answer.
		if r.program.ExitAfter != nil {
			p.await(max(r.started+seconds(*r.program.ExitAfter), min(p.end+1, r.started+lookAhead)), r.nth)
		}
		if r.program.Probe != "" {
			p.await(r.passing().from+signalDeadline, r.nth)
			p.await(r.passing().to+signalDeadline, r.nth)
		}
	}
	slices.Sort(moments)
	usual := p.waitForSync(usualDeadline)
	for i, at := range moments[:len(moments)-1] {
		clause, last, why := p.owed(at)
		w := usual
		w.span = span{at, min(moments[i+1], p.doomed)}
		if last != nil {
			// The first restart comes at once, and the next after 10 s.
			backOff := min(5*math.Pow(2, float64(last.restarts)), longestBackOff)
			w.from, w.nth = max(at, min(last.exited, at)+backOff), last.nth+1
		} else if clause == "no-sandbox" {
			w.deadline = mountDeadline + float64(p.batch.PVCs.Files*p.batch.PVCs.Count)/1000
			w.hindrances = append(p.foreignVolumes(), w.hindrances...)
		}
		if clause != "" {
			p.expect(clause, w, why)
		}
	}
}

// owed returns the clause that is broken if nothing follows a time, and the run whose back-off must pass first.
func (p *pod) owed(at float64) (clause string, last *run, why event) {
	var sandbox *run
	for _, s := range p.sandboxes {
		if s.created <= at {
			sandbox = s
		}
	}
	switch {
	case sandbox == nil:
		return "no-sandbox", nil, happened(p.scheduled, "the pod was scheduled")
	case sandbox.exited <= at && p.Shape.RestartPolicy == corev1.RestartPolicyNever:
		return "", nil, event{}
	case sandbox.exited <= at:
		return "no-sandbox", nil, happened(sandbox.exited, "the pod's sandbox ended")
	}
	initialized := slices.ContainsFunc(p.runs, func(r *run) bool {
		return !r.Init && r.sandbox == sandbox.id && r.created <= at
	})
	for _, c := range p.Shape.Containers {
		switch r := p.latest(c.Name, at); {
		case c.Init && !c.Sidecar && initialized:
		case r == nil || c.Init && r.sandbox != sandbox.id:
			return "not-started", r, happened(at, "container %s was next to start", c.Name)
		case r.started > at && r.exited > at:
			return "stays-created", r, happened(r.created, "container %s was created", c.Name)
		case r.exited <= at && p.restartDue(r):
			return "not-restarted", r, r.exit()
		case r.exited <= at && r.succeeded(), c.Sidecar && p.firstShown(r, startedUp) <= at:
		case c.Init && !initialized:
			return "", nil, event{}
		}
	}
	return "", nil, event{}
}

// waitForSync returns a wait for something that takes a whole sync of the pod. A sync also waits for
// pulls and missing objects, and fails with the errors that the pod's own spec can cause.
func (p *pod) waitForSync(deadline float64) wait {
	hindrances := slices.Concat(p.startHindrances, p.missingObjects())
	for i := range hindrances {
		hindrances[i].to += p.scenario.Cluster.CacheTTL.Seconds()
	}
	for _, s := range p.failing() {
		hindrances = append(hindrances, p.withBackOff(s))
	}
	// A mount that timed out behind the rate limiter backs off too.
	var throttled []span
	for _, r := range p.node.Throttled {
		throttled = append(throttled, span{r.Low, r.High})
	}
	for _, s := range merged(throttled) {
		if p.Shape.Volumes > 0 {
			hindrances = append(hindrances, p.withBackOff(s))
		}
	}
	return wait{deadline: deadline, pauses: slices.Concat(p.blocked, p.pulls(false)), hindrances: hindrances}
}

// failing returns the times in which a container waited for a reason that only a retry can end.
func (p *pod) failing() []span {
	passing := []string{
		"", "ContainerCreating", "PodInitializing", "CrashLoopBackOff", "RunContainerError", "CreateContainerError",
	}
	return p.while(func(s results.PodState) bool {
		return slices.ContainsFunc(containersIn(s), func(c corev1.ContainerStatus) bool {
			return c.State.Waiting != nil && !slices.Contains(passing, c.State.Waiting.Reason)
		})
	})
}

// foreignVolumes returns all time if the pod has a volume that podstall cannot vouch for: one from the
// pod's template, one that a memory limit bounds, or one that another node may hold.
func (p *pod) foreignVolumes() []span {
	template, err := p.batch.PatchTemplate(corev1.PodTemplateSpec{})
	spec := template.Spec
	foreign := func(v corev1.Volume) bool { return v.EmptyDir == nil && v.DownwardAPI == nil }
	limited := func(c corev1.Container) bool { return p.Shape.Volumes > 0 && !c.Resources.Limits.Memory().IsZero() }
	if err != nil || p.batch.Selector != "" || slices.ContainsFunc(spec.Volumes, foreign) ||
		slices.ContainsFunc(spec.Containers, limited) || spec.RuntimeClassName != nil ||
		p.batch.PVCs.Driver == scenarios.DriverCSI && len(p.trial.Nodes) > 1 {
		return []span{{p.created, never}}
	}
	return nil
}

func checkRestarts(p *pod) {
	previous := map[string]*run{}
	for _, r := range p.runs {
		if r.started == never {
			continue
		}
		// A start that was under way when the phase changed takes a moment to return.
		if r.created > p.finished+signalDeadline && !p.mayBeginAgain(r.created) {
			p.broke("starts-after-end", r.started, happened(p.finished, "the phase turned terminal"), r.start())
		}
		last := previous[r.Name]
		previous[r.Name] = r
		policy := p.Shape.RestartPolicy
		switch {
		case last == nil:
		case min(last.exited, r.exited, p.end) > r.started+slowCall &&
			!p.hindered(span{r.created, r.started + slowCall}):
			p.broke("runs-twice", r.started, last.start(), r.start(), last.exit())
		case r.Sidecar, r.OwnPolicy, r.Init && (last.sandbox != r.sandbox || !last.failed()):
		case policy == corev1.RestartPolicyOnFailure && (!last.succeeded() || last.stopping <= last.exited):
			// A container that the kubelet stopped, as for a probe, has failed whatever its exit code.
		case policy != corev1.RestartPolicyAlways:
			p.broke("against-policy", r.started, last.exit(),
				happened(r.started, "it started again, with the restart policy %s", policy))
		}
	}
}
