package results

import "time"

// A Trial is one launch of the workload on a cluster of its own. Its times are
// seconds from the launch, on a monotonic clock, unless they say otherwise.
type Trial struct {
	Variant string `json:"variant"`
	// Round counts from 1. Trials of one round are compared with each other.
	Round int `json:"round"`
	// Valid is false when the cluster or the watch broke. The trial then says
	// nothing about the system under test.
	Valid         bool   `json:"valid"`
	InvalidReason string `json:"invalidReason"`
	// Reproduced is nil without a symptom, and when the trial cannot tell.
	Reproduced *bool `json:"reproduced"`

	// LaunchedAt places the launch among the timestamps of logs and events.
	LaunchedAt       time.Time `json:"launchedAt,omitzero"`
	ClusterUpSeconds *float64  `json:"clusterUpSeconds"`
	// SetupSeconds is the time taken to create what the pods refer to.
	SetupSeconds *float64 `json:"setupSeconds"`
	// Seconds is how long the pods were watched.
	Seconds float64 `json:"seconds"`
	// Saturated is set when other work competed for the machine's CPUs.
	Saturated bool `json:"saturated,omitempty"`

	Versions Versions  `json:"versions"`
	Nodes    []Node    `json:"nodes,omitempty"`
	Pods     []Pod     `json:"pods"`
	Steps    []Step    `json:"steps,omitempty"`
	Operator *Operator `json:"operator,omitempty"`
	// Notes qualify the trial, and name evidence that could not be had.
	Notes []string `json:"notes,omitempty"`

	// dir is the folder that holds the trial's evidence.
	dir string
}

// Invalidate marks the trial invalid. The first reason stands, as later
// failures usually follow from it.
func (t *Trial) Invalidate(reason string) {
	if t.InvalidReason == "" {
		t.InvalidReason = reason
	}
	t.Valid, t.Reproduced = false, nil
}

// Versions are read back from the running cluster, without a leading v. Where
// nodes differ, a field lists their versions with commas.
type Versions struct {
	Kubernetes string `json:"kubernetes"`
	Kubelet    string `json:"kubelet"`
	Containerd string `json:"containerd"`
}

// A Node is a node that could run the trial's pods.
type Node struct {
	Name    string `json:"name"`
	Kubelet string `json:"kubelet"`
	// Runtime is as the node reports it, such as containerd://1.6.20.
	Runtime string `json:"runtime"`
	// KubeletAge is how long the kubelet had run at launch. Modulo 60 it is the
	// phase of the kubelet's once-a-minute work.
	KubeletAge *float64 `json:"kubeletAge,omitempty"`
}

// A Pod is one pod's timeline. A pod recreated under the same name is another
// Pod. Times after Created are seconds from the pod's creation; nil is not seen.
type Pod struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// UID is empty for a pod that its controller owed and never created.
	UID   string `json:"uid"`
	Batch string `json:"batch"`
	Node  string `json:"node"`

	// Created is in seconds from the launch.
	Created   float64  `json:"created"`
	Scheduled *float64 `json:"scheduled"`
	// SandboxReady is when PodReadyToStartContainers was seen, from 1.29.
	SandboxReady *float64 `json:"sandboxReady,omitempty"`
	// Started is when every container was seen running.
	Started *float64 `json:"started"`
	// RuntimeStarted is the runtime's own time for that. It has one-second
	// steps and comes from the node's clock, but no reporting delay.
	RuntimeStarted *float64 `json:"runtimeStarted,omitempty"`
	Gates          []Gate   `json:"gates,omitempty"`
	Ready          *float64 `json:"ready"`
	// Terminating is when deletion was seen to begin, and Deleted to end.
	Terminating *float64 `json:"terminating,omitempty"`
	Deleted     *float64 `json:"deleted,omitempty"`

	Outcome Outcome `json:"outcome"`
	// ObservedFor is how long the pod was watched: a lower bound on any time
	// that was not seen.
	ObservedFor float64 `json:"observedFor"`
	// Reason and Message are the last word from an unready pod's status.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// A Gate is a readiness gate and the time at which it turned true.
type Gate struct {
	Type   string   `json:"type"`
	Opened *float64 `json:"opened"`
}

// An Outcome says how the wait for a pod ended.
type Outcome string

// The outcomes.
const (
	OutcomeReady   Outcome = "ready"
	OutcomeTimeout Outcome = "timeout"
	// OutcomeDeleted is a pod that was deleted before it was ready.
	OutcomeDeleted Outcome = "deleted"
	// OutcomeStopped is a pod that was not ready when the trial ended early.
	OutcomeStopped Outcome = "stopped"
)

// A Step is a scenario's step that was carried out.
type Step struct {
	At     float64 `json:"at"`
	Do     string  `json:"do"`
	Target string  `json:"target,omitempty"`
}
