package kopf

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/retry"
)

func offline(config Config) *Operator {
	config.Match, config.Backoff = func(*corev1.Pod) bool { return true }, time.Minute
	return New(nil, config)
}

// gone is a change that runs the Event handlers and sends nothing.
func gone(uid types.UID, version string) change {
	return change{pod: &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid, ResourceVersion: version}}, gone: true}
}

func TestWorkers(t *testing.T) {
	type delivery struct {
		after   time.Duration
		uid     types.UID
		version string
	}
	const ms = time.Millisecond
	for name, test := range map[string]struct {
		workers    int
		deliveries []delivery
		want       string
	}{
		"a burst collapses to its newest": {2, []delivery{{0, "a", "1"}, {90 * ms, "a", "2"}, {90 * ms, "a", "3"}}, "a3@280ms"},
		"one pod is handled in turn":      {2, []delivery{{0, "a", "1"}, {200 * ms, "a", "2"}, {200 * ms, "a", "3"}}, "a1@100ms a3@1.2s"},
		"pods are handled side by side":   {2, []delivery{{0, "a", "1"}, {ms, "b", "2"}}, "a1@100ms b2@101ms"},
		"the pool bounds them":            {1, []delivery{{0, "a", "1"}, {ms, "b", "2"}, {ms, "c", "3"}}, "a1@100ms b2@1.1s c3@2.1s"},
		"a retired worker is replaced":    {1, []delivery{{0, "a", "1"}, {time.Minute, "a", "2"}}, "a1@100ms a2@1m0.1s"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start, calls := time.Now(), make(chan string, 10)
				o := offline(Config{Workers: test.workers, Log: io.Discard, OnEvent: Handler{ID: "h", Func: func(ctx context.Context, c *Call) error {
					calls <- string(c.Pod.UID) + c.Pod.ResourceVersion + "@" + time.Since(start).String()
					return retry.Sleep(ctx, time.Second)
				}}})
				for _, d := range test.deliveries {
					time.Sleep(d.after)
					o.deliver(t.Context(), gone(d.uid, d.version))
				}
				o.workers.Wait()
				close(calls)
				var got []string
				for call := range calls {
					got = append(got, call)
				}
				if strings.Join(got, " ") != test.want || len(o.inboxes) > 0 {
					t.Errorf("calls = %v with %d inboxes left, want %s and none", got, len(o.inboxes), test.want)
				}
			})
		})
	}
}

func TestAWorkerKeepsItsPlaceUntilItIsIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, calls := time.Now(), make(chan string, 10)
		o := offline(Config{Workers: 6, WorkerLimit: 1, Log: io.Discard, OnEvent: Handler{ID: "h", Func: func(_ context.Context, c *Call) error {
			calls <- string(c.Pod.UID) + "@" + time.Since(start).String()
			return nil
		}}})
		for _, uid := range []types.UID{"a", "b", "c"} {
			o.deliver(t.Context(), gone(uid, "1"))
		}
		o.workers.Wait()
		if got, want := <-calls+" "+<-calls+" "+<-calls, "a@100ms b@5.2s c@10.3s"; got != want {
			t.Errorf("calls = %s, want %s", got, want)
		}
	})
}

// cycle advances a pod once, and applies the patch to it as a server would.
func cycle(t *testing.T, o *Operator, pod *corev1.Pod) time.Time {
	t.Helper()
	var p patch
	due, err := o.advance(t.Context(), pod.DeepCopy(), &p)
	data, marshalErr := json.Marshal(p.Metadata)
	if err := errors.Join(err, marshalErr, json.Unmarshal(data, &pod.ObjectMeta)); err != nil {
		t.Fatal(err)
	}
	for key, text := range pod.Annotations {
		if text == "" {
			delete(pod.Annotations, key)
		}
	}
	return due
}

func TestLifeOfAPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls []string
		var log strings.Builder
		handler := func(id string, outcomes ...error) Handler {
			return Handler{ID: id, Func: func(context.Context, *Call) (err error) {
				calls = append(calls, id)
				err, outcomes = outcomes[0], outcomes[1:]
				return err
			}}
		}
		busy := Temporary(10*time.Second, "a <b>")
		config := Config{
			Workers: 1, Log: &log,
			OnCreate: handler("slow", busy, nil, busy), OnDelete: handler("leave", errors.New("boom"), nil),
		}
		o, pod := offline(config), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{"other"}}}
		check := func(what string, ok bool) {
			t.Helper()
			if !ok {
				t.Fatalf("%s; calls %v, pod %+v, log:\n%s", what, calls, pod.ObjectMeta, &log)
			}
		}

		cycle(t, o, pod)
		check("the first pass only adds the finalizer", calls == nil && slices.Equal(pod.Finalizers, []string{"other", finalizer}))
		cycle(t, o, pod)
		check("a failure is recorded", pod.Annotations[annotationPrefix+"slow"] == `{"started":"2000-01-01T00:00:00.000000",`+
			`"delayed":"2000-01-01T00:00:10.000000","purpose":"create","retries":1,"success":false,"failure":false,"message":"a <b>"}`)
		check("and logged", log.String() == "[2000-01-01 00:00:00,000] kopf.objects         [ERROR   ] Handler 'slow' failed temporarily: a <b>\n")
		due := cycle(t, o, pod)
		check("a delayed handler is not called early", len(calls) == 1 && time.Until(due) == 10*time.Second)

		time.Sleep(10 * time.Second)
		o = offline(config)
		due = cycle(t, o, pod)
		check("a new process finishes the creation", due.IsZero() && len(pod.Annotations) == 1 && pod.Annotations[lastHandledKey] != "")
		check("and then rests", cycle(t, o, pod).IsZero() && len(calls) == 2)

		pod.Labels = map[string]string{"new": "label"}
		cycle(t, o, pod)
		check("an update is only noted", len(calls) == 2 && strings.Contains(pod.Annotations[lastHandledKey], `"new":"label"`))

		delete(pod.Annotations, lastHandledKey)
		cycle(t, o, pod)
		pod.DeletionTimestamp = new(metav1.Now())
		check("an exception backs off", time.Until(cycle(t, o, pod)) == time.Minute)
		check("deletion takes over", strings.Contains(log.String(), "Creation is superseded by deletion: 0 succeeded; 0 failed; 1 left to the moment."))
		time.Sleep(time.Minute)
		cycle(t, o, pod)
		check("and lets the pod go", slices.Equal(pod.Finalizers, []string{"other"}) && len(pod.Annotations) == 1)
		check("each handler ran when due", slices.Equal(calls, []string{"slow", "slow", "slow", "leave", "leave"}))
	})
}

func TestTheLastFinalizerIsRemovedByAnEmptyList(t *testing.T) {
	o := offline(Config{Workers: 1, Log: io.Discard, OnDelete: Handler{Func: func(context.Context, *Call) error { return nil }}})
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Finalizers: []string{finalizer}, DeletionTimestamp: new(metav1.Now())}}
	if cycle(t, o, pod); len(pod.Finalizers) > 0 {
		t.Errorf("%v are left", pod.Finalizers)
	}
}

func TestRepr(t *testing.T) {
	for text, want := range map[string]string{"busy": `'busy'`, "Can't": `"Can't"`, "'a'\n\"b\"": `'\'a\'\n"b"'`} {
		if got := repr(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLongEventsAreCut(t *testing.T) {
	message := newEvent(&corev1.Pod{}, levelInfo, "a"+strings.Repeat("é", 2000)+"z").Message
	if n := len([]rune(message)); n != maxEventMessage || message[0] != 'a' || !strings.Contains(message, "...") || !strings.HasSuffix(message, "z") {
		t.Errorf("%d characters: %s", n, message)
	}
}

// Anyone may edit an annotation. Whatever is read from one must survive being stored.
func FuzzProgress(f *testing.F) {
	f.Add(`{"started":"2025-01-02T03:04:05.678901","delayed":"2025-01-02T03:04:15.678901+00:00","purpose":"create","retries":3,"message":"busy"}`)
	f.Add(`{"started":null,"retries":"x"}`)
	f.Fuzz(func(t *testing.T, text string) {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{annotationPrefix + "h": text}}}
		first, ok := progressOf(pod, "h")
		if !ok {
			return
		}
		stored, err := compactJSON(first)
		if err != nil {
			t.Fatal(err)
		}
		pod.Annotations[annotationPrefix+"h"] = stored
		if second, ok := progressOf(pod, "h"); !ok || second != first {
			t.Errorf("%+v came back as %+v", first, second)
		}
	})
}
