//go:build cluster

package e2e

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// The first variant of each of these has the bug, and the second is its control.
func TestExportedScriptsShowTheSymptom(t *testing.T) {
	long(t)
	for _, builtin := range []string{
		"token-no-space", "token-not-registered", "delete-while-mounting", "poststart-never-ready",
	} {
		t.Run(builtin, func(t *testing.T) {
			for i := range 2 {
				w := newWorkspace(t)
				c := w.export(builtin).Cases[i]
				w.keepClusterFor(c.Scenario.Cluster)
				w.runScript(i, c.Name)
				w.run("clean", "--kept").wantExit(0)
			}
		})
	}
}

// `PODSTALL_LONG=1 make test-kind` runs the tests on kind, beside a private engine.
func TestExportedScriptOnKind(t *testing.T) {
	w := workspaceWithKind(t)
	for i, c := range w.export("restart-unready").Cases {
		w.runScript(i, c.Name)
	}
}

// The script fails if any step does, and web-0 can start only after two of them.
const stepsOfAScript = `
cluster: {kubelet: 1.34.0}
batches:
  - {name: web, secrets: {count: 1}, podTemplate: {spec: {nodeSelector: {disk: ssd}}}}
  - {name: app, kind: Deployment, pods: 2, afterReady: web, configMaps: {count: 1, sharing: batch}}
steps:
  - {at: 2s, do: label-node, labels: {disk: ssd}}
  - {at: 8s, do: create-objects, batch: web, of: secrets}
  - {when: {batch: web, event: started, container: main}, do: update-objects, batch: web, of: secrets}
  - {afterReady: app, do: recreate-objects, batch: app, of: configMaps}
  - {afterReady: app, at: 8s, do: touch-pods, batch: web}
  - {afterReady: app, at: 14s, do: evict-pods, batch: app, pods: [1], grace: 2s}
  - {afterReady: app, at: 22s, do: restart-containerd, kill: true, down: 2s}
  - {afterReady: app, at: 35s, do: delete-pods, batch: web, force: true}
timeout: 2m
symptom: {notReadyAfter: 2m}
`

func TestEveryStepOfAScriptOnKind(t *testing.T) {
	w := workspaceWithKind(t)
	w.scenario(stepsOfAScript)
	variant := w.export(w.path("s.yaml")).Cases[0].Name
	kubelet := cached("binaries/linux-" + runtime.GOARCH + "/kubernetes/1.34.0*/kubelet")
	check(t, os.Mkdir(w.path("builds"), 0o755), os.Symlink(filepath.Dir(kubelet), w.path("builds/1.34.0")))
	said := w.shell("bash issue/repro.sh issue/1-" + variant).wantExit(0).stdout.String()
	t.Log(said)
	for _, want := range []string{` v1\.34\.0 `, `gone: web-0 `, `gone: app-`, `(?s)(\napp-.*){3}\nNOT REPRODUCED`} {
		if !regexp.MustCompile(want).MatchString(said) {
			t.Errorf("want %s", want)
		}
	}
}

func workspaceWithKind(t *testing.T) *workspace {
	longAlone(t)
	image := os.Getenv("PODSTALL_TEST_IMAGE")
	if image == "" {
		t.Skip("needs the engine of `make test-kind`")
	}
	w := newWorkspace(t)
	// No registry can be reached, so this kind also loads the image into each cluster that it creates.
	kind := filepath.Join(filepath.Dir(binary()), "kind")
	check(t, os.Mkdir(w.path("tools"), 0o755), os.WriteFile(w.path("tools/kind"), []byte(`#!/bin/sh
"$KIND" "$@" || exit
[ "$1" != create ] || "$KIND_EXPERIMENTAL_PROVIDER" exec -i "$4-control-plane" ctr -n k8s.io images import - <busybox.tar
`), 0o755))
	w.env = append(w.env, "NODE_IMAGE="+image, "KIND="+kind)
	t.Cleanup(func() {
		if left, err := exec.Command(kind, "get", "clusters").Output(); err != nil || len(left) > 0 {
			t.Errorf("clusters are left: %s %v", left, err)
		}
	})
	return w
}

