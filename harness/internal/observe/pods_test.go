package observe

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
)

var epoch = time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)

func at(seconds int) time.Time { return epoch.Add(time.Duration(seconds) * time.Second) }

type change func(*corev1.Pod)

func podWith(uid string, changes ...change) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: types.UID(uid), CreationTimestamp: metav1.NewTime(epoch)},
		Spec:       corev1.PodSpec{Containers: make([]corev1.Container, 1)},
	}
	for _, apply := range changes {
		apply(pod)
	}
	return pod
}

func scheduled(p *corev1.Pod)   { p.Spec.NodeName = "node" }
func terminating(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(epoch)) }
func succeeded(p *corev1.Pod)   { p.Status.Phase = corev1.PodSucceeded }

func holds(kind corev1.PodConditionType) change {
	return func(p *corev1.Pod) {
		p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue})
	}
}

func container(state corev1.ContainerState) change {
	return func(p *corev1.Pod) {
		p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, corev1.ContainerStatus{State: state})
	}
}

var (
	ready   = holds(corev1.PodReady)
	running = container(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(at(2))}})
)

func batchOf(pods int, replaced bool) *Pods {
	p := NewPods([]Batch{{Name: "b", Pods: pods, Selector: labels.Everything(), Replaced: replaced}})
	p.Expect("b", "", pods, epoch)
	return p
}

