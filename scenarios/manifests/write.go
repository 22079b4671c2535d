package manifests

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/scenarios"
)

// WriteSetup writes what exists before the clock starts, as YAML for `kubectl create -f`.
func (b *Builder) WriteSetup(w io.Writer) error {
	out := bufio.NewWriter(w)
	return errors.Join(
		writeAll(out, b.Namespaces()),
		writeAll(out, b.Accounts()),
		writeAll(out, b.Volumes()),
		writeAll(out, b.Secrets()),
		writeAll(out, b.ConfigMaps()),
		writeAll(out, b.Claims()),
		out.Flush(),
	)
}

// WriteLaunch writes the pods and controllers. A manifest cannot hold their
// timing, churn or the opening of their readiness gates.
func (b *Builder) WriteLaunch(w io.Writer) error {
	out := bufio.NewWriter(w)
	for i := range b.scenario.Batches {
		for _, unit := range b.Units(&b.scenario.Batches[i]) {
			object, err := unit.Object()
			if err != nil {
				return err
			}
			if err := writeObject(out, object); err != nil {
				return err
			}
		}
	}
	return out.Flush()
}

// WriteReferred writes the objects that a step acts on, as they are at the launch.
func (b *Builder) WriteReferred(w io.Writer, step scenarios.Step) error {
	out, picked := bufio.NewWriter(w), sets.New(b.Referred(b.scenario.Batch(step.Batch), step)...)
	// Names hold the kind, so no object of another kind is picked.
	return errors.Join(
		writeAll(out, among(picked, b.Secrets())),
		writeAll(out, among(picked, b.ConfigMaps())),
		writeAll(out, among(picked, b.Claims())),
		out.Flush(),
	)
}

func among[T Object](names sets.Set[types.NamespacedName], objects iter.Seq[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		for o := range objects {
			if names.Has(types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}) && !yield(o) {
				return
			}
		}
	}
}

func writeAll[T Object](w *bufio.Writer, objects iter.Seq[T]) error {
	for object := range objects {
		if err := writeObject(w, object); err != nil {
			return err
		}
	}
	return nil
}

// writeObject leaves write errors to the buffer, which keeps them for Flush.
func writeObject(w *bufio.Writer, object Object) error {
	data, err := yaml.Marshal(object)
	if err == nil {
		fmt.Fprintf(w, "---\n%s", data)
	}
	return err
}
