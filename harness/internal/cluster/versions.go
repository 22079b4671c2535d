package cluster

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
)

// Unsupported refuses a scenario because of its release, which tells a search to try another
// release. The error is a Refusal and an errors.ErrUnsupported.
func Unsupported(format string, args ...any) error {
	return Refusal{unsupported{fmt.Errorf(format, args...)}}
}

type unsupported struct{ error }

func (unsupported) Is(target error) bool { return target == errors.ErrUnsupported }

// CheckVersions refuses releases that cannot work together or with the nodes' cgroup version, and
// warns about those that may not work. An empty containerd version is not checked.
func CheckVersions(v results.Versions, cgroupV2 bool) (warnings []string, err error) {
	for _, text := range []string{v.Kubernetes, v.Kubelet} {
		if release.TraitsOf(text).Minor == 0 {
			return nil, Refuse("%q is not a Kubernetes release; write one such as 1.34.3", text)
		}
	}
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	server, kubelet := release.TraitsOf(v.Kubernetes), release.TraitsOf(v.Kubelet)
	switch {
	case min(server.Minor, kubelet.Minor) < release.OldestMinor:
		return nil, Unsupported("podstall cannot run Kubernetes before 1.%d; "+
			"choose a later release (`podstall versions` lists them)", release.OldestMinor)
	case cgroupV2 && !kubelet.CgroupV2:
		return nil, Unsupported("kubelet %s cannot run on cgroup v2, which this machine has; choose 1.19 or later",
			v.Kubelet)
	case kubelet.Minor > server.Minor:
		warn("kubelet %s is newer than API server %s, which the skew policy does not allow", v.Kubelet, v.Kubernetes)
	case server.Minor-kubelet.Minor > server.KubeletSkew:
		warn("kubelet %s trails API server %s by more than the %d minor releases that the skew policy allows",
			v.Kubelet, v.Kubernetes, server.KubeletSkew)
	}
	if newest := max(server.Minor, kubelet.Minor); newest > release.NewestMinor {
		warn("Kubernetes 1.%d is newer than 1.%d, the newest that podstall was run with", newest, release.NewestMinor)
	}
	if v.Containerd == "" {
		return warnings, nil
	}
	if kubelet.NeedsContainerd2 && strings.HasPrefix(v.Containerd, "1.") {
		warn("kubelets from 1.38 are announced to refuse containerd %s; choose containerd 2", v.Containerd)
	}
	containerd, err := version.ParseGeneric(v.Containerd)
	switch {
	case err != nil:
		return warnings, Refuse("%q is not a containerd release; write one such as 1.6.20", v.Containerd)
	case !kubelet.SpeaksCRIv1alpha2 && containerd.LessThan(version.MajorMinor(1, 6)):
		return warnings, Unsupported("kubelet %s cannot use containerd %s: from 1.26 the kubelet needs CRI v1; "+
			"choose containerd 1.6 or later", v.Kubelet, v.Containerd)
	case !kubelet.SpeaksCRIv1 && containerd.Major() >= 2:
		return warnings, Unsupported("kubelet %s cannot use containerd %s: before 1.23 the kubelet needs "+
			"CRI v1alpha2, which containerd 2 removed; choose containerd 1.7 or earlier", v.Kubelet, v.Containerd)
	}
	return warnings, nil
}
