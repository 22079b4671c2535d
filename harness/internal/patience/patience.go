// Package patience waits, and repeats the API requests that are worth repeating.
package patience

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// Limit is how long an API server may keep failing before it is given up on.
	Limit = 30 * time.Second
	// attemptLimit is above the API server's own limit of a minute.
	attemptLimit = 70 * time.Second
)

// Retry calls request until it succeeds, fails for good, or has failed for Limit.
func Retry(ctx context.Context, request func(context.Context) error) error {
	giveUp := time.Now().Add(Limit)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		attempt, cancel := context.WithTimeout(ctx, attemptLimit)
		err := request(attempt)
		cancel()
		if !Transient(err) || time.Now().After(giveUp) {
			return err
		}
		seconds, _ := apierrors.SuggestsClientDelay(err)
		if err := Sleep(ctx, min(max(pause, time.Duration(seconds)*time.Second), Limit)); err != nil {
			return err
		}
	}
}

// Transient reports whether err is anything but the server's considered answer.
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
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
