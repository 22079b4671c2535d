//go:build cluster

package harness

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/resultstest"
	"github.com/podstall/podstall/harness/internal/trial"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

const workloadToCapture = `
apiVersion: podstall/v1
name: acme
cluster:
  kubernetes: 1.34.3
  kubeletConfig: {kubeAPIQPS: 40}
batches:
  - name: acme-drivers
    pods: 2
    secrets: {count: 6, shared: 4, pool: acme}
    configMaps: {count: 2, mount: subPath, size: 1000, immutable: true}
    pvcs: {count: 1}
  - name: acme-web
    kind: Deployment
    pods: 2
    secrets: {count: 4, pool: acme, mount: projected}
    pullSecrets: {count: 1, sharing: batch}
    readinessGates: 1
  - name: acme-db
    kind: StatefulSet
    pods: 2
    after: 6s
    configMaps: {count: 1, sharing: batch, mount: env}
    pvcs: {count: 1}
timeout: 3m
`

func TestCaptureOfARunningScenario(t *testing.T) {
	t.Parallel()
	original := onlyCaseOf(t, []byte(workloadToCapture))
	c := clustertest.Start(t, original)
	runUntilReady(t, c, original)

	t.Run("is equivalent and runs", func(t *testing.T) {
		text := captureThroughWatchdog(t, c)
		captured := onlyCaseOf(t, []byte(text))
		if strings.Contains(text, "acme") || strings.Contains(text, "node-1") {
			t.Errorf("a name got out:\n%s", text)
		}
		if got := captured.Cluster; got.Kubernetes != "1.34.3" || got.Containerd == "" || string(got.KubeletConfig) != `{"kubeAPIQPS":40}` {
			t.Errorf("the cluster differs:\n%s", text)
		}
		if diff := cmp.Diff(shapesByKind(original), shapesByKind(captured)); diff != "" {
			t.Errorf("the batches differ (-original +captured):\n%s", diff)
		}
		if got, want := captured.Counts(), original.Counts(); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if last := captured.Batches[len(captured.Batches)-1]; last.Kind != scenarios.KindStatefulSet || last.After.Std() < 2*time.Second {
			t.Errorf("the late batch is not late:\n%s", text)
		}
		runUntilReady(t, c, captured)
	})

	t.Run("needs only pods", func(t *testing.T) {
		text := captureThroughWatchdog(t, c, "/nodes", "/configmaps", "/apis/")
		for _, want := range []string{"6 pods, 9 secrets", "kind: Deployment", "ConfigMaps, which this account may not read", "nodes/proxy"} {
			if !strings.Contains(text, want) {
				t.Errorf("want %q in:\n%s", want, text)
			}
		}
	})
}

func onlyCaseOf(t *testing.T, text []byte) *scenarios.Scenario {
	t.Helper()
	plan, err := scenarios.Parse("scenario.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return &plan.Cases[0].Scenario
}

// shapesByKind blanks what a capture renames or measures afresh.
func shapesByKind(s *scenarios.Scenario) map[scenarios.Kind][]scenarios.Batch {
	shapes := map[scenarios.Kind][]scenarios.Batch{}
	for _, b := range s.Batches {
		b.Name, b.After, b.Rate = "", 0, 0
		if b.Secrets.Pool != "" {
			b.Secrets.Pool = "pool"
		}
		shapes[b.Kind] = append(shapes[b.Kind], b)
	}
	return shapes
}

func runUntilReady(t *testing.T, c cluster.Cluster, s *scenarios.Scenario) {
	t.Helper()
	got, err := trial.Run(t.Context(), trial.Spec{Scenario: s, Cluster: c, Evidence: resultstest.Draft(t), NoEvidence: true, Progress: func(trial.Progress) {}})
	if err != nil || !got.Valid || len(got.Pods) != s.Counts().Pods || slices.ContainsFunc(got.Pods, func(p results.Pod) bool { return p.Ready == nil }) {
		t.Fatalf("%s did not start: %v\n%+v", s.Name, err, got)
	}
}

// captureThroughWatchdog captures by way of a proxy that fails the test on any
// write or any request for secrets, and refuses the forbidden paths.
func captureThroughWatchdog(t *testing.T, c cluster.Cluster, forbidden ...string) string {
	t.Helper()
	config := c.Access().Config
	target, err := url.Parse(config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(config); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || strings.Contains(r.URL.Path, "secrets") {
			t.Errorf("capture asked for %s %s", r.Method, r.URL)
		}
		if slices.ContainsFunc(forbidden, func(part string) bool { return strings.Contains(r.URL.Path, part) }) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer server.Close()

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"watched": {Server: server.URL}},
		Contexts: map[string]*clientcmdapi.Context{"watched": {Cluster: "watched"}},
	}, kubeconfig); err != nil {
		t.Fatal(err)
	}
	input, err := Capture(t.Context(), CaptureOptions{Kubeconfig: kubeconfig, Context: "watched", Namespaces: []string{"podstall"}})
	if err != nil {
		t.Fatal(err)
	}
	result, err := input.Scenario()
	if err != nil {
		t.Fatal(err)
	}
	text, err := result.YAML()
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("captured:\n%s", text)
	return string(text)
}
