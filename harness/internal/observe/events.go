package observe

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/retry"
)

// particulars matches the parts of a message that differ from pod to pod.
var particulars = regexp.MustCompile(`"[^"]*"|\[[^\]]*\]?`)

// beforeStart matches the gist of a warning that ends when the pod starts.
var beforeStart = regexp.MustCompile(`^Failed(Scheduling|AttachVolume|Mount|CreatePodSandBox):`)

// Events collects events as they come, since the API server drops them after an
// hour. It is safe for concurrent use.
type Events struct {
	client     kubernetes.Interface
	namespaces []string
	// Relevant, if set before Follow, picks the events to keep.
	Relevant func(corev1.Event) bool

	mu    sync.Mutex
	byUID map[types.UID]corev1.Event
	// warnings sums the counts of pods' warnings by their gist.
	warnings map[string]int32
}

// NewEvents returns a collector for the namespaces. The empty name means all namespaces.
func NewEvents(client kubernetes.Interface, namespaces []string) *Events {
	return &Events{
		client: client, namespaces: namespaces, byUID: map[types.UID]corev1.Event{}, warnings: map[string]int32{},
	}
}

// Follow collects events until ctx ends.
func (e *Events) Follow(ctx context.Context) {
	var running sync.WaitGroup
	for _, namespace := range e.namespaces {
		add := func(event *corev1.Event, _ watch.EventType) { e.add(*event) }
		running.Go(func() { watchUntimed(ctx, e.client.CoreV1().Events(namespace).Watch, metav1.ListOptions{}, add) })
	}
	running.Wait()
}

func (e *Events) add(event corev1.Event) {
	if e.Relevant != nil && !e.Relevant(event) {
		return
	}
	event.ManagedFields = nil
	e.mu.Lock()
	defer e.mu.Unlock()
	if old, known := e.byUID[event.UID]; known && isPodWarning(old) {
		e.warnings[gist(old)] -= max(old.Count, 1)
	}
	e.byUID[event.UID] = event
	if isPodWarning(event) {
		e.warnings[gist(event)] += max(event.Count, 1)
	}
}

func isPodWarning(event corev1.Event) bool {
	return event.Type == corev1.EventTypeWarning && event.InvolvedObject.Kind == "Pod"
}

// gist returns an event's reason and message, without the names in it.
func gist(event corev1.Event) string {
	message := strings.TrimPrefix(event.Message, "(combined from similar events): ")
	// The kubelet puts the cause after the name of the volume.
	if _, cause, found := strings.Cut(message, `" : `); found {
		message = cause
	}
	return event.Reason + ": " + particulars.ReplaceAllString(message, "…")
}

// Warning returns the gist of the most frequent warning about a pod, if there is one.
// Once all pods have started, it leaves out the warnings about their start.
func (e *Events) Warning(pods Summary) string {
	e.mu.Lock()
	defer e.mu.Unlock()
	var commonest string
	var most int32
	for warning, n := range e.warnings {
		if pods.Started == pods.Pods && beforeStart.MatchString(warning) {
			continue
		}
		if n > most || n == most && warning < commonest {
			commonest, most = warning, n
		}
	}
	return commonest
}

// Complete adds what the watch may have missed.
func (e *Events) Complete(ctx context.Context) error {
	for _, namespace := range e.namespaces {
		list, add := e.client.CoreV1().Events(namespace).List, func(event *corev1.Event) { e.add(*event) }
		if _, err := listAll(ctx, new(Outages), list, metav1.ListOptions{}, add); err != nil {
			return err
		}
	}
	return nil
}

// Any reports whether one of the events so far matches.
func (e *Events) Any(matches func(corev1.Event) bool) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, event := range e.byUID {
		if matches(event) {
			return true
		}
	}
	return false
}

// All returns the events so far, oldest first.
func (e *Events) All() []corev1.Event {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.byUID), func(a, b corev1.Event) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
}

// watchUntimed watches objects that are not timed, until ctx ends. After a break it starts again
// from the current state. It reports no error, because a caller that needs the final state reads
// it again at the end.
func watchUntimed[T metav1.Object](ctx context.Context,
	open func(context.Context, metav1.ListOptions) (watch.Interface, error),
	options metav1.ListOptions, seen func(T, watch.EventType),
) {
	for {
		events, err := open(ctx, options)
		if err == nil {
			for event := range events.ResultChan() {
				if object, ok := event.Object.(T); ok {
					seen(object, event.Type)
				}
			}
			events.Stop()
		} else if !retry.Transient(err) {
			return
		}
		if retry.Sleep(ctx, 2*time.Second) != nil {
			return
		}
	}
}
