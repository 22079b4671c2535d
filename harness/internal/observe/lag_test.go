package observe

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/results"
)

func TestNewsThatAStallHeldUpIsARange(t *testing.T) {
	event := func(stamped, arrived int, changes ...change) update {
		return update{at: at(arrived), pod: podWith("1", append(changes, version("1"), func(p *corev1.Pod) {
			p.ManagedFields = []metav1.ManagedFieldsEntry{{Time: new(metav1.NewTime(at(stamped)))}}
		})...)}
	}
	held := map[string]results.Range{"started": {Low: 4, High: 12}, "ready": {Low: 4, High: 12}}
	for name, test := range map[string]struct {
		events     []update
		slowWrites bool
		want       map[string]results.Range
	}{
		"prompt, but for the stamps' steps": {events: []update{event(0, 0), event(5, 6, ready)}},
		"a stall":                           {events: []update{event(0, 0), event(5, 12, ready)}, want: held},
		"a fault that delays writes":        {events: []update{event(0, 0), event(5, 12, ready)}, slowWrites: true},
		"clocks that disagree":              {events: []update{event(-60, 0), event(-55, 5, ready)}},
		"writes that leave no stamp": {
			events: []update{event(0, 0), event(0, 30, scheduled), event(0, 40, terminating)},
		},
		"a stall from the first news on": {
			events: []update{event(0, 10), event(15, 15, ready)},
			want: map[string]results.Range{
				"admitted": {Low: 0, High: 10}, "started": {Low: 5, High: 16}, "ready": {Low: 5, High: 16},
			},
		},
	} {
		pods := batchOf(1, false)
		pods.SlowWrites = test.slowWrites
		for _, n := range test.events {
			pods.record(n)
		}
		if diff := cmp.Diff(test.want, pods.Results(epoch, at(60), results.OutcomeTimeout)[0].Ranges); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
