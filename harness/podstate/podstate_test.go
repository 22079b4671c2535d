package podstate

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/harness/results"
)

var now = time.Date(2025, 3, 11, 14, 1, 0, 0, time.UTC)

func examplePod(t *testing.T) *corev1.Pod {
	var pod corev1.Pod
	err := yaml.UnmarshalStrict([]byte(`
metadata:
  name: db-0
  namespace: a
  creationTimestamp: "2025-03-11T14:00:00Z"
  annotations:
    kopf.zalando.org/on_create: '{"started":"2025-03-11T14:00:01","retries":2,"success":false,"message":"busy"}'
    kopf.zalando.org/on_resume: '{"started":"2025-03-11T14:00:01","success":true}'
    kopf.zalando.org/last-handled-configuration: '{"spec":{"password":"hunter2"}}'
spec:
  readinessGates: [{conditionType: open}, {conditionType: shut}]
  imagePullSecrets: [{name: pull}]
  volumes:
    - {name: a, secret: {secretName: both}}
    - {name: b, projected: {sources: [{secret: {name: both}}, {configMap: {name: both}}]}}
    - {name: c, persistentVolumeClaim: {claimName: data}}
  initContainers: [{name: init, envFrom: [{secretRef: {name: env}}]}]
  containers: [{name: main, env: [{name: A, value: hunter2}, {name: B, valueFrom: {configMapKeyRef: {name: key, key: k}}}]}]
status:
  conditions: [{type: open, status: "True"}]
  containerStatuses: [{name: main, state: {running: {}}}]
`), &pod)
	if err != nil {
		t.Fatal(err)
	}
	return &pod
}

func TestWaitingKeepsNothingOfTheSpec(t *testing.T) {
	got, waiting := Waiting(examplePod(t), now)
	want := results.WaitingPod{
		Namespace: "a", Name: "db-0", Age: 60, Running: true, Gates: []string{"shut"},
		Progress: map[string]results.HandlerProgress{"on_create": {Started: "2025-03-11T14:00:01", Retries: 2, Message: "busy"}},
	}
	if diff := cmp.Diff(want, got); diff != "" || !waiting {
		t.Error(diff, waiting)
	}
}

func TestCensusCountsSharedObjectsOnce(t *testing.T) {
	var c Census
	twin, elsewhere, done := examplePod(t), examplePod(t), examplePod(t)
	elsewhere.Namespace, done.Namespace, done.Status.Phase = "b", "c", corev1.PodSucceeded
	for _, pod := range []*corev1.Pod{examplePod(t), twin, elsewhere, done} {
		c.Add(pod)
	}
	if diff := cmp.Diff(&results.Demand{Pods: 3, Objects: 10, Claims: 3, Volumes: 9, Settled: 60}, c.Demand(now)); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadyReasonIsTheMostSpecific(t *testing.T) {
	var pod corev1.Pod
	want := func(reason string) {
		t.Helper()
		if got, _ := UnreadyReason(&pod); got != reason {
			t.Errorf("got %q, want %q", got, reason)
		}
	}
	in := func(s corev1.ContainerState) []corev1.ContainerStatus { return []corev1.ContainerStatus{{State: s}} }
	status := &pod.Status
	status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Reason: "ContainersNotReady"}}
	want("ContainersNotReady")
	status.ContainerStatuses = in(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}})
	want("PodInitializing")
	failed := &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1}
	status.InitContainerStatuses = in(corev1.ContainerState{Terminated: failed})
	want("Error")
	status.Reason = "Evicted"
	want("Evicted")
}
