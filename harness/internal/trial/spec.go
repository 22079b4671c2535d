// Package trial runs one trial on a cluster that is already up.
package trial

import (
	"context"
	"time"

	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Spec is all that a trial is given.
type Spec struct {
	Scenario *scenarios.Scenario
	Cluster  cluster.Cluster
	Evidence *results.Draft
	// Wait passes between the end of set-up and the launch.
	Wait time.Duration
	// StopEarly ends the trial as soon as its symptom is settled.
	StopEarly bool
	// NoEvidence leaves out metrics and profiles.
	NoEvidence bool
	// Progress is called about once a second.
	Progress func(Progress)
}

// Progress is a trial's state at one moment.
type Progress struct {
	// Launched is false during set-up.
	Launched             bool
	Pods, Started, Ready int
	Elapsed, Left        time.Duration
	// Warning is the commonest warning among the pods' events.
	Warning string
}

// A stage is what a companion sees of the running trial.
type stage struct {
	Spec
	access cluster.Access
	client kubernetes.Interface
	// namespaces maps each batch to those that hold its pods.
	namespaces map[string][]string
	// launched is closed at the launch; start, its time, may be read after that.
	launched <-chan struct{}
	start    time.Time
	// pods returns the timelines so far.
	pods func() []results.Pod
	// awaitReady returns once all of a batch's pods are ready.
	awaitReady func(ctx context.Context, batch string) error
	// hold keeps the trial from ending because its pods are ready, and the
	// timeout from starting, until release is called. A trial still ends when
	// nothing has been launched or released for its timeout past the last
	// scheduled time.
	hold func() (release func())
	// fail ends the trial as invalid.
	fail func(error)
}

// A companion runs beside the workload. It is started after set-up and before
// the launch, and its context lasts until it has finished.
type companion func(ctx context.Context, s *stage) (finish, error)

// finish stops a companion once the pods are no longer timed, while the cluster
// is still up, and adds what it saw to the trial.
type finish func(ctx context.Context, t *results.Trial) error

func nothingToFinish(context.Context, *results.Trial) error { return nil }

func companions() []companion {
	return []companion{startEvidence, startOperator}
}
