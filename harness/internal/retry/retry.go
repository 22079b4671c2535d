// Package retry waits, and repeats the API requests that are worth repeating.
package retry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/cenkalti/backoff/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// Limit is how long Do keeps retrying a failing request.
	Limit = 30 * time.Second
	// attemptLimit is above the API server's own limit of a minute.
	attemptLimit = 70 * time.Second

	shortestPause, longestPause = 20 * time.Millisecond, time.Second
)

// Do calls request until it succeeds, fails permanently, or has failed for Limit.
func Do(ctx context.Context, request func(context.Context) error) error {
	var last error
	pauses := &backoff.ExponentialBackOff{InitialInterval: shortestPause, Multiplier: 2, MaxInterval: longestPause}
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		attempt, cancel := context.WithTimeout(ctx, attemptLimit)
		defer cancel()
		last = request(attempt)
		if !Transient(last) {
			return struct{}{}, backoff.Permanent(last)
		}
		if seconds, _ := apierrors.SuggestsClientDelay(last); seconds > 0 {
			return struct{}{}, backoff.RetryAfter(seconds)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(Limit))
	if err != nil && Transient(last) && ctx.Err() != nil {
		return ctx.Err()
	}
	return last
}

// Until repeats check until it succeeds, because errors are normal while a cluster starts. If ctx
// ends first, it returns the check's last error.
func Until(ctx context.Context, what string, check func(context.Context) error) error {
	var last error
	for began := time.Now(); ; {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil || last == nil {
			last = err
		}
		// On a busy machine, frequent polling would itself slow the start.
		pause := min(max(shortestPause, time.Since(began)/100), longestPause)
		if Sleep(ctx, pause) != nil {
			return fmt.Errorf("waiting for %s: %w", what, errors.Join(context.Cause(ctx), last))
		}
	}
}

// Transient reports whether a retry may help: the server did not answer, or answered with 429 or 5xx.
func Transient(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return err != nil
	}
	code := status.Status().Code
	return code == http.StatusTooManyRequests || code >= http.StatusInternalServerError
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
