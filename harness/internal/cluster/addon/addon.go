// Package addon describes the parts of podstall that run inside a local
// cluster's machines: the proxies that inject faults, and the kubelet's
// neighbours. Each is podstall's own executable, started under another name. A
// cluster has only those that its scenario asks for.
package addon

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// An Addon has either Serve or NetworkPlugin.
type Addon struct {
	// Name is that of its process and its log.
	Name string
	// To completes the refusal "the kind provider cannot ...". It is empty if the addon replaces
	// something that the other providers already have.
	To string
	// OnNodes makes the addon run on every node, instead of on the control plane.
	OnNodes bool
	// AskedBy returns the path of a scenario field that needs the addon, or "".
	AskedBy func(*scenarios.Scenario) string

	// Serve runs for as long as the machine; if it returns, the trial is invalid.
	// The API server, or a node's kubelet, starts only after it has called Ready.
	Serve func(context.Context, *Env) error
	// NetworkPlugin answers one CNI call. It is chained before the pods' real network plugin.
	NetworkPlugin func(context.Context, *Env) error

	// ContainerdEnv holds NAME=VALUE for every node's containerd.
	ContainerdEnv []string
	// RuntimeSocket, if set, is where the kubelets look for their runtime.
	RuntimeSocket string
	// Install, if set, runs in podstall itself once the cluster is up.
	Install func(ctx context.Context, s *scenarios.Scenario, client kubernetes.Interface, ca []byte) error
}

// RunsOn reports whether the addon runs on the named machine.
func (a Addon) RunsOn(machine string) bool { return a.OnNodes == (machine != cluster.ControlPlane) }

// Wanted returns those of the addons that a scenario asks for.
func Wanted(addons []Addon, s *scenarios.Scenario) []Addon {
	return slices.DeleteFunc(slices.Clone(addons), func(a Addon) bool { return a.AskedBy(s) == "" })
}

// First returns the path of the first item that needs an addon, for AskedBy. The path has %d for the index.
func First[T any](path string, items []T, needs func(T) bool) string {
	if i := slices.IndexFunc(items, needs); i >= 0 {
		return fmt.Sprintf(path, i)
	}
	return ""
}
