//go:build kind && linux

// These tests need an engine and a node image: run them with `make test-kind`.

package kind

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// imageHolds is the release in the image that scripts/kind builds.
const imageHolds = "1.34.3"

func TestMain(m *testing.M) { clustertest.Main(m) }

func provider(t testing.TB) *Provider {
	t.Helper()
	image := os.Getenv("PODSTALL_TEST_IMAGE")
	if image == "" {
		t.Fatal("PODSTALL_TEST_IMAGE is not set; use `make test-kind`")
	}
	return &Provider{Store: must(binaries.Open(binaries.Options{}))(t), Image: image, Note: func(string) {}}
}

// testEngine is the one that scripts/kind has started.
func testEngine() engine { return engine(os.Getenv(engineVariable)) }

func everything(string, bool) bool { return true }

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// AssertNothingLeft fails if the engine or the cache holds any trace of a cluster.
func AssertNothingLeft(t *testing.T) {
	t.Helper()
	for _, list := range [][]string{{"ps", "--all", "--quiet"}, {"volume", "ls", "--quiet"}} {
		if left := must(testEngine().run(t.Context(), list...))(t); left != "" {
			t.Errorf("%v lists %s", list, left)
		}
	}
	if left := must(os.ReadDir(must(recordsDir())(t)))(t); len(left) > 0 {
		t.Errorf("records remain: %v", left)
	}
}

