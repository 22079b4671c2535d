// Package quantity is the table of what a trial can measure. Validation, the
// schema, gates, reports and the docs all use this table.
package quantity

// A Name is a quantity as scenarios and reports spell it.
type Name string

// The quantities.
const (
	Started         Name = "started"
	Ready           Name = "ready"
	Deleted         Name = "deleted"
	Admitted        Name = "admitted"
	KubeletCPU      Name = "kubeletCPU"
	KubeletMemory   Name = "kubeletMemory"
	APIServerMemory Name = "apiServerMemory"
	APIWatches      Name = "apiWatches"
	APIRequests     Name = "apiRequests"
	Propagation     Name = "propagation"
	StaleReads      Name = "staleReads"
	Recovery        Name = "recovery"
	ReadyFlips      Name = "readyFlips"
	Restarts        Name = "restarts"
)

// A Subject is what one value of a quantity stands for.
type Subject string

// The subjects.
const (
	PerPod     Subject = "pod"
	PerChange  Subject = "change and running pod"
	PerNode    Subject = "node"
	PerProcess Subject = "process"
	PerRestart Subject = "restart step"
	PerTrial   Subject = "trial"
)

// A Quantity is something that a trial measures.
type Quantity struct {
	Name    Name
	Unit    Unit
	Per     Subject
	Meaning string
}

// All returns the quantities, in the order in which reports show them.
func All() []Quantity {
	return []Quantity{
		{Started, Seconds, PerPod, "from its creation until every container runs"},
		{Ready, Seconds, PerPod, "from its creation until it is ready"},
		{Deleted, Seconds, PerPod, "from when its deletion began until it is gone"},
		{Admitted, Seconds, PerPod, "from its planned launch until it exists (webhooks, a controller's queue)"},
		{KubeletCPU, Seconds, PerNode, "the kubelet's CPU time, from the launch to the end"},
		{KubeletMemory, Bytes, PerProcess, "the kubelet's peak memory"},
		{APIServerMemory, Bytes, PerProcess, "the API server's peak memory"},
		{APIWatches, Count, PerTrial, "the most watches of secrets and ConfigMaps at once"},
		{APIRequests, Count, PerTrial, "GETs and LISTs of secrets and ConfigMaps, from the launch"},
		{Propagation, Seconds, PerChange, "from the write until the pod's volume shows it"},
		{StaleReads, Count, PerPod, "objects whose content was already out of date when the pod was created"},
		{Recovery, Seconds, PerRestart, "from the step until the component serves again"},
		{ReadyFlips, Count, PerPod, "how often it went from ready to not ready"},
		{Restarts, Count, PerPod, "its containers' restarts"},
	}
}

// Quantity returns the row of a name. It is the zero value for a name that is not known.
func (n Name) Quantity() Quantity {
	for _, q := range All() {
		if q.Name == n {
			return q
		}
	}
	return Quantity{}
}

// Choices lists the values that a Name may have.
func (Name) Choices() []string { return Names() }

// Names lists the quantities' names, in the order of All.
func Names() []string {
	var names []string
	for _, q := range All() {
		names = append(names, string(q.Name))
	}
	return names
}

// HasBatch reports whether each value belongs to a pod, and so to a batch.
func (q Quantity) HasBatch() bool { return q.Per == PerPod || q.Per == PerChange }

// Title names the number that stands for a trial, as in "p95 ready time in
// batch web". The batch may be empty.
func (q Quantity) Title(stat, batch string) string {
	text := string(q.Name)
	if q.Per != PerTrial {
		text = stat + " " + text
	}
	if q.Unit == Seconds {
		text += " time"
	}
	if batch != "" {
		text += " in batch " + batch
	}
	return text
}

// Unready is checked by every gate. It is not among All, as no scenario can name it and no table shows it.
func Unready() Quantity {
	return Quantity{"unreadyAtEnd", Count, PerPod, "1 if it should have been ready when its trial ended, and was not"}
}

// Exported returns the quantities that have a column in CSV.
func Exported() []Quantity { return append(All(), Unready()) }
