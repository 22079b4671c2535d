//go:build cluster

package existing_test

import (
	"context"
	"maps"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// Each container is PID 1 of its namespace, and runs under Pod Security's restricted level.
func (f fixture) programsStopPromptly(t *testing.T) {
	s := &must(scenarios.Parse("test", []byte(`{apiVersion: podstall/v1, name: test, batches: [{
  name: programs,
  programs: {done: {exitAfter: 100ms, exitCode: 3}, waiting: {exitAfter: 1h, exitCode: 4, probe: startup}},
  podTemplate: {metadata: {finalizers: [example.com/seen]}, spec: {restartPolicy: Never}}}]}`)))(t).Cases[0].Scenario
	site := manifests.Site{Image: f.Image, Namespace: metav1.NamespaceSystem, Restricted: true}
	pod := must(manifests.New(s, site).Units(&s.Batches[0])[0].Object())(t).(*corev1.Pod)
	pods := f.admin.CoreV1().Pods(pod.Namespace)
	must(pods.Create(t.Context(), pod, metav1.CreateOptions{}))(t)

	const running = -1
	await := func(want map[string]int32) {
		t.Helper()
		got := map[string]int32{}
		err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			for _, c := range must(pods.Get(ctx, pod.Name, metav1.GetOptions{}))(t).Status.ContainerStatuses {
				if c.State.Terminated != nil {
					got[c.Name] = c.State.Terminated.ExitCode
				} else if c.Ready {
					got[c.Name] = running
				}
			}
			return maps.Equal(got, want), nil
		})
		if err != nil {
			t.Fatalf("the exit codes are %v, want %v: %v", got, want, err)
		}
	}
	await(map[string]int32{"main": running, "done": 3, "waiting": running})
	// The grace period outlasts the wait, so only SIGTERM can end them.
	must(0, pods.Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(600)))(t)
	await(map[string]int32{"main": 0, "done": 3, "waiting": 0})
}
