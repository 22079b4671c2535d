// Package mysql is a mock of the MySQL operator's pod handlers, on package
// kopf. There is no database: a call to one only takes time, or fails because of a fault.
package mysql

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/operator/kopf"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Mock is the operator together with the state that survives its restarts: the
// database clusters, their pods' sidecars, and the record of the locks.
type Mock struct {
	settings   scenarios.Operator
	namespaces []string
	client     typedcorev1.CoreV1Interface
	groups     *groups
	fault      *fault
	pace       pace
	locks      *locks
	running    atomic.Pointer[kopf.Operator]
}

// New returns a mock for the managed pods of some namespaces. The sidecars use config.
// The settings must have their defaults. No fault applies until Launch is called.
func New(config *rest.Config, settings scenarios.Operator, namespaces []string) (*Mock, error) {
	client, err := kopf.NewClient(config)
	if err != nil {
		return nil, err
	}
	g, pace := newGroups(), pace(settings.RetryDelay)
	return &Mock{
		settings:   settings,
		namespaces: namespaces,
		client:     client,
		groups:     g,
		fault:      newFault(settings.Fault, g),
		pace:       pace,
		locks:      newLocks(pace.of(busyDelay), settings.LockExpiry.Std()),
	}, nil
}

// Launch sets the time that the fault's delay and the record count from.
func (m *Mock) Launch(at time.Time) { m.fault.launch.Store(&at) }

// RunSidecars plays the sidecar of every managed pod until ctx ends.
func (m *Mock) RunSidecars(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, namespace := range m.namespaces {
		group.Go(func() error { return m.runSidecarsIn(ctx, namespace) })
	}
	return group.Wait()
}

// RunOperator runs the operator's process once, until ctx ends. It begins with no lock
// held. Call it again for a restart.
func (m *Mock) RunOperator(ctx context.Context, config *rest.Config, log io.Writer) error {
	client, err := kopf.NewClient(config)
	if err != nil {
		return err
	}
	h := &handlers{Mock: m, pods: client}
	operator := kopf.New(client, kopf.Config{
		Namespaces:   m.namespaces,
		Match:        managed,
		OnEvent:      kopf.Handler{ID: onEvent, Func: h.onEvent},
		OnCreate:     kopf.Handler{ID: onCreate, Func: h.onCreate},
		OnDelete:     kopf.Handler{ID: onDelete, Func: h.onDelete},
		Workers:      m.settings.Workers,
		WorkerLimit:  m.settings.WorkerLimit,
		Backoff:      m.pace.of(exceptionDelay),
		WatchTimeout: m.settings.WatchTimeout.Std(),
		Mute:         m.fault.mutes,
		Log:          log,
	})
	m.running.Store(operator)
	defer m.locks.wipe()
	var monitoring sync.WaitGroup
	defer monitoring.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	monitoring.Go(func() { h.monitor(ctx) })
	return operator.Run(ctx)
}

// Threads says what the operator's threads are doing.
func (m *Mock) Threads() string {
	if operator := m.running.Load(); operator != nil {
		return operator.Threads()
	}
	return ""
}

// FaultApplied reports whether the fault has applied to a pod.
func (m *Mock) FaultApplied() bool { return m.fault.applied.Load() }

// Record returns the holds and waits as they stood at the end of a trial, or
// nil if it was never launched.
func (m *Mock) Record(end time.Time) *results.Operator {
	launch := m.fault.launch.Load()
	if launch == nil {
		return nil
	}
	record := m.locks.record(*launch, end)
	if kind := m.settings.Fault.Kind; kind != scenarios.FaultNone {
		record.InjectedFault = string(kind)
	}
	return record
}

// The real operator's delays.
const (
	busyDelay      = 10 * time.Second
	noGroupDelay   = 15 * time.Second
	sidecarDelay   = 30 * time.Second
	exceptionDelay = time.Minute
	retryStep      = time.Second
	retryBudget    = time.Minute
)

// A pace is what busyDelay has been shortened to. Other delays shrink with it.
type pace time.Duration

func (p pace) of(delay time.Duration) time.Duration {
	return time.Duration(p) * (delay / time.Second) / (busyDelay / time.Second)
}
