//go:build cluster

package neighbour_test

import (
	"strings"
	"testing"
)

func TestPrograms(t *testing.T) {
	t.Parallel()
	trial := run(t, `
timeout: 90s
batches:
  - name: probed
    serviceAccountToken: true
    programs: {main: {probe: readiness, passAfter: 3s, answerIn: 1s}, side: {probe: startup, passAfter: 4s}}
    podTemplate: {spec: {securityContext: {runAsUser: 1000}, containers: [{name: main, securityContext: {readOnlyRootFilesystem: true}}]}}
  - name: initialized
    programs: {setup: {exitAfter: 3s}}
    podTemplate: {spec: {initContainers: [{name: setup}]}}
`)
	wantAtLeast(t, "passing both probes", readyTimes(t, trial, "probed")[0], 4)
	wantAtLeast(t, "the init container", readyTimes(t, trial, "initialized")[0], 3)
	wantWarning(t, trial, "Startup probe failed")
}

func TestProgramsThatFail(t *testing.T) {
	long(t)
	for _, release := range []string{"1.21.2", "1.34.3"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			trial := run(t, `
cluster: {kubernetes: `+release+`}
timeout: 50s
batches:
  - {name: flaky, programs: {main: {crashes: 2, probe: readiness}}}
  - {name: never, programs: {main: {probe: readiness, passAfter: never}}}
  - {name: dead, programs: {main: {probe: liveness, passAfter: never}}}
  - {name: job, kind: Job, serviceAccountToken: true, programs: {main: {exitAfter: 5s}}}
`)
			// The kubelet backs off for 10 s after the second crash.
			wantAtLeast(t, "crashing twice", readyTimes(t, trial, "flaky")[0], 10)
			if restarts := podsOf(t, trial, "flaky")[0].Restarts; restarts == nil || *restarts != 2 {
				t.Errorf("the flaky pod's restarts are %v, want 2", restarts)
			}
			if pod := podsOf(t, trial, "never")[0]; pod.Started == nil || pod.Ready != nil {
				t.Errorf("a pod whose probe never passes: %+v", pod)
			}
			readyTimes(t, trial, "job")
			wantWarning(t, trial, "Liveness probe failed")
		})
	}
}

// Under Get, the kubelet fetches a pull secret once for each time that it is listed.
func TestRepeatedPullSecrets(t *testing.T) {
	long(t)
	for name, batch := range map[string]string{
		"repeat":      "pullSecrets: {count: 1, repeat: 60}",
		"podTemplate": "pullSecrets: {count: 1}, podTemplate: {spec: {imagePullSecrets: [" + strings.Repeat("{name: a-0-pull-0},", 60) + "]}}",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trial := run(t, `
cluster: {kubeletConfig: {configMapAndSecretChangeDetectionStrategy: Get, kubeAPIQPS: 5, kubeAPIBurst: 10}}
batches: [{name: a, `+batch+`}]`)
			wantAtLeast(t, "60 requests at 5 a second", readyTimes(t, trial, "a")[0], (60-10)/5)
		})
	}
}
