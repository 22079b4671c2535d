package observe

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

func TestLag(t *testing.T) {
	type event struct {
		kind             watch.EventType
		stamped, arrived int64 // in milliseconds
		timed            bool
	}
	created := event{watch.Added, 0, 100, true}
	for name, test := range map[string]struct {
		events []event
		want   time.Duration
	}{
		"prompt, but for the stamps' steps": {[]event{created, {watch.Modified, 5000, 5990, true}}, 0},
		"a stall":                           {[]event{created, {watch.Modified, 5000, 9500, true}}, 6 * time.Second},
		"a stall that held up no time":      {[]event{created, {watch.Modified, 5000, 9500, false}}, 0},
		"clocks that disagree":              {[]event{{watch.Added, 0, 60_100, true}, {watch.Modified, 5000, 65_100, true}}, 0},
		"a write that leaves no stamp":      {[]event{created, {watch.Modified, 1000, 1100, false}, {watch.Modified, 1000, 30_000, true}}, 0},
		"a pod older than the watch":        {[]event{{watch.Modified, 0, 60_000, true}, {watch.Modified, 61_000, 61_100, true}}, 0},
	} {
		var l lag
		for _, e := range test.events {
			stamp := metav1.NewTime(time.UnixMilli(e.stamped))
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ManagedFields: []metav1.ManagedFieldsEntry{{Time: &stamp}}}}
			l.add(e.kind, pod, time.UnixMilli(e.arrived), e.timed)
		}
		if got := l.bound(); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
