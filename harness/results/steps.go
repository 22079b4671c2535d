package results

import "strconv"

// A Step is a scenario's step that was carried out.
type Step struct {
	// Due is when the scenario asked for it, and At when it began to act.
	Due    *float64 `json:"due,omitempty"`
	At     float64  `json:"at"`
	Do     string   `json:"do"`
	Target string   `json:"target,omitempty"`
}

// The components that steps restart, as logs and evidence name them.
const (
	ComponentKubelet    = "kubelet"
	ComponentContainerd = "containerd"
	ComponentAPIServer  = "kube-apiserver"
)

// APIServerName is the component name of API server n, counted from 1.
func APIServerName(n int) string {
	if n == 1 {
		return ComponentAPIServer
	}
	return ComponentAPIServer + "-" + strconv.Itoa(n)
}

// An Outage is a time during which a step had a component stopped. The scenario asked
// for it, so the trial stays valid.
type Outage struct {
	Machine   string `json:"machine"`
	Component string `json:"component"`
	// Killed is set when the component had no chance to shut down.
	Killed bool `json:"killed,omitempty"`
	// Reboot is set when its whole node went down, with the containers and their mounts.
	Reboot bool `json:"reboot,omitempty"`
	// From is when it was told to stop, and To when it served again. To is nil
	// if it did not by the trial's end.
	From float64  `json:"from"`
	To   *float64 `json:"to"`
}

// A FaultWindow is the time for which one of the scenario's faults was in force.
type FaultWindow struct {
	// Index is the place in the scenario's faults, from 0.
	Index int     `json:"index"`
	From  float64 `json:"from"`
	// To is nil if the fault lasted until the trial's end.
	To *float64 `json:"to"`
}

// An Object names something that pods refer to.
type Object struct {
	// Kind is Secret, ConfigMap or PersistentVolumeClaim.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// A Change is a step's write to one object.
type Change struct {
	Object
	// At is when the API server accepted the write.
	At float64 `json:"at"`
	Do string  `json:"do"`
	// Revision numbers the object's contents, from 0 for those that it had at
	// the launch. A deletion has none.
	Revision  *int `json:"revision,omitempty"`
	Immutable bool `json:"immutable,omitempty"`
	// Deliveries has an entry for each pod that ran on the object at the time.
	// It is empty where the provider cannot see a node's files.
	Deliveries []Delivery `json:"deliveries,omitempty"`
}

// A Delivery says when one change reached one running pod.
type Delivery struct {
	Pod    string `json:"pod"`
	PodUID string `json:"podUID"`
	Batch  string `json:"batch"`
	// Never is set for a pod that by design keeps what it started with. It is
	// not awaited, and has no time.
	Never Never `json:"never,omitempty"`
	// After is the seconds from the write until the pod's volume showed it, or a
	// later one. It is nil if that was not seen in ObservedFor.
	After       *float64 `json:"after"`
	ObservedFor float64  `json:"observedFor"`
	// Earliest is set if it may have come sooner than After by over 100 ms.
	Earliest *float64 `json:"earliest,omitempty"`
	// Gone is set when the pod ended first, which cut the watch short.
	Gone bool `json:"gone,omitempty"`
}

// Never says why a running pod cannot see a change.
type Never string

// The ways of using an object that never update.
const (
	NeverEnv       Never = "env"
	NeverSubPath   Never = "subPath"
	NeverImmutable Never = "immutable"
	// NeverCSI is an inline volume, whose driver is given the secret once.
	NeverCSI Never = "csi"
)

// Reads holds what a pod's volumes showed at its start, compared with what the
// API server held when the pod was created.
type Reads struct {
	// Checked counts the objects that had been replaced by then.
	Checked int         `json:"checked"`
	Stale   []StaleRead `json:"stale,omitempty"`
	// More is set if some objects could not be looked at, so more may be stale.
	More bool `json:"more,omitempty"`
}

// A StaleRead is an object that a pod was given in a state already replaced.
type StaleRead struct {
	Object
	// Read is the revision in the pod's volume, and Held that in the API server,
	// or Deleted.
	Read int `json:"read"`
	Held int `json:"held"`
	// Replaced is when Read stopped being the object's content.
	Replaced  float64 `json:"replaced"`
	Immutable bool    `json:"immutable,omitempty"`
}

// Deleted stands for the revision of an object that does not exist.
const Deleted = -1
