package kopf

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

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
