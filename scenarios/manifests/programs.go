package manifests

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios"
)

// Busybox is the stock image that runs the pods' commands. It is linked statically,
// so that no variable or mounted file can make it load a scenario's code.
const Busybox = "docker.io/library/busybox:1.35.0-musl"

// IsBusybox reports whether an image is the stock one, podstall's own or another copy.
func IsBusybox(image string) bool { return strings.HasPrefix(path.Base(image), "busybox") }

const (
	// exitOnSignal begins every container's script, as PID 1 ignores a signal that has no handler.
	exitOnSignal = "trap 'exit 0' INT TERM"
	// forever, like every sleep, runs in the background, because the shell runs a trap at once only during `wait`.
	forever = "sleep infinity & wait"
	// stateDir is where a program keeps its state. Any user may write there, it
	// survives a container's restart, and it adds no volume to the pod.
	stateDir = "/dev/shm/"
	// probeSlack is added to a probe's timeout, as starting it on a busy node
	// can take longer than the default of a second.
	probeSlack = 10 * time.Second
	// defaultFailures is Kubernetes' default failureThreshold.
	defaultFailures = 3
)

// addPrograms must run after the patch, which declares the init containers and may tune the probes.
func addPrograms(spec *corev1.PodSpec, programs map[string]scenarios.Program) {
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		p := programs[name]
		named := func(c *corev1.Container) bool { return c.Name == name }
		if !slices.ContainsFunc(Containers(spec), named) {
			spec.Containers = append(spec.Containers, corev1.Container{Name: name})
		}
		all := Containers(spec)
		i := slices.IndexFunc(all, named)
		// An init container that is not a sidecar must exit, or the pod would wait for ever.
		if i < len(spec.InitContainers) && all[i].RestartPolicy == nil {
			p.ExitAfter = cmp.Or(p.ExitAfter, new(scenarios.Duration(0)))
		}
		setProgram(all[i], p)
	}
}

// shell returns the command that runs a script. A script holds no text of the scenario's
// but a validated name, and no $(...), which the kubelet would replace with a variable.
func shell(lines ...string) []string { return []string{"/bin/sh", "-c", strings.Join(lines, "\n")} }

// sleep returns a shell command that sleeps for d.
func sleep[D scenarios.Duration | scenarios.DurationOrNever](d D) string {
	if d == D(scenarios.Never) {
		return "sleep infinity"
	}
	return "sleep " + strconv.FormatFloat(time.Duration(d).Seconds(), 'f', -1, 64)
}

func setProgram(c *corev1.Container, p scenarios.Program) {
	passed, stopping := stateDir+c.Name+".passed", stateDir+c.Name+".stopping"
	trap, wait, test, stale := exitOnSignal, " & wait", "test -e "+passed, passed
	if p.StopAfter != 0 {
		test, stale = test+" -a ! -e "+stopping, stale+" "+stopping
		// A second signal must not begin the stop again.
		trap = fmt.Sprintf(`trap 'trap "" INT TERM; touch %s; %s; exit 0' INT TERM`, stopping, sleep(p.StopAfter))
	}
	if p.StopAfter == scenarios.Never {
		// The program goes on as before, though a signal cuts a wait short.
		trap, wait = "trap 'touch "+stopping+"' INT TERM", " & until wait; do :; done"
	}
	script := []string{trap}
	if p.Probe != "" {
		script = append(script, "rm -f "+stale)
		addProbe(c, p, test)
	}
	for run := range p.Crashes {
		script = append(script, fmt.Sprintf("mkdir %s%s.run-%d 2>/dev/null && exit 1", stateDir, c.Name, run))
	}
	var elapsed scenarios.Duration
	runAt := func(at scenarios.Duration, line string) {
		if at > elapsed {
			script = append(script, sleep(at-elapsed)+wait)
		}
		script, elapsed = append(script, line), at
	}
	end := *cmp.Or(p.ExitAfter, new(scenarios.Duration(scenarios.Never)))
	if pass := scenarios.Duration(p.PassAfter); p.Probe != "" && pass < end {
		runAt(pass, "touch "+passed)
	}
	if p.FailAfter > 0 && p.FailAfter < end {
		runAt(p.FailAfter, "rm -f "+passed)
	}
	if p.ExitAfter != nil {
		runAt(end, "exit "+strconv.Itoa(p.ExitCode))
	} else {
		script = append(script, sleep(end)+wait)
	}
	c.Command, c.Args = shell(script...), nil
	if p.PostStart != 0 || p.PreStop != 0 {
		own := cmp.Or(c.Lifecycle, &corev1.Lifecycle{})
		own.PostStart, own.PreStop = cmp.Or(hook(p.PostStart), own.PostStart), cmp.Or(hook(p.PreStop), own.PreStop)
		c.Lifecycle = own
	}
}

func hook(d scenarios.DurationOrNever) *corev1.LifecycleHandler {
	if d == 0 {
		return nil
	}
	return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: shell(sleep(d))}}
}

func addProbe(c *corev1.Container, p scenarios.Program, test string) {
	slot := map[scenarios.Probe]**corev1.Probe{
		scenarios.ProbeReadiness: &c.ReadinessProbe,
		scenarios.ProbeStartup:   &c.StartupProbe,
		scenarios.ProbeLiveness:  &c.LivenessProbe,
	}[p.Probe]
	probe := cmp.Or(*slot, &corev1.Probe{})
	*slot = probe
	if p.AnswerIn > 0 {
		test = sleep(p.AnswerIn) + " & wait\n" + test
	}
	probe.ProbeHandler = corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: shell(test)}}
	probe.PeriodSeconds = cmp.Or(probe.PeriodSeconds, 1)
	probe.TimeoutSeconds = cmp.Or(probe.TimeoutSeconds, int32((p.AnswerIn.Std()+probeSlack)/time.Second))
	// A startup probe must allow enough failures to last until it passes.
	if p.Probe == scenarios.ProbeStartup && p.PassAfter != scenarios.Never {
		failures := int32(time.Duration(p.PassAfter)/time.Second) + defaultFailures
		probe.FailureThreshold = cmp.Or(probe.FailureThreshold, failures)
	}
}

// passBareProbes makes each probe that the template gives no action pass at once.
func passBareProbes(c *corev1.Container) {
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
		if probe != nil && probe.ProbeHandler == (corev1.ProbeHandler{}) {
			probe.Exec = &corev1.ExecAction{Command: shell("exit 0")}
			probe.TimeoutSeconds = cmp.Or(probe.TimeoutSeconds, int32(probeSlack/time.Second))
		}
	}
}
