package kopf

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Finalizer keeps a pod until its Delete handlers are done.
const Finalizer = "kopf.zalando.org/KopfFinalizerMarker"

// keepAlive caps a worker's sleep.
const keepAlive = 10 * time.Minute

// process is one handling cycle: run what is due, write down the outcome, and
// arrange to be called again. The next cycle always comes from a watch event.
func (o *Operator) process(ctx context.Context, c change, box *inbox) error {
	pod := c.pod.DeepCopy()
	for _, h := range o.handlers(Event) {
		if _, err := o.invoke(ctx, h, pod, Logger{journal: o.log}); err != nil {
			return err
		}
	}
	if c.gone {
		return nil
	}
	var p patch
	due, err := o.advance(ctx, pod, &p)
	if err != nil {
		return err
	}
	if len(p.metadata) > 0 || len(p.status) > 0 {
		p.remove(pod, touchKey)
		return o.apply(ctx, pod, p)
	}
	// A delay is slept out here, on no thread. Any event cuts it short.
	if due.IsZero() || box.interrupted(ctx, min(time.Until(due), keepAlive)) {
		return nil
	}
	p.touch(time.Now())
	return o.apply(ctx, pod, p)
}

// advance takes a pod one step on, and returns when it next needs attention:
// the zero time if it needs none.
func (o *Operator) advance(ctx context.Context, pod *corev1.Pod, p *patch) (time.Time, error) {
	deleting, blocked := pod.DeletionTimestamp != nil, slices.Contains(pod.Finalizers, Finalizer)
	switch {
	case deleting && !blocked:
		return time.Time{}, nil
	case !blocked && len(o.handlers(Delete)) > 0:
		p.setFinalizers(append(pod.Finalizers, Finalizer))
		return time.Time{}, nil
	}

	essence, err := essenceOf(pod)
	if err != nil {
		return time.Time{}, err
	}
	handled, seenBefore := pod.Annotations[lastHandledKey]
	var cause Cause
	switch {
	case deleting:
		cause = Delete
	case !seenBefore:
		cause = Create
	case handled != essence:
		cause = Update
	default:
		return time.Time{}, nil
	}

	due, err := o.handle(ctx, cause, pod, p)
	if err != nil || !due.IsZero() {
		return due, err
	}
	if handled != essence {
		p.annotate(lastHandledKey, essence)
	}
	if deleting {
		p.setFinalizers(slices.DeleteFunc(pod.Finalizers, func(f string) bool { return f == Finalizer }))
	}
	return time.Time{}, nil
}

// handle runs one of a cause's handlers: of those that are due, the least
// tried. It returns when the next is due, or the zero time if all are done.
func (o *Operator) handle(ctx context.Context, cause Cause, pod *corev1.Pod, p *patch) (time.Time, error) {
	log := Logger{journal: o.log, subject: pod}
	o.supersede(cause, pod, p, log)
	handlers := o.handlers(cause)
	if len(handlers) == 0 {
		return time.Time{}, nil
	}

	now, chosen := time.Now(), -1
	records, stored := make([]progress, len(handlers)), make([]bool, len(handlers))
	for i, h := range handlers {
		if records[i], stored[i] = progressOf(pod, h.ID); !stored[i] {
			records[i] = progress{Started: timestamp{now}, Purpose: cause}
		}
		r := records[i]
		if !r.finished() && !r.Delayed.After(now) && (chosen < 0 || r.Retries < records[chosen].Retries) {
			chosen = i
		}
	}
	if chosen >= 0 {
		failure, err := o.invoke(ctx, handlers[chosen], pod, log)
		if err != nil {
			return time.Time{}, err
		}
		records[chosen].conclude(time.Now(), failure)
		stored[chosen] = false
	}

	count := tally(records)
	if count.left == 0 {
		log.Infof("%s is processed: %d succeeded; %d failed.", cause.noun(), count.succeeded, count.failed)
		for _, h := range handlers {
			p.purge(pod, h.ID)
		}
		return time.Time{}, nil
	}
	due := time.Now().Add(keepAlive)
	for i, r := range records {
		if !stored[i] {
			if err := p.store(handlers[i].ID, r); err != nil {
				return time.Time{}, err
			}
		}
		if at := cmp.Or(r.Delayed.Time, now); !r.finished() && at.Before(due) {
			due = at
		}
	}
	return due, nil
}

// supersede drops the progress of causes that a newer one has overtaken.
func (o *Operator) supersede(cause Cause, pod *corev1.Pod, p *patch, log Logger) {
	for _, old := range []Cause{Create, Update} {
		var records []progress
		for _, h := range o.handlers(old) {
			if r, ok := progressOf(pod, h.ID); ok && old != cause {
				records = append(records, r)
				p.purge(pod, h.ID)
			}
		}
		if count := tally(records); len(records) > 0 {
			log.Infof("%s is superseded by %s: %d succeeded; %d failed; %d left to the moment.",
				old.noun(), strings.ToLower(cause.noun()), count.succeeded, count.failed, count.left)
		}
	}
}
