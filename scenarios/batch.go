package scenarios

import "k8s.io/apimachinery/pkg/util/validation/field"

// A Batch is a group of alike pods that are launched together.
type Batch struct {
	Name string `json:"name"`
	Kind Kind   `json:"kind,omitempty"`
	Pods int    `json:"pods,omitempty"`
	// After is the launch time, from the trial's start or from AfterReady.
	After Duration `json:"after,omitempty"`
	// AfterReady names an earlier batch whose pods must be ready first.
	AfterReady string `json:"afterReady,omitempty"`
	// Rate is in pods a second; 0 launches all at once.
	Rate float64 `json:"rate,omitempty"`
	// Namespaces spreads the pods over this many namespaces.
	Namespaces int `json:"namespaces,omitempty"`

	Secrets    Objects `json:"secrets,omitzero"`
	ConfigMaps Objects `json:"configMaps,omitzero"`
	// PullSecrets are named in each pod's imagePullSecrets.
	PullSecrets References `json:"pullSecrets,omitzero"`
	PVCs        References `json:"pvcs,omitzero"`
	// ReadinessGates adds gates, which podstall opens once a pod has started.
	ReadinessGates int `json:"readinessGates,omitempty"`
	// PodTemplate is a strategic merge patch over the generated pod template.
	PodTemplate Patch `json:"podTemplate,omitempty"`

	// Schedule is a CronJob's schedule.
	Schedule string `json:"schedule,omitempty"`
	Churn    *Churn `json:"churn,omitempty"`
	// Selector is a label selector. The batch then creates nothing, and times
	// the pods that match; Pods says how many to wait for.
	Selector string `json:"selector,omitempty"`
}

// A Kind says what creates a batch's pods.
type Kind string

// The kinds of batch.
const (
	KindPod         Kind = "Pod"
	KindJob         Kind = "Job"
	KindCronJob     Kind = "CronJob"
	KindDeployment  Kind = "Deployment"
	KindStatefulSet Kind = "StatefulSet"
)

// References says how many objects each pod refers to, and who else does.
type References struct {
	Count   int     `json:"count,omitempty"`
	Sharing Sharing `json:"sharing,omitempty"`
	// Shared makes this many of Count common to the batch, the rest each pod's own.
	Shared int `json:"shared,omitempty"`
	// Pool names the shared objects, so that several batches can use the same ones.
	Pool string `json:"pool,omitempty"`
}

// Objects describes the secrets or ConfigMaps of each pod.
type Objects struct {
	References
	Mount Mount `json:"mount,omitempty"`
	// Size is each object's payload in bytes.
	Size      int  `json:"size,omitempty"`
	Immutable bool `json:"immutable,omitempty"`
	// Also lists further groups, for pods that mix mount styles or pools.
	Also []Objects `json:"also,omitempty"`
}

// Sharing says who uses an object.
type Sharing string

// The ways to share.
const (
	SharingPod   Sharing = "pod"
	SharingBatch Sharing = "batch"
)

// A Mount says how a pod consumes an object.
type Mount string

// The mount styles.
const (
	MountVolume    Mount = "volume"
	MountProjected Mount = "projected"
	MountEnv       Mount = "env"
	MountSubPath   Mount = "subPath"
)

// Churn replaces a batch's pods again and again.
type Churn struct {
	// Cycles is how many times each pod is replaced.
	Cycles int `json:"cycles"`
	// Lifetime is how long a pod stays once it is ready.
	Lifetime Duration `json:"lifetime,omitempty"`
}

func (s *Scenario) setBatchDefaults() {}

func (s *Scenario) validateBatches() field.ErrorList { return nil }
