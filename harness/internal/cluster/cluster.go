// Package cluster defines the interface between the harness and the providers of clusters.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Provider makes clusters.
type Provider interface {
	// Check refuses a scenario that cannot run, before anything is fetched or
	// started. It changes nothing and needs no privilege.
	Check(ctx context.Context, s *scenarios.Scenario) (Outlook, error)
	// Prepare fetches and builds all that the scenario's clusters need, so that
	// none of it happens during a trial.
	Prepare(ctx context.Context, s *scenarios.Scenario) (*Blueprint, error)
}

// An Outlook is the result of checking a scenario.
type Outlook struct {
	// Fetch names what is not cached yet.
	Fetch    []string
	Warnings []string
}

// A Blueprint starts any number of identical clusters, in parallel if needed.
type Blueprint struct {
	Binaries []results.Binary
	// Versions and KubeletConfig are what a cluster must report, or its trial
	// is invalid. What the provider does not set is empty.
	Versions      results.Versions
	KubeletConfig scenarios.Patch
	// Start returns once every node can run pods. If it fails, it keeps the
	// logs and leaves nothing behind.
	Start func(ctx context.Context, r Request) (Cluster, error)
}

// A Request holds what differs between the clusters of one Blueprint.
type Request struct {
	// Stagger delays each node's kubelet, where the provider can.
	Stagger []time.Duration
	// Seed decides which calls a fault with a share applies to.
	Seed uint64
	// Logs receives the components' logs, under results.LogName, when the
	// cluster ends.
	Logs Sink
	// Crowded says that more clusters run at once than the machine has CPUs for.
	Crowded bool
	// Yields asks the cluster to leave the CPUs to other clusters while it starts.
	Yields bool
}

// A Sink keeps evidence. A *results.Draft is one.
type Sink interface {
	Copy(name string, r io.Reader) error
}

// A Cluster runs one trial. It may also implement any of the other interfaces in this file.
type Cluster interface {
	Access() Access
	// Broken yields an error when a component dies. It is nil if the provider cannot tell.
	Broken() <-chan error
	// Close hands the logs to the request's sink and removes the cluster.
	Close(ctx context.Context) error
}

// Access says how to reach and use a cluster.
type Access struct {
	// Name is the one that `podstall clean` takes.
	Name string
	// Config has the request rate that suits the cluster; copy it to change it.
	Config *rest.Config
	// Kubeconfig is a file with the same credentials, for other programs.
	Kubeconfig string
	// Operator, if set, replaces Config and Kubeconfig for an operator. Its requests pass through the
	// scenario's faults.
	Operator *Credentials
	// APIServers are those that the cluster's components use, in order. There
	// are none if the provider cannot tell them apart; Config then stands for all.
	APIServers []Server
	// Image is a busybox, or another image that runs until it is stopped.
	Image string
	// Nodes are the nodes that may run the workload.
	Nodes []Node
	// NodeSelector keeps pods on those nodes.
	NodeSelector map[string]string
	// Shared marks a cluster that outlives the trial and is not ours. The trial
	// then needs new names, stays inside labelled namespaces of its own, and
	// takes claims from StorageClass (empty is the default one). Otherwise
	// claims bind to static hostPath volumes below VolumeRoot.
	Shared       bool
	StorageClass string
	// Labels go on every namespace that the trial makes. On a shared cluster,
	// Close removes the namespaces that carry them.
	Labels map[string]string
}

// NodeNames returns the names of Nodes.
func (a Access) NodeNames() (names []string) {
	for _, node := range a.Nodes {
		names = append(names, node.Name)
	}
	return names
}

// Credentials say how to reach a cluster, to this program and to others.
type Credentials struct {
	Config     *rest.Config
	Kubeconfig string
}

// A Server is one API server. Its Config connects directly, without any proxy.
type Server struct {
	Process
	Config *rest.Config
}

// VolumeRoot is private to each node of a cluster that is not shared.
const VolumeRoot = "/var/lib/podstall-volumes"

// A Node is a node that may run the workload.
type Node struct {
	Name string
	// KubeletStarted is zero if the provider cannot tell.
	KubeletStarted time.Time
	// StaticPodDir is this machine's path to the kubelet's staticPodPath, if the scenario needs one.
	StaticPodDir string
}

// A Restarter can stop a component and start it again. The cluster does not count as broken meanwhile.
type Restarter interface {
	// Stop returns once the process has ended. The signal is SIGTERM, after
	// which it has StopGrace to end, or SIGKILL.
	Stop(ctx context.Context, p Process, signal syscall.Signal) error
	// Start starts a stopped process, and returns once it serves.
	Start(ctx context.Context, p Process) error
}

// A Rebooter is a Restarter that can also take a whole node down.
type Rebooter interface {
	// Reboot kills every process on a node. The node keeps its disks and gets a new boot ID. The
	// caller must start containerd and the kubelet again. The node's Files stay valid.
	Reboot(ctx context.Context, node string) error
}

