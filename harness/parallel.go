package harness

import (
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster/local"
	"github.com/podstall/podstall/harness/internal/pool"
	"github.com/podstall/podstall/scenarios"
)

// NewPool returns a pool that fits this machine.
func NewPool() *pool.Pool { return pool.New() }

// fewPods is the most pods for which a cluster is sure to fit the memory that a pool keeps free.
const fewPods = 20

// SuitsPool reports whether a pool is known to change none of a plan's results. That holds for small
// local clusters that launch all pods at once and wait for them. A pool protects only the launch, and
// it could miss a short burst of work after a step or a fault. Gates may compare CPU time too.
func SuitsPool(plan *scenarios.Plan, o Options) bool {
	isLocal := o.Provider == Local || (o.Provider == Auto || o.Provider == "") && o.Image == "" && local.Usable() == nil
	return isLocal && !o.Keep && !o.Profile &&
		!slices.ContainsFunc(plan.Cases, func(c scenarios.Case) bool { return !onlyWaits(&c.Scenario) })
}

func onlyWaits(s *scenarios.Scenario) bool {
	late := func(b scenarios.Batch) bool {
		return b.After > 0 || b.AfterReady != "" || b.Rate > 0 || b.Churn != nil || len(b.Programs) > 0 || b.Schedule != ""
	}
	return s.Cluster.Nodes <= 1 && s.Counts().Pods <= fewPods && !slices.ContainsFunc(s.Batches, late) &&
		len(s.Steps)+len(s.Faults)+len(s.Manifests)+len(s.AllGates()) == 0 && s.Operator == nil &&
		(s.Symptom == nil || s.Symptom.Violates == "" && s.Symptom.Metric == "")
}
