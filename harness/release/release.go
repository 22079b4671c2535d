// Package release holds every table that depends on a release of Kubernetes or
// of the programs around it. It imports no other stage, so reports can use it too.
package release

import (
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// The Kubernetes minor releases that podstall has been run with.
const (
	OldestMinor = 18
	NewestMinor = 34
)

// The minor releases that changed how fast a kubelet gets its secrets.
const (
	// RaisedLimitMinor raised the kubelet's default rate limit tenfold.
	RaisedLimitMinor = 27
	// StreamingMinor turned client-go's WatchListClient on.
	StreamingMinor = 35
)

// The default releases are pinned, so that two machines measure the same thing.
// The first of each list is preferred. The second is one that a distribution has, and
// stands in where the first cannot be downloaded.
var (
	// DefaultContainerd has long-term support.
	DefaultContainerd = []string{"2.3.4", "2.1.9"}
	// DefaultEtcd serves every release. kubeadm asks for 3.5.24 from 1.35 on.
	DefaultEtcd = []string{"3.5.30", "3.5.16"}
	// DefaultRunc is the one that the default containerd is tested with.
	DefaultRunc = []string{"1.4.3", "1.1.5"}
	DefaultCNI  = []string{"1.1.1", "1.3.0"}
)

// DefaultBusybox is also the release of the stock image that exported pods name.
const DefaultBusybox = "1.35.0"

// Traits are all that podstall must do differently between Kubernetes releases.
type Traits struct {
	// Minor is the 21 of 1.21.2.
	Minor uint
	// InsecurePorts: the control plane serves without credentials unless told not to.
	InsecurePorts bool
	// SharesPort: the API server takes --permit-port-sharing.
	SharesPort bool
	// ProbesDocker: the kubelet looks for Docker at start, whatever its runtime.
	ProbesDocker bool
	// RemoteRuntimeFlag: the kubelet needs --container-runtime=remote.
	RemoteRuntimeFlag bool
	// SpeaksCRIv1 and SpeaksCRIv1alpha2 are the runtime APIs that the kubelet can use.
	SpeaksCRIv1, SpeaksCRIv1alpha2 bool
	// CgroupV2: the kubelet runs on the unified hierarchy.
	CgroupV2 bool
	// RefusesCgroupV1: the kubelet needs failCgroupV1: false there.
	RefusesCgroupV1 bool
	// SystemdCgroups: kind's nodes use the systemd cgroup driver.
	SystemdCgroups bool
	// PodInfraFlag: kubeadm passes --pod-infra-container-image, and the kubelet takes it.
	PodInfraFlag bool
	// Rootless: the kubelet can run in a user namespace.
	Rootless bool
	// NeedsContainerd2: the kubelet is announced to refuse containerd 1.
	NeedsContainerd2 bool
	// KubeletSkew is how many minor releases a kubelet may trail this API server.
	KubeletSkew uint
}

// TraitsOf returns the traits of a Kubernetes release such as 1.21.2. For any
// other text they are all zero.
func TraitsOf(release string) Traits {
	v, err := version.ParseGeneric(release)
	if err != nil || v.Major() != 1 {
		return Traits{}
	}
	minor := v.Minor()
	t := Traits{
		Minor:             minor,
		InsecurePorts:     minor < 22,
		SharesPort:        minor >= 19,
		ProbesDocker:      minor < 24,
		RemoteRuntimeFlag: minor < 27,
		SpeaksCRIv1:       minor >= 23,
		SpeaksCRIv1alpha2: minor < 26,
		CgroupV2:          minor >= 19,
		RefusesCgroupV1:   minor >= 35,
		SystemdCgroups:    minor >= 24,
		PodInfraFlag:      minor < 35,
		Rootless:          minor >= 22,
		NeedsContainerd2:  minor >= 38,
		KubeletSkew:       2,
	}
	if minor >= 28 {
		t.KubeletSkew = 3
	}
	return t
}

// EtcdProgressFlag names the flag that sets how often etcd reports on idle
// watches. 3.6 takes both of its names, and 3.7 only the new one.
func EtcdProgressFlag(release string) string {
	if v, err := version.ParseGeneric(release); err == nil && v.AtLeast(version.MajorMinor(3, 6)) {
		return "watch-progress-notify-interval"
	}
	return "experimental-watch-progress-notify-interval"
}

// A Calendar lists the ends of a project's releases' support, oldest first.
type Calendar []struct{ version, end string }

// The dates are those of kubernetes.io/releases and containerd's RELEASES.md.
// An entry also covers the releases before it that have none.
var (
	Kubernetes = Calendar{
		{"1.32", "2026-02-28"}, {"1.33", "2026-06-28"}, {"1.34", "2026-10-27"},
		{"1.35", "2027-02-28"}, {"1.36", "2027-06-28"}, {"1.37", "2027-10-28"},
	}
	Containerd = Calendar{
		{"1.6", "2025-08-23"}, {"1.7", "2026-09-30"}, {"2.0", "2027-03-31"},
		{"2.1", "2026-07-03"}, {"2.2", "2026-11-06"}, {"2.3", "2028-04-30"}, {"2.4", "2027-05-16"},
	}
)

// Ended reports whether a version was past its end of life on a day. One that
// is newer than the list, or not a version, was not.
func (c Calendar) Ended(text string, day time.Time) bool {
	v, err := version.ParseMajorMinor(text)
	if err != nil {
		return false
	}
	for _, r := range c {
		if !version.MustParseMajorMinor(r.version).LessThan(v) {
			return day.UTC().Format(time.DateOnly) > r.end
		}
	}
	return false
}
