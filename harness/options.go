// Package harness makes results: it builds clusters, runs a plan's trials on
// them and stores what it saw.
package harness

import (
	"cmp"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/existing"
	"github.com/podstall/podstall/harness/internal/pool"
	"github.com/podstall/podstall/harness/internal/trial"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A Provider names a place to run clusters.
type Provider string

// The providers. Auto is Local where that can run, and Kind elsewhere.
const (
	Auto     Provider = "auto"
	Local    Provider = cluster.Local
	Kind     Provider = cluster.Kind
	Existing Provider = cluster.Existing
)

// Options say where and how a plan is run. Only Out is required.
type Options struct {
	// Out is the run folder. It must be new or empty, unless Resume is set.
	Out string
	// Resume finishes the run in Out, or starts one if there is none.
	Resume   bool
	Provider Provider
	// Seed decides the order of trials and their jitter. Zero picks one.
	Seed  uint64
	Shard results.Shard
	// Parallel is how many trials may run side by side.
	Parallel int
	// Pool, if set, takes the place of Parallel: it adds trials while the
	// machine has room. Runs that go on at the same time should share one.
	Pool *pool.Pool
	// Crowded is for runs that overload the machine on purpose. A local cluster then gets
	// little CPU time while it starts, and afterwards a share that grows with its pods.
	Crowded bool
	// Keep leaves the last trial's cluster running.
	Keep bool
	// AllowHostAccess permits the parts of a scenario that can reach the host.
	AllowHostAccess bool
	// StopEarly ends each trial as soon as its symptom is settled.
	StopEarly bool
	// NoEvidence leaves out metrics and profiles. Logs are always kept.
	NoEvidence bool
	// Profile records each kubelet's CPU for the whole trial, and its heap.
	Profile bool
	// Image is the node image for Kind, and the pods' image for Existing.
	Image   string
	Cluster ClusterOptions

	// ComparedWith are the cases of other runs whose results will be compared with
	// this one's. Their kubelets count in the choice of the default containerd.
	ComparedWith []scenarios.Case
	// Earlier are the variants of stored runs. Where this run leaves a version open, as
	// they did, it gets the same release. Resume adds those of the run in Out.
	Earlier []results.Variant
	// Command is recorded as the arguments that repeat the run.
	Command []string
	// Extend returns the number of rounds that the run should have in all. It is
	// asked before the first trial, and whenever those rounds are done.
	Extend func(*results.Run) int
	// Observer is told of the run's progress. It may be nil.
	Observer Observer
}

// ClusterOptions concern the Existing provider. Run fills in their Image and Note.
type ClusterOptions = existing.Options

// An Observer follows a run. Its methods are called from several goroutines.
type Observer interface {
	// Note says what is being done, or warns.
	Note(text string)
	// Progress comes about once a second for each trial.
	Progress(Progress)
	// Finished is called once a trial is stored.
	Finished(*results.Trial)
}

// Progress is a trial's state at one moment.
type Progress struct {
	Variant       string
	Round, Rounds int
	// Activity is what the trial is doing, until its pods are launched.
	Activity string
	trial.Progress
}

func (o *Options) setDefaults() {
	o.Provider = cmp.Or(o.Provider, Auto)
	o.Parallel = cmp.Or(o.Parallel, 1)
	if o.Pool != nil {
		o.Parallel = o.Pool.Size()
	}
	if o.Observer == nil {
		o.Observer = silent{}
	}
}

type silent struct{}

func (silent) Note(string)             {}
func (silent) Progress(Progress)       {}
func (silent) Finished(*results.Trial) {}
