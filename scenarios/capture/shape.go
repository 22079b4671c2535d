package capture

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// A shape is what a batch's podTemplate and programs say of a pod.
type shape struct {
	Spec     corev1.PodSpec
	Programs map[string]scenarios.Program
	// Delay is the longest that probes, hooks and init containers keep a healthy pod from being ready.
	Delay time.Duration
}

const (
	defaultProbePeriod = 10
	// maxProbeSeconds keeps a probe's wait short enough for a trial.
	maxProbeSeconds = 600
	// initTime is about what the kubelet takes to see that an init container has ended.
	initTime = 2 * time.Second
)

// shapeOf returns a shape as JSON, which is small and can be compared, and what is left out of it.
func shapeOf(pod *corev1.PodSpec) (text string, dropped []string) {
	spec, notes := filtered(pod)
	dropLeftovers(&spec)
	// A second pass renumbers the remaining names without gaps, so that similar pods get the same shape.
	var s shape
	s.Spec, _ = filtered(&spec)
	if len(s.Spec.Containers) == 0 {
		s.Spec.Containers = []corev1.Container{{Name: scenarios.MainContainer}}
	}
	s.Spec.InitContainers = s.Spec.InitContainers[:min(len(pod.InitContainers), scenarios.MaxPrograms)]
	for i := range s.Spec.InitContainers {
		s.Delay += initTime + s.adapt(&s.Spec.InitContainers[i], &pod.InitContainers[i], fmt.Sprint("init-", i+1))
	}
	var longest time.Duration
	for i := range pod.Containers {
		name := fmt.Sprint("sidecar-", i)
		if i == 0 {
			name = scenarios.MainContainer
		}
		s.Spec.Containers[i].RestartPolicy = nil // Most releases allow it for init containers only.
		longest = max(longest, s.adapt(&s.Spec.Containers[i], &pod.Containers[i], name))
	}
	s.Delay += longest
	for _, p := range s.Programs {
		if p != (scenarios.Program{}) {
			set(&notes, "what exec and HTTP hooks do: each takes 1s, or as long as the `sleep` in its command", true)
		}
	}
	if len(s.Programs) == scenarios.MaxPrograms || len(pod.InitContainers) > scenarios.MaxPrograms {
		set(&notes, "any init containers, and containers' exec or HTTP hooks, beyond a pod's first 20", true)
	}
	data, _ := json.Marshal(s) // None of its types can fail.
	return string(data), slices.Sorted(maps.Keys(notes))
}

func parseShape(text string) (s shape) {
	_ = json.Unmarshal([]byte(text), &s) // shapeOf wrote it.
	return s
}

// dropLeftovers removes the volumes, mounts and variables of which the filter has kept only a name.
func dropLeftovers(spec *corev1.PodSpec) {
	spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool {
		return v.VolumeSource == corev1.VolumeSource{}
	})
	for _, c := range manifests.Containers(spec) {
		c.Env = slices.DeleteFunc(c.Env, func(v corev1.EnvVar) bool { return v.ValueFrom == nil })
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool {
			return !slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })
		})
	}
}

// adapt makes a filtered container fit for busybox, and returns how long it can take to get ready.
func (s *shape) adapt(c, original *corev1.Container, name string) time.Duration {
	c.Name = name
	pod := cmp.Or(s.Spec.SecurityContext, &corev1.PodSecurityContext{})
	own := cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	if isTrue(cmp.Or(own.RunAsNonRoot, pod.RunAsNonRoot)) && cmp.Or(own.RunAsUser, pod.RunAsUser) == nil {
		// The original image names a user, and busybox does not.
		own.RunAsUser, c.SecurityContext = new(int64(manifests.Nobody)), own
	}

	hooks := cmp.Or(original.Lifecycle, &corev1.Lifecycle{})
	// An init container that is not a sidecar cannot have hooks, and needs a program in order to end.
	ends := strings.HasPrefix(name, "init-") && c.RestartPolicy == nil
	if ends {
		hooks = &corev1.Lifecycle{}
	}
	program := scenarios.Program{PostStart: hookTime(hooks.PostStart), PreStop: hookTime(hooks.PreStop)}
	if (ends || program != scenarios.Program{}) && len(s.Programs) < scenarios.MaxPrograms {
		set(&s.Programs, name, program)
	}
	delay := time.Duration(program.PostStart)
	if h := hooks.PostStart; h != nil && h.Sleep != nil {
		delay = time.Duration(min(max(h.Sleep.Seconds, 0), maxProbeSeconds)) * time.Second
	}
	limitProbe(c.LivenessProbe)
	return delay + limitProbe(c.StartupProbe) + limitProbe(c.ReadinessProbe)
}

var sleepCommand = regexp.MustCompile(`\bsleep (\d{1,3})s?(?:$|[\s;&])`)

// hookTime is how long podstall's exec hook takes in place of h. It is 0 if h needs no replacement.
func hookTime(h *corev1.LifecycleHandler) scenarios.DurationOrNever {
	if h == nil || h.Sleep != nil {
		return 0
	}
	var seconds int
	command := strings.Join(cmp.Or(h.Exec, &corev1.ExecAction{}).Command, " ")
	if match := sleepCommand.FindStringSubmatch(command); match != nil {
		seconds, _ = strconv.Atoi(match[1]) // It is three digits at most.
	}
	return scenarios.DurationOrNever(time.Duration(max(seconds, 1)) * time.Second)
}

// limitProbe shortens a very slow probe, and returns how long it can take to pass.
func limitProbe(p *corev1.Probe) time.Duration {
	if p == nil {
		return 0
	}
	p.InitialDelaySeconds = min(max(p.InitialDelaySeconds, 0), maxProbeSeconds)
	p.PeriodSeconds = min(max(p.PeriodSeconds, 0), maxProbeSeconds)
	passes := time.Duration(min(max(p.SuccessThreshold, 1), maxProbeSeconds))
	period := time.Duration(cmp.Or(p.PeriodSeconds, defaultProbePeriod))
	return (time.Duration(p.InitialDelaySeconds) + passes*period) * time.Second
}

// template returns the batch's podTemplate, or nil if the default pod needs no change.
func (s shape) template() scenarios.Patch {
	data, _ := json.Marshal(s.Spec) // None of its types can fail.
	// Kubernetes' types write these two even when they are empty.
	spec := strings.NewReplacer(`,"resources":{}`, "", `,"divisor":"0"`, "").Replace(string(data))
	if spec == `{"containers":[{"name":"main"}]}` {
		return nil
	}
	return scenarios.Patch(`{"spec":` + spec + `}`)
}
