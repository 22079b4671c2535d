//go:build cluster

package e2e

import (
	"cmp"
	"context"
	"crypto/tls"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/podstall/podstall/harness/results"
)

const portable = `
cluster: {nodes: 3}
batches:
  - {name: web, kind: Deployment, pods: 6, secrets: {count: 3, sharing: batch}, configMaps: {count: 1, sharing: batch}}
trials: 1
timeout: 3m
`

func TestOneScenarioOnThreeLocalNodesAndThroughExisting(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario(portable)
	kept := w.run("run", "s.yaml", "--out", "local", "--keep").wantExit(0).wantStderr("podstall clean podstall-cluster-")
	kubeconfig := regexp.MustCompile(`--kubeconfig (\S+)`).FindStringSubmatch(kept.stderr.String())[1]
	name := regexp.MustCompile(`podstall clean (\S+)`).FindStringSubmatch(kept.stderr.String())[1]
	cluster := w.clusters()[0]
	existing := []string{"run", "s.yaml", "--provider", "existing", "--kubeconfig", kubeconfig, "--image", "localhost/podstall/busybox:1", "--kubernetes", "1.21.2,1.33.4"}

	env.NewWithKubeConfig(kubeconfig).Test(t, features.New("providers").
		Assess("every local node runs pods, on a kubelet and containerd of its own", step(func(t *testing.T) {
			trial := w.load("local").Trials[0]
			wantAllReady(t, trial, 6)
			if nodes := nodesOf(trial); !slices.Equal(nodes, []string{"node-1", "node-2", "node-3"}) {
				t.Errorf("pods ran on %v", nodes)
			}
			if running := members(t, cluster); len(running["kubelet"]) != 3 || len(running["containerd"]) != 3 {
				t.Errorf("running: %v", running)
			}
		})).
		Assess("the API demands credentials, which only root can read", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			info, err := os.Stat(kubeconfig)
			check(t, err)
			if info.Mode().Perm() != 0o600 {
				t.Errorf("the kubeconfig has mode %s", info.Mode())
			}
			anonymous := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
			response, err := anonymous.Get(config.Client().RESTConfig().Host + "/version")
			check(t, err)
			check(t, response.Body.Close())
			if response.StatusCode != http.StatusUnauthorized {
				t.Errorf("an anonymous request got %s", response.Status)
			}
			return ctx
		}).
		Assess("doctor finds both providers ready", step(func(t *testing.T) {
			wantInOutput(t, w.run("doctor", "--provider", "local").wantExit(0), "local: ready")
			doctor := w.run("doctor", "--provider", "existing", "--kubeconfig", kubeconfig)
			wantInOutput(t, doctor.wantExit(0), "existing: ready")
		})).
		Assess("versions lists the release that ran as cached", step(func(t *testing.T) {
			wantInOutput(t, w.run("versions", "kubernetes").wantExit(0), "kubernetes 1.34.3 yes")
		})).
		Assess("capture writes a valid scenario of the live pods", step(func(t *testing.T) {
			capture := w.run("capture", "--namespace", "podstall", "--kubeconfig", kubeconfig).wantExit(0)
			wantInOutput(t, capture, "kind: Deployment", "pods: 6", "1.34.3")
			w.write("captured.yaml", capture.stdout.String())
			w.run("validate", "captured.yaml").wantExit(0)
		})).
		Assess("existing asks first", step(func(*testing.T) {
			w.run(append(existing, "--yes")...).wantExit(2).wantStderr("--any-node")
			w.run(append(existing, "--any-node")...).wantExit(2).wantStderr("--yes")
		})).
		Assess("existing runs the same file and leaves nothing", func(ctx context.Context, t *testing.T, config *envconf.Config) context.Context {
			var before, after corev1.NamespaceList
			check(t, config.Client().Resources().List(ctx, &before))
			w.run(append(existing, "--yes", "--node-selector", "kubernetes.io/hostname=node-2", "--out", "existing")...).wantExit(0).wantStderr("2 variants as 1")
			trials := w.load("existing").Trials
			wantAllReady(t, trials[0], 6)
			if len(trials) != 1 || trials[0].Variant != "existing" || trials[0].Versions.Kubelet != "1.34.3" || !slices.Equal(nodesOf(trials[0]), []string{"node-2"}) {
				t.Errorf("got %d trials; the first is %s with %+v on %v", len(trials), trials[0].Variant, trials[0].Versions, nodesOf(trials[0]))
			}
			check(t, config.Client().Resources().List(ctx, &after))
			if len(after.Items) != len(before.Items) {
				t.Errorf("there were %d namespaces and now are %d", len(before.Items), len(after.Items))
			}
			return ctx
		}).
		Assess("clean ends a kept cluster only when it is named", step(func(t *testing.T) {
			w.run("clean").wantExit(0)
			w.run("clean", name+"0").wantExit(2).wantStderr("choose from " + name)
			if len(members(t, cluster)) == 0 {
				t.Error("plain clean ended it")
			}
			w.run("clean", name).wantExit(0)
			w.wantGone(cluster)
		})).Feature())
}

