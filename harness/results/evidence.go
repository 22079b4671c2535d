package results

import (
	"path"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const evidenceName, eventsName = "evidence.json", "events.json"

// ProfileName is the evidence name of a file that a node's kubelet served,
// such as cpu.pprof.
func ProfileName(node, file string) string { return path.Join("kubelets", node, file) }

// Evidence is what the components said about themselves, during a trial or in
// one look at a live namespace. Times are seconds from the launch, or from the
// start of the look. What could not be read is nil or empty, never zero.
type Evidence struct {
	Kubelets  []Kubelet         `json:"kubelets,omitempty"`
	APIServer []APIServerSample `json:"apiServer,omitempty"`
	// MoreAPIServers holds the samples of the second server and of later ones.
	// Samples that were taken together have the same time.
	MoreAPIServers [][]APIServerSample `json:"moreAPIServers,omitempty"`
	Processes      []Process           `json:"processes,omitempty"`
	// BeforeStops holds the start of each round of readings that was taken just before a step
	// stopped a component. A process with no reading after such a start was missed by that round.
	BeforeStops []float64 `json:"beforeStops,omitempty"`
	// Waiting holds the pods that were unready, or being deleted, at the end.
	Waiting []WaitingPod `json:"waiting,omitempty"`
	// Surveyed is when the pods were read, and zero if they could not be.
	Surveyed time.Time `json:"surveyed,omitzero"`
}

// Servers returns the samples of each API server, in order.
func (e *Evidence) Servers() [][]APIServerSample {
	return append([][]APIServerSample{e.APIServer}, e.MoreAPIServers...)
}

// A Look is the evidence from a live namespace. It is not stored.
type Look struct {
	Evidence
	Events []corev1.Event
	// Notes say what could not be read.
	Notes []string
}

// A Kubelet is the evidence from one node.
type Kubelet struct {
	Node    string          `json:"node"`
	Version string          `json:"version,omitempty"`
	Config  *KubeletConfig  `json:"config,omitempty"`
	Demand  *Demand         `json:"demand,omitempty"`
	Samples []KubeletSample `json:"samples,omitempty"`
	// Mounts is the size of the node's mount table.
	Mounts []Reading `json:"mounts,omitempty"`
	// Queued counts the goroutines that waited in the rate limiter.
	Queued []Reading `json:"queued,omitempty"`
	// Hot are the functions that took most of a CPU profile, largest first.
	Hot []HotSpot `json:"hot,omitempty"`
}

// KubeletConfig holds the active settings that affect how a kubelet fetches objects.
type KubeletConfig struct {
	QPS      float64 `json:"kubeAPIQPS"`
	Burst    int     `json:"kubeAPIBurst"`
	Strategy string  `json:"configMapAndSecretChangeDetectionStrategy"`
	// Streaming is the feature gate WatchListClient, if the settings name it.
	Streaming *bool `json:"watchListClient,omitempty"`
}

// Demand counts what a kubelet must handle for the pods on its node.
type Demand struct {
	Pods int `json:"pods"`
	// Objects counts distinct secrets and ConfigMaps.
	Objects int `json:"objects"`
	// Claims and Volumes count each pod's, shared or not.
	Claims  int `json:"claims"`
	Volumes int `json:"volumes"`
	// Settled is how long ago the newest pod arrived.
	Settled float64 `json:"settled"`
}

// A Reading is a value at one moment.
type Reading struct {
	At    float64 `json:"at"`
	Value float64 `json:"value"`
}

// A HotSpot is a function's share, from 0 to 1, of a CPU profile.
type HotSpot struct {
	Function string  `json:"function"`
	Share    float64 `json:"share"`
}

// A Tally is a number of requests and the time that they took in all.
type Tally struct {
	Count   float64 `json:"count"`
	Seconds float64 `json:"seconds"`
}

// A KubeletSample holds a kubelet's counters, which run from its start.
type KubeletSample struct {
	At float64 `json:"at"`
	// Born is the process's start, in Unix seconds. A change shows a restart.
	Born        float64  `json:"born,omitempty"`
	CPUSeconds  *float64 `json:"cpuSeconds,omitempty"`
	MemoryBytes *float64 `json:"memoryBytes,omitempty"`
	// Requests are the GETs and LISTs sent to the API server, with their wait in
	// the limiter. Writes are left out, as events have a limiter of their own.
	Requests *Tally `json:"requests,omitempty"`
	// Limiter is that wait alone, from Kubernetes 1.22.
	Limiter *Tally `json:"limiter,omitempty"`
	// Fetches are the Requests for secrets and ConfigMaps, and Claims those for
	// claims and their volumes. Kubelets tell them apart up to 1.23.
	Fetches *Tally `json:"fetches,omitempty"`
	Claims  *Tally `json:"claims,omitempty"`
	// Rejected counts the answers "429 Too Many Requests".
	Rejected float64 `json:"rejected,omitempty"`
	// Mounted counts the volumes that are mounted now.
	Mounted *float64 `json:"mounted,omitempty"`
	// Neighbours are the runtime, the volume plugins and the CSI drivers.
	Neighbours *Neighbours `json:"neighbours,omitempty"`
}

// An APIServerSample holds an API server's counters, which run from its start
// and cover all of its clients.
type APIServerSample struct {
	At   float64 `json:"at"`
	Born float64 `json:"born,omitempty"`
	// Lists and Gets are those of secrets and ConfigMaps.
	Lists Tally `json:"lists"`
	Gets  Tally `json:"gets"`
	// Claims are the GETs of claims and their volumes.
	Claims Tally `json:"claims"`
	// Statuses are the writes of pods' status.
	Statuses Tally `json:"statuses"`
	// Rejected counts the requests that were refused for lack of capacity.
	Rejected float64 `json:"rejected,omitempty"`
	// Watches counts the open watches of secrets and ConfigMaps.
	Watches *float64 `json:"watches,omitempty"`
	// WatchesEnded counts those that have ended.
	WatchesEnded *float64 `json:"watchesEnded,omitempty"`
	MemoryBytes  *float64 `json:"memoryBytes,omitempty"`
	// Neighbours are the admission webhooks, as far as they see objects created.
	Neighbours *Neighbours `json:"neighbours,omitempty"`
}

// A Process is one component's use of its machine.
type Process struct {
	Machine   string `json:"machine"`
	Component string `json:"component"`
	// CPUSeconds run from its start, and include the children that it waited for.
	CPUSeconds  []Reading `json:"cpuSeconds"`
	MemoryBytes []Reading `json:"memoryBytes"`
	// PeakMemoryBytes are the kernel's high-water marks of resident memory, since
	// the launch or, after a restart, since the process's start.
	PeakMemoryBytes []Reading `json:"peakMemoryBytes,omitempty"`
}

// A WaitingPod is what an unready pod's status says. It holds nothing of the
// pod's spec, where values may be secret.
type WaitingPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Node      string `json:"node,omitempty"`
	// Age is the time since its creation, or since its deletion was asked for.
	Age         float64 `json:"age"`
	Terminating bool    `json:"terminating,omitempty"`
	// Running is set when all of its containers run.
	Running bool   `json:"running,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Gates are the readiness gates that are not true yet.
	Gates      []string `json:"gates,omitempty"`
	Finalizers []string `json:"finalizers,omitempty"`
	// Progress holds the records of kopf's unfinished handlers, by handler.
	Progress map[string]HandlerProgress `json:"progress,omitempty"`
}

// HandlerProgress is kopf's record of a handler that has not succeeded yet. Its
// times are as kopf wrote them, in UTC.
type HandlerProgress struct {
	Started string `json:"started,omitempty"`
	// Delayed is when the next try is due.
	Delayed string `json:"delayed,omitempty"`
	Retries int    `json:"retries,omitempty"`
	Message string `json:"message,omitempty"`
}

// SetEvidence stores the trial's metrics.
func (d *Draft) SetEvidence(e *Evidence) error { return writeEvidence(d, evidenceName, e) }

// Evidence reads the trial's metrics. They are empty if none were collected.
func (t *Trial) Evidence() (*Evidence, error) { return readOrEmpty[Evidence](t, evidenceName) }

// SetEvents stores the trial's events, in the form that kubectl prints.
func (d *Draft) SetEvents(events []corev1.Event) error {
	kind := metav1.TypeMeta{APIVersion: "v1", Kind: "EventList"}
	return writeEvidence(d, eventsName, &corev1.EventList{TypeMeta: kind, Items: events})
}

// Events reads the trial's events, oldest first. If none could be collected,
// the error is fs.ErrNotExist. Kubernetes drops events by design, so do not
// base a count or a time on them.
func (t *Trial) Events() ([]corev1.Event, error) {
	list, err := readEvidence[corev1.EventList](t, eventsName)
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}
