//go:build cluster

package trial

import (
	"context"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/klient/wait"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/results"
)

// TestLimiterFloor checks the instrument against arithmetic: 100 secrets need
// 100 LISTs, and a limiter of 5 a second with a burst of 10 makes that 18 s.
func TestLimiterFloor(t *testing.T) {
	t.Parallel()
	const floor = (100 - 10) / 5.0
	// starter returns a function that times one more pod on a cluster with these limits.
	starter := func(t *testing.T, limits string) func() float64 {
		s := parse(t, "cluster: {kubeletConfig: "+limits+"}\nbatches: [{name: p, secrets: {count: 100}}]")
		c := clustertest.Start(t, s)
		return func() float64 {
			result := runOn(t, c, s)
			wantReady(t, result, 1)
			t.Logf("started after %.1f s", *result.Pods[0].Started)
			return *result.Pods[0].Started
		}
	}
	var slow float64
	env.New().Test(t, features.New("100 secrets").
		Assess("take the floor at QPS 5", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			if slow = starter(t, "{kubeAPIQPS: 5, kubeAPIBurst: 10}")(); slow < floor {
				t.Errorf("started after %.1f s, below the floor of %v s", slow, floor)
			}
			return ctx
		}).
		Assess("take far less at QPS 50", func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			// Other tests can starve the kubelet for a while. That only ever adds time.
			started := starter(t, "{kubeAPIQPS: 50, kubeAPIBurst: 100}")
			for range 3 {
				if started() < slow*2/3 {
					return ctx
				}
			}
			t.Errorf("no pod started in much less than the %.1f s of QPS 5", slow)
			return ctx
		}).Feature())
}

func TestClaimsDoNotWaitForTheControllersNextRound(t *testing.T) {
	t.Parallel()
	s := parse(t, "batches: [{name: p, pvcs: {count: 8}}]")
	if result := runOn(t, clustertest.Start(t, s), s); *result.SetupSeconds > 10 {
		t.Errorf("the set-up took %.1f s", *result.SetupSeconds)
	}
}

func containerSeesItsObjects(t *testing.T, c cluster.Cluster) {
	s := parse(t, `
batches:
  - name: first
    secrets:
      {count: 2, shared: 1, size: 30, also: [{count: 1, mount: projected, size: 16}, {count: 1, mount: env, size: 16}, {count: 1, mount: subPath, subPaths: 2, size: 16}]}
    configMaps:
      {count: 1, pool: common, size: 23, also: [{count: 1, mount: projected, size: 19}, {count: 1, mount: env, size: 19}, {count: 1, mount: subPath, size: 19, immutable: true}]}
    pullSecrets: {count: 1}
    pvcs: {count: 1, pool: disk}
    podTemplate: &probe
      spec:
        nodeSelector: {kubernetes.io/hostname: node-1}
        containers:
          - name: main
            image: podstall.invalid/probe:test
            command:
              - sh
              - -ec
              - |
                for claim in /podstall/claim-*; do touch "$claim/written-by-$HOSTNAME"; done
                busybox env | busybox sed -nE 's/^(SECRET|CONFIGMAP)_/$&/p'
                busybox find /podstall -name '..*' -prune -o ! -type d -print | while read -r file; do
                  echo -n "$file="; busybox cat "$file"; echo
                done
                echo end
                exec sleep 3600
  - name: second
    afterReady: first
    after: 1s
    configMaps: {count: 1, pool: common, size: 23}
    pvcs: {count: 2, shared: 1, pool: disk}
    podTemplate: *probe
`)
	s.Images = []string{probeImage(t)}
	client, err := klient.New(c.Access().Config)
	if err != nil {
		t.Fatal(err)
	}
	result := runOn(t, c, s)
	wantReady(t, result, 2)
	sees := func(pod results.Pod, want map[string]string) features.Func {
		return func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			if diff := cmp.Diff(want, probed(t, c, pod)); diff != "" {
				t.Errorf("the container's view (-want +got):\n%s", diff)
			}
			return ctx
		}
	}
	env.NewWithConfig(envconf.New().WithClient(client)).Test(t, features.New("a container").
		Assess("sees every mount style", sees(result.Pods[0], map[string]string{
			"/podstall/secret-0/data":                     "first-shared-secret-0 first-sh",
			"/podstall/secret-1/data":                     "first-0-secret-1 first-0-secre",
			"/podstall/projected-secret-2/secret-2":       "first-0-secret-2",
			"$SECRET_3":                                   "first-0-secret-3",
			"/podstall/secret-4":                          "first-0-secret-4",
			"/podstall/secret-4.1":                        "first-0-secret-4",
			"/podstall/configmap-0/data":                  "common-pool-configmap-0",
			"/podstall/projected-configmap-1/configmap-1": "first-0-configmap-1",
			"$CONFIGMAP_2":                                "first-0-configmap-2",
			"/podstall/configmap-3":                       "first-0-configmap-3",
			"/podstall/claim-0/written-by-first-0":        "",
		})).
		Assess("shares a pool with another batch", sees(result.Pods[1], map[string]string{
			"/podstall/configmap-0/data":            "common-pool-configmap-0",
			"/podstall/claim-0/written-by-first-0":  "",
			"/podstall/claim-0/written-by-second-0": "",
			"/podstall/claim-1/written-by-second-0": "",
		})).
		Assess("has no volume that was not asked for", func(ctx context.Context, t *testing.T, cfg *envconf.Config) context.Context {
			var pod corev1.Pod
			if err := cfg.Client().Resources().Get(ctx, "second-0", result.Pods[1].Namespace, &pod); err != nil {
				t.Fatal(err)
			}
			if len(pod.Spec.Volumes) != 3 {
				t.Errorf("got volumes %+v, want a ConfigMap and two claims", pod.Spec.Volumes)
			}
			return ctx
		}).Feature())
}

// probeImage returns an archive of busybox, under a name that no registry has.
func probeImage(t *testing.T) string {
	store, err := binaries.Open(binaries.Options{Note: func(text string) { t.Log(text) }})
	if err != nil {
		t.Fatal(err)
	}
	set, err := store.Get(t.Context(), binaries.Busybox, "")
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(set.Path("busybox"))
	if err == nil {
		data, err = cluster.ImageArchive("podstall.invalid/probe:test", runtime.GOARCH, data)
	}
	if err != nil {
		t.Fatal(err)
	}
	return writeTemp(t, string(data))
}

// probed returns the variables and files of podstall's making that a pod has printed.
func probed(t *testing.T, c cluster.Cluster, pod results.Pod) map[string]string {
	var log string
	err := wait.For(func(ctx context.Context) (done bool, err error) {
		raw, err := clientOf(t, c).CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(ctx)
		log, done = strings.CutSuffix(string(raw), "\nend\n")
		return done, err
	}, wait.WithImmediate(), wait.WithInterval(200*time.Millisecond), wait.WithTimeout(time.Minute))
	if err != nil {
		t.Fatalf("%v; the probe's log: %s", err, log)
	}
	seen := map[string]string{}
	for line := range strings.SplitSeq(log, "\n") {
		name, value, _ := strings.Cut(line, "=")
		seen[name] = value
	}
	return seen
}
