package kind

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// What the engines say of themselves, beyond their platform and memory.
const (
	rootfulV1      = `"CgroupVersion":"1"`
	rootfulV2      = `"CgroupVersion":"2"`
	rootless       = `"SecurityOptions":["name=seccomp,profile=builtin","name=rootless"]`
	rootlessDocker = rootless + `,"CgroupVersion":"2","MemoryLimit":true,"PidsLimit":true,"CPUShares":true`
	rootlessPodman = `"cgroupVersion":"v2","security":{"rootless":true},"cgroupControllers":["cpu","memory","pids"]`
)

// describing puts an engine's client on the path that has no image, and describes itself.
func describing(t *testing.T, fields string) {
	t.Helper()
	e, info := docker, fmt.Sprintf(`{"OSType":"linux","Architecture":%q,"MemTotal":8589934592,%s}`, runtime.GOARCH, fields)
	if strings.Contains(fields, "cgroupControllers") {
		e, info = podman, fmt.Sprintf(`{"host":{"os":"linux","arch":%q,"memTotal":8589934592,%s}}`, runtime.GOARCH, fields)
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, string(e)), []byte("#!/bin/sh\n[ $1 = info ] && echo '"+info+"'\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	t.Setenv(engineVariable, "")
}

func TestWhatAnEngineCannotRunIsRefusedEarly(t *testing.T) {
	for _, tc := range []struct{ engine, release, want string }{
		{rootfulV1, "1.18.20", "1.18 cannot run on kind"},
		{rootfulV2, "1.18.20", "1.18 cannot run on kind"},
		{rootfulV1, "1.20.15", "too old to start on cgroup v1"},
		{rootfulV2, "1.20.15", ""},
		{rootfulV1, "1.21.14", ""},
		{rootlessDocker, "1.21.14", "docker engine is rootless"},
		{rootlessPodman, "1.21.14", "podman engine is rootless"},
		{rootlessDocker, "1.22.17", ""},
		{rootlessPodman, "1.22.17", ""},
		{rootless + "," + rootfulV1, "1.34.3", "boot with cgroup v2"},
		{rootless + "," + rootfulV2, "1.34.3", "Delegate=yes"},
		{strings.Replace(rootlessPodman, `"cpu",`, "", 1), "1.34.3", "Delegate=yes"},
	} {
		describing(t, tc.engine)
		_, err := (&Provider{Store: new(binaries.Store)}).Check(t.Context(), &scenarios.Scenario{Cluster: scenarios.Cluster{Kubernetes: scenarios.Version(tc.release)}})
		if _, refused := errors.AsType[cluster.Refusal](err); refused != (tc.want != "") || err != nil && !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%+v: got %v", tc, err)
		}
		if errors.Is(err, errors.ErrUnsupported) != (tc.want != "" && tc.release != "1.34.3") {
			t.Errorf("%+v: a search would not know whether another release will do: %v", tc, err)
		}
		faulted := slices.ContainsFunc(Doctor(t.Context()), func(c cluster.Finding) bool { return c.Name == "engine's mode" && c.Fix != "" })
		if faulted != (tc.release == "1.34.3") {
			t.Errorf("%+v: the doctor finds fault: %v", tc, faulted)
		}
	}
}

func TestQuickstartRunsOnEveryEngine(t *testing.T) {
	plan, err := scenarios.Load("quickstart")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range plan.Cases {
		wanted := string(c.Scenario.Cluster.Kubernetes)
		for _, fields := range []string{rootfulV1, rootfulV2, rootlessDocker, rootlessPodman} {
			describing(t, fields)
			h, err := findHost(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			base, err := (&Provider{}).chooseImage(t.Context(), h.engine, c.Scenario.Cluster, &v1alpha4.Cluster{})
			_, versionErr := checkVersions(results.Versions{Kubernetes: wanted, Kubelet: wanted}, base, h)
			if err := errors.Join(err, versionErr, h.checkStock(base)); err != nil {
				t.Errorf("%s on %s: %v", c.Name, fields, err)
			}
		}
	}
}
