package kopf

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/retry"
)

const (
	// batchWindow is how long a pod must be quiet before its newest state is handled.
	batchWindow = 100 * time.Millisecond
	idleTimeout = 5 * time.Second
	maxThrottle = 610 * time.Second
)

// A change is a watch event.
type change struct {
	pod  *corev1.Pod
	gone bool
}

// An inbox holds the newest change that a pod's worker has not taken yet.
type inbox struct {
	newest  change // guarded by Operator.mu
	arrived chan struct{}
}

// deliver hands a change to its pod's worker, and starts one if there is none.
func (o *Operator) deliver(ctx context.Context, c change) {
	if !o.config.Match(c.pod) {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	uid := c.pod.UID
	box, working := o.inboxes[uid]
	if !working {
		box = &inbox{arrived: make(chan struct{}, 1)}
		o.inboxes[uid] = box
		o.queue = append(o.queue, uid)
	}
	box.newest = c
	box.signal()
	o.startWorkers(ctx)
}

// startWorkers must be called with the lock held. A worker keeps its place while its handlers
// wait to be retried, so the pods in the queue may wait for ever.
func (o *Operator) startWorkers(ctx context.Context) {
	for limit := o.config.WorkerLimit; len(o.queue) > 0 && (limit == 0 || len(o.inboxes)-len(o.queue) < limit); {
		uid, box := o.queue[0], o.inboxes[o.queue[0]]
		o.queue = o.queue[1:]
		o.workers.Go(func() { o.work(ctx, uid, box) })
	}
}

// work handles one pod's changes strictly in turn, so a handler that does not
// return stops all further handling of its pod.
func (o *Operator) work(ctx context.Context, uid types.UID, box *inbox) {
	throttle, next := time.Second, time.Second
	for {
		c, ok := o.take(ctx, uid, box)
		if !ok {
			return
		}
		err := o.process(ctx, c, box)
		if err == nil || ctx.Err() != nil {
			throttle, next = time.Second, time.Second
			continue
		}
		log := Logger{journal: o.log}
		log.Errorf("Throttling for %.0f seconds due to an unexpected error: %v", throttle.Seconds(), err)
		if retry.Sleep(ctx, throttle) != nil {
			return
		}
		log.Infof("Throttling is over. Switching back to normal operations.")
		throttle, next = next, min(throttle+next, maxThrottle)
	}
}

// take returns the last change of the next burst. If no change comes, it removes the inbox.
func (o *Operator) take(ctx context.Context, uid types.UID, box *inbox) (change, bool) {
	if box.await(ctx, idleTimeout) {
		for box.await(ctx, batchWindow) {
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	c := box.newest
	box.newest = change{}
	select {
	case <-box.arrived:
	default:
	}
	if c.pod == nil || ctx.Err() != nil {
		delete(o.inboxes, uid)
		o.startWorkers(ctx)
		return change{}, false
	}
	return c, true
}

// signal says that a change has arrived, unless an earlier signal is still waiting.
func (b *inbox) signal() {
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

// await reports whether a change arrives within d.
func (b *inbox) await(ctx context.Context, d time.Duration) bool {
	select {
	case <-b.arrived:
		return true
	case <-time.After(d):
	case <-ctx.Done():
	}
	return false
}

// interrupted is like await, but leaves the change to be taken.
func (b *inbox) interrupted(ctx context.Context, d time.Duration) bool {
	if !b.await(ctx, d) {
		return false
	}
	b.signal()
	return true
}
