package kind

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func holding(release string) image {
	return image{ref: "mine", holds: results.Versions{Kubernetes: release, Kubelet: release, Containerd: "1.7.1"}}
}

func TestWhatTheImageHoldsNeedsNoSource(t *testing.T) {
	// Without a store, asking for anything would panic.
	p := (&Provider{})
	c := scenarios.Cluster{Kubernetes: "1.21.14", Containerd: "1.7.1"}
	versions, swaps, err := p.chooseSwaps(t.Context(), c, holding("1.21.14"))
	if err != nil || len(swaps) > 0 || versions != holding("1.21.14").holds {
		t.Errorf("got %+v, %v, %v", versions, swaps, err)
	}
}

func TestChooseImage(t *testing.T) {
	const header = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n"
	for _, tc := range []struct {
		engine           engine
		flag, file, want string
	}{
		{engine: docker, want: "kindest/node:v1.21.14@sha256:"},
		{engine: podman, want: "docker.io/kindest/node:v1.21.14@sha256:"},
		{engine: docker, file: "nodes: [{}, {role: worker, image: from-file}]", want: "from-file"},
		{engine: docker, flag: "from-flag", file: "nodes: [{image: from-file}]", want: "from-flag"},
		{engine: docker, file: "nodes: [{image: a}, {role: worker, image: b}]", want: "cluster.kindConfig names several"},
		{engine: docker, file: "nodes: [{image: --privileged}]", want: `"--privileged" is not`},
	} {
		c := scenarios.Cluster{Kubernetes: "1.21.2", KindConfig: filepath.Join(t.TempDir(), "kind.yaml")}
		if err := os.WriteFile(c.KindConfig, []byte(header+tc.file), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := clusterConfig(c)
		if err != nil {
			t.Fatal(err)
		}
		base, err := (&Provider{Image: tc.flag}).chooseImage(t.Context(), tc.engine, c, config)
		got := base.ref
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, tc.want) {
			t.Errorf("%+v: got %s", tc, got)
		}
	}
}

func TestPairsThatKubeadmCannotSetUp(t *testing.T) {
	for _, tc := range []struct{ image, server, kubelet, want string }{
		{"1.34.3", "1.34.0", "1.31.4", ""},
		{"1.34.3", "1.21.2", "1.21.2", "add --kubernetes 1.34.3"},
		{"1.25.11", "1.25.3", "1.29.4", "passes --container-runtime"},
		{"1.34.3", "1.34.3", "1.35.0-rc.1", "passes --pod-infra-container-image"},
		{"1.35.0", "1.35.0", "1.34.3", ""},
	} {
		_, err := checkVersions(results.Versions{Kubernetes: tc.server, Kubelet: tc.kubelet}, holding(tc.image), host{})
		_, refused := errors.AsType[cluster.Refusal](err)
		if refused != (tc.want != "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
	}
}

func TestSwappedContainerdFindsThePlugins(t *testing.T) {
	config, err := clusterConfig(scenarios.Cluster{})
	if err == nil {
		err = adapt(config, host{}, holding("1.34.3"), holding("1.34.3").holds, []program{{Binary: results.Binary{Name: containerd}}})
	}
	if err != nil || !slices.Contains(config.ContainerdConfigPatches, pluginFolder) {
		t.Errorf("got %q, %v", config.ContainerdConfigPatches, err)
	}
}

func TestAdaptToTheKubelet(t *testing.T) {
	for release, want := range map[string]string{"1.25.3": "container-runtime: remote", "1.35.0": "failCgroupV1: false", "1.23.6": "cgroupDriver: cgroupfs"} {
		for _, running := range []string{release, "1.34.3"} {
			config, err := clusterConfig(scenarios.Cluster{})
			if err == nil {
				err = adapt(config, host{}, holding("1.34.3"), results.Versions{Kubelet: running}, nil)
			}
			has := slices.ContainsFunc(config.KubeadmConfigPatches, func(patch string) bool { return strings.Contains(patch, want) })
			if err != nil || has != (running == release) {
				t.Errorf("kubelet %s: %q is %v, %v", running, want, has, err)
			}
		}
	}
}
