package manifests

import (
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
func (b *Builder) WriteSetup(w io.Writer) error { return b.writeSetup(w, nil) }

// WriteReferred writes the objects that a step acts on, as they are at the launch.
func (b *Builder) WriteReferred(w io.Writer, step scenarios.Step) error {
	// Names hold the kind, so no object of another kind is picked.
	return b.writeSetup(w, sets.New(b.Referred(b.scenario.Batch(step.Batch), step)...))
}

func (b *Builder) writeSetup(w io.Writer, only sets.Set[types.NamespacedName]) error {
	return errors.Join(
		writeAll(w, b.Namespaces(), only), writeAll(w, b.Accounts(), only), writeAll(w, b.Volumes(), only),
		writeAll(w, b.Secrets(), only), writeAll(w, b.ConfigMaps(), only), writeAll(w, b.Claims(), only))
}

// WriteLaunch writes the pods and controllers. A manifest cannot express their
// timing, churn or the opening of their readiness gates.
func (b *Builder) WriteLaunch(w io.Writer) error {
	for i := range b.scenario.Batches {
		for _, unit := range b.Units(&b.scenario.Batches[i]) {
			object, err := unit.Object()
			if err == nil {
				err = writeObject(w, object)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// writeAll writes the objects that are in only, or all if that is nil.
func writeAll[T Object](w io.Writer, objects iter.Seq[T], only sets.Set[types.NamespacedName]) error {
	for o := range objects {
		if only == nil || only.Has(types.NamespacedName{Namespace: o.GetNamespace(), Name: o.GetName()}) {
			if err := writeObject(w, o); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeObject(w io.Writer, object Object) error {
	data, err := yaml.Marshal(object)
	if err == nil {
		_, err = fmt.Fprintf(w, "---\n%s", data)
	}
	return err
}
