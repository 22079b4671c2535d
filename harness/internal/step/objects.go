package step

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// errGone says that a deletion changed nothing.
var errGone = errors.New("the object is gone already")

// A write changes one object, and returns the revision that it now has, if any.
type write func(ctx context.Context, w *workload.Workload, o *workload.Object) (revision *int, err error)

// onObjects returns an action that applies the writes, in order, to each of a step's objects.
func onObjects(writes ...write) action {
	return func(r *Runner, ctx context.Context, step *planned) ([]string, error) {
		defer r.Schedule.Act()()
		// If events decide the order of these steps, a missing or existing object is not the scenario's mistake.
		unordered := slices.ContainsFunc(r.all, func(p *planned) bool { return p.When != nil && p.Of == step.Of })
		// The change must reach the pods that are running now.
		r.volumes.Look()
		objects := slices.Values(step.objects)
		err := workload.InParallel(ctx, objects, func(ctx context.Context, o *workload.Object) error {
			for _, write := range writes {
				revision, err := write(ctx, r.Workload, o)
				misplaced := apierrors.IsNotFound(err) || apierrors.IsAlreadyExists(err)
				if errors.Is(err, errGone) || unordered && misplaced {
					continue
				} else if err != nil {
					return err
				}
				step.markActed()
				at := time.Now()
				r.volumes.Wrote(results.Change{
					Object: o.Object, At: at.Sub(r.start).Seconds(),
					Do: string(step.Do), Revision: revision, Immutable: o.Immutable,
				}, at)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		r.afterwards(ctx, func() error { return r.volumes.AwaitDeliveries(ctx) })
		var names []string
		for _, o := range step.objects {
			names = append(names, o.Name)
		}
		return []string{words.Some(names, len(names))}, nil
	}
}

func remove(ctx context.Context, w *workload.Workload, o *workload.Object) (*int, error) {
	err := w.DeleteObject(ctx, o)
	if apierrors.IsNotFound(err) {
		err = errGone
	}
	return nil, err
}

// withhold deletes, before the launch, each object whose first step is to create it. Among
// steps that wait for different events, the one that is listed first counts as first.
func (r *Runner) withhold(ctx context.Context, objects [][]*workload.Object) error {
	first := map[*workload.Object]scenarios.Step{}
	for i, step := range r.Scenario.Steps {
		for _, o := range objects[i] {
			if other, seen := first[o]; !seen || other.Origin() == step.Origin() && step.At < other.At {
				first[o] = step
			}
		}
	}
	var withheld []*workload.Object
	for o, step := range first {
		if step.Do == scenarios.CreateObjects {
			withheld = append(withheld, o)
		}
	}
	return workload.InParallel(ctx, slices.Values(withheld), r.Workload.DeleteObject)
}

// nodeFiles returns each node's file system. If one cannot be read, it adds a note and returns nil.
func (r *Runner) nodeFiles() map[string]fs.FS {
	const unmeasured = "propagation and staleReads were not measured"
	provider, ok := r.Cluster.(cluster.NodeFiles)
	if !ok {
		r.notes = append(r.notes, "this provider cannot read pods' volumes, so "+unmeasured)
		return nil
	}
	nodes := map[string]fs.FS{}
	for _, node := range r.Cluster.Access().NodeNames() {
		files, err := provider.Files(node)
		if err != nil {
			// Values from only the other nodes would look like values from all nodes.
			note := fmt.Sprintf("the volumes on %s could not be read, so %s: %v", node, unmeasured, err)
			r.notes = append(r.notes, note)
			return nil
		}
		nodes[node] = files
	}
	return nodes
}