// export needs no trial, as the script depends only on the scenario. It
// also provides kubectl, and an archive of podstall's busybox under the stock name.
func (w *workspace) export(scenario string) *scenarios.Plan {
	plan, err := scenarios.Load(scenario)
	check(w.t, err)
	run := &results.Run{Manifest: results.Manifest{Scenario: plan.Scenario}}
	for _, c := range plan.Cases {
		run.Variants = append(run.Variants, results.Variant{Name: c.Name, Scenario: c.Scenario})
	}
	_, err = reports.Export(w.path("issue"), run, reports.Options{})
	check(w.t, err, os.MkdirAll(w.path("tools"), 0o755))
	if kubectl := cached("testbeds/kubectl-*/bin/kubectl"); kubectl != "" {
		check(w.t, os.Symlink(kubectl, w.path("tools/kubectl")))
	}
	const busybox = "binaries/linux-" + runtime.GOARCH + "/busybox/*/busybox"
	if cached(busybox) == "" {
		w.scenario("batches: [{name: web}]\ntrials: 1\n")
		w.run("run", "s.yaml", "--out", "fetch").wantExit(0)
	}
	w.writeImage("busybox.tar", cached(busybox))
	return plan
}

// cached returns a file in podstall's cache, or nothing.
func cached(pattern string) string {
	base, _ := os.UserCacheDir()
	files, _ := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("PODSTALL_CACHE"), base+"/podstall"), pattern))
	return cmp.Or(files...)
}

func (w *workspace) writeImage(file, busybox string) {
	program, err := os.ReadFile(busybox)
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	check(w.t, err, files.WriteHeader(&tar.Header{Name: "bin/busybox", Mode: 0o755, Size: int64(len(program))}))
	_, err = files.Write(program)
	for _, command := range []string{"sh", "sleep", "mkdir", "rm", "touch"} {
		check(w.t, files.WriteHeader(&tar.Header{Name: "bin/" + command, Typeflag: tar.TypeSymlink, Linkname: "busybox"}))
	}
	check(w.t, err, files.Close())
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, Config: v1.Config{Env: []string{"PATH=/bin"}},
		RootFS: v1.RootFS{Type: "layers"},
	})
	check(w.t, err)
	image, err = mutate.AppendLayers(image, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
	check(w.t, err)
	check(w.t, tarball.WriteToFile(w.path(file), name.MustParseReference(manifests.Busybox), image))
}

// keepClusterFor points the script at an empty local cluster, in place of kind's.
func (w *workspace) keepClusterFor(c scenarios.Cluster) {
	w.scenario(fmt.Sprintf("cluster: {kubernetes: %s}\nimages: [./busybox.tar]\nbatches: [{name: first}]\ntrials: 1\n",
		c.Kubernetes))
	said := w.run("run", "s.yaml", "--keep", "--out", "kept", "--allow-host-access").wantExit(0).stderr.String()
	kubeconfig := regexp.MustCompile(`--kubeconfig (\S+)`).FindStringSubmatch(said)[1]
	logs, err := filepath.Glob(filepath.Join(w.scratch, "*", "node-1", "log"))
	if err != nil || len(logs) != 1 {
		w.t.Fatalf("the node's logs are in %q: %v", logs, err)
	}
	w.env = append(w.env, "USE_KUBECONFIG="+kubeconfig, "LOGS="+logs[0])
	w.shell(`kubectl --kubeconfig "$USE_KUBECONFIG" delete namespace podstall --timeout 2m`).wantExit(0)
}

// shell runs a command with no podstall on its PATH.
func (w *workspace) shell(command string) *process {
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, "podstall"))
		return err == nil
	})
	w.env = append(w.env, "PATH="+w.path("tools")+":"+strings.Join(path, ":"))
	return w.startCommand(exec.Command("bash", "-c", command))
}

func (w *workspace) runScript(i int, variant string) {
	p := w.shell(fmt.Sprintf("bash issue/repro.sh issue/%d-%s", i+1, variant)).wantExit(1 - i)
	w.t.Log(p.stdout.String())
	if want := []string{"\nREPRODUCED", "\nNOT REPRODUCED"}[i]; !strings.Contains(p.stdout.String(), want) {
		w.t.Errorf("%s: want %q", variant, want)
	}
}
