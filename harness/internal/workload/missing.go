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

// refused matches the API server's refusals. A controller's event keeps only their text.
var refused = regexp.MustCompile(`is forbidden|is invalid|denied (the )?request`)

// ExplainMissing gives each pod that was never created its controller's error as its message.
// It also returns those errors, as the creation of a bare pod would, because such a pod says
// nothing about how long pods take.
func ExplainMissing(pods []results.Pod, events []corev1.Event) (err error) {
	messages := map[string]string{}
	for i := range pods {
		pod := &pods[i]
		if pod.Reason != observe.ReasonNotCreated {
			continue
		}
		message, known := messages[pod.Batch]
		if !known {
			message = lastFailure(pod.Batch, events)
			messages[pod.Batch] = message
		}
		if message == "" {
			continue
		}
		pod.Message = message
		if !known {
			failure := fmt.Errorf("the controller of batch %s could not create its pods: %s", pod.Batch, message)
			if refused.MatchString(message) {
				failure = cluster.Refusal{Err: failure}
			}
			err = errors.Join(err, failure)
		}
	}
	return err
}

// AwaitRefusal returns the error of ExplainMissing once a controller has been refused a pod for as
// long as podstall would retry a request of its own. It ignores quotas, which may free up.
func AwaitRefusal(ctx context.Context, pods func() []results.Pod, events *observe.Events) error {
	lasting := func(e corev1.Event) bool {
		return e.Reason == "FailedCreate" && refused.MatchString(e.Message) && !strings.Contains(e.Message, "quota")
	}
	for retry.Sleep(ctx, refusalPause) == nil {
		if !events.Any(lasting) {
			continue
		}
		overdue := slices.DeleteFunc(pods(), func(p results.Pod) bool { return p.ObservedFor < retry.Limit.Seconds() })
		temporary := func(e corev1.Event) bool { return e.Reason == "FailedCreate" && !lasting(e) }
		if err := ExplainMissing(overdue, slices.DeleteFunc(events.All(), temporary)); err != nil {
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
				return fmt.Errorf("the controller of batch %s was deleted by something outside the scenario", pod.Batch)
			}
		}
		delete(launched, pod.Batch)
	}
	return nil
}

// lastFailure returns the last error of a batch's controller, unless it has created a pod since.
func lastFailure(batch string, events []corev1.Event) (message string) {
	for _, e := range events {
		// A controller's name is its batch's, perhaps with a suffix.
		if e.Reason != "FailedCreate" || !strings.HasPrefix(e.InvolvedObject.Name+"-", batch+"-") {
			continue
		}
		recovered := func(later corev1.Event) bool {
			return later.Reason == "SuccessfulCreate" && later.InvolvedObject.UID == e.InvolvedObject.UID &&
				later.LastTimestamp.After(e.LastTimestamp.Time)
		}
		if !slices.ContainsFunc(events, recovered) {
			message = e.Message
		}
	}
	return message
}
