package kopf

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/podstall/podstall/harness/internal/retry"
)

const reconnectBackoff = 100 * time.Millisecond

// watch feeds a namespace's pods to their workers. It resumes from the last
// version that it saw, and lists again only when the server has forgotten that.
func (o *Operator) watch(ctx context.Context, namespace string) error {
	var version string
	for {
		var err error
		if version == "" {
			version, err = o.list(ctx, namespace)
		}
		if err == nil {
			version, err = o.stream(ctx, namespace, version)
		}
		if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
			version = ""
		} else if err != nil {
			return fmt.Errorf("watching pods in %s: %w", namespace, err)
		}
		if err := retry.Sleep(ctx, reconnectBackoff); err != nil {
			return err
		}
	}
}

func (o *Operator) list(ctx context.Context, namespace string) (version string, err error) {
	list, err := request(ctx, o.log, watchingLogger, "GET pods", func() (*corev1.PodList, error) {
		return o.client.Pods(namespace).List(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return "", err
	}
	for i := range list.Items {
		o.deliver(ctx, change{pod: &list.Items[i]})
	}
	return list.ResourceVersion, nil
}

// stream follows one watch to its end, and returns the last version that it saw.
func (o *Operator) stream(ctx context.Context, namespace, version string) (string, error) {
	w, err := request(ctx, o.log, watchingLogger, "GET pods", func() (watch.Interface, error) {
		return o.client.Pods(namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: version})
	})
	if err != nil {
		return version, err
	}
	defer w.Stop()

	var timeout <-chan time.Time
	if o.config.WatchTimeout > 0 {
		timeout = time.After(o.config.WatchTimeout)
	}
	events := w.ResultChan()
	for {
		select {
		case <-ctx.Done():
			return version, ctx.Err()
		case <-timeout:
			return version, nil
		case event, open := <-events:
			if !open {
				return version, nil
			}
			pod, ok := event.Object.(*corev1.Pod)
			switch {
			case !ok:
				// client-go reports a broken connection as a server's error.
				if err := apierrors.FromObject(event.Object); !transient(err) {
					return version, err
				}
				return version, nil
			case o.config.Mute != nil && o.config.Mute(pod):
				events = nil
			default:
				version = pod.ResourceVersion
				o.deliver(ctx, change{pod: pod, gone: event.Type == watch.Deleted})
			}
		}
	}
}

// request repeats a request that the connection or the server failed.
func request[T any](ctx context.Context, log *journal, logger, what string, do func() (T, error)) (T, error) {
	backoffs := []time.Duration{1, 1, 2, 3, 5, 8, 13, 21}
	for attempt := 0; ; attempt++ {
		reply, err := do()
		if err == nil || ctx.Err() != nil || !transient(err) {
			return reply, err
		}
		failed := fmt.Sprintf("Request attempt #%d/%d failed", attempt+1, len(backoffs)+1)
		if attempt == len(backoffs) {
			log.print(logger, levelError, fmt.Sprintf("%s; escalating: %s -> %v", failed, what, err))
			return reply, err
		}
		log.print(logger, levelError, fmt.Sprintf("%s; will retry: %s -> %v", failed, what, err))
		if err := retry.Sleep(ctx, backoffs[attempt]*time.Second); err != nil {
			return reply, err
		}
	}
}

func transient(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return !answered || status.Status().Code >= 500
}