func TestOneNode(t *testing.T) {
	ctx := t.Context()
	// A kubelet that reports the image's own version, but is another file.
	folder := t.TempDir()
	p := provider(t)
	original := must(os.ReadFile(must(p.Store.Get(ctx, binaries.Kubernetes, imageHolds))(t).Path(kubelet)))(t)
	must(0, os.WriteFile(filepath.Join(folder, kubelet), append(original, "patched"...), 0o755))(t)

	blueprint := must(p.Prepare(ctx, &scenarios.Scenario{Cluster: scenarios.Cluster{
		Kubernetes: imageHolds, Kubelet: scenarios.Version("fix=" + folder), KindConfig: "250-pods",
		KubeletConfig:    scenarios.Patch(`{"kubeAPIQPS": 7}`),
		KubeletFlags:     scenarios.Flags{"v": "3"},
		APIServerFlags:   scenarios.Flags{"max-requests-inflight": "321"},
		ContainerdConfig: scenarios.Patch(`{"plugins": {"io.containerd.grpc.v1.cri": {"max_concurrent_downloads": 9}}}`),
	}}))(t)
	var logs clustertest.Logs
	before := time.Now()
	c := must(blueprint.Start(ctx, cluster.Request{Logs: &logs, Stagger: []time.Duration{time.Millisecond}}))(t).(*running)
	t.Cleanup(func() { must(0, c.record.remove(context.Background()))(t) })
	n := c.nodes[0]
	assertPrints := func(t *testing.T, want, script string) {
		t.Helper()
		if got := must(n.run(ctx, "sh", "-c", script))(t); !strings.Contains(got, want) {
			t.Errorf("%s printed %q, without %q", script, got, want)
		}
	}

	t.Run("the folder's kubelet runs", func(t *testing.T) {
		assertPrints(t, blueprint.Binaries[1].SHA256, fmt.Sprintf("sha256sum /proc/%d/exe", n.processes[kubelet].pid))
	})
	t.Run("settings are in force", func(t *testing.T) {
		const want = `{"kubeAPIQPS":7,"maxPods":250}`
		if string(blueprint.KubeletConfig) != want {
			t.Errorf("the blueprint asks for %s, not %s", blueprint.KubeletConfig, want)
		}
		for _, setting := range []string{`"kubeAPIQPS":7,`, `"maxPods":250,`} {
			assertPrints(t, setting, "kubectl get --raw /api/v1/nodes/node-1/proxy/configz")
		}
		assertPrints(t, "/23", "kubectl get node node-1 -o jsonpath={.spec.podCIDR}")
		assertPrints(t, "--v=3", fmt.Sprintf("cat /proc/%d/cmdline", n.processes[kubelet].pid))
		assertPrints(t, "--max-requests-inflight=321", fmt.Sprintf("cat /proc/%d/cmdline", n.processes[apiServer].pid))
		assertPrints(t, "max_concurrent_downloads = 9", "containerd config dump")
	})
	t.Run("images load", func(t *testing.T) {
		archive := filepath.Join(t.TempDir(), "image.tar")
		must(0, os.WriteFile(archive, must(cluster.ImageArchive("localhost/mine:1", runtime.GOARCH, []byte("x")))(t), 0o600))(t)
		must(0, c.LoadImage(ctx, archive))(t)
		assertPrints(t, "localhost/mine:1", "ctr --namespace k8s.io images list")
	})
	t.Run("usage is metered", func(t *testing.T) {
		if err := c.ResetPeaks(ctx); err != nil {
			t.Error(err)
		}
		usage := must(c.Usage(ctx))(t)
		unread := func(u cluster.Usage) bool { return u.CPU <= 0 || min(u.MemoryBytes, u.PeakMemoryBytes) < 1<<20 }
		if len(usage) != 6 || slices.ContainsFunc(usage, unread) {
			t.Errorf("got %+v", usage)
		}
		if mounts := must(c.Mounts(ctx, "node-1"))(t); mounts < 10 {
			t.Errorf("got %d mounts", mounts)
		}
	})
	t.Run("files are read", func(t *testing.T) {
		files := must(c.Files("node-1"))(t)
		began := time.Now()
		must(n.run(ctx, "sh", "-c", `printf 'a\n\nb' >'/run/a file'; : >/run/empty`))(t)
		for name, want := range map[string]string{"run/a file": "a\n\nb", "run/empty": ""} {
			if got, err := fs.ReadFile(files, name); err != nil || string(got) != want {
				t.Errorf("%s holds %q, %v", name, got, err)
			}
		}
		if written := must(fs.Stat(files, "run/empty"))(t).ModTime(); written.Before(began.Add(-50*time.Millisecond)) || written.After(time.Now()) {
			t.Errorf("written at %v, after %v", written, began)
		}
		if _, err := fs.ReadFile(files, "run/absent"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a restart is not a death", func(t *testing.T) {
		first, restart := c.Access().Nodes[0].KubeletStarted, time.Now()
		must(0, c.Stop(ctx, cluster.Kubelet("node-1"), syscall.SIGTERM))(t)
		must(0, c.Start(ctx, cluster.Kubelet("node-1")))(t)
		second := c.Access().Nodes[0].KubeletStarted
		if first.Before(before) || second.Before(restart.Add(-100*time.Millisecond)) || second.After(time.Now().Add(100*time.Millisecond)) {
			t.Errorf("began at %v and restarted at %v, but the kubelets started at %v and %v", before, restart, first, second)
		}
		assertPrints(t, "ok", "kubectl get --raw /api/v1/nodes/node-1/proxy/healthz")
		for _, p := range []cluster.Process{cluster.Kubelet("node-1"), cluster.Containerd("node-1")} {
			old := n.processes[p.Component].pid
			must(0, c.Stop(ctx, p, syscall.SIGKILL))(t)
			time.Sleep(2 * time.Second) // systemd would have started it again by now.
			assertPrints(t, "down", "systemctl is-active "+p.Component+" || echo down")
			if usage := must(c.Usage(ctx))(t); len(usage) != 5 {
				t.Errorf("without %s, got %+v", p, usage)
			}
			if must(0, c.Start(ctx, p))(t); n.processes[p.Component].pid == old {
				t.Errorf("%s is still process %d", p, old)
			}
		}
		must(c.Usage(ctx))(t)
		if len(c.Broken()) > 0 {
			t.Error(<-c.Broken())
		}
	})
	t.Run("a death is noticed", func(t *testing.T) {
		must(n.run(ctx, "sh", "-c", fmt.Sprint("kill -9 ", n.processes[kubelet].pid)))(t)
		select {
		case err := <-c.Broken():
			if !strings.Contains(err.Error(), "kubelet on node-1 exited") {
				t.Error(err)
			}
		case <-time.After(time.Minute):
			t.Error("the cluster is not broken")
		}
	})
	t.Run("a kept cluster stays until asked for", func(t *testing.T) {
		if removed := must(Sweep(ctx, everything))(t); len(removed) > 0 {
			t.Errorf("removed %v while it was in use", removed)
		}
		must(0, c.Keep(ctx))(t)
		for _, component := range n.components() {
			if name := results.LogName(n.machineOf(component), component); logs.Text(name) == "" {
				t.Errorf("%s is empty", name)
			}
		}
		must(Sweep(ctx, cluster.Abandoned))(t)
		assertPrints(t, "node-1", "kubectl get nodes")
		if removed := must(Sweep(ctx, everything))(t); len(removed) != 1 {
			t.Errorf("removed %v", removed)
		}
		AssertNothingLeft(t)
	})
}

func TestInterruptionLeavesNoNodes(t *testing.T) {
	blueprint := must(provider(t).Prepare(t.Context(), &scenarios.Scenario{Cluster: scenarios.Cluster{Kubernetes: imageHolds}}))(t)
	for name, reached := range map[string]func(context.Context) error{
		"before there is a node": func(context.Context) error { return nil },
		"during kubeadm": func(ctx context.Context) error {
			id, err := testEngine().run(ctx, "ps", "--quiet")
			if err == nil {
				_, err = testEngine().run(ctx, "exec", id, "test", "-f", "/etc/kubernetes/pki/ca.crt")
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, interrupt := context.WithCancelCause(t.Context())
			defer interrupt(nil)
			go func() { interrupt(retry.Until(ctx, "the nodes", reached)) }()
			var logs clustertest.Logs
			if _, err := blueprint.Start(ctx, cluster.Request{Logs: &logs}); !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
			if name == "during kubeadm" && !strings.Contains(logs.Text(results.LogName("node-1", "console")), "starting init") {
				t.Error("the node's log was not kept")
			}
			AssertNothingLeft(t)
		})
	}
}

func TestFailureIsExplained(t *testing.T) {
	blueprint := must(provider(t).Prepare(t.Context(), &scenarios.Scenario{Cluster: scenarios.Cluster{
		Kubernetes: imageHolds, KubeletConfig: scenarios.Patch(`{"syncFrequency": "soon"}`),
	}}))(t)
	var logs clustertest.Logs
	if _, err := blueprint.Start(t.Context(), cluster.Request{Logs: &logs}); err == nil || !strings.Contains(err.Error(), `"soon"`) {
		t.Errorf("got %v", err)
	}
	if logs.Text(results.LogName("host", "kind")) == "" {
		t.Error("kubeadm's output was not kept")
	}
	AssertNothingLeft(t)
}

func TestCleanRemovesOnlyLeftovers(t *testing.T) {
	ctx, image := t.Context(), provider(t).Image
	killed := must(newRecord(testEngine()))(t)
	const stranger = "podstall-abcdefghij-control-plane"
	for _, name := range []string{killed.Name + "-worker", stranger} {
		must(testEngine().run(ctx, "create", "--name", name, image))(t)
	}
	must(0, killed.Lock.Unlock())(t)

	if removed := must(Sweep(ctx, everything))(t); !slices.Equal(removed, []string{"kind cluster " + killed.Name}) {
		t.Errorf("removed %v", removed)
	}
	must(testEngine().run(ctx, "rm", stranger))(t)
	AssertNothingLeft(t)
}

func TestRefusals(t *testing.T) {
	p := provider(t)
	// The same files, declared to be for another processor.
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	for _, arch := range []string{other, runtime.GOARCH} {
		archive := must(cluster.ImageArchive("localhost/not-a-node:"+arch, arch, []byte("x")))(t)
		must(0, testEngine().pipe(t.Context(), strings.NewReader(string(archive)), nil, "load"))(t)
	}
	for _, tc := range []struct {
		image   string
		cluster scenarios.Cluster
		want    string
	}{
		{"localhost/not-a-node:" + other, scenarios.Cluster{Kubernetes: imageHolds}, "would emulate it"},
		{"localhost/not-a-node:" + runtime.GOARCH, scenarios.Cluster{Kubernetes: imageHolds}, "does not work as a kind node image"},
		{p.Image, scenarios.Cluster{Kubernetes: imageHolds, Nodes: 10000}, "give the engine"},
	} {
		_, err := (&Provider{Store: p.Store, Image: tc.image}).Check(t.Context(), &scenarios.Scenario{Cluster: tc.cluster})
		if _, refused := errors.AsType[cluster.Refusal](err); !refused || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want a refusal with %q", err, tc.want)
		}
	}
	for _, check := range Doctor(t.Context()) {
		if check.Fix != "" {
			t.Errorf("the doctor faults an engine that works: %+v", check)
		}
	}
}

// BenchmarkStart times kind and local in turn, from a ready image or cached
// binaries to a schedulable node. kind is spared the rest of its Start.
func BenchmarkStart(b *testing.B) {
	ctx := b.Context()
	s := &scenarios.Scenario{Cluster: scenarios.Cluster{Kubernetes: imageHolds, Nodes: 1}}
	d, _, err := provider(b).design(ctx, s.Cluster)
	if err != nil {
		b.Fatal(err)
	}
	local := clustertest.Prepare(b, s)

	var kindTime, localTime time.Duration
	for b.Loop() {
		began := time.Now()
		c := must(d.newCluster(new(clustertest.Logs)))(b)
		err := c.create(ctx, d)
		kindTime += time.Since(began)
		must(0, errors.Join(err, c.abandon(ctx)))(b)

		began = time.Now()
		l := must(local.Start(ctx, cluster.Request{Logs: new(clustertest.Logs)}))(b)
		localTime += time.Since(began)
		must(0, l.Close(ctx))(b)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(kindTime.Seconds()/float64(b.N), "kind-s")
	b.ReportMetric(localTime.Seconds()/float64(b.N), "local-s")
	b.ReportMetric(kindTime.Seconds()/localTime.Seconds(), "kind/local")
}
