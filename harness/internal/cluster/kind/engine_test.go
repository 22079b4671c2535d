package kind

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/internal/cluster"
)

const (
	dockerInfo = `{"ServerVersion":"20.10.24","OSType":"linux","Architecture":"aarch64","MemTotal":8589934592,"CgroupVersion":"1"}`
	podmanInfo = `{"host":{"arch":"amd64","os":"linux","memTotal":2147483648,"cgroupVersion":"v2"},"version":{"Version":"4.3.1"}}`
)

func TestParseInfo(t *testing.T) {
	for _, tc := range []struct {
		engine  engine
		info    string
		want    host
		failure string
	}{
		{engine: docker, info: dockerInfo, want: host{engine: docker, version: "20.10.24", os: "linux", arch: "arm64", memory: 8 << 30}},
		{engine: podman, info: podmanInfo, want: host{engine: podman, version: "4.3.1", os: "linux", arch: "amd64", memory: 2 << 30, cgroupV2: true}},
		{engine: docker, info: podmanInfo, failure: "reports no host"},
		{engine: docker, info: `{"MemTotal":0,"ServerErrors":["Is the docker daemon running?"]}`, failure: "daemon running"},
		{engine: docker, info: "", failure: "unexpected end"},
	} {
		got, err := parseInfo(tc.engine, []byte(tc.info))
		if got != tc.want || (err == nil) != (tc.failure == "") || err != nil && !strings.Contains(err.Error(), tc.failure) {
			t.Errorf("%s %s: got %+v, %v", tc.engine, tc.info, got, err)
		}
	}
}

func TestDoctorWithoutAnEngine(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for chosen, want := range map[string]string{
		"":        "docker is not on PATH; podman is not on PATH",
		"nerdctl": "set it to docker or podman",
	} {
		t.Setenv(engineVariable, chosen)
		if checks := Doctor(t.Context()); len(checks) != 1 || !strings.Contains(checks[0].Found, want) || checks[0].Fix == "" {
			t.Errorf("got %+v, want %q", checks, want)
		}
	}
}

func TestLimits(t *testing.T) {
	mac := host{os: "linux", arch: "arm64", memory: 2 << 30}
	defaults := inotifyLimits{instances: 128, watches: 65536}
	if err := cluster.Require(mac.checkPlatform("arm64"), mac.checkMemory(4, 0), defaults.check(4)); err != nil {
		t.Errorf("a stock machine should run three workers: %v", err)
	}
	for want, err := range map[string]error{
		"under emulation":        cluster.Require(mac.checkPlatform("amd64")),
		"Linux containers":       cluster.Require(host{os: "windows"}.checkPlatform("amd64")),
		"3.9 GiB or more":        cluster.Require(mac.checkMemory(1, 250)),
		"max_user_instances=512": cluster.Require(defaults.check(8)),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzEngineOutput(f *testing.F) {
	f.Add(dockerInfo)
	f.Add("v1.34.3\nKubernetes v1.34.3\ncontainerd github.com/containerd/containerd/v2 v2.2.0 abc\n128\n8192")
	f.Fuzz(func(t *testing.T, text string) {
		if h, err := parseInfo(docker, []byte(text)); err == nil && h.memory <= 0 {
			t.Errorf("accepted %+v", h)
		}
		if i, err := parseImage(text); err == nil && (i.holds.Kubernetes == "" || i.holds.Containerd == "") {
			t.Errorf("accepted %+v", i)
		}
	})
}
