// Package scenarios reads, defaults, validates and expands scenario files, and
// holds the built-in ones.
package scenarios

// APIVersion names the scenario format.
const APIVersion = "podstall/v1"

// A Scenario says which clusters to build, which pods to launch on them, and
// what counts as the bug.
type Scenario struct {
	APIVersion string `json:"apiVersion"`
	Name       string `json:"name"`
	// Description says in one line what the scenario shows.
	Description string `json:"description,omitempty"`
	// Source is the address of the public report that the scenario reproduces.
	Source string `json:"source,omitempty"`

	Cluster Cluster `json:"cluster,omitzero"`
	Batches []Batch `json:"batches"`
	// Images are image archives to load on every node before the trial.
	Images []string `json:"images,omitempty"`
	// Manifests are files of Kubernetes objects to apply at launch.
	Manifests []string  `json:"manifests,omitempty"`
	Operator  *Operator `json:"operator,omitempty"`
	Steps     []Step    `json:"steps,omitempty"`

	// Matrix gives one variant for every combination of its values.
	Matrix Matrix `json:"matrix,omitempty"`
	// Variants are named changes to the scenario, crossed with the matrix.
	Variants []Variant `json:"variants,omitempty"`

	// Trials is the number of rounds; a round is one trial of each variant.
	Trials int `json:"trials,omitempty"`
	// MaxTrials allows more rounds for as long as the gate is inconclusive.
	MaxTrials int `json:"maxTrials,omitempty"`
	// Timeout is how long pods are awaited after the last launch or step.
	Timeout Duration `json:"timeout,omitempty"`
	// LaunchJitter bounds a seeded random wait between each kubelet's start and
	// the launch, so that trials meet its periodic work at different phases.
	LaunchJitter Duration `json:"launchJitter,omitempty"`

	Symptom *Symptom `json:"symptom,omitempty"`
	// Expect turns the symptom into the exit code.
	Expect Expectation `json:"expect,omitempty"`
	Gate   *Gate       `json:"gate,omitempty"`

	// OwnFolders are the folders of binaries that came from an Override. The
	// caller chose them, so they are not host access. No file can set this.
	OwnFolders []Version `json:"-"`
}

// A Cluster describes the cluster that each trial gets.
type Cluster struct {
	// Kubernetes is the control plane's version, and the kubelet's unless
	// Kubelet is set.
	Kubernetes Version `json:"kubernetes,omitempty"`
	Kubelet    Version `json:"kubelet,omitempty"`
	// Containerd is left to the provider when empty.
	Containerd Version `json:"containerd,omitempty"`
	// Nodes counts the nodes that run pods.
	Nodes int `json:"nodes,omitempty"`
	// FeatureGates are set on the API server and the kubelets.
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// KubeletConfig holds KubeletConfiguration fields.
	KubeletConfig  Patch `json:"kubeletConfig,omitempty"`
	KubeletFlags   Flags `json:"kubeletFlags,omitempty"`
	APIServerFlags Flags `json:"apiServerFlags,omitempty"`
	// ContainerdConfig is merged over containerd's version 2 configuration.
	ContainerdConfig Patch `json:"containerdConfig,omitempty"`
	// KindConfig is a name in kind-configs/, or a file.
	KindConfig string `json:"kindConfig,omitempty"`
	// NodeSelector chooses the nodes of an existing cluster.
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
}

// KubeletVersion is the version that the nodes run.
func (c Cluster) KubeletVersion() Version {
	if c.Kubelet != "" {
		return c.Kubelet
	}
	return c.Kubernetes
}

// A Symptom says what counts as the bug. Every part that is set must hold.
type Symptom struct {
	// NotReadyAfter matches pods that are not ready this long after creation.
	NotReadyAfter Duration `json:"notReadyAfter,omitempty"`
	// NotDeletedAfter matches pods that remain this long after their deletion
	// was asked for.
	NotDeletedAfter Duration `json:"notDeletedAfter,omitempty"`
	// Pods is how many pods must match.
	Pods int `json:"pods,omitempty"`
	// Batch limits the pods that count to one batch.
	Batch string `json:"batch,omitempty"`
	// Log is text that must appear in a component's log or a pod's events.
	Log string `json:"log,omitempty"`
}

// An Expectation says whether a run should show its symptom.
type Expectation string

// The expectations.
const (
	ExpectReproduced Expectation = "reproduced"
	ExpectAbsent     Expectation = "absent"
)

// A Gate sets the limits that variants must keep, against the first.
type Gate struct {
	Metric Metric `json:"metric,omitempty"`
	// Stat reduces a trial's pods to one number.
	Stat Stat `json:"stat,omitempty"`
	// MaxRatio is the largest allowed ratio of candidate to baseline.
	MaxRatio float64 `json:"maxRatio,omitempty"`
	// MinDelta is the smallest slowdown that can fail the ratio.
	MinDelta Duration `json:"minDelta,omitempty"`
	// Max is an absolute limit on the statistic; 0 is none.
	Max Duration `json:"max,omitempty"`
}

// A Metric names a time in a pod's life.
type Metric string

// The metrics.
const (
	MetricStarted Metric = "started"
	MetricReady   Metric = "ready"
)

// A Stat names a nearest-rank percentile.
type Stat string

// The statistics.
const (
	StatP50 Stat = "p50"
	StatP95 Stat = "p95"
	StatP99 Stat = "p99"
	StatMax Stat = "max"
)
