package cluster

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestCheckVersions(t *testing.T) {
	for _, c := range []struct {
		server, kubelet, containerd string
		cgroupV2                    bool
		warning, refusal            string
	}{
		{server: "1.21.2", kubelet: "1.21.2", containerd: "1.4.13"},
		{server: "1.25.3", kubelet: "1.23.6", containerd: "2.2.10"},
		{server: "1.34.3", kubelet: "1.31.4"},
		{server: "1.25.3", kubelet: "1.22.4", warning: "trails"},
		{server: "1.21.2", kubelet: "1.22.4", warning: "newer than API server"},
		{server: "1.35.0", kubelet: "1.35.0", warning: "newer than 1.34"},
		{server: "1.38.0-rc.1", kubelet: "1.38.0-rc.1", containerd: "1.7.24", warning: "announced to refuse"},
		{server: "1.29.4", kubelet: "1.26.0", containerd: "1.4.13", refusal: "needs CRI v1;"},
		{server: "1.22.4", kubelet: "1.22.4", containerd: "2.2.10", refusal: "v1alpha2"},
		{server: "1.18.8", kubelet: "1.18.8", cgroupV2: true, refusal: "cgroup v2"},
		{server: "2.0.0", kubelet: "1.34.3", refusal: "not a Kubernetes release"},
		{server: "1.17.5", kubelet: "1.17.5", refusal: "before 1.18"},
	} {
		warnings, err := CheckVersions(results.Versions{Kubernetes: c.server, Kubelet: c.kubelet, Containerd: c.containerd}, c.cgroupV2)
		refusal := ""
		if r, ok := errors.AsType[Refusal](err); ok {
			refusal = r.Error()
		}
		for got, want := range map[*string]string{new(strings.Join(warnings, "\n")): c.warning, &refusal: c.refusal} {
			if (*got == "") != (want == "") || !strings.Contains(*got, want) {
				t.Errorf("%+v: got %q, want %q", c, *got, want)
			}
		}
	}
}

func TestUnmetSettings(t *testing.T) {
	inForce := scenarios.Patch(`{"kubeAPIQPS":5,"syncFrequency":"1m0s","serializeImagePulls":true,"featureGates":{"A":true},"logging":{"flushFrequency":5000000000,"newStyle":"a"},
		"newPeriod":"1m0s","newSize":"1Gi","newSwitch":true,"newList":["a","b"],"newGroup":{"count":2,"other":1}}`)
	for want, unmet := range map[string][]string{
		`{"kubeAPIQPS":5,"syncFrequency":"60s","featureGates":{"A":true}}`: nil,
		`{"kubeAPIQPS":50}`:             {"kubeAPIQPS is 5, not 50"},
		`{"serializeImagePulls":false}`: {"serializeImagePulls is true, not false"},
		`{"maxParallelImagePulls":3}`:   {"maxParallelImagePulls is unset, not 3"},

		`{"newPeriod":"60s","newSize":"1024Mi","newList":["a", "b"],"newGroup":{"count":2},"newSwitch":null}`: nil,
		`{"kind":"KubeletConfiguration","laterSwitch":false,"readOnlyPort":0}`:                                nil,

		`{"newPeriod":"2m","newSwitch":false}`: {`newPeriod is "1m0s", not "2m"`, "newSwitch is true, not false"},
		`{"newList":["a"]}`:                    {`newList is ["a","b"], not ["a"]`},
		`{"laterSwitch":true}`:                 {"laterSwitch is unset, not true"},
		`{"newGroup":{"count":3}}`:             {"newGroup.count is 2, not 3"},
		`{"logging":{"newStyle":"b"}}`:         {`logging.newStyle is "a", not "b"`},
	} {
		got, err := UnmetSettings(scenarios.Patch(want), inForce)
		if err != nil || !slices.Equal(got, unmet) {
			t.Errorf("%s: got %q, %v; want %q", want, got, err, unmet)
		}
	}
}
