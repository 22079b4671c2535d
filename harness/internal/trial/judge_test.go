package trial

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func newDraft(t testing.TB) *results.Draft {
	t.Helper()
	writer, err := results.Create(t.TempDir(), results.Manifest{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := writer.Close(); err != nil {
			t.Error(err)
		}
	})
	draft, err := writer.Begin()
	if err != nil {
		t.Fatal(err)
	}
	return draft
}

func writeTemp(t testing.TB, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func show(b *bool) string {
	if b == nil {
		return "unknown"
	}
	return fmt.Sprint(*b)
}

func TestJudge(t *testing.T) {
	const minute = scenarios.Duration(time.Minute)
	var (
		quick     = results.Pod{Batch: "a", Ready: new(1.0), ObservedFor: 600}
		slow      = results.Pod{Batch: "b", Ready: new(61.0), ObservedFor: 600}
		stuck     = results.Pod{Batch: "b", ObservedFor: 60}
		cutShort  = results.Pod{ObservedFor: 59}
		lingering = results.Pod{Terminating: new(5.0), ObservedFor: 600}
		gone      = results.Pod{Ready: new(1.0), Terminating: new(100.0), Deleted: new(101.0), ObservedFor: 101}

		kubelet  = results.LogName("node-1", "kubelet")
		operator = results.LogName("host", "operator")
	)
	type pods = []results.Pod
	type logs = map[string]string
	for name, test := range map[string]struct {
		symptom scenarios.Symptom
		pods    pods
		logs    logs
		event   string
		want    string
	}{
		"ready in time":                        {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{quick}, want: "false"},
		"ready too late":                       {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{quick, slow}, want: "true"},
		"the limit equals the timeout":         {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{stuck}, want: "true"},
		"not watched for long enough":          {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{cutShort}, want: "unknown"},
		"too few match":                        {symptom: scenarios.Symptom{NotReadyAfter: minute, Pods: 3}, pods: pods{stuck, cutShort, quick}, want: "false"},
		"another batch matches":                {symptom: scenarios.Symptom{NotReadyAfter: minute, Batch: "a"}, pods: pods{quick, stuck}, want: "false"},
		"slow to go is not slow to start":      {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{lingering}, want: "false"},
		"slow to go":                           {symptom: scenarios.Symptom{NotDeletedAfter: minute}, pods: pods{lingering}, want: "true"},
		"deletion counts from its request":     {symptom: scenarios.Symptom{NotDeletedAfter: minute}, pods: pods{gone, stuck}, want: "false"},
		"text in a log":                        {symptom: scenarios.Symptom{Log: "busy"}, logs: logs{operator: "db busy."}, want: "true"},
		"text in a quoted message":             {symptom: scenarios.Symptom{Log: `secret "x"`}, logs: logs{kubelet: `err="secret \"x\" not found"`}, want: "true"},
		"text in an event":                     {symptom: scenarios.Symptom{Log: "busy"}, event: "db busy.", want: "true"},
		"text in no log":                       {symptom: scenarios.Symptom{NotReadyAfter: minute, Log: "busy"}, pods: pods{stuck}, logs: logs{kubelet: "calm"}, want: "false"},
		"no kubelet log to show that it isn't": {symptom: scenarios.Symptom{Log: "busy"}, logs: logs{operator: "calm"}, event: "calm", want: "unknown"},
		"text without the wait":                {symptom: scenarios.Symptom{NotReadyAfter: minute, Log: "busy"}, pods: pods{quick}, logs: logs{kubelet: "busy"}, want: "false"},
	} {
		t.Run(name, func(t *testing.T) {
			draft, trial := newDraft(t), results.Trial{Valid: true, Pods: test.pods}
			for name, text := range test.logs {
				if err := draft.Copy(name, strings.NewReader(text)); err != nil {
					t.Fatal(err)
				}
			}
			if test.event != "" {
				if err := draft.SetEvents([]corev1.Event{{InvolvedObject: corev1.ObjectReference{Kind: "Pod"}, Message: test.event}}); err != nil {
					t.Fatal(err)
				}
			}
			draft.Attach(&trial)
			scenario := &scenarios.Scenario{Symptom: &test.symptom}
			if err := Judge(scenario, &trial); err != nil || show(trial.Reproduced) != test.want {
				t.Errorf("got %s, %v; want %s", show(trial.Reproduced), err, test.want)
			}
			scenario.Steps = make([]scenarios.Step, 1)
			if err := Judge(scenario, &trial); err != nil || trial.Reproduced != nil {
				t.Errorf("a trial that never came to its step got %s, %v", show(trial.Reproduced), err)
			}
			scenario.Steps, trial.Valid = nil, false
			if err := Judge(scenario, &trial); err != nil || trial.Reproduced != nil {
				t.Errorf("an invalid trial got %s, %v", show(trial.Reproduced), err)
			}
		})
	}
}

// Stopping early is sound only if watching for longer never reverses a verdict.
func TestVerdictOutlastsFurtherWatching(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		readyAt := rapid.SliceOfN(rapid.Float64Range(0, 100), 1, 6).Draw(t, "ready")
		symptom := scenarios.Symptom{NotReadyAfter: scenarios.Duration(50500 * time.Millisecond), Pods: rapid.IntRange(1, 6).Draw(t, "pods")}
		judgeAt := func(end int) verdict {
			pods := make([]results.Pod, len(readyAt))
			for i, at := range readyAt {
				if pods[i].ObservedFor = float64(end); at <= float64(end) {
					pods[i].Ready = &at
				}
			}
			return judgePods(&symptom, pods)
		}
		early, final := judgeAt(rapid.IntRange(0, 100).Draw(t, "end")), judgeAt(100)
		if final == unknown || early != unknown && early != final {
			t.Errorf("verdict %d became %d", early, final)
		}
	})
}

func FuzzContains(f *testing.F) {
	f.Add([]byte("failed to sync secret cache"), []byte("secret cache"))
	f.Add(append(make([]byte, 64<<10+3), "needle"...), []byte("needle"))
	f.Add([]byte("aab"), []byte("abb"))
	f.Fuzz(func(t *testing.T, log, text []byte) {
		want := bytes.Contains(log, text)
		if got, err := contains(bytes.NewReader(log), text); got != want || err != nil {
			t.Errorf("got %t, %v; want %t", got, err, want)
		}
		if got, err := contains(iotest.OneByteReader(bytes.NewReader(log)), text); got != want || err != nil {
			t.Errorf("byte by byte: got %t, %v; want %t", got, err, want)
		}
	})
}
