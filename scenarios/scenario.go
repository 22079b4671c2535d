// Package scenarios reads, validates and expands scenario files, and holds the built-in ones.
package scenarios

import (
	"cmp"
	"time"

	"github.com/podstall/podstall/internal/fields"
)

// APIVersion names the scenario format.
const APIVersion = "podstall/v1"

// A Scenario says which clusters to build, which pods to launch on them, and
// what counts as the bug.
type Scenario struct {
	APIVersion string `json:"apiVersion" class:"keyword"`
	Name       string `json:"name" class:"name"`
	// Description says in one line what the scenario shows.
	Description string `json:"description,omitempty" class:"prose"`
	// Source is the address of the public report that the scenario reproduces.
	Source string `json:"source,omitempty" class:"private"`

	Cluster Cluster `json:"cluster,omitzero"`
	Batches []Batch `json:"batches"`
	// Images are image archives to load on every node before the trial.
	Images []string `json:"images,omitempty" class:"images"`
	// Manifests are files of Kubernetes objects to apply at launch.
	Manifests []string  `json:"manifests,omitempty" class:"manifests"`
	Operator  *Operator `json:"operator,omitempty"`
	Steps     []Step    `json:"steps,omitempty"`
	// Faults are injected into the services that the cluster calls, and into the
	// connections between its components.
	Faults []Injection `json:"faults,omitempty"`

	// Matrix gives one variant for every combination of its values.
	Matrix Matrix `json:"matrix,omitempty" class:"private"`
	// Variants are named changes to the scenario. Each is combined with every value of the matrix.
	Variants []Variant `json:"variants,omitempty" class:"private"`

	// Trials is the number of rounds; a round is one trial of each variant.
	Trials int `json:"trials,omitempty" class:"plain,positive"`
	// MaxTrials allows more rounds for as long as the gate is inconclusive.
	MaxTrials int `json:"maxTrials,omitempty" class:"plain"`
	// Timeout is how long to wait for pods after the last launch or step.
	Timeout Duration `json:"timeout,omitempty" class:"plain,positive"`
	// LaunchJitter is the longest random wait between each kubelet's start and the launch. It
	// makes trials launch at different points of the kubelet's periodic work. The seed picks the wait.
	LaunchJitter Duration `json:"launchJitter,omitempty" class:"plain"`

	Symptom *Symptom `json:"symptom,omitempty"`
	// Expect says whether the symptom should show, and so decides the exit code.
	Expect Expectation `json:"expect,omitempty" class:"plain"`
	Gate   *Gate       `json:"gate,omitempty"`
	// Gates are further gates. All must pass, and the 5% error rate is split between them.
	Gates []Gate `json:"gates,omitempty"`

	// OwnFolders are the folders of binaries that came from an Override. The
	// caller chose them, so they are not host access. No file can set this.
	OwnFolders []Version `json:"-"`
}

