package mysql

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/podstall/podstall/harness/podstate"
	"github.com/podstall/podstall/scenarios"
)

// runSidecarsIn opens the first gate of each pod in a namespace once its containers
// are ready. A real sidecar runs inside its pod, so this has a watch of its
// own, takes no lock, and keeps running while the operator is stuck or down.
func (m *Mock) runSidecarsIn(ctx context.Context, namespace string) error {
	var informing sync.WaitGroup
	defer informing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	changed := make(chan struct{}, 1)
	notify := func(any) {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(m.client.RESTClient(), "pods", namespace,
			func(options *metav1.ListOptions) { options.LabelSelector = scenarios.LabelDatabase }),
		ObjectType: &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: notify, UpdateFunc: func(_, pod any) { notify(pod) }, DeleteFunc: notify,
		},
	})
	informing.Go(func() { informer.RunWithContext(ctx) })

	// The cache lags behind our own patches.
	done := map[types.UID]bool{}
	retry := time.NewTicker(time.Second)
	defer retry.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
		case <-retry.C:
		}
		for _, pod := range m.due(store) {
			if done[pod.UID] {
				continue
			}
			err := openGate(ctx, m.client.Pods(namespace), pod, scenarios.GateConfigured)
			if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
				return fmt.Errorf("opening the gate of %s: %w", pod.Name, err)
			}
			done[pod.UID] = err == nil
		}
	}
}

// due returns the pods whose gate should be opened now.
func (m *Mock) due(store cache.Store) []*corev1.Pod {
	databases := map[database][]*corev1.Pod{}
	for _, object := range store.List() {
		if pod, ok := object.(*corev1.Pod); ok && managed(pod) {
			databases[databaseOf(pod)] = append(databases[databaseOf(pod)], pod)
			// Members may have joined before this process began, or through another operator.
			if pod.Annotations[membershipInfo] != "" {
				m.groups.add(pod)
			}
		}
	}
	var due []*corev1.Pod
	for _, siblings := range databases {
		for _, pod := range siblings {
			if pod.DeletionTimestamp == nil && podstate.Holds(pod, corev1.ContainersReady) &&
				!podstate.Holds(pod, scenarios.GateConfigured) && !m.fault.delays(pod, siblings) {
				due = append(due, pod)
			}
		}
	}
	return due
}
