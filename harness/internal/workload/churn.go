package workload

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// churn replaces a unit's one pod, each time that it has lived its lifetime.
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
		return Blame(fmt.Errorf("deleting pod %s: %w", pod.Name, err))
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

// remove deletes a pod. A Job's pod goes with its Job, which would otherwise
// take the deletion for a failure and back off before it made another.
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

// IsGone reports whether a request failed because its pod is no more: there is
// none of that name, or one with another UID.
func IsGone(err error) bool { return apierrors.IsNotFound(err) || apierrors.IsConflict(err) }
