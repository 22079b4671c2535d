package results

// Neighbours holds a component's metrics on its calls to the runtime, volume plugins, drivers and webhooks.
type Neighbours struct {
	Calls []Calls `json:"calls"`
}

// Calls sums up the finished calls of one kind.
type Calls struct {
	To Callee `json:"to"`
	// Name is that of the driver, volume plugin or webhook.
	Name string `json:"name,omitempty"`
	// Operation is as the component names it. A webhook's is admitted or rejected.
	Operation string `json:"operation"`
	Tally
	// Within holds the buckets of the component's histogram, from a second up.
	Within []Bucket `json:"within,omitempty"`
}

// A Callee is a kind of neighbour.
type Callee string

// The kinds of neighbour.
const (
	CalleeRuntime Callee = "runtime"
	CalleeDriver  Callee = "csi"
	// CalleeVolume is a volume plugin inside the kubelet, whose time includes a driver's.
	CalleeVolume  Callee = "volume"
	CalleeWebhook Callee = "webhook"
)

// A Bucket counts the calls that took at most Seconds.
type Bucket struct {
	Seconds float64 `json:"seconds"`
	Count   float64 `json:"count"`
}

// To returns the calls to one kind of neighbour. n may be nil.
func (n *Neighbours) To(callee Callee) (calls []Calls) {
	if n == nil {
		return nil
	}
	for _, c := range n.Calls {
		if c.To == callee {
			calls = append(calls, c)
		}
	}
	return calls
}