func nodesOf(trial results.Trial) []string {
	var nodes []string
	for _, pod := range trial.Pods {
		nodes = append(nodes, pod.Node)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// The trials run side by side and as if under sudo, so that two clusters serve
// three tests.
func TestTwoFoldersOfOneKubeletVersionAreTwoVariants(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario("batches: [{name: a, pods: 1}]\ntrials: 1\n")
	podstall := w.start("run", "s.yaml", "--out", "stock")
	running := members(t, w.awaitProgram(podstall, "kubelet"))["kubelet"]
	kubelet, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(running[0]), "exe"))
	check(t, err, podstall.cmd.Process.Signal(os.Interrupt))
	<-podstall.ended
	for folder, program := range map[string][]byte{"a": kubelet, "b": append(slices.Clip(kubelet), "patched"...)} {
		check(t, os.Mkdir(w.path(folder), 0o755), os.WriteFile(w.path(folder+"/kubelet"), program, 0o755))
	}

	caller := uint32(nobody)
	if uid, err := strconv.Atoi(os.Getenv("SUDO_UID")); err == nil {
		caller = uint32(uid)
		// podstall asks the kubelets their version as the caller, who must reach them.
		check(t, os.Chmod(filepath.Dir(w.dir), 0o755), os.Chmod(w.dir, 0o755))
	} else {
		cache, err := os.UserCacheDir()
		check(t, err)
		w.env = append(w.env, "SUDO_UID=65534", "SUDO_GID=65534", "PODSTALL_CACHE="+cmp.Or(os.Getenv("PODSTALL_CACHE"), filepath.Join(cache, "podstall")))
	}
	report := w.run("run", "s.yaml", "--kubelet", "base=./a,fix=./b", "--parallel", "2", "--out", "new/out").wantExit(0).stdout.String()

	run := w.load("new/out")
	sums := map[string]bool{}
	for i, name := range []string{"base", "fix"} {
		trial := run.TrialsOf(name)[0]
		wantAllReady(t, trial, 1)
		if trial.Versions.Kubelet != "1.34.3" || !strings.Contains(report, name) {
			t.Errorf("%s ran %+v; the report:\n%s", name, trial.Versions, report)
		}
		binaries := run.Variants[i].Binaries
		sums[binaries[slices.IndexFunc(binaries, func(b results.Binary) bool { return b.Name == "kubelet" })].SHA256] = true
	}
	if len(sums) != 2 {
		t.Errorf("the kubelets' checksums are %v, want two", sums)
	}
	wantOwner(t, w.path("new"), caller)
}

func TestSettingThatIsNotInForceMakesTheTrialInvalid(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	// The flag outranks the file, so the kubelet does not have what the file says.
	w.scenario(`
cluster: {kubeletConfig: {kubeAPIQPS: 7}, kubeletFlags: {kube-api-qps: 9}}
batches: [{name: a, pods: 1}]
trials: 1
`)
	w.run("run", "s.yaml", "--allow-host-access").wantExit(4).wantStderr("kubeAPIQPS is 9, not 7")
}

func TestEveryContainerdIsReadBack(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario("batches: [{name: a, pods: 1, secrets: {count: 1}}]\ntrials: 1\n")
	versions := []string{"1.4.13", "1.6.20", "1.7.24", "2.1.9"}
	w.run("run", "s.yaml", "--kubernetes", "1.25.3", "--containerd", strings.Join(versions, ","),
		"--parallel", "auto", "--out", "out").wantExit(0)
	run := w.load("out")
	for i, version := range versions {
		trial := run.TrialsOf(run.Variants[i].Name)[0]
		wantAllReady(t, trial, 1)
		if got := trial.Versions.Containerd; got != version {
			t.Errorf("read back containerd %s, want %s", got, version)
		}
	}
}
