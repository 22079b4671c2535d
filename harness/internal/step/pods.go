package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// targetPause lies between two looks for pods that do not exist yet.
const targetPause = 100 * time.Millisecond

func (r *Runner) touchPods(ctx context.Context, step *planned) ([]string, error) {
	now := time.Now().UTC().Format(time.RFC3339Nano)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"podstall/touched":%q}}}`, now)
	return r.onPods(ctx, step, func(ctx context.Context, pod results.Pod) error {
		_, err := r.Client.CoreV1().Pods(pod.Namespace).
			Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// deletePods returns once the timelines show the deletions. Until then the pods
// would pass for ready, and the trial for over.
func (r *Runner) deletePods(ctx context.Context, step *planned) ([]string, error) {
	var deleted []types.UID
	names, err := r.onPods(ctx, step, func(ctx context.Context, pod results.Pod) error {
		deleted = append(deleted, types.UID(pod.UID))
		return r.Client.CoreV1().Pods(pod.Namespace).
			Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(pod.UID))
	})
	for _, uid := range deleted {
		if err == nil {
			err = r.Pods.AwaitTerminating(ctx, uid)
		}
	}
	return names, err
}

// onPods makes a request about each of a step's pods. One that has gone meanwhile is left out.
func (r *Runner) onPods(ctx context.Context, step *planned, request func(context.Context, results.Pod) error) (names []string, err error) {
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
			return nil, workload.Blame(err)
		}
		step.markActed()
		names = append(names, pod.Name)
	}
	return names, nil
}

// awaitTargets waits for a step's pods to exist, as it may be due before their
// controller has made them.
func (r *Runner) awaitTargets(ctx context.Context, step *planned) ([]results.Pod, error) {
	i := slices.IndexFunc(r.Scenario.Batches, func(b scenarios.Batch) bool { return b.Name == step.Batch })
	for {
		timelines := r.Pods.Results(r.start, time.Now(), results.OutcomeStopped)
		if pods, found := pickPods(timelines, &r.Scenario.Batches[i], step.Pods); found {
			return pods, nil
		}
		if err := retry.Sleep(ctx, targetPause); err != nil {
			return nil, err
		}
	}
}

// pickPods finds a batch's pods by ordinal, or all that exist and are not being
// deleted. An ordinal is the number that follows the batch's name in a pod's, or,
// where names are random, its place in order of creation.
func pickPods(timelines []results.Pod, batch *scenarios.Batch, ordinals []int) ([]results.Pod, bool) {
	pods := slices.DeleteFunc(slices.Clone(timelines), func(p results.Pod) bool {
		return p.Batch != batch.Name || p.UID == "" || p.Terminating != nil || p.Deleted != nil
	})
	slices.SortStableFunc(pods, func(a, b results.Pod) int { return cmp.Compare(a.Created, b.Created) })
	if len(ordinals) == 0 {
		return pods, len(pods) > 0
	}
	numbered := batch.Selector == "" && (batch.Kind == scenarios.KindPod || batch.Kind == scenarios.KindStatefulSet)
	var picked []results.Pod
	for _, ordinal := range ordinals {
		i := ordinal
		if numbered {
			prefix := fmt.Sprintf("%s-%d-", batch.Name, ordinal)
			i = slices.IndexFunc(pods, func(p results.Pod) bool { return strings.HasPrefix(p.Name+"-", prefix) })
		}
		if i < 0 || i >= len(pods) {
			return nil, false
		}
		picked = append(picked, pods[i])
	}
	return picked, true
}
