//go:build cluster

package fault_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/scenarios"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func launch(t testing.TB, fields string) cluster.Cluster {
	t.Helper()
	plan := must(scenarios.Parse("test", []byte("{apiVersion: podstall/v1, name: test, batches: [{name: a, pods: 1}], operator: {manages: [a]}, "+fields+"}")))(t)
	c := clustertest.Start(t, &plan.Cases[0].Scenario)
	must(0, c.(cluster.Injector).Launch(time.Now()))(t)
	return c
}

// answered counts the requests that a server has answered, of those with all the labels.
func answered(t *testing.T, server cluster.Server, labels ...string) (count float64) {
	t.Helper()
	metrics := must(kubernetes.NewForConfigOrDie(server.Config).CoreV1().RESTClient().Get().AbsPath("/metrics").DoRaw(t.Context()))(t)
	for line := range strings.Lines(string(metrics)) {
		if !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			var n float64
			must(fmt.Sscan(line[strings.LastIndex(line, " "):], &n))(t)
			count += n
		}
	}
	return count
}

func TestFaultsOnTheWire(t *testing.T) {
	t.Parallel()
	const lag = 3 * time.Second
	c := launch(t, `cluster: {kubernetes: 1.34.3, apiServers: 2}, faults: [
		{target: api, match: {client: operator, verb: list, resource: secrets}, delay: 3s},
		{target: api, match: {client: operator, verb: get, resource: secrets}, error: 503},
		{target: api, match: {client: operator, verb: watch, resource: secrets}, mute: true},
		{target: etcd, match: {server: 2, verb: watch, resource: configmaps}, delay: 3s},
		{target: api, match: {client: kubelet, verb: delete}, delay: 3s}]`)
	ctx, access := t.Context(), c.Access()
	observer, operator := kubernetes.NewForConfigOrDie(access.Config), kubernetes.NewForConfigOrDie(access.Operator.Config)
	secrets := operator.CoreV1().Secrets("default")

	t.Run("delay, error and mute meet only what they match", func(t *testing.T) {
		muted := must(secrets.Watch(ctx, metav1.ListOptions{}))(t)
		defer muted.Stop()
		must(secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "s"}}, metav1.CreateOptions{}))(t)
		if _, err := secrets.Get(ctx, "s", metav1.GetOptions{}); !apierrors.IsServiceUnavailable(err) {
			t.Errorf("got %v, want a 503", err)
		}
		must(observer.CoreV1().Secrets("default").Get(ctx, "s", metav1.GetOptions{}))(t)
		began := time.Now()
		if list := must(secrets.List(ctx, metav1.ListOptions{}))(t); len(list.Items) != 1 || time.Since(began) < lag {
			t.Errorf("listed %d secrets in %s", len(list.Items), time.Since(began))
		}
		select {
		case event := <-muted.ResultChan():
			t.Errorf("the mute watch gave %v", event)
		default:
		}
	})

	t.Run("each client stays who it is", func(t *testing.T) {
		whoIs := func(config *rest.Config) string {
			review, err := kubernetes.NewForConfigOrDie(config).AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
			if apierrors.IsUnauthorized(err) {
				return "nobody"
			}
			return must(review, err)(t).Status.UserInfo.Username
		}
		pod := rest.AnonymousClientConfig(access.Operator.Config)
		nobody := rest.CopyConfig(pod)
		pod.BearerToken = must(observer.CoreV1().ServiceAccounts("kube-system").CreateToken(ctx, "default", &authenticationv1.TokenRequest{}, metav1.CreateOptions{}))(t).Status.Token
		for want, config := range map[string]*rest.Config{addon.OperatorUser: access.Operator.Config, "system:serviceaccount:kube-system:default": pod, "nobody": nobody} {
			if got := whoIs(config); got != want {
				t.Errorf("%s passed for %s", want, got)
			}
		}
		// Only a node's requests fall to this flow schema.
		if answered(t, access.APIServers[0], "apiserver_flowcontrol_dispatched_requests_total{", `flow_schema="system-nodes"`) == 0 {
			t.Error("the kubelet has lost its node identity")
		}
	})

	t.Run("the second server lags", func(t *testing.T) {
		lagging := must(kubernetes.NewForConfigOrDie(access.APIServers[1].Config).CoreV1().ConfigMaps("default").Watch(ctx, metav1.ListOptions{ResourceVersion: "0", FieldSelector: "metadata.name=c"}))(t)
		defer lagging.Stop()
		began := time.Now()
		must(observer.CoreV1().ConfigMaps("default").Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "c"}}, metav1.CreateOptions{}))(t)
		if _, open := <-lagging.ResultChan(); !open || time.Since(began) < lag {
			t.Errorf("its watch ended or told after %s", time.Since(began))
		}
	})

	t.Run("a fault that met no call is known", func(t *testing.T) {
		if got := c.(cluster.Injector).Unmet(); !slices.Equal(got, []int{4}) {
			t.Errorf("got %v, want only the last", got)
		}
	})

	t.Run("the kubelet moves", func(t *testing.T) { expectToMove(t, c) })
}

// expectToMove takes node-1's API server away.
func expectToMove(t *testing.T, c cluster.Cluster) {
	fromNodes := func() float64 {
		return answered(t, c.Access().APIServers[1], "apiserver_flowcontrol_dispatched_requests_total{", `flow_schema="system-node`)
	}
	if n := fromNodes(); n > 0 {
		t.Fatalf("the second server has had %v requests from node-1 already", n)
	}
	must(0, c.(cluster.Restarter).Stop(t.Context(), cluster.APIServer(1), syscall.SIGKILL))(t)
	must(0, wait.PollUntilContextTimeout(t.Context(), 300*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return fromNodes() > 0, nil }))(t)
}

func TestTheObserverGoesRoundEtcdFaults(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	c := launch(t, `cluster: {kubernetes: 1.34.3, apiServers: 2}, faults: [{target: etcd, match: {verb: get, resource: namespaces}, error: no leader}]`)
	get := func(config *rest.Config) error {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		_, err := kubernetes.NewForConfigOrDie(config).CoreV1().Namespaces().Get(ctx, "default", metav1.GetOptions{})
		return err
	}
	if observer, operator := get(c.Access().Config), get(c.Access().Operator.Config); observer != nil || operator == nil {
		t.Errorf("the observer got %v, and the operator %v", observer, operator)
	}
	expectToMove(t, c)
}

// BenchmarkProxy alternates requests through the proxy and round it, with a
// fault that matches them but has not begun. It fails if the proxy adds 1 ms.
func BenchmarkProxy(b *testing.B) {
	access := launch(b, `cluster: {kubernetes: 1.34.3}, faults: [{target: api, delay: 1s, at: 1h}]`).Access()
	clients := [2]kubernetes.Interface{kubernetes.NewForConfigOrDie(access.Config), kubernetes.NewForConfigOrDie(access.Operator.Config)}
	var took [2][]time.Duration
	for range 2000 * b.N {
		for i, client := range clients {
			began := time.Now()
			must(client.CoreV1().Namespaces().Get(b.Context(), "default", metav1.GetOptions{}))(b)
			took[i] = append(took[i], time.Since(began))
		}
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	direct, added := median(took[0]), median(took[1])-median(took[0])
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct, "direct-ms")
	b.ReportMetric(added, "added-ms")
	if added >= 1 {
		b.Errorf("the proxy adds %.2f ms to the median", added)
	}
}
