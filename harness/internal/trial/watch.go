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
	"github.com/podstall/podstall/harness/internal/step"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func (r *run) startWatching(ctx context.Context) (err error) {
	r.timelines = observe.NewPods(r.workload.Batches)
	r.timelines.SlowWrites = workload.HasFault(r.Scenario, scenarios.TargetWebhook, scenarios.TargetEtcd)
	r.timelines.KeepSpecs = step.ChangesObjects(r.Scenario)
	r.history.Image, r.history.KeepNeeds = r.access.Image, r.timelines.KeepSpecs
	r.timelines.OnChange = r.history.Add
	r.watch, err = observe.WatchPods(ctx, r.client, r.workload.Scope(), r.timelines, r.workload.Outages, r.fail)
	if err != nil {
		return err
	}

	// Leave out the pods that the cluster had before the trial. Their start-up
	// warnings could be mistaken for the trial's symptom or its cause.
	own := sets.New(r.workload.Namespaces()...)
	r.events = observe.NewEvents(r.client, r.workload.Scope())
	r.events.Relevant = func(e corev1.Event) bool {
		// An event may arrive before its pod does. If it is dropped for that, keepEvents adds it later.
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
		r.note("podstall has no permission to read nodes, so it would not have noticed a node that died")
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

// checkAlive makes sure that no pod looks stuck only because its controller or a component was gone.
// If the provider cannot report dead components, the scheduler and the kubelets must show that they work.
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
		r.note("node leases could not be read, so podstall would not have noticed a kubelet that died " +
			"in the trial's last minute")
		return nil
	}
	return err
}

func (r *run) keepEvents(ctx context.Context) error {
	var err error
	// On a broken cluster, the request would only time out.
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
	// A controller is expected to fail during a fault or an outage.
	if !r.result.Valid || r.nodes.Disturbed && !errors.As(failure, new(cluster.Refusal)) {
		failure = nil
	}
	return errors.Join(r.invalidate(failure), r.Evidence.SetEvents(events))
}

// reportProgress runs in its own goroutine, so that a slow terminal cannot delay the trial.
func (r *run) reportProgress(ctx context.Context) {
	for launching := r.launching; r.Progress != nil; {
		var p Progress
		if r.launched() {
			s := r.timelines.Summary()
			p = Progress{
				Launched: true, Pods: s.Pods, Started: s.Started, Ready: s.Ready, Warning: r.events.Warning(s),
				Left: max(0, time.Until(r.schedule.Deadline(s.Newest))),
			}
		}
		r.Progress(p)
		select {
		case <-ctx.Done():
			return
		case <-launching:
			launching = nil
		case <-time.After(time.Second):
		}
	}
}
