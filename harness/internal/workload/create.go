package workload

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	batchv1beta1 "k8s.io/api/batch/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios/manifests"
)

// workers is how many requests are in flight. More would only queue in the server.
const workers = 32

// InParallel calls do for each item, and stops at the first error.
func InParallel[T any](ctx context.Context, items iter.Seq[T], do func(context.Context, T) error) error {
	return withWorkers(ctx, workers, items, do)
}

func withWorkers[T any](ctx context.Context, workers int, items iter.Seq[T], do func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	queue := make(chan T, workers)
	// A request needs a deep stack. Long-lived workers grow theirs only once.
	for range workers {
		group.Go(func() error {
			for item := range queue {
				if err := do(running, item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for item := range items {
		select {
		case queue <- item:
		case <-running.Done():
		}
		if running.Err() != nil {
			break
		}
	}
	close(queue)
	return cmp.Or(group.Wait(), ctx.Err())
}

func createAll[T manifests.Object](ctx context.Context, w *Workload, objects iter.Seq[T]) error {
	return InParallel(ctx, objects, func(ctx context.Context, object T) error {
		_, err := w.create(ctx, object)
		return err
	})
}

// about begins a request for the resource and the namespace of an object.
func (w *Workload) about(object manifests.Object, begin func(rest.Interface) *rest.Request) *rest.Request {
	kind := object.GetObjectKind().GroupVersionKind()
	api := w.client.CoreV1().RESTClient()
	switch kind.GroupVersion() {
	case appsv1.SchemeGroupVersion:
		api = w.client.AppsV1().RESTClient()
	case batchv1.SchemeGroupVersion:
		api = w.client.BatchV1().RESTClient()
	case batchv1beta1.SchemeGroupVersion:
		api = w.client.BatchV1beta1().RESTClient()
	}
	return begin(api).NamespaceIfScoped(object.GetNamespace(), object.GetNamespace() != "").
		Resource(strings.ToLower(kind.Kind) + "s")
}

// create returns the server's reply undecoded, as few callers need it. The
// reply holds an error if an attempt that seemed to fail had succeeded.
func (w *Workload) create(ctx context.Context, object manifests.Object) (reply rest.Result, err error) {
	// After a failure that was not a clear refusal, the object may exist.
	mayExist := false
	err = w.Outages.Retry(ctx, func(ctx context.Context) error {
		reply = w.about(object, rest.Interface.Post).Body(object).MaxRetries(0).Do(ctx)
		switch err := reply.Error(); {
		case mayExist && apierrors.IsAlreadyExists(err):
			return nil
		case apierrors.IsConflict(err):
			// Creates that count against one quota can conflict, and should be tried again.
			return apierrors.NewTooManyRequests(err.Error(), 0)
		default:
			mayExist = mayExist || !apierrors.IsTooManyRequests(err)
			return err
		}
	})
	if cronJob, ok := object.(*batchv1.CronJob); ok && apierrors.IsNotFound(err) {
		return w.createBeta(ctx, cronJob)
	}
	if err != nil {
		kind := object.GetObjectKind().GroupVersionKind().Kind
		return reply, AsRefusal(fmt.Errorf("creating %s %s: %w", kind, object.GetName(), err))
	}
	return reply, nil
}

// createBeta is for Kubernetes before 1.21, whose CronJob has the same fields in another API version.
func (w *Workload) createBeta(ctx context.Context, cronJob *batchv1.CronJob) (rest.Result, error) {
	var beta batchv1beta1.CronJob
	data, err := json.Marshal(cronJob)
	if err = cmp.Or(err, json.Unmarshal(data, &beta)); err != nil {
		return rest.Result{}, err
	}
	beta.APIVersion = batchv1beta1.SchemeGroupVersion.String()
	return w.create(ctx, &beta)
}

// AsRefusal turns an error into a refusal if the user can fix it by changing the scenario.
func AsRefusal(err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) ||
		apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsAlreadyExists(err) {
		return cluster.Refusal{Err: err}
	}
	return err
}
