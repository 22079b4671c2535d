package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios"
)

// A shape is what a batch's podTemplate, programs and gates say of a pod.
type shape struct {
	// template is a patch, or "". It holds numbers and podstall's own words alone.
	template string
	gates    int
	fsGroup  bool
	// probeWait is the longest that the probes keep a healthy pod from being ready.
	probeWait time.Duration
}

type (
	templatePatch struct {
		Spec struct {
			Containers      []containerPatch           `json:"containers,omitempty"`
			SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`
		} `json:"spec,omitzero"`
	}
	containerPatch struct {
		Name      string        `json:"name"`
		Startup   *corev1.Probe `json:"startupProbe,omitempty"`
		Readiness *corev1.Probe `json:"readinessProbe,omitempty"`
		Liveness  *corev1.Probe `json:"livenessProbe,omitempty"`
	}
)

const (
	defaultProbePeriod = 10
	// maxProbeSeconds keeps a probe's wait within a trial's reach.
	maxProbeSeconds = 600
	// maxProbed is how many programs a batch may have.
	maxProbed = 20
)

func shapeOf(pod *corev1.PodSpec) (s shape, dropped []string) {
	var patch templatePatch
	probed := false
	for i, c := range pod.Containers {
		container := containerPatch{Name: scenarios.MainContainer}
		if i > 0 {
			container.Name = fmt.Sprint("sidecar-", i)
		}
		probes := []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe}
		left := len(slices.DeleteFunc(probes, func(p *corev1.Probe) bool { return p == nil }))
		if left > 0 && i < maxProbed {
			s.probeWait = max(s.probeWait, container.takeProbe(&c))
			probed = true
			left--
		}
		for range left {
			dropped = append(dropped, "probes beyond the one that delays a container most")
		}
		patch.Spec.Containers = append(patch.Spec.Containers, container)
	}
	if len(pod.Containers) == 1 && !probed {
		patch.Spec.Containers = nil
	}
	for range pod.InitContainers {
		dropped = append(dropped, "init containers")
	}
	if context := pod.SecurityContext; context != nil && context.FSGroup != nil {
		s.fsGroup, patch.Spec.SecurityContext = true, &corev1.PodSecurityContext{FSGroup: context.FSGroup}
		if policy := context.FSGroupChangePolicy; policy != nil && *policy == corev1.FSGroupChangeOnRootMismatch {
			patch.Spec.SecurityContext.FSGroupChangePolicy = policy
		}
	}
	if text, err := json.Marshal(patch); err == nil && string(text) != "{}" {
		s.template = string(text)
	}
	s.gates = len(pod.ReadinessGates)
	return s, dropped
}

// takeProbe keeps the timing of one of a container's probes, as a program has
// one, and returns how long that can keep the container from being ready.
func (p *containerPatch) takeProbe(c *corev1.Container) time.Duration {
	startup, readiness := timing(c.StartupProbe), timing(c.ReadinessProbe)
	switch {
	case startup == nil && readiness == nil:
		p.Liveness = timing(c.LivenessProbe)
	case waitFor(startup) > waitFor(readiness):
		p.Startup = startup
	default:
		p.Readiness = readiness
	}
	return max(waitFor(startup), waitFor(readiness))
}

func timing(p *corev1.Probe) *corev1.Probe {
	if p == nil {
		return nil
	}
	within := func(seconds int32) int32 { return min(max(seconds, 0), maxProbeSeconds) }
	return &corev1.Probe{InitialDelaySeconds: within(p.InitialDelaySeconds),
		PeriodSeconds: cmp.Or(within(p.PeriodSeconds), defaultProbePeriod)}
}

func waitFor(p *corev1.Probe) time.Duration {
	if p == nil {
		return 0
	}
	return time.Duration(p.InitialDelaySeconds+p.PeriodSeconds) * time.Second
}

// programs gives each container that the template probes a program that answers.
func (s shape) programs() map[string]scenarios.Program {
	var patch templatePatch
	_ = json.Unmarshal([]byte(s.template), &patch) // Only "" fails, and has no containers.
	var programs map[string]scenarios.Program
	for _, c := range patch.Spec.Containers {
		for kind, probe := range map[scenarios.Probe]*corev1.Probe{
			scenarios.ProbeStartup: c.Startup, scenarios.ProbeReadiness: c.Readiness,
			scenarios.ProbeLiveness: c.Liveness,
		} {
			if probe != nil {
				set(&programs, c.Name, scenarios.Program{Probe: kind})
			}
		}
	}
	return programs
}
