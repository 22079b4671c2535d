package trial

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/results"
)

// watchEvents leaves out the pods that the cluster had before the trial. Their
// warnings from its start would pass for the trial's symptom or its cause.
func (r *run) watchEvents(ctx context.Context) {
	own := sets.New(r.workload.Namespaces()...)
	r.events = observe.NewEvents(r.client, r.workload.Scope())
	r.events.Relevant = func(e corev1.Event) bool {
		// An event may outrun its pod. Elsewhere, keepEvents makes up for that.
		return own.Has(e.Namespace) || e.InvolvedObject.Kind != "Pod" || r.timelines.Appeared(e.InvolvedObject.UID)
	}
	r.background.Go(func() { r.events.Follow(ctx) })
}

func (r *run) keepEvents(ctx context.Context) error {
	var err error
	// A broken cluster would only keep us waiting.
	if r.result.Valid {
		err = r.events.Complete(ctx)
	}
	events := r.events.All()
	if err != nil {
		r.note("events could not be listed, so some may be missing: %v", err)
		if len(events) == 0 {
			return nil
		}
	}
	explainMissing(r.result.Pods, events)
	return r.Evidence.SetEvents(events)
}

// explainMissing gives each pod that was never created its controller's excuse.
func explainMissing(pods []results.Pod, events []corev1.Event) {
	excuses := map[string]string{}
	for i := range pods {
		pod := &pods[i]
		if pod.Reason != observe.ReasonNotCreated {
			continue
		}
		if _, known := excuses[pod.Batch]; !known {
			excuses[pod.Batch] = pod.Message
			for _, e := range events {
				// A controller's name is its batch's, perhaps with a suffix.
				if e.Reason == "FailedCreate" && strings.HasPrefix(e.InvolvedObject.Name+"-", pod.Batch+"-") {
					excuses[pod.Batch] = e.Message
				}
			}
		}
		pod.Message = excuses[pod.Batch]
	}
}
