package workload

import (
	"context"
	"encoding/json"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/scenarios/manifests"
)

// OpenGates opens the gates of readinessGates on each pod that starts, until
// ctx ends. The operator's gates, and any from a podTemplate, are left alone.
func (w *Workload) OpenGates(ctx context.Context, pods *observe.Pods) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range w.scenario.Batches {
		batch := &w.scenario.Batches[i]
		gates := manifests.Gates(batch)
		if len(gates) == 0 {
			continue
		}
		group.Go(func() error {
			for n := 0; ; n++ {
				pod, err := pods.AwaitStarted(ctx, batch.Name, n)
				if err != nil {
					return err
				}
				group.Go(func() error { return w.open(ctx, pod, gates) })
			}
		})
	}
	return group.Wait()
}

func (w *Workload) open(ctx context.Context, pod observe.Ref, gates []corev1.PodConditionType) error {
	status := applycorev1.PodStatus()
	for _, gate := range gates {
		status.WithConditions(applycorev1.PodCondition().WithType(gate).WithStatus(corev1.ConditionTrue).
			WithLastTransitionTime(metav1.Now()))
	}
	// With the UID, the patch cannot land on a successor of the same name.
	patch, err := json.Marshal(applycorev1.Pod(pod.Name, pod.Namespace).WithUID(pod.UID).WithStatus(status))
	if err != nil {
		return err
	}
	err = w.Outages.Retry(ctx, func(ctx context.Context) error {
		_, err := w.client.CoreV1().Pods(pod.Namespace).
			Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
		return err
	})
	cause, invalid := apierrors.StatusCause(err, metav1.CauseTypeFieldValueInvalid)
	if err == nil || IsGone(err) || invalid && cause.Field == "metadata.uid" {
		return nil
	}
	return AsRefusal(fmt.Errorf("opening the readiness gates of pod %s: %w", pod.Name, err))
}
