package results

import (
	"time"

	"github.com/podstall/podstall/internal/stats"
)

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
	// Matched is the line in which the symptom's log text was found.
	Matched *Match `json:"matched,omitempty"`
	// Crash is set when a component ended by itself, which invalidates the trial.
	Crash *Crash `json:"crash,omitempty"`

	// LaunchedAt places the launch among the timestamps of logs and events.
	LaunchedAt       time.Time `json:"launchedAt,omitzero"`
	ClusterUpSeconds *float64  `json:"clusterUpSeconds"`
	// SetupSeconds is the time taken to create what the pods refer to.
	SetupSeconds *float64 `json:"setupSeconds"`
	// Seconds is how long the pods were watched.
	Seconds float64 `json:"seconds"`
	// Saturated is set when other work competed for the machine's CPUs.
	Saturated bool `json:"saturated,omitempty"`
	// Profiled is set when the kubelets were profiled throughout. That costs
	// CPU, so the trial compares only with others that were.
	Profiled bool `json:"profiled,omitempty"`
	// CountsBounded is set when the trial itself recorded which of its pods'
	// counts are lower bounds. For an older trial, Load infers that from its outages.
	CountsBounded bool `json:"countsBounded,omitempty"`

	Versions Versions      `json:"versions"`
	Nodes    []Node        `json:"nodes,omitempty"`
	Pods     []Pod         `json:"pods"`
	Steps    []Step        `json:"steps,omitempty"`
	Outages  []Outage      `json:"outages,omitempty"`
	Faults   []FaultWindow `json:"faults,omitempty"`
	Changes  []Change      `json:"changes,omitempty"`
	Operator *Operator     `json:"operator,omitempty"`
	// Omissions are the parts of the scenario that did not take place. See Unperformed.
	Omissions []Omission `json:"omissions,omitempty"`
	// Notes give the limits of the trial's results, and name evidence that could not be collected.
	Notes []string `json:"notes,omitempty"`

	// dir is the folder that holds the trial's evidence.
	dir string
}

// Invalidate marks the trial invalid. The first reason is kept, because later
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
// Pod. Times after Created are seconds from the pod's creation; nil means not seen.
type Pod struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// UID is empty for a pod that was due, and that its controller never created.
	UID   string `json:"uid"`
	Batch string `json:"batch"`
	Node  string `json:"node"`

	// Due is when the pod was asked for, and Created when it was seen to exist.
	// Both are in seconds from the launch.
	Due       *float64 `json:"due,omitempty"`
	Created   float64  `json:"created"`
	Scheduled *float64 `json:"scheduled"`
	// SandboxReady is when PodReadyToStartContainers was seen, from 1.29.
	SandboxReady *float64 `json:"sandboxReady,omitempty"`
	// InitStarted is when the first init container was seen running, and
	// Initialized when the last was done. A pod without any has neither.
	InitStarted *float64 `json:"initStarted,omitempty"`
	Initialized *float64 `json:"initialized,omitempty"`
	// Started is when every container was seen running.
	Started *float64 `json:"started"`
	// RuntimeStarted is the runtime's own time for that. It has one-second
	// steps and comes from the node's clock, but no reporting delay.
	RuntimeStarted *float64 `json:"runtimeStarted,omitempty"`
	Gates          []Gate   `json:"gates,omitempty"`
	Ready          *float64 `json:"ready"`
	// LostReady is when a pod that had been ready last turned unready. It is set
	// only if the pod was still unready when the trial ended, and was neither
	// completed nor being deleted.
	LostReady *float64 `json:"lostReady,omitempty"`
	// Terminating is when deletion was seen to begin, and Deleted to end.
	Terminating *float64 `json:"terminating,omitempty"`
	Deleted     *float64 `json:"deleted,omitempty"`
	// Ranges holds, by quantity, the times that a break or a stall of the watch
	// made uncertain. The fields above then say when the update arrived.
	Ranges map[string]Range `json:"ranges,omitempty"`

	// ReadyFlips counts the times that the pod went from ready to not ready,
	// and Restarts the times that one of its containers was started again.
	ReadyFlips *int `json:"readyFlips,omitempty"`
	Restarts   *int `json:"restarts,omitempty"`
	// MoreFlips and MoreRestarts are set when that count is only a lower bound:
	// the watch missed events, or ended before the count was final.
	MoreFlips    bool `json:"moreFlips,omitempty"`
	MoreRestarts bool `json:"moreRestarts,omitempty"`
	// Reads is what its volumes held at its start, of the objects that steps
	// had changed. It is nil if they were not looked at.
	Reads *Reads `json:"reads,omitempty"`

	Outcome Outcome `json:"outcome"`
	// ObservedFor is how long the pod was watched: a lower bound on any time
	// that was not seen.
	ObservedFor float64 `json:"observedFor"`
	// Reason and Message are the latest from an unready pod's status.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Healthy reports whether the pod became ready, and had not lost its readiness
// when the trial ended.
func (p *Pod) Healthy() bool { return p.Ready != nil && p.LostReady == nil }

// A Range holds a time that is known only to lie between Low and High.
type Range = stats.Range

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

// A Match is a line of a log, or a pod's event, that holds the symptom's text.
type Match struct {
	// Machine is empty for an event, whose Component is the one that sent it.
	Machine   string `json:"machine,omitempty"`
	Component string `json:"component"`
	// Line is cut short around the text if it is very long.
	Line string `json:"line"`
	// At is in seconds from the launch, and nil if the line has no time.
	At *float64 `json:"at"`
	// BeforeLaunch is set only in older folders, for a line that does not count as a reproduction.
	BeforeLaunch bool `json:"beforeLaunch,omitempty"`
}

// A Crash is a component's panic or fatal error.
type Crash struct {
	Machine   string `json:"machine"`
	Component string `json:"component"`
	// Message is the line that announced it, such as "panic: ...".
	Message string `json:"message"`
	// Stack holds the innermost frames, each as "function (file:line)".
	Stack []string `json:"stack,omitempty"`
}
