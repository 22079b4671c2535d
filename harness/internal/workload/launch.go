package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// mostHeld is the most requests that may wait for a slow webhook at once.
const mostHeld = 1000

// A launch is a workload whose clock has started.
type launch struct {
	*Workload
	start time.Time
	// applied is when the manifests were in place. No pod is due before that.
	applied  time.Time
	pods     *observe.Pods
	schedule *Schedule
}

// Launch applies the manifests and launches each batch in its turn. It returns
// once nothing is left to create or replace. It tells pods what to expect.
func (w *Workload) Launch(ctx context.Context, start time.Time, pods *observe.Pods, schedule *Schedule) error {
	// Pods may need what the manifests hold, such as a service account.
	done := schedule.Act()
	err := w.applyManifests(ctx)
	done()
	if err != nil {
		return err
	}
	l := launch{Workload: w, start: start, applied: time.Now(), pods: pods, schedule: schedule}
	group, ctx := errgroup.WithContext(ctx)
	for i := range w.scenario.Batches {
		batch := &w.scenario.Batches[i]
		group.Go(func() error { return l.batch(ctx, batch) })
		if batch.Churn != nil {
			for _, unit := range w.builder.Units(batch) {
				group.Go(func() error { return l.churn(ctx, batch, unit) })
			}
		}
	}
	return group.Wait()
}

func (l launch) batch(ctx context.Context, batch *scenarios.Batch) error {
	from := l.start
	if batch.AfterReady != "" {
		if err := l.pods.AwaitBatch(ctx, batch.AfterReady); err != nil {
			return err
		}
		from = time.Now()
	}
	from = from.Add(batch.After.Std())
	if batch.Selector != "" {
		l.pods.Expect(batch.Name, "", batch.Pods, from)
		l.schedule.Plan(from)
		return nil
	}

	units := l.builder.Units(batch)
	l.schedule.Plan(from.Add(units[len(units)-1].Offset))
	inTurn := func(yield func(manifests.Unit) bool) {
		for _, unit := range units {
			// Each turn is counted from the start, so that lateness does not add up.
			if retry.Sleep(ctx, time.Until(from.Add(unit.Offset))) != nil || !yield(unit) {
				return
			}
		}
	}
	inFlight := workers
	if HasFault(l.scenario, scenarios.TargetWebhook) {
		// A pod must wait for the webhook alone, and not for a worker too.
		inFlight = min(len(units), mostHeld)
	}
	return withWorkers(ctx, inFlight, inTurn, func(ctx context.Context, unit manifests.Unit) error {
		due := slices.MaxFunc([]time.Time{from.Add(unit.Offset), l.applied}, time.Time.Compare)
		return l.first(ctx, batch, unit, due)
	})
}

// first launches a unit for the first time.
func (l launch) first(ctx context.Context, batch *scenarios.Batch, unit manifests.Unit, due time.Time) error {
	if batch.Kind != scenarios.KindCronJob {
		l.expect(batch, unit, due)
	}
	if err := l.unit(ctx, batch, unit); err != nil {
		return err
	}
	if batch.Kind == scenarios.KindCronJob {
		return l.expectRun(batch, unit)
	}
	if replacesPods(batch) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.launched[batch.Name] = append(l.launched[batch.Name], unit)
	}
	return nil
}

func (l launch) unit(ctx context.Context, batch *scenarios.Batch, unit manifests.Unit) error {
	object, err := unit.Object()
	if err != nil {
		return err
	}
	if batch.Kind == scenarios.KindStaticPod {
		return l.placeStatic(object.(*corev1.Pod))
	}
	reply, err := l.admit(ctx, object)
	now := time.Now()
	if err != nil {
		return err
	}
	if _, bare := object.(*corev1.Pod); bare {
		// Without a reply, the watch alone starts the pod's clock.
		if pod := new(corev1.Pod); reply.Into(pod) == nil {
			l.pods.Created(pod, now)
		}
	}
	return nil
}

// admit creates an object. If the scenario has a webhook fault, the webhook's failures are
// what the trial measures, so admit keeps trying until the trial times out.
func (l launch) admit(ctx context.Context, object manifests.Object) (rest.Result, error) {
	if !HasFault(l.scenario, scenarios.TargetWebhook) {
		defer l.schedule.Act()()
		return l.create(ctx, object)
	}
	for {
		if reply, err := l.create(ctx, object); !apierrors.IsInternalError(err) || ctx.Err() != nil {
			return reply, err
		}
	}
}

// expect records when a unit's pods are due.
func (l launch) expect(batch *scenarios.Batch, unit manifests.Unit, due time.Time) {
	l.pods.Expect(batch.Name, unit.Name, unit.Pods, due)
	l.schedule.Plan(due)
}

// expectRun records that a CronJob's pods are due at its next run.
func (l launch) expectRun(batch *scenarios.Batch, unit manifests.Unit) error {
	due, err := batch.NextRun(time.Now())
	if err == nil {
		l.expect(batch, unit, due)
	}
	return err
}

// churn replaces a unit's only pod each time that its lifetime is over.
func (l launch) churn(ctx context.Context, batch *scenarios.Batch, unit manifests.Unit) error {
	for cycle := 0; ; cycle++ {
		pod, err := l.pods.AwaitReady(ctx, unit.Name, cycle)
		if err != nil || cycle == batch.Churn.Cycles {
			return err
		}
		l.schedule.Plan(time.Now().Add(batch.Churn.Lifetime.Std()))
		if err := retry.Sleep(ctx, batch.Churn.Lifetime.Std()); err != nil {
			return err
		}
		if err := l.replace(ctx, batch, unit, pod); err != nil {
			return err
		}
	}
}

func (l launch) replace(ctx context.Context, batch *scenarios.Batch, unit manifests.Unit, pod observe.Ref) error {
	if err := l.remove(ctx, batch.Kind, pod); err != nil {
		return AsRefusal(fmt.Errorf("deleting pod %s: %w", pod.Name, err))
	}
	if batch.Kind == scenarios.KindCronJob {
		return l.expectRun(batch, unit)
	}
	if replacesPods(batch) {
		return nil
	}
	l.expect(batch, unit, time.Now())
	if err := l.pods.AwaitGone(ctx, pod); err != nil {
		return err
	}
	return l.unit(ctx, batch, unit)
}

// remove deletes a pod. For a Job's pod it deletes the Job, which would otherwise count
// the deletion as a failure and back off before it made another pod.
func (l launch) remove(ctx context.Context, kind scenarios.Kind, pod observe.Ref) error {
	defer l.schedule.Act()()
	err := l.Outages.Retry(ctx, func(ctx context.Context) error {
		if kind == scenarios.KindJob || kind == scenarios.KindCronJob {
			options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
			return l.client.BatchV1().Jobs(pod.Namespace).Delete(ctx, pod.Owner, options)
		}
		return l.client.CoreV1().Pods(pod.Namespace).
			Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	})
	if IsGone(err) {
		return nil
	}
	return err
}

// IsGone reports whether a request failed because its pod no longer exists: there is
// no pod of that name, or it has another UID.
func IsGone(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsConflict(err) }
