package search

import (
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/scenarios"
)

// A Component is the part of a cluster whose version a bisection varies.
type Component string

// The components.
const (
	// Kubernetes moves the control plane, and the kubelet unless that is pinned.
	Kubernetes Component = "kubernetes"
	Kubelet    Component = "kubelet"
	Containerd Component = "containerd"
)

// Components returns all of them.
func Components() []Component { return []Component{Kubernetes, Kubelet, Containerd} }

// at returns s with the component at v. A folder is the search's own build, and so needs no host access.
func (c Component) at(s scenarios.Scenario, v scenarios.Version) scenarios.Scenario {
	switch c {
	case Kubernetes:
		s.Cluster.Kubernetes = v
	case Kubelet:
		s.Cluster.Kubelet = v
	case Containerd:
		s.Cluster.Containerd = v
	}
	if _, _, ok := v.Folder(); ok {
		s.OwnFolders = append(slices.Clip(s.OwnFolders), v)
	}
	return s
}

// common returns the one scenario that cases become when the search sets their
// versions, up to newest.
func (c Component) common(cases []scenarios.Case, newest release) (scenarios.Scenario, error) {
	var first scenarios.Scenario
	differ := false
	for i, variant := range cases {
		s := c.at(variant.Scenario, scenarios.Version(newest.String()))
		if c == Kubelet {
			s.Cluster.Kubernetes = controlPlaneFor(cases, newest)
		}
		s.Expect = ""
		if i == 0 {
			first = s
		}
		differ = differ || !reflect.DeepEqual(s, first)
	}
	if differ {
		return first, fmt.Errorf("the variants differ in more than the version of %s; choose one with --variant: %s",
			c, namesOf(cases))
	}
	return first, nil
}

// controlPlaneFor returns the newest control plane of the cases, or the kubelet's
// own version if they are all older: a kubelet must not be newer than its API server.
func controlPlaneFor(cases []scenarios.Case, kubelet release) scenarios.Version {
	chosen, least := scenarios.Version(kubelet.String()), version.MajorMinor(kubelet.Major(), kubelet.Minor())
	for _, c := range cases {
		v, err := version.ParseGeneric(string(c.Scenario.Cluster.Kubernetes))
		if err != nil {
			// A folder of binaries was chosen on purpose.
			return c.Scenario.Cluster.Kubernetes
		}
		if v.AtLeast(least) {
			chosen, least = c.Scenario.Cluster.Kubernetes, v
		}
	}
	return chosen
}
