package scenarios

import (
	"cmp"
	"slices"
	"time"
)

// The readiness gates of a pod that the operator manages.
const (
	GateConfigured = "mysql.oracle.com/configured"
	GateReady      = "mysql.oracle.com/ready"
)

// LabelDatabase is the label that names a managed pod's database cluster.
const LabelDatabase = "mysql.oracle.com/cluster"

const (
	// defaultWorkers is the size of Python's default pool on two CPUs.
	defaultWorkers    = 6
	maxWorkers        = 1024
	defaultRetryDelay = Duration(10 * time.Second)
	// minRetryDelay is kopf's batching window, and no retry can come sooner.
	minRetryDelay = Duration(100 * time.Millisecond)
	maxRetryDelay = Duration(time.Hour)
)

// An Operator runs beside the workload: the mock, or the user's own.
type Operator struct {
	// Manages names batches. Each is one database cluster with one lock.
	Manages []string `json:"manages,omitempty" class:"batch"`
	// Workers is the size of the handlers' thread pool.
	Workers int `json:"workers,omitempty" class:"plain,positive"`
	// WorkerLimit is kopf's worker_limit: how many objects are handled at a
	// time; 0 is no limit.
	WorkerLimit int `json:"workerLimit,omitempty" class:"plain"`
	// RetryDelay is how long a handler that lost the lock waits to try again.
	// The handlers' other delays scale with it, so a shorter one speeds up the whole mock.
	RetryDelay Duration `json:"retryDelay,omitempty" class:"plain,positive"`
	// HoldLock is how long a healthy handler holds the lock: by default a fifth
	// of RetryDelay.
	HoldLock Duration `json:"holdLock,omitempty" class:"plain"`
	// Fault is what goes wrong.
	Fault Fault `json:"fault,omitzero"`
	// CallTimeout puts a deadline on calls; 0 is none.
	CallTimeout Duration `json:"callTimeout,omitempty" class:"plain"`
	// LockExpiry is the age at which a waiting handler may take over a lock; 0 is never.
	LockExpiry Duration `json:"lockExpiry,omitempty" class:"plain"`
	// WatchTimeout reopens the operator's watch this often; 0 is never.
	WatchTimeout Duration `json:"watchTimeout,omitempty" class:"plain"`
	// Command runs in place of the mock, with KUBECONFIG set.
	Command []string `json:"command,omitempty" class:"command"`
}

// A Fault is injected into the mock operator.
type Fault struct {
	// Kind is none, hung-holder, nested-retries, leaked-lock, mute-watch or
	// failing-delete.
	Kind FaultKind `json:"kind,omitempty" class:"plain"`
	// Batches limits the fault to some of the managed batches.
	Batches []string `json:"batches,omitempty" class:"batch"`
	// Pod is the number of the pod, from 0, whose handler gets the fault.
	Pod int `json:"pod,omitempty" class:"plain"`
	// After is the time from the trial's start until the fault can apply.
	After Duration `json:"after,omitempty" class:"plain"`
	// Recreated applies the fault only after the pod has joined its group and has been replaced.
	Recreated bool `json:"recreated,omitempty" class:"plain"`
	// First makes the pod get the lock first: the sidecars of other new pods wait for it.
	First bool `json:"first,omitempty" class:"plain"`
	// Member is the state of the pod's server while a hung-holder's call hangs:
	// recovering or online. By default the server has not joined its group.
	Member MemberState `json:"member,omitempty" class:"plain"`
}

// A MemberState is a database server's state in its replication group.
type MemberState string

// The states. Only an online member gets its ready gate.
const (
	MemberRecovering MemberState = "recovering"
	MemberOnline     MemberState = "online"
)

// Choices lists the allowed values.
func (MemberState) Choices() []string { return asStrings(MemberRecovering, MemberOnline) }

// A FaultKind names a fault.
type FaultKind string

// The faults.
const (
	FaultNone FaultKind = "none"
	// FaultHungHolder is one call, made under the lock, that never returns.
	FaultHungHolder FaultKind = "hung-holder"
	// FaultNestedRetries is a server that refuses every connection, so that
	// its handler stays in a retry loop within a retry loop.
	FaultNestedRetries FaultKind = "nested-retries"
	// FaultLeakedLock is one handler that fails and does not release the lock.
	FaultLeakedLock FaultKind = "leaked-lock"
	// FaultMuteWatch is one watch that stays open and delivers nothing more.
	FaultMuteWatch FaultKind = "mute-watch"
	// FaultFailingDelete is an exception in every try of the delete handler.
	FaultFailingDelete FaultKind = "failing-delete"
)

