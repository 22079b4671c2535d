package kopf

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
)

const (
	objectsLogger    = "kopf.objects"
	activitiesLogger = "kopf._core.engines.activities"
	watchingLogger   = "kopf._cogs.clients.watching"
	postingLogger    = "kopf._core.engines.posting"

	maxEventMessage = 1024
)

// A level has one name in the log and another as an Event's type.
type level struct{ name, eventType string }

var (
	levelInfo    = level{"INFO", "Normal"}
	levelWarning = level{"WARNING", "Warning"}
	levelError   = level{"ERROR", "Error"}
)

// A journal is the operator's log, and its queue of Events to post.
type journal struct {
	mu     sync.Mutex
	out    io.Writer
	events *workqueue.Typed[*corev1.Event]
}

func (j *journal) print(logger string, l level, message string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	now := time.Now().UTC().Format("2006-01-02 15:04:05,000")
	fmt.Fprintf(j.out, "[%s] %-20.20s [%-8s] %s\n", now, logger, l.name, message)
}

// A Logger writes lines about one pod. Without `kopf run`, as in the MySQL
// operator, the lines do not say which.
type Logger struct {
	journal *journal
	// subject, if set, also gets each line as an Event.
	subject *corev1.Pod
}

// Infof logs at INFO.
func (l Logger) Infof(format string, args ...any) { l.logf(levelInfo, format, args...) }

// Warningf logs at WARNING.
func (l Logger) Warningf(format string, args ...any) { l.logf(levelWarning, format, args...) }

// Errorf logs at ERROR.
func (l Logger) Errorf(format string, args ...any) { l.logf(levelError, format, args...) }

func (l Logger) logf(at level, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	l.journal.print(objectsLogger, at, message)
	if l.subject != nil {
		l.journal.events.Add(newEvent(l.subject, at, message))
	}
}

func newEvent(pod *corev1.Pod, l level, message string) *corev1.Event {
	if text := []rune(message); len(text) > maxEventMessage {
		message = string(text[:maxEventMessage/2-1]) + "..." + string(text[len(text)-maxEventMessage/2+2:])
	}
	now := time.Now()
	return &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, GenerateName: "kopf-event-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID,
		},
		Action:              "Action?",
		Type:                l.eventType,
		Reason:              "Logging",
		Message:             message,
		ReportingController: "kopf",
		ReportingInstance:   "dev",
		Source:              corev1.EventSource{Component: "kopf"},
		FirstTimestamp:      metav1.NewTime(now),
		LastTimestamp:       metav1.NewTime(now),
		EventTime:           metav1.NewMicroTime(now),
	}
}

// postEvents posts one Event at a time, and never merges similar ones.
func (j *journal) postEvents(ctx context.Context, client typedcorev1.EventsGetter) {
	context.AfterFunc(ctx, j.events.ShutDown)
	for {
		event, _ := j.events.Get()
		if ctx.Err() != nil {
			return
		}
		_, err := client.Events(event.Namespace).Create(ctx, event, metav1.CreateOptions{})
		if err != nil && ctx.Err() == nil {
			const failed = "Failed to post an event. Ignoring and continuing. Message: %v."
			j.print(postingLogger, levelWarning, fmt.Sprintf(failed, err))
		}
		j.events.Done(event)
	}
}
