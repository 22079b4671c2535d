package trial

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/operator"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A stepper carries out a scenario's steps.
type stepper struct {
	*stage
	operator *operator.Operator

	mu   sync.Mutex
	done []results.Step
}

// checkSteps refuses steps that this cluster cannot carry out.
func checkSteps(s *stage) error {
	for i, step := range s.Scenario.Steps {
		if step.Do != scenarios.RestartKubelet {
			continue
		}
		if _, ok := s.Cluster.(cluster.KubeletRestarter); !ok {
			return fmt.Errorf("steps[%d]: this provider cannot restart a kubelet; use --provider local or kind", i)
		}
		if nodes := nodesOf(s); step.Node != "" && !slices.Contains(nodes, step.Node) {
			return fmt.Errorf("steps[%d]: there is no node %q, only %s", i, step.Node, strings.Join(nodes, ", "))
		}
	}
	return nil
}

func nodesOf(s *stage) []string {
	var names []string
	for _, node := range s.access.Nodes {
		names = append(names, node.Name)
	}
	return names
}

func startSteps(ctx context.Context, s *stage, op *operator.Operator) finish {
	// Steps that wait for the same batch share one wait: the first of them may
	// well make that batch unready again.
	sequences := map[string][]scenarios.Step{}
	for _, step := range s.Scenario.Steps {
		sequences[step.AfterReady] = append(sequences[step.AfterReady], step)
	}
	st := &stepper{stage: s, operator: op}
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	for batch, steps := range sequences {
		release := s.hold()
		running.Go(func() {
			defer release()
			if err := st.follow(ctx, batch, steps); err != nil && ctx.Err() == nil {
				s.fail(err)
			}
		})
	}
	return func(_ context.Context, t *results.Trial) error {
		stop()
		running.Wait()
		slices.SortStableFunc(st.done, func(a, b results.Step) int { return cmp.Compare(a.At, b.At) })
		t.Steps = st.done
		if all := len(s.Scenario.Steps); len(st.done) < all {
			t.Notes = append(t.Notes, fmt.Sprintf("the trial ended with %d of its %d steps carried out", len(st.done), all))
		}
		return nil
	}
}

// follow carries out steps in order of time, counted from the launch or from
// when a batch is ready.
func (st *stepper) follow(ctx context.Context, afterReady string, steps []scenarios.Step) error {
	select {
	case <-st.launched:
	case <-ctx.Done():
		return ctx.Err()
	}
	origin := st.start
	if afterReady != "" {
		if err := st.awaitReady(ctx, afterReady); err != nil {
			return err
		}
		origin = time.Now()
	}
	slices.SortStableFunc(steps, func(a, b scenarios.Step) int { return cmp.Compare(a.At, b.At) })
	for _, step := range steps {
		select {
		case <-time.After(time.Until(origin.Add(step.At.Std()))):
		case <-ctx.Done():
			return ctx.Err()
		}
		at := time.Since(st.start)
		targets, err := st.do(ctx, step)
		if err != nil {
			return fmt.Errorf("step %s at %s: %w", step.Do, at.Round(time.Second), err)
		}
		st.mu.Lock()
		st.done = append(st.done, results.Step{At: at.Seconds(), Do: string(step.Do), Target: strings.Join(targets, ", ")})
		st.mu.Unlock()
	}
	return nil
}

// do carries out one step, and names what it acted on.
func (st *stepper) do(ctx context.Context, step scenarios.Step) ([]string, error) {
	switch step.Do {
	case scenarios.RestartOperator:
		return nil, st.operator.Restart(ctx)
	case scenarios.RestartKubelet:
		return st.restartKubelets(ctx, step.Node)
	}
	pods, err := st.awaitTargets(ctx, step)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	if step.Do == scenarios.TouchPods {
		return names, st.touch(ctx, pods)
	}
	return names, st.delete(ctx, pods)
}

func (st *stepper) restartKubelets(ctx context.Context, node string) ([]string, error) {
	nodes := []string{node}
	if node == "" {
		nodes = nodesOf(st.stage)
	}
	for _, node := range nodes {
		if err := st.Cluster.(cluster.KubeletRestarter).RestartKubelet(ctx, node); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (st *stepper) touch(ctx context.Context, pods []results.Pod) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"podstall/touched":%q}}}`, time.Now().UTC().Format(time.RFC3339Nano))
	for _, pod := range pods {
		_, err := st.client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// delete returns once the timelines show the deletions. Until then the pods
// would pass for ready, and the trial for over.
func (st *stepper) delete(ctx context.Context, pods []results.Pod) error {
	deleted := map[string]bool{}
	for _, pod := range pods {
		options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(pod.UID)}
		err := st.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return err
		}
		deleted[pod.UID] = true
	}
	return pollTimelines(ctx, func() bool {
		return !slices.ContainsFunc(st.pods(), func(p results.Pod) bool { return deleted[p.UID] && standing(p) })
	})
}

// awaitTargets waits for a step's pods to exist, as it may be due before their
// controller has made them.
func (st *stepper) awaitTargets(ctx context.Context, step scenarios.Step) (pods []results.Pod, err error) {
	i := slices.IndexFunc(st.Scenario.Batches, func(b scenarios.Batch) bool { return b.Name == step.Batch })
	err = pollTimelines(ctx, func() (found bool) {
		pods, found = pickPods(st.pods(), &st.Scenario.Batches[i], step.Pods)
		return found
	})
	return pods, err
}

func pollTimelines(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(context.Context) (bool, error) { return done(), nil })
}

// pickPods finds a batch's standing pods by ordinal, or all that there are. An
// ordinal is the number in a pod's name, or, where names are random, its place
// in order of creation.
func pickPods(timelines []results.Pod, batch *scenarios.Batch, ordinals []int) ([]results.Pod, bool) {
	pods := slices.DeleteFunc(slices.Clone(timelines), func(p results.Pod) bool { return p.Batch != batch.Name || !standing(p) })
	slices.SortStableFunc(pods, func(a, b results.Pod) int { return cmp.Compare(a.Created, b.Created) })
	if len(ordinals) == 0 {
		return pods, len(pods) > 0
	}
	numbered := batch.Selector == "" && (batch.Kind == scenarios.KindPod || batch.Kind == scenarios.KindStatefulSet)
	var picked []results.Pod
	for _, ordinal := range ordinals {
		i := ordinal
		if numbered {
			i = slices.IndexFunc(pods, func(p results.Pod) bool { return numberIn(p.Name, batch.Name) == ordinal })
		}
		if i < 0 || i >= len(pods) {
			return nil, false
		}
		picked = append(picked, pods[i])
	}
	return picked, true
}

// numberIn returns the number that follows the batch's name in a pod's, or -1.
func numberIn(pod, batch string) int {
	digits, _, _ := strings.Cut(strings.TrimPrefix(pod, batch+"-"), "-")
	n, err := strconv.Atoi(digits)
	if err != nil {
		return -1
	}
	return n
}

// standing reports whether a pod exists and is not being deleted.
func standing(p results.Pod) bool { return p.UID != "" && p.Terminating == nil && p.Deleted == nil }