func TestTimeline(t *testing.T) {
	gated := func(p *corev1.Pod) { p.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "gate"}} }
	initRunning := func(p *corev1.Pod) {
		p.Status.InitContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	}
	sidecar := func(p *corev1.Pod) { p.Spec.Containers = make([]corev1.Container, 2) }
	waiting := container(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}})
	startError := container(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "StartError", ExitCode: 128, StartedAt: metav1.Unix(0, 0)}})
	completed := func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, Reason: "PodCompleted"}}
	}

	// The pod is created at 1 s and changes each second. The trial ends at 11 s.
	for name, test := range map[string]struct {
		states [][]change
		want   results.Pod
	}{
		"each time is that of the first sight": {
			[][]change{{gated}, {scheduled}, {scheduled, holds(corev1.PodReadyToStartContainers)}, {scheduled, running},
				{scheduled, running, holds("gate")}, {scheduled, running, ready}, {scheduled}, {scheduled, running, ready}},
			results.Pod{Node: "node", Scheduled: new(1.0), SandboxReady: new(2.0), Started: new(3.0), RuntimeStarted: new(2.0),
				Gates: []results.Gate{{Type: "gate", Opened: new(4.0)}}, Ready: new(5.0), ReadyFlips: new(1), Outcome: results.OutcomeReady},
		},
		"one container of two is no start": {
			[][]change{{sidecar, running, waiting}},
			results.Pod{Outcome: results.OutcomeTimeout, Reason: "ErrImagePull"},
		},
		"a container that could not be run is no start": {
			[][]change{{startError}},
			results.Pod{Outcome: results.OutcomeTimeout, Reason: "StartError"},
		},
		"a job that finishes between two reports is ready": {
			[][]change{{}, {succeeded}},
			results.Pod{Started: new(1.0), Ready: new(1.0), Outcome: results.OutcomeReady},
		},
		"finishing is no flip, though the phase comes late": {
			[][]change{{}, {ready}, {completed}, {completed, succeeded}},
			results.Pod{Started: new(1.0), Ready: new(1.0), Outcome: results.OutcomeReady},
		},
		"exiting on deletion is not being ready": {
			[][]change{{waiting}, {terminating, succeeded}},
			results.Pod{Terminating: new(1.0), Outcome: results.OutcomeDeleted, Reason: "ErrImagePull"},
		},
		"init containers": {
			[][]change{{}, {initRunning}, {initRunning, holds(corev1.PodInitialized)}},
			results.Pod{InitStarted: new(1.0), Initialized: new(2.0), Outcome: results.OutcomeTimeout},
		},
		"news after the end is left out": {
			append(make([][]change, 11), []change{ready}),
			results.Pod{Outcome: results.OutcomeTimeout},
		},
	} {
		t.Run(name, func(t *testing.T) {
			pods := batchOf(1, false)
			for i, state := range test.states {
				pods.record(update{pod: podWith("1", state...), at: at(1 + i)})
			}
			want := test.want
			want.Namespace, want.Name, want.UID, want.Batch, want.Created, want.ObservedFor = "ns", "p", "1", "b", 1, 10
			want.Due, want.Restarts = new(0.0), new(0)
			// A pod that is still to start may yet do anything.
			want.MoreFlips = want.Outcome == results.OutcomeTimeout
			want.MoreRestarts = want.MoreFlips
			if want.ReadyFlips == nil {
				want.ReadyFlips = new(0)
			}
			if diff := cmp.Diff([]results.Pod{want}, pods.Results(epoch, at(11), results.OutcomeTimeout)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestRestartsCountUntilTheEnd(t *testing.T) {
	pods := batchOf(1, false)
	for i, count := range []int32{0, 2, 1, 3} {
		restarted := func(p *corev1.Pod) { p.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: count}} }
		pods.record(update{pod: podWith("1", restarted), at: at(i)})
	}
	for end, want := range []int{0, 2, 2, 3} {
		if got := *pods.Results(epoch, at(end), results.OutcomeTimeout)[0].Restarts; got != want {
			t.Errorf("by %d s: got %d restarts, want %d", end, got, want)
		}
	}
}

func TestRecreatedPodDoesNotHideBehindTheFirst(t *testing.T) {
	pods := batchOf(1, true)
	summarize := func() (s []string) {
		for _, p := range pods.Results(epoch, at(20), results.OutcomeTimeout) {
			s = append(s, fmt.Sprintf("%s/%s %s from %v for %v", p.Name, p.UID, p.Outcome, p.Created, p.ObservedFor))
		}
		return s
	}
	pods.record(update{pod: podWith("1", ready), at: at(1)})
	pods.record(update{pod: podWith("1", terminating), at: at(5)})
	if diff := cmp.Diff([]string{"p/1 ready from 1 for 19", "b-missing-0/ timeout from 5 for 15"}, summarize()); diff != "" {
		t.Errorf("while the replacement is owed (-want +got):\n%s", diff)
	}
	pods.record(update{pod: podWith("1"), gone: true, at: at(6)})
	pods.record(update{pod: podWith("2"), at: at(7)})
	if diff := cmp.Diff([]string{"p/1 ready from 1 for 5", "p/2 timeout from 7 for 13"}, summarize()); diff != "" {
		t.Errorf("once it has come (-want +got):\n%s", diff)
	}
	if got, want := pods.Summary(), (Summary{Pods: 2, Started: 1, Ready: 1, Waiting: 1, Newest: at(7)}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAReplacementIsDueWhenItsPredecessorLeaves(t *testing.T) {
	pods := batchOf(1, true)
	pods.record(update{pod: podWith("1", ready), at: at(8)})
	pods.record(update{pod: podWith("1", terminating), at: at(10)})
	pods.record(update{pod: podWith("2"), at: at(13)})
	if got := pods.Results(epoch, at(20), results.OutcomeTimeout); *got[0].Due != 0 || *got[1].Due != 10 {
		t.Errorf("the pods were due at %v and %v, want 0 and 10", *got[0].Due, *got[1].Due)
	}
}

func TestAJobOwesNoPodForOneThatItCountsAsDone(t *testing.T) {
	uncounted := func(p *corev1.Pod) { p.Finalizers = []string{"batch.kubernetes.io/job-tracking"} }
	for want, last := range map[int]*corev1.Pod{1: podWith("1", terminating, succeeded, uncounted), 2: podWith("1", terminating, succeeded)} {
		pods := batchOf(1, true)
		pods.record(update{pod: podWith("1", ready), at: at(1)})
		pods.record(update{pod: last, at: at(2)})
		if got := pods.Results(epoch, at(5), results.OutcomeTimeout); len(got) != want {
			t.Errorf("got %+v, want %d pods", got, want)
		}
	}
}

func TestNewsThatAnOutageHeldUpIsARange(t *testing.T) {
	pods := batchOf(2, false)
	pods.record(update{pod: podWith("1", running), at: at(1)})
	pods.record(update{pod: podWith("1", running, ready), at: at(9), since: at(3)})
	pods.record(update{pod: podWith("2"), at: at(9), since: at(3)})
	pods.record(update{pod: podWith("2", ready), at: at(11)})
	got := pods.Results(epoch, at(20), results.OutcomeTimeout)
	want := []map[string]results.Range{
		{"ready": {Low: 2, High: 8}},
		{"admitted": {Low: 3, High: 9}, "started": {Low: 2, High: 8}, "ready": {Low: 2, High: 8}},
	}
	if diff := cmp.Diff(want, []map[string]results.Range{got[0].Ranges, got[1].Ranges}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPodsOlderThanTheWatchAreNotTimed(t *testing.T) {
	pods := batchOf(1, false)
	if n := pods.ignore([]corev1.Pod{*podWith("old")}); n != 1 {
		t.Errorf("ignored %d selected pods, want 1", n)
	}
	pods.record(update{pod: podWith("old", ready), at: at(1)})
	if got := pods.Results(epoch, at(5), results.OutcomeTimeout); len(got) != 1 || got[0].Reason != ReasonNotCreated {
		t.Errorf("got %+v, want one missing pod", got)
	}
}

func TestLabelAddedLaterKeepsEarlierTimes(t *testing.T) {
	pods := NewPods([]Batch{{Name: "b", Pods: 1, Selector: labels.SelectorFromSet(labels.Set{"role": "primary"})}})
	pods.record(update{pod: podWith("1"), at: at(1)})
	pods.record(update{pod: podWith("1", ready), at: at(3)})
	pods.record(update{pod: podWith("1", ready, func(p *corev1.Pod) { p.Labels = map[string]string{"role": "primary"} }), at: at(9)})
	if got := pods.Results(epoch, at(10), results.OutcomeTimeout); len(got) != 1 || got[0].Created != 1 || *got[0].Ready != 2 {
		t.Errorf("got %+v, want a pod created at 1 s and ready after 2 s", got)
	}
}

// Whatever the watch delivers, no pod is lost and no time runs backwards.
func TestNoPodIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size, replaced := rapid.IntRange(1, 4).Draw(t, "size"), rapid.Bool().Draw(t, "replaced")
		pods, end := batchOf(size, replaced), rapid.IntRange(0, 30).Draw(t, "end")
		seen := map[string]bool{}
		for second := range rapid.IntRange(0, 30).Draw(t, "events") {
			uid := rapid.StringMatching("[a-f]").Draw(t, "uid")
			changes := rapid.SliceOfN(rapid.SampledFrom([]change{scheduled, running, ready, terminating}), 0, 3).Draw(t, "changes")
			pods.record(update{pod: podWith(uid, changes...), gone: rapid.IntRange(0, 9).Draw(t, "gone") == 0, at: at(second)})
			if second <= end {
				seen[uid] = true
			}
		}
		counted := 0
		for _, p := range pods.Results(epoch, at(end), results.OutcomeTimeout) {
			delete(seen, p.UID)
			if !replaced || p.Terminating == nil {
				counted++
			}
			if p.ObservedFor < 0 || (p.Ready != nil) != (p.Outcome == results.OutcomeReady) ||
				p.Ready != nil && (*p.Started > *p.Ready || *p.Ready > p.ObservedFor) {
				t.Errorf("inconsistent pod %+v", p)
			}
		}
		if len(seen) > 0 || counted < size {
			t.Errorf("lost pods %v, and accounted for %d of %d", seen, counted, size)
		}
	})
}
