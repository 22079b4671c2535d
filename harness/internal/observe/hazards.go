package observe

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios"
)

const (
	// reportingTime is allowed for a kubelet to act on a probe or an exit, and to report it.
	reportingTime = 5 * time.Second
	// briefLimit is the longest that a Brief watch waits for a hazard.
	briefLimit = time.Minute
)

// Patience says how long a trial watches pods that are ready.
type Patience int

// The degrees of patience.
const (
	// Impatient does not watch a ready pod any longer.
	Impatient Patience = iota
	// Brief waits once for a probe or an exit that would soon restart a container. After
	// a fault or a restart, it also waits for readiness probes.
	Brief
	// Thorough waits until the pod's restarts and readyFlips can no longer rise.
	Thorough
)

// Programs says what a batch's containers do.
type Programs struct {
	// Known holds the scenario's programs, by container.
	Known map[string]scenarios.Program
	// Unknown is how long to watch containers that run other people's code, and
	// so may fail at any time. It is zero if the batch has none.
	Unknown time.Duration
	// MayHang is set when a fault can keep a probe from answering.
	MayHang bool
}

// A hazard is a probe or an exit that may still make a ready pod unready.
type hazard struct {
	// within is how long it takes to show, at most.
	within time.Duration
	// restarts is set if it would also restart a container.
	restarts bool
}

func (p Programs) hazards(spec *corev1.PodSpec) (all []hazard) {
	sidecars := slices.DeleteFunc(slices.Clone(spec.InitContainers), func(c corev1.Container) bool {
		return c.RestartPolicy == nil
	})
	for _, c := range slices.Concat(sidecars, spec.Containers) {
		program := p.Known[c.Name]
		if probe := c.ReadinessProbe; probe != nil {
			all = append(all, hazard{within: p.timeToFail(probe, program)})
		}
		if probe := c.LivenessProbe; probe != nil {
			within := seconds(probe.InitialDelaySeconds) + p.timeToFail(probe, program)
			slow := c.Lifecycle != nil || program.StopAfter != 0
			if grace := spec.TerminationGracePeriodSeconds; grace != nil && slow {
				// A preStop hook or a slow stop can use up the grace period.
				within += seconds(*cmp.Or(probe.TerminationGracePeriodSeconds, grace))
			}
			all = append(all, hazard{within, true})
		}
		completes := program.ExitCode == 0 && spec.RestartPolicy != corev1.RestartPolicyAlways &&
			len(spec.Containers) == 1 && c.RestartPolicy == nil
		switch {
		case program.ExitAfter != nil && !completes:
			all = append(all, hazard{program.ExitAfter.Std() + reportingTime, true})
		case program.Crashes > 0:
			all = append(all, hazard{reportingTime, true})
		}
	}
	return all
}

// timeToFail is how long a probe takes to show that it has begun to fail.
func (p Programs) timeToFail(probe *corev1.Probe, program scenarios.Program) time.Duration {
	period, answer := seconds(probe.PeriodSeconds), seconds(probe.TimeoutSeconds)
	// A liveness probe that is meant to fail gets its whole timeout, as a busy node is slow to run it.
	meantToFail := program.Probe == scenarios.ProbeLiveness && (program.PassAfter != 0 || program.FailAfter != 0)
	if !p.MayHang && p.Unknown == 0 && !meantToFail {
		answer = min(answer, program.AnswerIn.Std())
	}
	return program.FailAfter.Std() + period + time.Duration(probe.FailureThreshold)*max(period, answer) + reportingTime
}

func seconds[T int32 | int64](n T) time.Duration { return time.Duration(n) * time.Second }

// over reports whether the pod has ended, or was terminating by the given time.
func (t *timeline) over(by time.Time) bool { return t.finished || reachedBy(by, t.terminating) }

// mayRise reports which of the pod's counts could still rise after end. A count is final once
// the pod has stayed ready for as long as its hazards take to show. That time starts again
// at each disturbance.
func (t *timeline) mayRise(end, disturbed time.Time) (flips, restarts bool) {
	if t.over(end) {
		return false, false
	}
	if !reachedBy(end, t.ready) || !t.lostReady(end).IsZero() || t.unknown > 0 && end.Sub(t.created) < t.unknown {
		return true, true
	}
	calm := end.Sub(latest(t.ready, disturbed, lastUntil(end, t.regained), lastUntil(end, t.restarts)))
	for _, h := range t.hazards {
		if calm < h.within {
			flips, restarts = true, restarts || h.restarts
		}
	}
	return flips, restarts
}

// needsTime reports whether a trial with the given patience must go on watching the pod.
func (t *timeline) needsTime(patience Patience, now, disturbed time.Time) bool {
	if patience == Thorough {
		flips, _ := t.mayRise(now, disturbed)
		return flips
	}
	calm := now.Sub(latest(t.ready, disturbed))
	return patience == Brief && !t.over(now) && slices.ContainsFunc(t.hazards, func(h hazard) bool {
		return calm < h.within && h.within <= briefLimit && (h.restarts || !disturbed.IsZero())
	})
}

// NeedTime reports whether a trial with the given patience must go on watching any pod.
func (p *Pods) NeedTime(patience Patience, now time.Time) bool {
	return p.some(func(t *timeline) bool { return t.needsTime(patience, now, p.disturbed) })
}

// Disturb records that a fault begins, or a component is back, at the given
// time. Probes that passed until then may fail afterwards.
func (p *Pods) Disturb(at time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.disturbed = latest(p.disturbed, at)
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
