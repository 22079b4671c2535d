package scenarios

import "k8s.io/apimachinery/pkg/util/validation/field"

// The readiness gates of a pod that the operator manages.
const (
	GateConfigured = "mysql.oracle.com/configured"
	GateReady      = "mysql.oracle.com/ready"
)

// An Operator runs beside the workload: the mock, or the user's own.
type Operator struct {
	// Manages names batches. Each is one database cluster with one lock.
	Manages []string `json:"manages,omitempty"`
	// Workers is the size of the handlers' thread pool.
	Workers int `json:"workers,omitempty"`
	// RetryDelay is how long a handler that lost the lock waits to try again.
	RetryDelay Duration `json:"retryDelay,omitempty"`
	// HoldLock is how long a healthy handler holds the lock.
	HoldLock Duration `json:"holdLock,omitempty"`
	Fault    Fault    `json:"fault,omitzero"`
	// CallTimeout puts a deadline on calls; 0 is none.
	CallTimeout Duration `json:"callTimeout,omitempty"`
	// LockExpiry lets a waiter take a lock this old; 0 is never.
	LockExpiry Duration `json:"lockExpiry,omitempty"`
	// Command runs in place of the mock, with KUBECONFIG set.
	Command []string `json:"command,omitempty"`
}

// A Fault is injected into the mock operator.
type Fault struct {
	Kind FaultKind `json:"kind,omitempty"`
	// Pod is the ordinal of the pod whose handler meets the fault.
	Pod int `json:"pod,omitempty"`
	// After arms the fault this long into the trial.
	After Duration `json:"after,omitempty"`
}

// A FaultKind names a fault.
type FaultKind string

// A Step is a timed action during a trial.
type Step struct {
	// At is the time from the trial's start, or from AfterReady.
	At Duration `json:"at,omitempty"`
	// AfterReady names a batch whose pods must be ready first.
	AfterReady string `json:"afterReady,omitempty"`
	Do         Action `json:"do"`
	Batch      string `json:"batch,omitempty"`
	// Pods are ordinals within the batch; none means all.
	Pods []int  `json:"pods,omitempty"`
	Node string `json:"node,omitempty"`
}

// An Action is what a step does.
type Action string

func (s *Scenario) setOperatorDefaults() {}

func (s *Scenario) validateOperator() field.ErrorList { return nil }

func (s *Scenario) validateSteps() field.ErrorList { return nil }