// StopGrace is how long a component has between SIGTERM and SIGKILL.
const StopGrace = 10 * time.Second

// NodeFiles shows a node's files as its kubelet sees them, pods' volumes included.
type NodeFiles interface {
	Files(node string) (fs.FS, error)
}

// A LogReader reads the logs of a node's components while they run.
type LogReader interface {
	// OpenLog reads what has been logged so far, from a byte offset.
	OpenLog(ctx context.Context, p Process, offset int64) (io.ReadCloser, error)
}

// An Injector carries out the scenario's faults. None applies before Launch.
type Injector interface {
	// Launch sets the moment from which the faults' times count.
	Launch(at time.Time) error
	// Trigger takes the place of Launch for a fault that waits for an event.
	Trigger(fault int, at time.Time) error
	// Unmet returns the indexes of the faults that have not applied to any call.
	Unmet() []int
}

// An ImageLoader can load an image archive on every node.
type ImageLoader interface {
	LoadImage(ctx context.Context, archive string) error
}

// A Meter measures the cluster's processes.
type Meter interface {
	// Usage is cheap enough to call every few seconds.
	Usage(ctx context.Context) ([]Usage, error)
	// ResetPeaks makes each component's PeakMemoryBytes count from now.
	ResetPeaks(ctx context.Context) error
	// Mounts counts a node's mounts. That is slow when there are thousands.
	Mounts(ctx context.Context, node string) (int, error)
}

// Usage is what one component has used since it started.
type Usage struct {
	Machine, Component string
	// CPU includes the children that it has waited for, such as mount(8).
	CPU         time.Duration
	MemoryBytes int64
	// PeakMemoryBytes is the kernel's high-water mark of MemoryBytes, or 0 if it has none.
	PeakMemoryBytes int64
	// Stopped is set while a signal such as SIGSTOP holds the process.
	Stopped bool
}

// A CPUAccount reports the CPU time of the whole cluster, including its pods.
type CPUAccount interface {
	CPUTime() (time.Duration, error)
}

// A Keeper can leave its cluster running after podstall exits.
type Keeper interface {
	// Keep is called in place of Close, and saves the logs so far. Access stays valid until `podstall
	// clean` removes the cluster.
	Keep(ctx context.Context) error
}

// A Refusal is an error that the user can fix by changing the request. It is not a failure of the
// harness or its cluster.
type Refusal struct{ Err error }

// Refuse formats a Refusal.
func Refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

func (r Refusal) Error() string { return r.Err.Error() }
func (r Refusal) Unwrap() error { return r.Err }

// A Finding is one line of `podstall doctor`. Fix is empty when all is well.
type Finding struct {
	Name, Found, Fix string
}

// Require turns the first finding that needs a fix into a refusal.
func Require(findings ...Finding) error {
	for _, f := range findings {
		if f.Fix != "" {
			return Refuse("%s: %s; %s", f.Name, f.Found, f.Fix)
		}
	}
	return nil
}

// ControlPlane is the machine that runs etcd and the API servers.
const ControlPlane = "control-plane"

// A Process is a component on a machine, named as in Usage and results.LogName.
type Process struct{ Machine, Component string }

func (p Process) String() string { return p.Component + " on " + p.Machine }

// Kubelet names a node's kubelet.
func Kubelet(node string) Process { return Process{node, "kubelet"} }

// Containerd names a node's runtime.
func Containerd(node string) Process { return Process{node, "containerd"} }

// APIServer names an API server. They count from 1.
func APIServer(number int) Process {
	if number == 1 {
		return Process{ControlPlane, "kube-apiserver"}
	}
	return Process{ControlPlane, "kube-apiserver-" + strconv.Itoa(number)}
}

// The providers, as --provider names them.
const (
	Local    = "local"
	Kind     = "kind"
	Existing = "existing"
)

// A Need is a part of a scenario that only some providers can carry out. The
// tables of steps, faults and addons each list theirs.
type Need struct {
	// Field is the part's path, such as steps[2].
	Field string
	// To completes "the provider cannot ...".
	To        string
	Providers []string
}

// CheckNeeds refuses what the provider cannot do, and names the providers that can. If several
// fields need the same thing, it names only the first.
func CheckNeeds(provider string, needs []Need) error {
	var errs []error
	said := map[string]bool{}
	for _, n := range needs {
		if !slices.Contains(n.Providers, provider) && !said[n.To] {
			said[n.To] = true
			errs = append(errs, fmt.Errorf("%s: the %s provider cannot %s; use --provider %s",
				n.Field, provider, n.To, strings.Join(n.Providers, " or ")))
		}
	}
	if len(errs) == 0 {
		return nil
	}
	return Refusal{errors.Join(errs...)}
}
