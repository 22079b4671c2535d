package mysql

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/scenarios"
)

func newPod(database string, ordinal int, uid types.UID) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprintf("%s-%d", database, ordinal), UID: uid, Labels: map[string]string{scenarios.LabelDatabase: database},
	}}
}

func TestLockHasOneHolder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		locks, held, refusals := newLocks(time.Second, 0), map[string]*claim{}, 0
		databases := rapid.SampledFrom([]string{"a", "b"})
		t.Repeat(map[string]func(*rapid.T){
			"try": func(t *rapid.T) {
				db, n := databases.Draw(t, "database"), rapid.IntRange(0, 2).Draw(t, "pod")
				h, err := locks.try(newPod(db, n, types.UID(fmt.Sprint(db, n))), onCreate)
				switch owner := held[db]; {
				case owner == nil && err == nil:
					held[db] = h
				case owner != nil && err != nil && strings.HasPrefix(err.Error(), db+" busy. lock_owner="+owner.pod+" "):
					refusals++
				default:
					t.Fatalf("with owner %+v: %v", owner, err)
				}
			},
			"release": func(t *rapid.T) {
				if db := databases.Draw(t, "database"); held[db] != nil {
					locks.release(held[db])
					delete(held, db)
				}
			},
		})
		record, open := locks.record(time.Time{}, time.Now()), 0
		for _, wait := range record.Waits {
			refusals -= wait.Retries
		}
		for _, hold := range record.Holds {
			if hold.To == nil {
				open++
			}
		}
		if refusals != 0 || open != len(held) || record.Overlaps != 0 {
			t.Fatalf("%d refusals unrecorded, %d open holds of %d, %d overlaps", refusals, open, len(held), record.Overlaps)
		}
	})
}

func TestExpiry(t *testing.T) {
	for _, leaked := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			locks := newLocks(time.Second, time.Minute)
			try := func(ordinal int, want bool) *claim {
				t.Helper()
				h, err := locks.try(newPod("db", ordinal, types.UID(fmt.Sprint(ordinal))), onCreate)
				if (err == nil) != want {
					t.Fatalf("leaked %t, pod %d at %s: %v", leaked, ordinal, time.Since(start), err)
				}
				return h
			}
			first := try(0, true)
			if leaked {
				locks.leak(first)
				locks.release(first)
			}
			time.Sleep(59 * time.Second)
			try(1, false)
			time.Sleep(time.Second)
			try(1, true)
			if !leaked {
				locks.release(first)
			}
			// The first holder's release must not have freed the second's lock.
			try(2, false)

			// Nobody is at work under a leaked lock, so taking it overlaps nothing.
			record := locks.record(start, time.Now())
			if (record.Overlaps == 0) != leaked || *record.Holds[0].To != 60 || record.Waits[0].From != 59 || *record.Waits[0].To != 60 {
				t.Errorf("leaked %t: %+v", leaked, record)
			}
			// What happens while a trial is being wound up is no part of it.
			if early := locks.record(start, start.Add(59*time.Second)); early.Overlaps != 0 || len(early.Holds) != 1 || early.Holds[0].To != nil || early.Waits[0].To != nil {
				t.Errorf("leaked %t, a second earlier: %+v", leaked, early)
			}
			locks.wipe()
			if locks.record(start, time.Now()).Holds[1].To == nil {
				t.Error("a hold outlasted its process")
			}
		})
	}
}

func TestDeletionEndsAWait(t *testing.T) {
	locks, waiter := newLocks(time.Second, 0), newPod("db", 1, "waiter")
	_, _ = locks.try(newPod("db", 0, "holder"), onCreate)
	_, _ = locks.try(waiter, onCreate)
	_, _ = locks.try(waiter, onDelete)
	if waits := locks.record(time.Time{}, time.Now()).Waits; len(waits) != 2 || waits[0].To == nil || waits[1].To != nil {
		t.Errorf("waits = %+v, want the creation's over and the deletion's open", waits)
	}
}

func TestFaultFindsItsPod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const kind = scenarios.FaultHungHolder
		groups := newGroups()
		f := newFault(scenarios.Fault{Kind: kind, Batches: []string{"db"}, Pod: 1, After: scenarios.Duration(time.Minute), Recreated: true, First: true}, groups)
		f.launch.Store(new(time.Now()))
		original, replacement, sibling := newPod("db", 1, "old"), newPod("db", 1, "new"), newPod("db", 0, "sibling")
		check := func(what string, got, want bool) {
			t.Helper()
			if got != want {
				t.Errorf("%s: %t, want %t", what, got, want)
			}
		}
		groups.add(original)
		groups.add(newPod("other", 1, "old"))
		check("strikes early", f.strikes(kind, replacement), false)
		time.Sleep(time.Minute)
		check("strikes the original", f.strikes(kind, original), false)
		check("strikes a sibling", f.strikes(kind, sibling), false)
		check("strikes another batch", f.strikes(kind, newPod("other", 1, "new")), false)
		check("strikes as another kind", f.strikes(scenarios.FaultLeakedLock, replacement), false)
		check("strikes the replacement", f.strikesOnce(kind, replacement), true)
		check("strikes twice", f.strikesOnce(kind, replacement), false)

		pods := []*corev1.Pod{sibling, replacement}
		check("delays the sibling", f.delays(sibling, pods), true)
		check("delays the faulty pod", f.delays(replacement, pods), false)
		replacement.Finalizers = []string{membershipFinalizer}
		check("delays the sibling once the lock is taken", f.delays(sibling, pods), false)
		sibling.DeletionTimestamp = new(metav1.Now())
		check("delays the faulty pod while a sibling leaves", f.delays(replacement, pods), true)
	})
}

func TestRealDatabasesAreLeftAlone(t *testing.T) {
	genuine := newPod("db", 0, "")
	genuine.Labels["app.kubernetes.io/managed-by"] = "mysql-operator"
	if managed(genuine) || managed(&corev1.Pod{}) || !managed(newPod("db", 0, "")) {
		t.Error("only labelled pods that are not the real operator's should be managed")
	}
}
