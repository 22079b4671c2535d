// Package step carries out a scenario's steps. Each kind is a row of the table
// in this file, and has an action in one of the other files.
package step

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

// An action carries out a step, and returns the names of what it acted on. It calls markActed
// once it has changed something. It returns as soon as a dependent step may follow, and leaves
// the remaining work to Runner.afterwards.
type action func(r *Runner, ctx context.Context, step *planned) (targets []string, err error)

// A planned step is one repetition of a scenario's step, with what it acts on.
type planned struct {
	scenarios.Step
	// index is its place in the scenario.
	index     int
	objects   []*workload.Object
	processes []cluster.Process

	due   time.Time
	acted atomic.Pointer[time.Time]
	// done closes when the action has returned. acted is then nil only if the
	// step found nothing to act on.
	done    chan struct{}
	targets []string
}

type kind struct {
	act action
	// processes picks those that the step stops. It is nil for most.
	processes picker
	// restart marks a step that stops one of the cluster's own components.
	restart bool
	// to and providers are as in cluster.Need. They are empty if every provider can do the step.
	to        string
	providers []string
}

func kinds() map[scenarios.Action]kind {
	onlyLocal, localOrKind := []string{cluster.Local}, []string{cluster.Local, cluster.Kind}
	restart := func(to string, processes picker, providers []string) kind {
		return kind{(*Runner).restart, processes, true, to, providers}
	}
	return map[scenarios.Action]kind{
		scenarios.DeletePods:        {act: (*Runner).deletePods},
		scenarios.EvictPods:         {act: (*Runner).deletePods},
		scenarios.TouchPods:         {act: (*Runner).touchPods},
		scenarios.UpdateObjects:     {act: onObjects(workload.Update)},
		scenarios.DeleteObjects:     {act: onObjects(remove)},
		scenarios.CreateObjects:     {act: onObjects(workload.Create)},
		scenarios.RecreateObjects:   {act: onObjects(remove, workload.Create)},
		scenarios.RestartKubelet:    restart("restart a kubelet", onNodes(cluster.Kubelet), localOrKind),
		scenarios.RestartContainerd: restart("restart containerd", onNodes(cluster.Containerd), localOrKind),
		scenarios.RestartAPIServer:  restart("restart the API server", apiServers, onlyLocal),
		scenarios.RebootNode:        restart("reboot a node", onNodes(cluster.Kubelet, cluster.Containerd), onlyLocal),
		scenarios.RestartOperator:   {act: (*Runner).restartOperator, processes: theOperator},
		scenarios.LabelNode:         {act: (*Runner).labelNodes, to: "label a node", providers: localOrKind},
		scenarios.Wait:              {act: (*Runner).wait},
	}
}

func (*Runner) wait(_ context.Context, step *planned) ([]string, error) {
	step.markActed()
	return nil, nil
}

// Needs lists what a provider must be able to do to carry out the scenario's steps and to measure their effect.
func Needs(s *scenarios.Scenario) (needs []cluster.Need) {
	for i, step := range s.Steps {
		if k := kinds()[step.Do]; k.providers != nil {
			needs = append(needs, cluster.Need{Field: fmt.Sprintf("steps[%d]", i), To: k.to, Providers: k.providers})
		}
	}
	needFiles := func(field string, metric quantity.Name) {
		if metric == quantity.Propagation || metric == quantity.StaleReads {
			to := "read pods' volumes, as " + string(metric) + " needs"
			needs = append(needs, cluster.Need{Field: field, To: to, Providers: []string{cluster.Local, cluster.Kind}})
		}
	}
	if s.Symptom != nil {
		needFiles("symptom.metric", s.Symptom.Metric)
	}
	for _, gate := range s.AllGates() {
		needFiles("gates", gate.Metric)
	}
	return needs
}

// Restarts reports whether a step stops one of the cluster's components.
func Restarts(s *scenarios.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return kinds()[step.Do].restart })
}

// ChangesObjects reports whether a step writes to secrets or ConfigMaps.
func ChangesObjects(s *scenarios.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return step.Of != "" })
}
