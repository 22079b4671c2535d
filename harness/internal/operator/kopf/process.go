package kopf

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// finalizer keeps a pod until OnDelete has succeeded.
const finalizer = "kopf.zalando.org/KopfFinalizerMarker"

// keepAlive caps a worker's sleep.
const keepAlive = 10 * time.Minute

// A cause has one name in a progress record and another in the log.
type cause struct{ purpose, noun string }

var (
	creation = cause{"create", "Creation"}
	deletion = cause{"delete", "Deletion"}
)

// process is one handling cycle: run what is due, write down the outcome, and
// arrange to be called again. The next cycle always comes from a watch event.
func (o *Operator) process(ctx context.Context, c change, box *inbox) error {
	pod := c.pod.DeepCopy()
	if _, err := o.invoke(ctx, o.config.OnEvent, pod, Logger{journal: o.log}); err != nil || c.gone {
		return err
	}
	var p patch
	due, err := o.advance(ctx, pod, &p)
	if err != nil {
		return err
	}
	if !p.empty() {
		p.remove(pod, touchKey)
		return o.apply(ctx, pod, p)
	}
	// A delay is slept out here, on no thread. Any event cuts it short.
	if due.IsZero() || box.interrupted(ctx, min(time.Until(due), keepAlive)) {
		return nil
	}
	p.touch()
	return o.apply(ctx, pod, p)
}

// advance takes a pod one step on, and returns when it next needs attention:
// the zero time if it needs none.
func (o *Operator) advance(ctx context.Context, pod *corev1.Pod, p *patch) (due time.Time, err error) {
	deleting, blocked := pod.DeletionTimestamp != nil, slices.Contains(pod.Finalizers, finalizer)
	handled, created := pod.Annotations[lastHandledKey]
	switch {
	case deleting && !blocked:
		return due, nil
	case !blocked:
		p.Metadata.Finalizers = append(pod.Finalizers, finalizer)
		return due, nil
	case deleting:
		if _, unfinished := progressOf(pod, o.config.OnCreate.ID); unfinished {
			p.remove(pod, annotationPrefix+o.config.OnCreate.ID)
			Logger{o.log, pod}.Infof("Creation is superseded by deletion: 0 succeeded; 0 failed; 1 left to the moment.")
		}
		due, err = o.handle(ctx, deletion, o.config.OnDelete, pod, p)
	case !created:
		due, err = o.handle(ctx, creation, o.config.OnCreate, pod, p)
	}
	if err != nil || !due.IsZero() {
		return due, err
	}

	essence, err := essenceOf(pod)
	if handled != essence {
		p.annotate(lastHandledKey, &essence)
	}
	if deleting {
		p.Metadata.Finalizers = slices.DeleteFunc(pod.Finalizers, func(f string) bool { return f == finalizer })
	}
	return due, err
}

// handle runs a handler if it is due. It returns when it is due next, or the
// zero time once it has succeeded.
func (o *Operator) handle(ctx context.Context, why cause, h Handler, pod *corev1.Pod, p *patch) (time.Time, error) {
	record, stored := progressOf(pod, h.ID)
	if !stored {
		record = progress{Started: timestamp{time.Now()}, Purpose: why.purpose}
	}
	if record.Delayed.After(time.Now()) {
		return record.Delayed.Time, nil
	}
	log := Logger{o.log, pod}
	failure, err := o.invoke(ctx, h, pod, log)
	if err != nil {
		return time.Time{}, err
	}
	if failure == nil {
		log.Infof("%s is processed: 1 succeeded; 0 failed.", why.noun)
		p.remove(pod, annotationPrefix+h.ID)
		return time.Time{}, nil
	}
	record.Retries++
	record.Delayed, record.Message = timestamp{time.Now().Add(failure.Delay)}, failure.Message
	return record.Delayed.Time, p.store(h.ID, record)
}
