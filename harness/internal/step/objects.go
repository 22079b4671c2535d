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

// namedObjects is how many objects a step's record names. Its changes have all.
const namedObjects = 3

// errGone says that a deletion changed nothing.
var errGone = errors.New("the object is gone already")

// A write changes one object, and returns the revision that it now has, if any.
type write func(ctx context.Context, w *workload.Workload, o *workload.Object) (revision *int, err error)

// onObjects makes an action of writes that each of a step's objects gets in turn.
func onObjects(writes ...write) action {
	return func(r *Runner, ctx context.Context, step *planned) ([]string, error) {
		defer r.Schedule.Act()()
		// Events decide the order of such steps, so a step in the wrong place is no mistake of the scenario's.
		unordered := slices.ContainsFunc(r.all, func(p *planned) bool { return p.When != nil && p.Of == step.Of })
		// A change is owed to the pods that are running now.
		r.volumes.Look()
		err := workload.InParallel(ctx, slices.Values(step.objects), func(ctx context.Context, o *workload.Object) error {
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
		for _, o := range step.objects[:min(len(step.objects), namedObjects)] {
			names = append(names, o.Name)
		}
		return []string{words.Some(names, len(step.objects))}, nil
	}
}

func remove(ctx context.Context, w *workload.Workload, o *workload.Object) (*int, error) {
	err := w.DeleteObject(ctx, o)
	if apierrors.IsNotFound(err) {
		err = errGone
	}
	return nil, err
}

// withhold takes away the objects that a step is to create before any other
// touches them. Among steps that wait for different events, the one that is
// listed first is taken to come first.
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

// nodeFiles returns the files of the nodes that show them, and notes the others.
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
			// The other nodes' values would pass for all.
			note := fmt.Sprintf("the volumes on %s could not be read, so %s: %v", node, unmeasured, err)
			r.notes = append(r.notes, note)
			return nil
		}
		nodes[node] = files
	}
	return nodes
}
