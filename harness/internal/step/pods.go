package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// targetPause is the time between two checks for pods that do not exist yet.
const targetPause = 100 * time.Millisecond

func (r *Runner) touchPods(ctx context.Context, step *planned) ([]string, error) {
	patch := workload.TouchPatch()
	return r.onPods(ctx, step, func(ctx context.Context, pod results.Pod) error {
		_, err := r.Client.CoreV1().Pods(pod.Namespace).
			Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// deletePods returns once the timelines show the deletions. Until then the pods
// would look ready, and the trial would look finished.
func (r *Runner) deletePods(ctx context.Context, step *planned) ([]string, error) {
	var deleted []types.UID
	names, err := r.onPods(ctx, step, func(ctx context.Context, pod results.Pod) error {
		deleted = append(deleted, types.UID(pod.UID))
		return r.removePod(ctx, step.Step, pod)
	})
	for _, uid := range deleted {
		if err == nil {
			err = r.Pods.AwaitTerminating(ctx, uid)
		}
	}
	return names, err
}

func (r *Runner) removePod(ctx context.Context, step scenarios.Step, pod results.Pod) error {
	if r.Scenario.Batch(step.Batch).Kind == scenarios.KindStaticPod {
		defer r.Pods.Withdrawn(types.UID(pod.UID))
		return r.Workload.RemoveStatic(pod)
	}
	pods, options := r.Client.CoreV1().Pods(pod.Namespace), metav1.NewPreconditionDeleteOptions(pod.UID)
	if step.Force {
		options.GracePeriodSeconds = new(int64(0))
	} else if step.Grace != nil {
		options.GracePeriodSeconds = new(int64(step.Grace.Seconds()))
	}
	if step.Do == scenarios.DeletePods {
		return pods.Delete(ctx, pod.Name, *options)
	}
	meta := metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}
	err := pods.EvictV1(ctx, &policyv1.Eviction{ObjectMeta: meta, DeleteOptions: options})
	if apierrors.IsBadRequest(err) {
		// Releases before 1.22 cannot read that version.
		return pods.EvictV1beta1(ctx, &policyv1beta1.Eviction{ObjectMeta: meta, DeleteOptions: options})
	}
	return err
}

// onPods makes a request for each of a step's pods. It skips a pod that has gone in the meantime.
func (r *Runner) onPods(ctx context.Context, step *planned, request func(context.Context, results.Pod) error,
) (names []string, err error) {
	pods, err := r.awaitTargets(ctx, step)
	if err != nil {
		return nil, err
	}
	defer r.Schedule.Act()()
	for _, pod := range pods {
		err := r.Workload.Outages.Retry(ctx, func(ctx context.Context) error { return request(ctx, pod) })
		if workload.IsGone(err) {
			continue
		} else if err != nil {
			return nil, workload.AsRefusal(err)
		}
		step.markActed()
		names = append(names, pod.Name)
	}
	return names, nil
}

// awaitTargets waits for a step's pods to exist, because the step may be due before their
// controller has made them. It does not wait for pods that will not be replaced.
func (r *Runner) awaitTargets(ctx context.Context, step *planned) ([]results.Pod, error) {
	batch := r.Scenario.Batch(step.Batch)
	for {
		timelines := r.Pods.Results(r.start, time.Now(), results.OutcomeStopped)
		// A shorter grace period is also meant for pods that are being deleted.
		if pods, found := pickPods(timelines, batch, step.Pods, step.Force || step.Grace != nil); found {
			return pods, nil
		}
		if !slices.ContainsFunc(timelines, func(p results.Pod) bool { return p.Batch == batch.Name && p.UID == "" }) {
			pods, _ := pickPods(timelines, batch, step.Pods, true)
			return pods, nil
		}
		if err := retry.Sleep(ctx, targetPause); err != nil {
			return nil, err
		}
	}
}

// pickPods finds a batch's pods by ordinal, or all that exist, and reports whether it found
// all of them. It includes terminating pods only if leaving is set. An ordinal is the number
// after the batch's name in the pod's name. Where names are random, it is the pod's place in
// the order of creation.
func pickPods(timelines []results.Pod, batch *scenarios.Batch, ordinals []int, leaving bool) ([]results.Pod, bool) {
	pods := slices.DeleteFunc(slices.Clone(timelines), func(p results.Pod) bool {
		return p.Batch != batch.Name || p.UID == "" || p.Terminating != nil && !leaving || p.Deleted != nil
	})
	slices.SortStableFunc(pods, func(a, b results.Pod) int { return cmp.Compare(a.Created, b.Created) })
	if len(ordinals) == 0 {
		return pods, len(pods) > 0
	}
	numbered := batch.Selector == "" && (batch.Kind == scenarios.KindPod || batch.Kind == scenarios.KindStatefulSet ||
		batch.Kind == scenarios.KindStaticPod)
	var picked []results.Pod
	for _, ordinal := range ordinals {
		i := ordinal
		if numbered {
			prefix := fmt.Sprintf("%s-%d-", batch.Name, ordinal)
			i = slices.IndexFunc(pods, func(p results.Pod) bool { return strings.HasPrefix(p.Name+"-", prefix) })
		}
		if i >= 0 && i < len(pods) {
			picked = append(picked, pods[i])
		}
	}
	return picked, len(picked) == len(ordinals)
}
