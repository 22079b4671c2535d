package kopf

import (
	"context"
	"errors"
	"fmt"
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
	// The delay is spent here, without taking a thread. Any event ends it early.
	if due.IsZero() || box.interrupted(ctx, min(time.Until(due), keepAlive)) {
		return nil
	}
	p.touch()
	return o.apply(ctx, pod, p)
}

// advance does the next step for a pod. It returns when the pod needs another step,
// or the zero time if it needs none.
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

// A Handler is a synchronous function that takes a thread for as long as it runs.
type Handler struct {
	ID string
	// Func's context ends only with the operator: nothing can cancel one handler.
	Func func(context.Context, *Call) error
}

// A Call is one invocation of a handler.
type Call struct {
	Handler string
	// Pod is the pod as last seen. kopf writes back its whole list of
	// finalizers, so a handler that removes one must remove it here too.
	Pod *corev1.Pod
	Log Logger
	*thread
}

// A TemporaryError has its handler called again after Delay.
type TemporaryError struct {
	Message string
	Delay   time.Duration
}

func (e *TemporaryError) Error() string { return e.Message }

// Temporary returns a *TemporaryError.
func Temporary(delay time.Duration, format string, args ...any) error {
	return &TemporaryError{Message: fmt.Sprintf(format, args...), Delay: delay}
}

// invoke runs a handler once a thread is free, and logs the outcome. It returns
// the handler's failure, if any; an error means that the operator has ended.
func (o *Operator) invoke(ctx context.Context, h Handler, pod *corev1.Pod, log Logger) (*TemporaryError, error) {
	var failure error
	o.threads.run(ctx, func(t *thread) {
		defer t.Enter(h.ID)()
		failure = h.Func(ctx, &Call{Handler: h.ID, Pod: pod, Log: log, thread: t})
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if failure == nil {
		log.Infof("Handler '%s' succeeded.", h.ID)
		return nil, nil
	}
	if temporary, ok := errors.AsType[*TemporaryError](failure); ok {
		log.Errorf("Handler '%s' failed temporarily: %s", h.ID, temporary.Message)
		return temporary, nil
	}
	next := "retry"
	if h.ID == o.config.OnEvent.ID {
		next = "ignore"
	}
	log.Errorf("Handler '%s' failed with an exception. Will %s.\n%v", h.ID, next, failure)
	return &TemporaryError{Message: failure.Error(), Delay: o.config.Backoff}, nil
}
