// Package trial holds the order of one trial, on a cluster that is already up.
// The work itself is done by workload, step, observe and symptom.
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
	// Verify, if set, comes first. Its error makes the trial invalid.
	Verify func(context.Context, kubernetes.Interface) error
	// Wait passes between the end of set-up and the launch.
	Wait time.Duration
	// StopEarly ends the trial as soon as its symptom is settled.
	StopEarly bool
	// NoEvidence leaves out metrics and profiles.
	NoEvidence bool
	// Profile records the kubelets' CPU for the whole trial, and their heaps.
	Profile bool
	// Progress is called about once a second.
	Progress func(Progress)
}

// Progress is a trial's state at one moment.
type Progress struct {
	// Launched is false during set-up.
	Launched             bool
	Pods, Started, Ready int
	Left                 time.Duration
	// Warning is the commonest warning among the pods' events.
	Warning string
}
