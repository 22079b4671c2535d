package retry

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestDo(t *testing.T) {
	for name, test := range map[string]struct {
		err         error
		failures    int
		fails       bool
		least, most time.Duration
	}{
		"a considered answer stands": {err: apierrors.NewBadRequest("no"), failures: 1, fails: true},
		"a server error passes":      {err: apierrors.NewInternalError(errors.New("etcd")), failures: 3, most: time.Second},
		"Retry-After is honoured":    {err: apierrors.NewTooManyRequests("busy", 4), failures: 2, least: 8 * time.Second, most: 8 * time.Second},
		"failing has a limit":        {err: errors.New("connection refused"), failures: 1000, fails: true, least: Limit - time.Second, most: Limit},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				begun, left := time.Now(), test.failures
				err := Do(t.Context(), func(context.Context) error {
					if left--; left < 0 {
						return nil
					}
					return test.err
				})
				if took := time.Since(begun); (err != nil) != test.fails || took < test.least || took > test.most {
					t.Errorf("got %v after %s", err, took)
				}
			})
		})
	}
}
