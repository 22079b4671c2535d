package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/podstall/podstall/harness/internal/retry"
)

// tolerance is the longest break of the watch, outside an outage, that may delay a pod's time.
const tolerance = 500 * time.Millisecond

// A stream is one resumable watch. It is not an informer, because an informer queues events
// before their arrival can be timed, and hides a gap by listing again.
type stream struct {
	api       typedcorev1.PodInterface
	namespace string
	pods      *Pods
	outages   *Outages
	// version is where to resume.
	version string
	// heard is when the watch last proved to be alive. A connection can be dead
	// long before it closes, so a break counts from then.
	heard time.Time
	// cut is set once a break was tolerated.
	cut bool

	// Events up to the resource version horizon were delayed by a break of length gap.
	horizon string
	gap     time.Duration
	// blind is when that break began, if it was short or a declared outage caused
	// it. The times that it delayed are then ranges, and the trial stays valid.
	blind time.Time
}

// list drops the pods' volumes, which can be most of their size, unless their
// specs are to be kept.
func (s *stream) list(ctx context.Context) (pods []corev1.Pod, version string, err error) {
	version, err = listAll(ctx, s.outages, s.api.List, metav1.ListOptions{}, func(pod *corev1.Pod) {
		if !s.pods.KeepSpecs {
			pod.ManagedFields, pod.Spec.Volumes = nil, nil
			for i := range pod.Spec.Containers {
				c := &pod.Spec.Containers[i]
				c.VolumeMounts, c.Env, c.EnvFrom = nil, nil, nil
			}
		}
		pods = append(pods, *pod)
	})
	return pods, version, err
}

func (s *stream) open(ctx context.Context) (events watch.Interface, err error) {
	// The watch outlives the attempt, so it takes the outer context.
	err = s.outages.Retry(ctx, func(context.Context) (err error) {
		events, err = s.api.Watch(ctx, metav1.ListOptions{ResourceVersion: s.version, AllowWatchBookmarks: true})
		return err
	})
	return events, err
}

// follow records events until ctx ends, or until a pod's time cannot be known.
func (s *stream) follow(ctx context.Context, events watch.Interface) error {
	var failing time.Time
	for pause := time.Duration(0); ; pause = min(2*pause+10*time.Millisecond, time.Second) {
		opened := time.Now()
		err := s.drain(events)
		if errors.As(err, new(lateError)) {
			return err
		}
		// A watch that closes at once has not ended the break.
		if failing.IsZero() || time.Since(opened) > time.Second {
			failing, pause = time.Now(), 0
		} else if _, away := s.outages.serverDown(failing); away {
			failing = time.Now()
		}
		if time.Since(failing) > retry.Limit {
			return fmt.Errorf("the pod watch kept closing for %s: %w", retry.Limit, cmp.Or(err, io.EOF))
		}
		if err := retry.Sleep(ctx, pause); err != nil {
			return err
		}
		if events, err = s.resume(ctx, err); err != nil {
			return fmt.Errorf("the pod watch could not be resumed: %w", err)
		}
	}
}

// drain records events until the watch closes.
func (s *stream) drain(events watch.Interface) error {
	defer events.Stop()
	for event := range events.ResultChan() {
		now := time.Now()
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		s.version, s.heard = pod.ResourceVersion, now
		if event.Type == watch.Bookmark {
			continue
		}
		n := update{pod: pod, gone: event.Type == watch.Deleted, at: now}
		late := s.horizon != "" && notAfter(s.version, s.horizon)
		if late {
			n.since = s.blind
		}
		if timed := s.pods.record(n); timed && late && s.blind.IsZero() {
			return lateError{pod.Name, s.gap}
		}
	}
	return nil
}

// resume opens the watch again, after it closed with the error cause.
func (s *stream) resume(ctx context.Context, cause error) (events watch.Interface, err error) {
	broke := s.heard
	if err = cause; !expired(cause) {
		events, err = s.open(ctx)
	}
	if expired(err) {
		if err = s.relist(ctx); err == nil {
			events, err = s.open(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	s.blind = s.blindSince(broke)
	if time.Since(s.heard) <= tolerance && s.blind.IsZero() {
		s.blind, s.cut = s.heard, true
	}
	// A long break does no harm if nothing happened in it. The server's present
	// version separates the delayed events from those that follow.
	err = s.outages.Retry(ctx, func(ctx context.Context) error {
		now, err := s.api.List(ctx, metav1.ListOptions{Limit: 1})
		if err == nil {
			s.horizon, s.gap = now.ResourceVersion, time.Since(s.heard)
		}
		return err
	})
	if err != nil {
		events.Stop()
		return nil, err
	}
	return events, nil
}

// blindSince returns the time from which a declared outage may have hidden updates from the
// watch, or zero if there was no outage after the watch broke.
func (s *stream) blindSince(broke time.Time) time.Time {
	from, away := s.outages.serverDown(broke)
	if away && s.heard.After(from) {
		return s.heard
	}
	return from
}

// relist finds a new version to resume from when ours has expired, as it does when the server
// restarts. The events in between are lost, so relist fails unless they set no time or the
// outage was declared.
func (s *stream) relist(ctx context.Context) error {
	asked := time.Now()
	listed, version, err := s.list(ctx)
	if err != nil {
		return err
	}
	s.pods.mu.Lock()
	vanished := s.pods.vanished(s.namespace, listed, asked)
	s.pods.mu.Unlock()
	since, changed := s.blindSince(s.heard), false
	for i := range listed {
		changed = s.pods.record(update{pod: &listed[i], at: time.Now(), since: since, listed: true}) || changed
	}
	if since.IsZero() && (changed || len(vanished) > 0) {
		return errors.New("its resource version expired, and pods changed in the meantime at unknown times")
	}
	for _, uid := range vanished {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid}}
		s.pods.record(update{pod: pod, gone: true, at: time.Now(), since: since, listed: true})
	}
	s.version, s.heard = version, asked
	return nil
}

func expired(err error) bool { return apierrors.IsResourceExpired(err) || apierrors.IsGone(err) }

type lateError struct {
	pod string
	gap time.Duration
}

func (e lateError) Error() string {
	return fmt.Sprintf("the pod watch was down for up to %s, and pod %s changed in the meantime at an unknown time",
		e.gap.Round(time.Millisecond), e.pod)
}
