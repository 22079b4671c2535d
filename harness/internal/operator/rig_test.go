//go:build cluster

package operator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/operator"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

const retryDelay = 150 * time.Millisecond

// A rig is the mock and its databases in a namespace of their own.
type rig struct {
	*testing.T
	op        *operator.Operator
	client    kubernetes.Interface
	namespace string
	scenario  *scenarios.Scenario
	builder   *manifests.Builder

	log, requests text
	// staleWatch has the next watch told that its version has expired.
	staleWatch chan struct{}
}

// newRig starts an operator with some settings, given as YAML fields. It manages
// the databases db and other, which do not exist until they are launched.
func newRig(t *testing.T, access cluster.Access, pods int, settings string, overrides ...scenarios.Override) *rig {
	t.Helper()
	t.Parallel()
	plan, err := scenarios.Parse("test.yaml", fmt.Appendf(nil, `{apiVersion: podstall/v1, name: test,
		batches: [{name: db, pods: %d}, {name: other, pods: 1}],
		operator: {manages: [db, other], retryDelay: %s, %s}}`, pods, retryDelay, settings), overrides...)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{
		T:          t,
		client:     kubernetes.NewForConfigOrDie(access.Config),
		namespace:  strings.ToLower(strings.ReplaceAll(path.Base(t.Name()), "_", "-")),
		scenario:   &plan.Cases[0].Scenario,
		staleWatch: make(chan struct{}, 1),
	}
	r.builder = manifests.New(r.scenario, manifests.Site{Image: access.Image, Namespace: r.namespace})
	_, err = r.client.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: r.namespace}}, metav1.CreateOptions{})
	r.must(err)

	config := rest.CopyConfig(access.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{r, next} })
	r.op, err = operator.New(operator.Options{Settings: *r.scenario.Operator, Namespaces: []string{r.namespace}, Config: config, Log: &r.log})
	r.must(err)
	r.op.Launch(time.Now())
	ended := make(chan error)
	go func() { ended <- r.op.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
		if log := r.log.String(); t.Failed() {
			t.Logf("the end of the operator's log:\n%s", log[max(0, len(log)-2000):])
		}
	})
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) launch(database string) {
	r.Helper()
	for i, batch := range r.scenario.Batches {
		if batch.Name == database {
			object, err := r.builder.Units(&r.scenario.Batches[i])[0].Object()
			r.must(err)
			_, err = r.client.AppsV1().StatefulSets(r.namespace).Create(r.Context(), object.(*appsv1.StatefulSet), metav1.CreateOptions{})
			r.must(err)
		}
	}
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	err := wait.PollUntilContextTimeout(r.Context(), 100*time.Millisecond, 2*time.Minute, true,
		func(context.Context) (bool, error) { return done(), nil })
	if err != nil {
		r.Fatalf("waiting until %s: %v", what, err)
	}
}

func (r *rig) awaitReady(pods ...string) {
	r.Helper()
	for _, name := range pods {
		r.await(name+" is ready", func() bool { return r.has(name, corev1.PodReady) })
	}
}

// awaitRetries waits for a pod to be refused the lock n more times, and returns its record.
func (r *rig) awaitRetries(pod string, n int) (last record) {
	r.Helper()
	r.await(pod+" finds the lock busy", func() bool {
		last = r.record(pod, "on_pod_create")
		return strings.Contains(last.Message, " busy. ")
	})
	target := last.Retries + n
	r.await(pod+" has retried", func() bool {
		last = r.record(pod, "on_pod_create")
		return last.Retries >= target
	})
	return last
}

// awaitSilence returns once the operator has sent nothing for many times its
// longest delay. It never does while retries go on.
func (r *rig) awaitSilence() {
	r.Helper()
	seen, since := "", time.Now()
	r.await("the operator falls silent", func() bool {
		if now := r.requests.String(); now != seen {
			seen, since = now, time.Now()
		}
		return time.Since(since) > 10*retryDelay
	})
}

// pod returns an empty pod if there is none of that name.
func (r *rig) pod(name string) *corev1.Pod {
	pod, err := r.client.CoreV1().Pods(r.namespace).Get(r.Context(), name, metav1.GetOptions{})
	if err != nil {
		return &corev1.Pod{}
	}
	return pod
}

func (r *rig) has(pod string, condition corev1.PodConditionType) bool {
	for _, c := range r.pod(pod).Status.Conditions {
		if c.Type == condition {
			return c.Status == corev1.ConditionTrue
		}
	}
	return false
}

// wantOneGate checks for the reported symptom: running, with one gate of two.
func (r *rig) wantOneGate(pods ...string) {
	r.Helper()
	for _, name := range pods {
		r.await(name+" is configured", func() bool { return r.has(name, scenarios.GateConfigured) })
		if !r.has(name, corev1.ContainersReady) || r.has(name, scenarios.GateReady) || r.has(name, corev1.PodReady) {
			r.Errorf("%s is not running at 1/2: %+v", name, r.pod(name).Status.Conditions)
		}
	}
}

type record struct {
	Retries int
	Message string
}

func (r *rig) record(pod, handler string) (found record) {
	r.Helper()
	if text, ok := r.pod(pod).Annotations["kopf.zalando.org/"+handler]; ok {
		r.must(json.Unmarshal([]byte(text), &found))
	}
	return found
}

// threadsIn counts the threads that are inside a function.
func (r *rig) threadsIn(function string) int {
	return strings.Count(r.op.Threads(), "    "+function+" (")
}

// A tap notes each request on a line.
type tap struct {
	rig  *rig
	next http.RoundTripper
}

func (t tap) RoundTrip(req *http.Request) (*http.Response, error) {
	query := req.URL.Query()
	if query.Has("labelSelector") { // the sidecars' watch
		return t.next.RoundTrip(req)
	}
	method, body := req.Method, []byte{}
	if query.Has("watch") {
		method = "WATCH"
		select {
		case <-t.rig.staleWatch:
			const expired = `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Expired","code":410}}`
			return &http.Response{
				StatusCode: http.StatusOK, Request: req, Body: io.NopCloser(strings.NewReader(expired)),
				Header: http.Header{"Content-Type": {"application/json"}},
			}, nil
		default:
		}
	}
	if req.GetBody != nil && method == http.MethodPatch {
		reader, err := req.GetBody()
		if err != nil {
			return nil, err
		}
		if body, err = io.ReadAll(reader); err != nil {
			return nil, err
		}
	}
	fmt.Fprintf(&t.rig.requests, "%s %s %s\n", method, strings.TrimPrefix(req.URL.Path, "/api/v1/namespaces/"+t.rig.namespace+"/"), body)
	return t.next.RoundTrip(req)
}

// A text can be read while it is being written.
type text struct {
	mu      sync.Mutex
	builder strings.Builder
}

func (t *text) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.builder.Write(p)
}

func (t *text) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.builder.String()
}
