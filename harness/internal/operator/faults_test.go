//go:build cluster

package operator_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestMock(t *testing.T) {
	access := clustertest.Start(t, nil).Access()
	for name, test := range map[string]func(*testing.T, cluster.Access){
		"healthy":        healthy,
		"hung holder":    hungHolder,
		"online member":  onlineMember,
		"recovering":     recoveringMember,
		"nested retries": nestedRetries,
		"leaked lock":    leakedLock,
		"starved pool":   starvedPool,
		"mute watch":     muteWatch,
		"failing delete": failingDelete,
		"call deadline":  callDeadline,
		"lock expiry":    lockExpiry,
		"watch timeout":  watchTimeout,
	} {
		t.Run(name, func(t *testing.T) { test(t, access) })
	}
}

const (
	hangPod1 = "fault: {kind: hung-holder, pod: 1, first: true, batches: [db]}"

	// stamp stands for a time in the patterns that want takes.
	stamp = "<time>"
	busy  = "db busy. lock_owner=db-1 owner_context=n/a lock_created_at=" + stamp
)

// holds reports whether some text holds a pattern, which is literal but for
// stamps and for <any>, which matches within a line.
func holds(text, pattern string) bool {
	expression := strings.NewReplacer(stamp, `\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}`, "<any>", ".*").Replace(regexp.QuoteMeta(pattern))
	return regexp.MustCompile(expression).MatchString(text)
}

func (r *rig) want(text, pattern string) {
	r.Helper()
	if !holds(text, pattern) {
		r.Errorf("want\n%s\nin\n%s", pattern, text[max(0, len(text)-3000):])
	}
}

func healthy(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 3, "holdLock: 1s")
	r.launch("db")
	r.awaitReady("db-0", "db-1", "db-2")

	record := r.op.Record(time.Now())
	if record.Overlaps != 0 || record.InjectedFault != "" {
		t.Errorf("overlaps = %d, fault = %q; want none", record.Overlaps, record.InjectedFault)
	}
	if !slices.ContainsFunc(record.Waits, func(w results.Wait) bool { return w.Handler == "on_pod_create" && w.Retries > 0 && w.To != nil }) {
		t.Errorf("no pod had to queue: %+v", record.Waits)
	}
	for i, hold := range record.Holds[1:] {
		if before := record.Holds[i]; before.To == nil || *before.To > hold.From {
			t.Errorf("%+v began before the end of %+v", hold, before)
		}
	}
	r.await("db-0 is handled", func() bool { return r.pod("db-0").Annotations["kopf.zalando.org/last-handled-configuration"] != "" })
	if left := r.record("db-0", "on_pod_create"); left.Retries != 0 {
		t.Errorf("progress was not purged: %+v", left)
	}
	r.want(r.requests.String(), `PATCH pods/db-0 {"metadata":{"finalizers":["kopf.zalando.org/KopfFinalizerMarker"]}}`)
	r.want(r.log.String(), "] kopf.objects         [INFO    ] Creation is processed: 1 succeeded; 0 failed.\n")

	old := r.pod("db-1").UID
	r.must(r.client.CoreV1().Pods(r.namespace).Delete(t.Context(), "db-1", metav1.DeleteOptions{}))
	r.await("db-1 is replaced", func() bool { return r.pod("db-1").UID != old })
	r.awaitReady("db-1")
}

