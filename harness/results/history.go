package results

import corev1 "k8s.io/api/core/v1"

const historyName = "history.json"

// A History is what the API said of a trial's pods, and what really happened to them on their nodes.
// Its times are seconds from the launch, and nil means not seen. It holds no command, variable or secret.
type History struct {
	Pods []PodHistory `json:"pods"`
	// Nodes are those whose runtime could be followed. Pods on other nodes have only States.
	Nodes []NodeHistory `json:"nodes,omitempty"`
}

// A PodHistory is the life of one pod.
type PodHistory struct {
	Name  string `json:"name"`
	UID   string `json:"uid"`
	Batch string `json:"batch"`
	Node  string `json:"node,omitempty"`
	// StaticUID is set for a mirror pod. It is the UID by which the node knows the static pod.
	StaticUID string   `json:"staticUID,omitempty"`
	Shape     PodShape `json:"shape"`
	// DeletionAsked is the earliest time at which its deletion can have been asked for.
	DeletionAsked *float64 `json:"deletionAsked,omitempty"`
	// States has an entry for each change that the watch delivered.
	States []PodState `json:"states"`
	// Runs and Calls are from the runtime's log, in the order of their beginning.
	Runs   []ContainerRun `json:"runs,omitempty"`
	Calls  []RuntimeCall  `json:"calls,omitempty"`
	Folder []FolderState  `json:"folder,omitempty"`
}

// A PodShape is the part of a pod's spec that decides what Kubernetes promises.
type PodShape struct {
	RestartPolicy corev1.RestartPolicy `json:"restartPolicy"`
	// Grace and ActiveDeadline are in seconds.
	Grace          int64  `json:"grace"`
	ActiveDeadline *int64 `json:"activeDeadline,omitempty"`
	// Containers are in the order in which they start.
	Containers []ContainerShape `json:"containers"`
	// Volumes counts the pod's volumes, and a projected one by its objects.
	Volumes int `json:"volumes,omitempty"`
	// Needs lists the pod's objects, in a trial whose steps change some.
	Needs []Object `json:"needs,omitempty"`
}

// A ContainerShape is a container's part of a PodShape.
type ContainerShape struct {
	Name string `json:"name"`
	// Image is empty for the image that every node has from its start.
	Image string `json:"image,omitempty"`
	// Init is set for sidecars too.
	Init    bool `json:"init,omitempty"`
	Sidecar bool `json:"sidecar,omitempty"`
	// OwnPolicy is set if it has restart rules, or a restart policy other than a sidecar's.
	OwnPolicy bool `json:"ownPolicy,omitempty"`
	// Probes are by kind: readiness, startup or liveness. They keep only their timing.
	Probes    map[string]corev1.Probe `json:"probes,omitempty"`
	PostStart *Hook                   `json:"postStart,omitempty"`
	PreStop   *Hook                   `json:"preStop,omitempty"`
}

// A Hook is a lifecycle hook. Only a sleep action says how long it takes.
type Hook struct {
	Sleep *int64 `json:"sleep,omitempty"`
}

// A PodState is a pod as the API showed it at one time.
type PodState struct {
	At       float64 `json:"at"`
	Deleting bool    `json:"deleting,omitempty"`
	// Grace is the deletion's grace period, in seconds.
	Grace *int64 `json:"grace,omitempty"`
	Gone  bool   `json:"gone,omitempty"`
	// Gap is set if the watch may have missed states before this one.
	Gap bool `json:"gap,omitempty"`
	// Status has the phase, the conditions and the containers' states, without messages.
	Status corev1.PodStatus `json:"status"`
}

// A ContainerRun is one container of the runtime, or a sandbox. A restart makes another.
type ContainerRun struct {
	ID string `json:"id"`
	// Container is its name in the pod, and Sandbox the ID of its sandbox. Both are empty for a sandbox.
	Container string   `json:"container,omitempty"`
	Sandbox   string   `json:"sandbox,omitempty"`
	Created   float64  `json:"created"`
	Started   *float64 `json:"started,omitempty"`
	// Signalled is when it first got its stop signal, and Killed when it got SIGKILL.
	Signalled *float64 `json:"signalled,omitempty"`
	Killed    *float64 `json:"killed,omitempty"`
	Exited    *float64 `json:"exited,omitempty"`
	ExitCode  *int32   `json:"exitCode,omitempty"`
}

// A RuntimeCall is a call of the kubelet that reached the runtime.
type RuntimeCall struct {
	// Name is as in the CRI, such as StopContainer. Subject is an ID, a pod's UID or an image.
	Name    string   `json:"name"`
	Subject string   `json:"subject"`
	From    float64  `json:"from"`
	To      *float64 `json:"to"`
}

// A FolderState is a pod's folder on its node, as successive looks found it.
type FolderState struct {
	// At is when the first of those looks ended, and Until when the last began.
	At     float64 `json:"at"`
	Until  float64 `json:"until"`
	Exists bool    `json:"exists,omitempty"`
	// Volumes counts those that are set up. Lost names one that was set up earlier, and is no longer.
	Volumes int    `json:"volumes,omitempty"`
	Lost    string `json:"lost,omitempty"`
}

// A NodeHistory holds what concerns all of a node's pods.
type NodeHistory struct {
	Name string `json:"name"`
	// Until is the time up to which the runtime's log was read, and Looked that of the last look at
	// the pods' folders.
	Until  float64  `json:"until"`
	Looked *float64 `json:"looked,omitempty"`
	// Boots are the times at which the runtime started.
	Boots []float64     `json:"boots"`
	Pulls []RuntimeCall `json:"pulls,omitempty"`
	// Unresponsive are the times in which the kubelet was slow to answer or still starting, and
	// Throttled those in which its requests queued in its rate limiter.
	Unresponsive []Range `json:"unresponsive,omitempty"`
	Throttled    []Range `json:"throttled,omitempty"`
}

// SetHistory stores the trial's history.
func (d *Draft) SetHistory(h *History) error { return writeEvidence(d, historyName, h) }

// History reads the trial's history. It is empty if none was recorded.
func (t *Trial) History() (*History, error) { return readOrEmpty[History](t, historyName) }
