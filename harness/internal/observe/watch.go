package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/kubernetes"
)

const (
	// catchUpLimit is how long the watch may take to catch up with a list.
	catchUpLimit = 15 * time.Second
	pageSize     = 500
)

// A Watch feeds Pods from the API server.
type Watch struct {
	streams []*stream
	stop    context.CancelFunc
	running sync.WaitGroup
	// ignored counts the selected pods that were older than the watch.
	ignored int
}

// WatchPods returns once no change in the namespaces can be missed. The empty name means all
// namespaces. If a pod's time ever cannot be known, it calls fail.
func WatchPods(ctx context.Context, client kubernetes.Interface, namespaces []string, pods *Pods,
	outages *Outages, fail func(error),
) (*Watch, error) {
	ctx, stop := context.WithCancel(ctx)
	w := &Watch{stop: stop}
	for _, namespace := range namespaces {
		api := client.CoreV1().Pods(namespace)
		s := &stream{api: api, namespace: namespace, pods: pods, outages: outages, heard: time.Now()}
		old, version, err := s.list(ctx)
		if err != nil {
			w.Stop()
			return nil, fmt.Errorf("listing pods: %w", err)
		}
		w.ignored += pods.ignore(old)
		s.version = version
		events, err := s.open(ctx)
		if err != nil {
			w.Stop()
			return nil, fmt.Errorf("watching pods: %w", err)
		}
		w.streams = append(w.streams, s)
		w.running.Go(func() {
			if err := s.follow(ctx, events); ctx.Err() == nil {
				fail(err)
			}
		})
	}
	return w, nil
}

// Stop ends the watch, and returns notes on the limits of its times.
func (w *Watch) Stop() (notes []string) {
	w.stop()
	w.running.Wait()
	if w.ignored > 0 {
		const old = "%d of the pods that a selector matches existed before the trial, and were not timed"
		notes = append(notes, fmt.Sprintf(old, w.ignored))
	}
	if slices.ContainsFunc(w.streams, func(s *stream) bool { return s.cut }) {
		notes = append(notes, "the pod watch was interrupted and lost no events; delayed times are given as ranges")
	}
	return notes
}

// Sync returns once the watch has delivered all that the API server knew when
// Sync was called. Without it, a watch that went silent would look like pods
// that never started.
func (w *Watch) Sync(ctx context.Context) error {
	for _, s := range w.streams {
		asked := time.Now()
		listed, _, err := s.list(ctx)
		if err != nil {
			return fmt.Errorf("listing pods to check the watch: %w", err)
		}
		catchUp, cancel := context.WithTimeout(ctx, catchUpLimit)
		err = s.pods.await(catchUp, func() bool {
			return !slices.ContainsFunc(listed, s.pods.behind) && len(s.pods.vanished(s.namespace, listed, asked)) == 0
		})
		cancel()
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return fmt.Errorf("the pod watch is more than %s behind the API server", catchUpLimit)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// behind reports whether pod is newer than what the watch has delivered.
func (p *Pods) behind(pod corev1.Pod) bool {
	t, known := p.byUID[pod.UID]
	return !known || !t.old && !notAfter(pod.ResourceVersion, t.version)
}

// vanished returns the timed pods that are missing from a list, although they existed
// before the list was requested and the watch has not reported their deletion.
func (p *Pods) vanished(namespace string, listed []corev1.Pod, asked time.Time) (uids []types.UID) {
	present := make(map[types.UID]bool, len(listed))
	for i := range listed {
		present[listed[i].UID] = true
	}
	for uid, t := range p.byUID {
		inScope := namespace == metav1.NamespaceAll || t.Namespace == namespace
		if t.batch != "" && inScope && t.deleted.IsZero() && t.created.Before(asked) && !present[uid] {
			uids = append(uids, uid)
		}
	}
	return uids
}

// notAfter reports whether resource version a is known to be b or older.
func notAfter(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return a == b || err == nil && order <= 0
}

// A page is a part of a list of objects.
type page interface {
	runtime.Object
	metav1.ListInterface
}

// listAll visits the objects of every page, and returns the list's resource version.
func listAll[T runtime.Object, P page](ctx context.Context, outages *Outages,
	list func(context.Context, metav1.ListOptions) (P, error), options metav1.ListOptions, visit func(T),
) (version string, err error) {
	for options.Limit = pageSize; ; {
		var p P
		err := outages.Retry(ctx, func(ctx context.Context) (err error) {
			p, err = list(ctx, options)
			return err
		})
		if err != nil {
			return "", err
		}
		err = meta.EachListItem(p, func(o runtime.Object) error { visit(o.(T)); return nil })
		if options.Continue = p.GetContinue(); err != nil || options.Continue == "" {
			return p.GetResourceVersion(), err
		}
	}
}