// Choices lists the allowed values.
func (FaultKind) Choices() []string {
	return asStrings(FaultNone, FaultHungHolder, FaultNestedRetries, FaultLeakedLock, FaultMuteWatch,
		FaultFailingDelete)
}

// Manages reports whether the scenario's operator manages a batch.
func (s *Scenario) Manages(batch string) bool {
	return s.Operator != nil && slices.Contains(s.Operator.Manages, batch)
}

// SetDefaults fills in what was left out.
func (o *Operator) SetDefaults() {
	o.Workers = cmp.Or(o.Workers, defaultWorkers)
	o.RetryDelay = cmp.Or(o.RetryDelay, defaultRetryDelay)
	o.HoldLock = cmp.Or(o.HoldLock, o.RetryDelay/5)
	o.Fault.Kind = cmp.Or(o.Fault.Kind, FaultNone)
}

// Validate checks the settings of an operator that runs without a scenario.
func (o *Operator) Validate() error {
	return findProblems(func(at place) { o.validate(at.child("operator")) }).Err()
}

func (o *Operator) validate(at place) {
	at.child("workers").count(o.Workers, 1, maxWorkers)
	at.child("workerLimit").count(o.WorkerLimit, 0, maxTrialPods)
	at.child("retryDelay").invalidIf(o.RetryDelay < minRetryDelay || o.RetryDelay > maxRetryDelay,
		o.RetryDelay, "must be from %s (kopf's batching window) to %s", minRetryDelay, maxRetryDelay)
	at.child("holdLock").notNegative(o.HoldLock)
	at.child("callTimeout").notNegative(o.CallTimeout)
	at.child("lockExpiry").notNegative(o.LockExpiry)
	at.child("watchTimeout").notNegative(o.WatchTimeout)
	at.child("fault.after").notNegative(o.Fault.After)
	at.child("fault.pod").invalidIf(o.Fault.Pod < 0, o.Fault.Pod, "must not be negative")
	at.child("fault.kind").requiredIf(o.Fault.Kind == "", "write none for no fault")
	at.child("fault.kind").choice(o.Fault.Kind)
	at.child("fault.member").choice(o.Fault.Member)
	at.child("command").index(0).requiredIf(len(o.Command) > 0 && o.Command[0] == "", "name the program to run")
}

func (s *Scenario) validateOperator(at place) {
	o := s.Operator
	if o == nil {
		return
	}
	o.validate(at)
	at.child("manages").requiredIf(len(o.Manages) == 0 && len(o.Command) == 0,
		"name the batches that the mock manages, or set operator.command")
	for i, name := range o.Manages {
		item := at.child("manages").index(i)
		// Only the first mistake is reported.
		switch b := s.referredBatch(item, name); {
		case item.requiredIf(name == "", "name a batch"), b == nil:
		case item.duplicateIf(slices.Index(o.Manages, name) < i, name):
		case item.invalidIf(b.Selector != "", name, "a batch with a selector creates no pods, so it cannot be managed"):
		case item.invalidIf(b.Kind != KindStatefulSet, name,
			"a managed batch is a StatefulSet, not a %s: remove its kind", b.Kind):
		case item.invalidIf(b.Namespaces > 1, name,
			"a managed batch is one database cluster, in one namespace: remove its namespaces"):
		case o.Fault.Kind != FaultNone && o.Fault.Covers(name):
			at.child("fault.pod").invalidIf(o.Fault.Pod >= b.Pods, o.Fault.Pod,
				"the pods of %s are numbered 0 to %d", name, b.Pods-1)
		}
	}
	for i, name := range o.Fault.Batches {
		at.child("fault.batches").index(i).invalidIf(!s.Manages(name), name,
			"the operator does not manage this batch; add it to operator.manages, or remove it here")
	}
}

// Covers reports whether the fault applies to a managed batch.
func (f Fault) Covers(batch string) bool {
	return len(f.Batches) == 0 || slices.Contains(f.Batches, batch)
}
