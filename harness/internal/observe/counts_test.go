package observe

import (
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Whatever happens to a pod, and whichever events the watch loses, each count
// is the true one or is marked as a lower bound.
func TestCountsAreExactOrLowerBounds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pods := batchOf(1, false)
		var flips, restarts, changed int
		var since time.Time
		isReady, missed, last := true, false, rapid.IntRange(0, 15).Draw(t, "events")
		for second := range last + 1 {
			if second > 0 && rapid.Bool().Draw(t, "toggles") {
				if isReady, changed = !isReady, second; !isReady {
					flips++
				}
			}
			restarts += rapid.IntRange(0, 1).Draw(t, "restarts")
			if second > 0 && second < last && rapid.Bool().Draw(t, "lost") {
				if missed = true; since.IsZero() {
					since = at(second - 1)
				}
				continue
			}
			pod := podWith("1", version(strconv.Itoa(second+1)))
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: int32(restarts)}}
			if isReady {
				ready(pod)
				pod.Status.Conditions[0].LastTransitionTime = metav1.NewTime(at(changed))
			}
			pods.record(update{pod: pod, at: at(second), since: since, listed: !since.IsZero()})
			since = time.Time{}
		}
		got := pods.Results(epoch, at(20), results.OutcomeTimeout)[0]
		if *got.ReadyFlips > flips || *got.ReadyFlips < min(flips, 1) || !got.MoreFlips && *got.ReadyFlips != flips {
			t.Errorf("got %d flips, more %t; there were %d", *got.ReadyFlips, got.MoreFlips, flips)
		}
		if *got.Restarts != restarts || got.MoreFlips != (missed || !isReady) || got.MoreRestarts == isReady {
			t.Errorf("got %+v with %d restarts; want %d", got, *got.Restarts, restarts)
		}
		if waiting := pods.Summary().Waiting > 0; (got.LostReady != nil) == isReady || waiting == isReady {
			t.Errorf("ready is %t, but lostReady is %v and waiting is %t", isReady, got.LostReady, waiting)
		}
	})
}

func TestWhatFollowsReadiness(t *testing.T) {
	failed := func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed }
	state := func(changes ...change) *corev1.Pod { return podWith("1", append(changes, version("2"))...) }
	for name, test := range map[string]struct {
		next                          update
		lost, moreFlips, moreRestarts bool
	}{
		"a list shows no change":       {next: update{pod: podWith("1", ready, version("1")), listed: true}},
		"a list shows a change":        {next: update{pod: state(ready), listed: true}, moreFlips: true},
		"a list lacks the pod":         {update{pod: state(), listed: true, gone: true}, false, true, true},
		"a replayed event":             {next: update{pod: state(ready), since: at(2)}},
		"it turns unready":             {update{pod: state()}, true, true, true},
		"it fails":                     {next: update{pod: state(failed)}, lost: true},
		"it completes":                 {next: update{pod: state(succeeded)}},
		"it is deleted":                {next: update{pod: state(terminating)}},
		"a flip after the end":         {next: update{pod: state(), at: at(11)}},
		"a flip held up until the end": {next: update{pod: state(), at: at(11), since: at(2)}, moreFlips: true},
	} {
		pods := batchOf(1, false)
		pods.record(update{pod: podWith("1", ready, version("1")), at: at(1)})
		test.next.at = latest(test.next.at, at(5))
		pods.record(test.next)
		got := pods.Results(epoch, at(10), results.OutcomeTimeout)[0]
		if (got.LostReady != nil) != test.lost || test.lost && *got.LostReady != 4 ||
			got.MoreFlips != test.moreFlips || got.MoreRestarts != test.moreRestarts {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestHowLongAReadyPodIsWatched(t *testing.T) {
	probe := &corev1.Probe{PeriodSeconds: 1, TimeoutSeconds: 10, FailureThreshold: 3}
	failing := Programs{Known: map[string]scenarios.Program{"": {Probe: scenarios.ProbeLiveness, PassAfter: scenarios.Never}}}
	exits := func(after time.Duration) Programs {
		return Programs{Known: map[string]scenarios.Program{"": {ExitAfter: new(scenarios.Duration(after))}}}
	}
	for name, test := range map[string]struct {
		container corev1.Container
		programs  Programs
		disturbed bool
		// brief and thorough are when the watch may end.
		brief, thorough int
	}{
		"a sleeper":             {},
		"a readiness probe":     {container: corev1.Container{ReadinessProbe: probe}, thorough: 9},
		"a disturbance at 20 s": {corev1.Container{ReadinessProbe: probe}, Programs{}, true, 29, 29},
		"a liveness probe":      {corev1.Container{LivenessProbe: probe}, Programs{}, false, 9, 9},
		"a probe that may hang": {corev1.Container{LivenessProbe: probe}, Programs{MayHang: true}, false, 36, 36},
		"a probe that fails":    {corev1.Container{LivenessProbe: probe}, failing, false, 36, 36},
		"an early exit":         {programs: exits(10 * time.Second), brief: 15, thorough: 15},
		"a late exit":           {programs: exits(100 * time.Second), thorough: 105},
		"other people's code":   {programs: Programs{Unknown: time.Minute}, thorough: 60},
	} {
		pods := batchOf(1, false)
		if pods.ledgers[0].Programs = test.programs; test.disturbed {
			pods.Disturb(at(20))
		}
		pod := podWith("1", ready)
		pod.Spec.Containers[0], pod.Spec.RestartPolicy = test.container, corev1.RestartPolicyAlways
		pods.record(update{pod: pod, at: epoch})
		for s := range 110 {
			got := pods.Results(epoch, at(s), results.OutcomeStopped)[0]
			if pods.NeedTime(Impatient, at(s)) || pods.NeedTime(Brief, at(s)) != (s < test.brief) ||
				pods.NeedTime(Thorough, at(s)) != (s < test.thorough) || got.MoreFlips != (s < test.thorough) {
				t.Errorf("%s: wrong at %d s, with %+v", name, s, got)
				break
			}
		}
	}
}