func hungHolder(t *testing.T, access cluster.Access) {
	// A worker sleeps and touches only if its own patch comes back before the delay is over.
	r := newRig(t, access, 3, hangPod1, scenarios.Set("operator.retryDelay", "1s"))
	r.launch("db")
	r.awaitRetries("db-2", 0)
	r.await("the holder hangs", func() bool { return r.threadsIn("add_instance") == 1 })
	frozen := r.record("db-1", "on_pod_create")
	r.awaitRetries("db-2", 2)

	if now := r.record("db-1", "on_pod_create"); now != frozen || strings.Contains(now.Message, "lock_owner=db-1") {
		t.Errorf("the holder's record went from %+v to %+v", frozen, now)
	}
	r.wantOneGate("db-1", "db-2")
	r.want(r.pod("db-2").Annotations["kopf.zalando.org/on_pod_create"],
		`{"started":"<time>","delayed":"<time>","purpose":"create","retries":<any>,"success":false,"failure":false,"message":"`+busy+`"}`)
	r.want(r.log.String(), "] kopf.objects         [ERROR   ] Handler 'on_pod_create' failed temporarily: "+busy+"\n")
	r.want(r.log.String(), "[WARNING ] Patching failed with inconsistencies: (('remove', ('status', 'kopf'), {'progress': {'on_pod_create': "+
		"{'started': '<time>', 'stopped': None, 'delayed': '<time>', 'purpose': 'create', 'retries': <any>, 'success': False, "+
		"'failure': False, 'message': '"+busy+"', 'subrefs': None}}}, None),)\n")

	r.await("a retry has been four patches", func() bool {
		waiter := strings.Join(regexp.MustCompile(`(?m)^PATCH pods/db-2.*$`).FindAllString(r.requests.String(), -1), "\n")
		return holds(waiter, `PATCH pods/db-2 {"metadata":{"annotations":{"kopf.zalando.org/on_pod_create":"<any>","kopf.zalando.org/touch-dummy":null}}}
PATCH pods/db-2/status {"status":{"kopf":{"progress":{"on_pod_create":{<any>}}}}}
PATCH pods/db-2 {"metadata":{"annotations":{"kopf.zalando.org/touch-dummy":"<time>"}}}
PATCH pods/db-2/status {"status":{"kopf":{"dummy":"<time>"}}}`)
	})
	r.await("the retry is an Event", func() bool {
		events, err := r.client.CoreV1().Events(r.namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=Logging,involvedObject.name=db-2"})
		r.must(err)
		return slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return strings.HasPrefix(e.Name, "kopf-event-") && e.Type == "Error" && strings.Contains(e.Message, "db busy.")
		})
	})

	// A restart wipes the lock, and the retries carry on from the annotations.
	r.must(r.op.Restart(t.Context(), scenarios.Step{}))
	mark := len(r.log.String())
	r.awaitReady("db-1", "db-2")
	if after := r.log.String()[mark:]; frozen.Retries > 0 && strings.Contains(after, "'retries': 1,") {
		t.Errorf("retries began again after the restart:\n%s", after)
	}
}

func onlineMember(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 3, hangPod1, scenarios.Set("operator.fault.member", "online"))
	r.launch("db")
	r.awaitReady("db-1")
	r.want(r.awaitRetries("db-2", 2).Message, busy)
	r.wantOneGate("db-2")
}

func recoveringMember(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 3, hangPod1, scenarios.Set("operator.fault.member", "recovering"))
	r.launch("db")
	r.await("db-1 holds the lock", func() bool { return strings.Contains(r.record("db-2", "on_pod_create").Message, "lock_owner=db-1") })
	r.awaitRetries("db-2", 2)
	r.wantOneGate("db-1", "db-2")

	// A restart frees the waiter, and does not heal the server.
	r.must(r.op.Restart(t.Context(), scenarios.Step{}))
	r.awaitReady("db-2")
	r.await("db-1 is handled", func() bool { return r.pod("db-1").Annotations["kopf.zalando.org/last-handled-configuration"] != "" })
	r.wantOneGate("db-1")
}

func nestedRetries(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 3, "fault: {kind: nested-retries, pod: 1, first: true, batches: [db]}")
	r.launch("db")
	r.await("db-1 holds the lock", func() bool { return strings.Contains(r.record("db-2", "on_pod_create").Message, "lock_owner=db-1") })
	r.wantOneGate("db-1", "db-2")
	r.await("db-1 gives up", func() bool { return strings.Contains(r.log.String(), "failed with an exception. Will retry.") })

	log, _, _ := strings.Cut(r.log.String(), "failed with an exception")
	inner, outer := strings.Count(log, "Error executing connect_dba, retrying after"), strings.Count(log, "Error executing reconcile_pod, retrying after")
	if inner != 12*11 || outer != 11 {
		t.Errorf("%d inner and %d outer retries, want 132 and 11", inner, outer)
	}
	// Only now does the lock change hands, and the handler goes back in.
	r.await("db-1 holds the lock anew", func() bool {
		_, after, _ := strings.Cut(r.log.String(), "failed with an exception")
		return strings.Contains(after, "connect_dba, retrying after")
	})
	held := r.op.Record(time.Now()).Holds
	long := slices.IndexFunc(held, func(h results.Hold) bool {
		return h.Pod == "db-1" && h.To != nil && *h.To-h.From >= 85.8*retryDelay.Seconds()
	})
	if last := held[len(held)-1]; long < 0 || long == len(held)-1 || last.Pod != "db-1" {
		t.Errorf("want one hold of 858 scaled seconds, then another by db-1: %+v", held)
	}
}