// A Cluster describes the cluster that each trial gets.
type Cluster struct {
	// Kubernetes is the control plane's version, and the kubelet's unless
	// Kubelet is set.
	Kubernetes Version `json:"kubernetes,omitempty" class:"version"`
	Kubelet    Version `json:"kubelet,omitempty" class:"version"`
	// Containerd is left to the provider when empty.
	Containerd Version `json:"containerd,omitempty" class:"version"`
	// Etcd and Runc replace the local provider's default releases.
	Etcd Version `json:"etcd,omitempty" class:"version"`
	Runc Version `json:"runc,omitempty" class:"version"`
	// Nodes counts the nodes that run pods.
	Nodes int `json:"nodes,omitempty" class:"plain,positive"`
	// APIServers counts the API servers, which share one etcd; 0 is one.
	APIServers int `json:"apiServers,omitempty" class:"plain"`
	// CacheTTL is how long a kubelet with the Cache strategy keeps an object.
	CacheTTL Duration `json:"cacheTTL,omitempty" class:"plain"`
	// CSIRepublish makes the kubelet publish CSI volumes again and again, which refreshes inline secrets.
	CSIRepublish bool `json:"csiRepublish,omitempty" class:"plain"`
	// FeatureGates are set on the API server and the kubelets.
	FeatureGates map[string]bool `json:"featureGates,omitempty" class:"featureGates"`
	// KubeletConfig holds KubeletConfiguration fields.
	KubeletConfig  Patch `json:"kubeletConfig,omitempty" class:"kubeletConfig"`
	KubeletFlags   Flags `json:"kubeletFlags,omitempty" class:"kubeletFlags"`
	APIServerFlags Flags `json:"apiServerFlags,omitempty" class:"apiServerFlags"`
	// ContainerdConfig is merged over containerd's version 2 configuration.
	ContainerdConfig Patch `json:"containerdConfig,omitempty" class:"containerdConfig"`
	// KindConfig is a name in kind-configs/, or a file.
	KindConfig string `json:"kindConfig,omitempty" class:"kindConfig"`
	// NodeSelector chooses the nodes of an existing cluster.
	NodeSelector map[string]string `json:"nodeSelector,omitempty" class:"labels"`
}

// KubeletVersion is the version that the nodes run.
func (c Cluster) KubeletVersion() Version { return cmp.Or(c.Kubelet, c.Kubernetes) }

// The defaults.
const (
	defaultKubernetes Version = "1.34.3"
	defaultTrials     int     = 6
	// DefaultTimeout applies to a scenario without a timeout.
	DefaultTimeout = Duration(10 * time.Minute)
)

func (s *Scenario) setDefaults() {
	s.setRunDefaults()
	s.Cluster.Kubernetes = cmp.Or(s.Cluster.Kubernetes, defaultKubernetes)
	s.Cluster.Nodes = cmp.Or(s.Cluster.Nodes, 1)
	if y := s.Symptom; y != nil && y.countsPods() {
		y.Pods = cmp.Or(y.Pods, 1)
	}
	s.setBatchDefaults()
	if s.Operator != nil {
		s.Operator.SetDefaults()
	}
	for i, f := range s.Faults {
		s.Faults[i].Match.Call = cmp.Or(f.Match.Call, f.defaultCall())
	}
}

// setRunDefaults sets the defaults that depend on no other field.
func (s *Scenario) setRunDefaults() {
	s.Trials = cmp.Or(s.Trials, defaultTrials)
	s.Timeout = cmp.Or(s.Timeout, DefaultTimeout)
	if s.Gate != nil {
		*s.Gate = s.Gate.WithDefaults()
	}
	for i, g := range s.Gates {
		s.Gates[i] = g.WithDefaults()
	}
}

// Terse returns a copy without the commonest defaults, as a person would write it.
func (s *Scenario) Terse() Scenario {
	t := fields.Copy(*s)
	unset(&t.Cluster.Nodes, 1)
	if t.Symptom != nil {
		unset(&t.Symptom.Pods, 1)
	}
	for i := range t.Batches {
		b := &t.Batches[i]
		unset(&b.Pods, 1)
		unset(&b.Namespaces, 1)
		for _, o := range []*Objects{&b.Secrets, &b.ConfigMaps} {
			unset(&o.Mount, MountVolume)
			unset(&o.Size, defaultObjectSize)
		}
		if b.Image != nil {
			unset(&b.Image.Layers, 1)
			unset(&b.Image.Sharing, SharingBatch)
		}
		// An operator and a pool change the other defaults.
		if t.Operator != nil {
			continue
		}
		unset(&b.Kind, KindPod)
		for _, r := range []*References{&b.Secrets.References, &b.ConfigMaps.References, &b.PullSecrets, &b.PVCs} {
			if r.Pool == "" {
				unset(&r.Sharing, SharingPod)
			}
		}
	}
	return t
}

func unset[T comparable](field *T, usual T) {
	if *field == usual {
		*field = *new(T)
	}
}
