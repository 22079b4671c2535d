// Package step carries out a scenario's steps. Each kind is a row of the table
// in this file, and an action in a file of its own.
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

// An action carries out a step, calls its markActed once it has changed something,
// and names what it acted on. It returns as soon as a step that depends on it may
// follow, and leaves the rest to Runner.afterwards.
type action func(r *Runner, ctx context.Context, step *planned) (targets []string, err error)

// A planned step is one repetition of one of the scenario's, with what it acts on.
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
	// restart marks a step that takes one of the cluster's own components away.
	restart bool
	// to and providers say what not every provider can do.
	to        string
	providers []string
}

func kinds() map[scenarios.Action]kind {
	restart := func(what string, processes picker, providers ...string) kind {
		return kind{(*Runner).restart, processes, true, "restart " + what, providers}
	}
	return map[scenarios.Action]kind{
		scenarios.DeletePods:        {act: (*Runner).deletePods},
		scenarios.EvictPods:         {act: (*Runner).deletePods},
		scenarios.TouchPods:         {act: (*Runner).touchPods},
		scenarios.UpdateObjects:     {act: onObjects(workload.Update)},
		scenarios.DeleteObjects:     {act: onObjects(remove)},
		scenarios.CreateObjects:     {act: onObjects(workload.Create)},
		scenarios.RecreateObjects:   {act: onObjects(remove, workload.Create)},
		scenarios.RestartKubelet:    restart("a kubelet", onNodes(cluster.Kubelet), cluster.Local, cluster.Kind),
		scenarios.RestartContainerd: restart("containerd", onNodes(cluster.Containerd), cluster.Local, cluster.Kind),
		scenarios.RestartAPIServer:  restart("the API server", apiServers, cluster.Local),
		scenarios.RebootNode:        {(*Runner).restart, wholeNodes, true, "reboot a node", []string{cluster.Local}},
		scenarios.RestartOperator:   {act: (*Runner).restartOperator, processes: theOperator},
		scenarios.LabelNode: {
			act: (*Runner).labelNodes, to: "label a node", providers: []string{cluster.Local, cluster.Kind},
		},
		scenarios.Wait: {act: (*Runner).wait},
	}
}

func (*Runner) wait(_ context.Context, step *planned) ([]string, error) {
	step.markActed()
	return nil, nil
}

// Needs lists what the scenario's steps, and the measuring of what they do, ask
// of a provider.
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

// Restarts reports whether a step takes one of the cluster's components away.
func Restarts(s *scenarios.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return kinds()[step.Do].restart })
}

// ChangesObjects reports whether a step writes to secrets or ConfigMaps.
func ChangesObjects(s *scenarios.Scenario) bool {
	return slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return step.Of != "" })
}
