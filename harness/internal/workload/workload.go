// Package workload creates a scenario's objects: first what its pods refer to,
// and then, against the clock, the pods.
package workload

import (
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
	// Notes qualify the trial's times.
	Notes []string
	// Outages are those that requests must outlast.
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

// Scope returns the namespaces to watch: all at once where that is allowed and
// one would not do.
func (w *Workload) Scope() []string {
	own := w.Namespaces()
	selects := slices.ContainsFunc(w.scenario.Batches, func(b scenarios.Batch) bool { return b.Selector != "" })
	if w.access.Shared || len(own) == 1 && !selects {
		return own
	}
	return []string{metav1.NamespaceAll}
}

// Batches says which pods to time.
func (w *Workload) Batches() ([]observe.Batch, error) {
	// A selector must not take a pod from the batch that made it.
	var made, selected []observe.Batch
	for i := range w.scenario.Batches {
		b := &w.scenario.Batches[i]
		if b.Selector == "" {
			made = append(made, observe.Batch{
				Name: b.Name, Pods: b.Pods, Namespaces: w.NamespacesOf(b),
				Selector: labels.SelectorFromValidatedSet(labels.Set{manifests.BatchLabel: b.Name}),
				Replaced: replacesPods(b), Programs: programsOf(w.scenario, b),
			})
			continue
		}
		selector, err := labels.Parse(b.Selector)
		if err != nil {
			return nil, cluster.Refusal{Err: err}
		}
		// Other people's pods may go for good, unless it was a step that took them.
		deleted := slices.ContainsFunc(w.scenario.Steps, func(s scenarios.Step) bool {
			return (s.Do == scenarios.DeletePods || s.Do == scenarios.EvictPods) && s.Batch == b.Name
		})
		selected = append(selected, observe.Batch{
			Name: b.Name, Pods: b.Pods, Selector: selector, Replaced: deleted, Programs: programsOf(w.scenario, b),
		})
	}
	return append(made, selected...), nil
}

// replacesPods reports whether a controller makes up for a pod that goes. Churn
// takes a Job away with its pod.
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
