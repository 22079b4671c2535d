package trial

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/step"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func (r *run) startWatching(ctx context.Context) error {
	batches, err := r.workload.Batches()
	if err != nil {
		return err
	}
	r.timelines = observe.NewPods(batches)
	r.timelines.SlowWrites = workload.HasFault(r.Scenario, scenarios.TargetWebhook, scenarios.TargetEtcd)
	r.timelines.KeepSpecs = step.ChangesObjects(r.Scenario)
	r.history.Image, r.history.KeepNeeds = r.access.Image, r.timelines.KeepSpecs
	r.timelines.Witness = r.history.Add
	r.watch, err = observe.WatchPods(ctx, r.client, r.workload.Scope(), r.timelines, r.workload.Outages, r.fail)
	if err != nil {
		return err
	}

	// Leave out the pods that the cluster had before the trial. Their warnings
	// from its start would pass for the trial's symptom or its cause.
	own := sets.New(r.workload.Namespaces()...)
	r.events = observe.NewEvents(r.client, r.workload.Scope())
	r.events.Relevant = func(e corev1.Event) bool {
		// An event may outrun its pod. Elsewhere, keepEvents makes up for that.
		return own.Has(e.Namespace) || e.InvolvedObject.Kind != "Pod" || r.timelines.Appeared(e.InvolvedObject.UID)
	}
	r.background.Go(func() { r.events.Follow(ctx) })
	return r.watchNodes(ctx)
}

// watchNodes records the nodes, and fails the trial if one dies.
func (r *run) watchNodes(ctx context.Context) error {
	r.nodes = observe.NewNodes(r.client, r.access.NodeSelector, func(name string) bool {
		// On a shared cluster, nodes come and go for reasons of their own.
		ours := !r.access.Shared && slices.Contains(r.access.NodeNames(), name)
		return ours || r.timelines.Hosts(name)
	})
	r.nodes.Disturbed = step.Restarts(r.Scenario) || len(r.Scenario.Faults) > 0
	described, err := r.nodes.Describe(ctx)
	if apierrors.IsForbidden(err) {
		r.note("nodes may not be read, so one that died would go unnoticed")
	} else if err != nil {
		return fmt.Errorf("listing nodes: %w", err)
	}
	for _, node := range r.access.Nodes {
		record := described[node.Name]
		record.Name = node.Name
		r.result.Nodes = append(r.result.Nodes, record)
	}
	r.background.Go(func() { r.nodes.Follow(ctx, r.fail) })
	return nil
}

// checkAlive makes sure that a pod which looks stuck had live components and a controller.
// Where the provider cannot vouch for the components, they must show a sign of life.
func (r *run) checkAlive(ctx context.Context) error {
	if err := r.workload.CheckControllers(ctx, r.result.Pods); err != nil {
		return err
	}
	if r.Cluster.Broken() != nil {
		return observe.CheckRunning(ctx, r.Cluster)
	}
	if err := r.timelines.AwaitScheduler(ctx, r.result.Pods); err != nil {
		return err
	}
	nodes := sets.New[string]()
	for _, pod := range r.result.Pods {
		if pod.Node != "" && pod.Outcome != results.OutcomeDeleted && pod.Started == nil {
			nodes.Insert(pod.Node)
		}
	}
	err := r.nodes.AwaitHeartbeats(ctx, sets.List(nodes))
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		r.note("node leases could not be read, so a kubelet that died in the trial's last minute would go unnoticed")
		return nil
	}
	return err
}

func (r *run) keepEvents(ctx context.Context) error {
	var err error
	// A broken cluster would only keep us waiting.
	if r.result.Valid && !r.workload.Outages.Ongoing() {
		err = r.events.Complete(ctx)
	}
	events := r.events.All()
	if err != nil {
		r.note("events could not be listed, so some may be missing: %v", err)
		if len(events) == 0 {
			return nil
		}
	}
	failure := workload.ExplainMissing(r.result.Pods, events)
	// That a controller fails under a fault or in an outage is what was asked for.
	if !r.result.Valid || r.nodes.Disturbed && !errors.As(failure, new(cluster.Refusal)) {
		failure = nil
	}
	return errors.Join(r.absorb(failure), r.Evidence.SetEvents(events))
}

// reportProgress needs a goroutine of its own, so that a slow terminal cannot
// hold the trial up.
func (r *run) reportProgress(ctx context.Context) {
	for r.Progress != nil {
		var p Progress
		if r.launched.Load() {
			s := r.timelines.Summary()
			p = Progress{
				Launched: true, Pods: s.Pods, Started: s.Started, Ready: s.Ready, Warning: r.events.Warning(s),
				Left: max(0, time.Until(r.schedule.Deadline(s.Newest))),
			}
		}
		r.Progress(p)
		if retry.Sleep(ctx, time.Second) != nil {
			return
		}
	}
}
