package workload

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

// refusalPause decides only how soon a refusal ends a trial.
const refusalPause = 5 * time.Second

// refused matches the API server's considered answers, of which a controller's
// event keeps only the text.
var refused = regexp.MustCompile(`is forbidden|is invalid|denied (the )?request`)

// ExplainMissing gives each pod that was never created its controller's excuse.
// It returns the error that a bare pod would have met in its place: such a pod
// says nothing of how long pods take.
func ExplainMissing(pods []results.Pod, events []corev1.Event) (err error) {
	excuses := map[string]string{}
	for i := range pods {
		pod := &pods[i]
		if pod.Reason != observe.ReasonNotCreated {
			continue
		}
		excuse, known := excuses[pod.Batch]
		if !known {
			excuse = lastExcuse(pod.Batch, events)
			excuses[pod.Batch] = excuse
		}
		if excuse == "" {
			continue
		}
		pod.Message = excuse
		if !known {
			failure := fmt.Errorf("the controller of batch %s could not create its pods: %s", pod.Batch, excuse)
			if refused.MatchString(excuse) {
				failure = cluster.Refusal{Err: failure}
			}
			err = errors.Join(err, failure)
		}
	}
	return err
}

// AwaitRefusal returns, with that error, once a controller has been refused a pod
// for as long as podstall would try a request of its own. A quota may free up.
func AwaitRefusal(ctx context.Context, pods func() []results.Pod, events *observe.Events) error {
	lasting := func(e corev1.Event) bool {
		return e.Reason == "FailedCreate" && refused.MatchString(e.Message) && !strings.Contains(e.Message, "quota")
	}
	for retry.Sleep(ctx, refusalPause) == nil {
		if !events.Any(lasting) {
			continue
		}
		overdue := slices.DeleteFunc(pods(), func(p results.Pod) bool { return p.ObservedFor < retry.Limit.Seconds() })
		passing := func(e corev1.Event) bool { return e.Reason == "FailedCreate" && !lasting(e) }
		if err := ExplainMissing(overdue, slices.DeleteFunc(events.All(), passing)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// CheckControllers fails if a pod is missing because its controller is gone, as
// when someone has deleted the namespace. Nothing would ever have made that pod.
func (w *Workload) CheckControllers(ctx context.Context, pods []results.Pod) error {
	w.mu.Lock()
	launched := maps.Clone(w.launched)
	w.mu.Unlock()
	for _, pod := range pods {
		if pod.Reason != observe.ReasonNotCreated {
			continue
		}
		for _, unit := range launched[pod.Batch] {
			object, err := unit.Object()
			if err == nil {
				err = w.about(object, rest.Interface.Get).Name(unit.Name).Do(ctx).Error()
			}
			if apierrors.IsNotFound(err) {
				return fmt.Errorf("the controller of batch %s was deleted during the trial, and not by the scenario", pod.Batch)
			}
		}
		delete(launched, pod.Batch)
	}
	return nil
}

// lastExcuse passes over a failure that its controller has since got past.
func lastExcuse(batch string, events []corev1.Event) (excuse string) {
	for _, e := range events {
		// A controller's name is its batch's, perhaps with a suffix.
		if e.Reason != "FailedCreate" || !strings.HasPrefix(e.InvolvedObject.Name+"-", batch+"-") {
			continue
		}
		overcame := func(later corev1.Event) bool {
			return later.Reason == "SuccessfulCreate" && later.InvolvedObject.UID == e.InvolvedObject.UID &&
				later.LastTimestamp.After(e.LastTimestamp.Time)
		}
		if !slices.ContainsFunc(events, overcame) {
			excuse = e.Message
		}
	}
	return excuse
}
