// Package workload creates a scenario's objects: first what its pods refer to,
// and then the pods, whose times are measured.
package workload

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// A Workload is a scenario that is ready to be launched on a cluster.
type Workload struct {
	// Batches says which pods to time.
	Batches []observe.Batch
	// Notes say what else the pods' times may include.
	Notes []string
	// Outages holds the outages that requests must retry through.
	Outages *observe.Outages

	scenario *scenarios.Scenario
	access   cluster.Access
	client   kubernetes.Interface
	builder  *manifests.Builder
	files    []fileObject

	mu sync.Mutex
	// launched holds the units that are controllers, by batch, once they exist.
	launched map[string][]manifests.Unit
}

// NewClient returns a client that speaks protobuf, which costs both ends far
// less CPU than JSON, and keeps the server's warnings off the terminal.
func NewClient(config *rest.Config) (kubernetes.Interface, error) {
	config = quiet(config)
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	// A limit on each request would cut the watches short.
	config.Timeout = 0
	return kubernetes.NewForConfig(config)
}

func quiet(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	return config
}

// NamespacesOf returns the namespaces that hold a batch's pods. For a selector
// that is the one in which the manifests are applied by default.
func (w *Workload) NamespacesOf(batch *scenarios.Batch) []string {
	return w.namespaces(batch.UsedNamespaces())
}

func (w *Workload) namespaces(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = w.builder.Namespace(i)
	}
	return names
}

// Namespaces returns those that were made for the trial.
func (w *Workload) Namespaces() []string { return w.namespaces(w.scenario.Counts().Namespaces) }

// Scope returns the namespaces to watch. It is all namespaces if that is allowed, and the
// pods may be in more than one.
func (w *Workload) Scope() []string {
	own := w.Namespaces()
	selects := slices.ContainsFunc(w.scenario.Batches, func(b scenarios.Batch) bool { return b.Selector != "" })
	if w.access.Shared || len(own) == 1 && !selects {
		return own
	}
	return []string{metav1.NamespaceAll}
}

func (w *Workload) describeBatches(context.Context) error {
	var selected []observe.Batch
	for _, b := range w.scenario.Batches {
		batch := observe.Batch{Name: b.Name, Pods: b.Pods, Programs: programsOf(w.scenario, &b)}
		if b.Selector == "" {
			batch.Selector = labels.SelectorFromValidatedSet(labels.Set{manifests.BatchLabel: b.Name})
			batch.Namespaces, batch.Replaced = w.NamespacesOf(&b), replacesPods(&b)
			w.Batches = append(w.Batches, batch)
			continue
		}
		var err error
		if batch.Selector, err = labels.Parse(b.Selector); err != nil {
			return cluster.Refusal{Err: err}
		}
		// A selector's pod need not be replaced, unless a step deleted it.
		batch.Replaced = slices.ContainsFunc(w.scenario.Steps, func(s scenarios.Step) bool {
			return (s.Do == scenarios.DeletePods || s.Do == scenarios.EvictPods) && s.Batch == b.Name
		})
		selected = append(selected, batch)
	}
	// Selectors come last, so that none takes a pod from the batch that made it.
	w.Batches = append(w.Batches, selected...)
	return nil
}

// replacesPods reports whether a controller replaces a deleted pod. Churn deletes a Job
// together with its pod.
func replacesPods(b *scenarios.Batch) bool {
	return b.Kind == scenarios.KindDeployment || b.Kind == scenarios.KindStatefulSet ||
		b.Kind == scenarios.KindJob && b.Churn == nil
}

// HasFault reports whether the scenario has a fault on one of the targets.
func HasFault(s *scenarios.Scenario, targets ...scenarios.Target) bool {
	return slices.ContainsFunc(s.Faults, func(f scenarios.Injection) bool { return slices.Contains(targets, f.Target) })
}

// programsOf says what the containers of a batch do, as far as the scenario tells.
func programsOf(s *scenarios.Scenario, b *scenarios.Batch) observe.Programs {
	programs := observe.Programs{Known: b.Programs, MayHang: HasFault(s, scenarios.TargetRuntime)}
	var template corev1.PodTemplateSpec
	unreadable := len(b.PodTemplate) > 0 && json.Unmarshal(b.PodTemplate, &template) != nil
	foreign := func(c corev1.Container) bool { return c.Image != "" || len(c.Command)+len(c.Args) > 0 }
	containers := slices.Concat(template.Spec.InitContainers, template.Spec.Containers)
	if b.Selector != "" || unreadable || slices.ContainsFunc(containers, foreign) {
		programs.Unknown = s.Timeout.Std()
	}
	return programs
}