func leakedLock(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 2, "fault: {kind: leaked-lock, pod: 1, batches: [db]}")
	r.launch("db")
	r.await("db-1 leaks the lock", func() bool { return strings.Contains(r.log.String(), "Could not add db-1") })
	r.want(r.awaitRetries("db-1", 2).Message, busy)
	r.wantOneGate("db-1")
	if n := r.threadsIn("add_instance"); n != 0 {
		t.Errorf("%d threads are in a call", n)
	}
}

func starvedPool(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 3, "workers: 2, "+hangPod1)
	r.launch("db")
	r.await("the holder hangs", func() bool { return r.has("db-2", scenarios.GateConfigured) && r.threadsIn("add_instance") == 1 })
	_, err := r.client.CoreV1().Pods(r.namespace).Patch(t.Context(), "db-0", types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"touched":"yes"}}}`), metav1.PatchOptions{})
	r.must(err)
	r.await("db-0's event pins the other thread", func() bool {
		return strings.Contains(r.log.String(), "lock_owner=db-1") && r.threadsIn("on_pod_event") == 1
	})
	r.launch("other")
	r.wantOneGate("db-1", "db-2", "other-0")
	r.awaitSilence()

	if other := r.pod("other-0"); len(other.Finalizers) > 0 || len(other.Annotations) > 0 {
		t.Errorf("other-0 was handled: %v %v", other.Finalizers, other.Annotations)
	}
	if n := r.threadsIn("on_pod_create") + r.threadsIn("on_pod_event"); n != 2 {
		t.Errorf("%d threads are taken, want both", n)
	}
}

func muteWatch(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 1, "fault: {kind: mute-watch}")
	r.launch("db")
	r.wantOneGate("db-0")
	r.awaitSilence()
	r.wantOneGate("db-0")
	if n := r.threadsIn("on_pod_create") + r.threadsIn("on_pod_event"); n != 0 {
		t.Errorf("%d threads are taken, want none", n)
	}
	if n := strings.Count(r.requests.String(), "WATCH"); n != 1 {
		t.Errorf("%d watches, want the first to stay open", n)
	}
}

func failingDelete(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 1, "fault: {kind: failing-delete}")
	r.launch("db")
	r.awaitReady("db-0")
	r.must(r.client.CoreV1().Pods(r.namespace).Delete(t.Context(), "db-0", metav1.DeleteOptions{}))
	r.await("the handler has failed twice", func() bool { return r.record("db-0", "on_pod_delete").Retries >= 2 })

	if pod := r.pod("db-0"); pod.DeletionTimestamp == nil || !slices.Contains(pod.Finalizers, "mysql.oracle.com/membership") {
		t.Errorf("db-0 is not held by its finalizer: %+v", pod.ObjectMeta)
	}
	r.want(r.log.String(), "Handler 'on_pod_delete' failed with an exception. Will retry.\n")
}

func callDeadline(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 2, "callTimeout: 500ms, "+hangPod1)
	r.launch("db")
	r.awaitReady("db-0", "db-1")
	r.want(r.log.String(), "Error executing reconcile_pod, retrying after <any>: MySQL Error (2013)")
	if n := r.op.Record(time.Now()).Overlaps; n != 0 {
		t.Errorf("%d overlaps", n)
	}
}

func lockExpiry(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 3, "lockExpiry: 1s, "+hangPod1)
	r.launch("db")
	r.awaitReady("db-0", "db-2")
	r.wantOneGate("db-1")
	if r.op.Record(time.Now()).Overlaps == 0 {
		t.Error("db-2 joined while db-1 was at work, and no overlap was counted")
	}
}

func watchTimeout(t *testing.T, access cluster.Access) {
	r := newRig(t, access, 1, "watchTimeout: 1s, fault: {kind: mute-watch}")
	r.launch("db")
	r.awaitReady("db-0")
	lists := func() int { return strings.Count(r.requests.String(), "GET pods \n") }
	if n := lists(); n != 1 {
		t.Errorf("%d lists, want the watch to resume without one", n)
	}
	r.staleWatch <- struct{}{}
	r.await("an expired version brings a second list", func() bool { return lists() == 2 })
}
