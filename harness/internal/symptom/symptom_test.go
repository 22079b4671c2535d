package symptom

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/internal/resultstest"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestJudge(t *testing.T) {
	const minute = scenarios.Duration(time.Minute)
	var (
		quick     = results.Pod{Batch: "a", Ready: new(1.0), ObservedFor: 600}
		slow      = results.Pod{Batch: "b", Ready: new(61.0), ObservedFor: 600}
		stuck     = results.Pod{Batch: "b", ObservedFor: 60}
		clean     = results.Pod{Started: new(1.0), Reads: &results.Reads{}}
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
		"slow to go is not slow to start":      {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{lingering}, want: "unknown"},
		"slow to go":                           {symptom: scenarios.Symptom{NotDeletedAfter: minute}, pods: pods{lingering}, want: "true"},
		"deletion counts from its request":     {symptom: scenarios.Symptom{NotDeletedAfter: minute}, pods: pods{gone, stuck}, want: "false"},
		"deleted before the limit":             {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{quick, {Terminating: new(3.0), Deleted: new(4.0), ObservedFor: 4}}, want: "unknown"},
		"deleted after the limit":              {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{{Terminating: new(61.0), ObservedFor: 62}}, want: "true"},
		"nothing was deleted":                  {symptom: scenarios.Symptom{NotDeletedAfter: minute}, pods: pods{quick}, want: "unknown"},
		"below":                                {symptom: scenarios.Symptom{Metric: "ready", Below: "2s"}, pods: pods{quick, stuck}, want: "true"},
		"not below":                            {symptom: scenarios.Symptom{Metric: "ready", Below: "60s"}, pods: pods{slow, stuck}, want: "false"},
		"between":                              {symptom: scenarios.Symptom{Metric: "ready", Above: "2s", Below: "70s"}, pods: pods{quick, stuck}, want: "unknown"},
		"a count above 0":                      {symptom: scenarios.Symptom{Metric: "restarts", Above: "0"}, pods: pods{{Restarts: new(0)}, {Restarts: new(1)}}, want: "true"},
		"a count of 0":                         {symptom: scenarios.Symptom{Metric: "restarts", Above: "0"}, pods: pods{{Restarts: new(0)}}, want: "false"},
		"a clean read beside an unseen one":    {symptom: scenarios.Symptom{Metric: "staleReads", Above: "0"}, pods: pods{clean, {Started: new(1.0)}}, want: "unknown"},
		"a clean read beside no start":         {symptom: scenarios.Symptom{Metric: "staleReads", Above: "0"}, pods: pods{clean, stuck}, want: "false"},
		"not measured":                         {symptom: scenarios.Symptom{Metric: "apiWatches", Below: "5"}, pods: pods{quick}, want: "unknown"},
		"a range across the limit":             {symptom: scenarios.Symptom{NotReadyAfter: minute}, pods: pods{{Ready: new(70.0), Ranges: map[string]results.Range{"ready": {Low: 50, High: 70}}}}, want: "unknown"},
		"text in a log":                        {symptom: scenarios.Symptom{Log: "busy"}, logs: logs{operator: "db busy."}, want: "true"},
		"text in a quoted message":             {symptom: scenarios.Symptom{Log: `secret "x"`}, logs: logs{kubelet: `err="secret \"x\" not found"`}, want: "true"},
		"text in an event":                     {symptom: scenarios.Symptom{Log: "busy"}, event: "db busy.", want: "true"},
		"text in no log":                       {symptom: scenarios.Symptom{NotReadyAfter: minute, Log: "busy"}, pods: pods{stuck}, logs: logs{kubelet: "calm"}, want: "false"},
		"no kubelet log to show that it isn't": {symptom: scenarios.Symptom{Log: "busy"}, logs: logs{operator: "calm"}, event: "calm", want: "unknown"},
		"text without the wait":                {symptom: scenarios.Symptom{NotReadyAfter: minute, Log: "busy"}, pods: pods{quick}, logs: logs{kubelet: "busy"}, want: "false"},
	} {
		t.Run(name, func(t *testing.T) {
			draft, trial := resultstest.Draft(t), results.Trial{Valid: true, Pods: test.pods}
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
			err := Judge(&scenarios.Scenario{Symptom: &test.symptom}, &trial)
			if err != nil || resultstest.Reproduced(trial) != test.want {
				t.Errorf("got %s, %v; want %s", resultstest.Reproduced(trial), err, test.want)
			}
			if test.want == "true" && test.symptom.Log != "" && trial.Matched == nil {
				t.Error("the line that matched was not kept")
			}
		})
	}
}

// Stopping early is sound only if watching for longer never reverses a verdict.
func TestVerdictOutlastsFurtherWatching(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		readyAt := rapid.SliceOfN(rapid.Float64Range(0, 100), 1, 6).Draw(t, "ready")
		symptom := scenarios.Symptom{NotReadyAfter: scenarios.Duration(50500 * time.Millisecond), Pods: rapid.IntRange(1, 6).Draw(t, "pods")}
		judgeAt := func(end int) Presence {
			pods := make([]results.Pod, len(readyAt))
			for i, at := range readyAt {
				if pods[i].UID, pods[i].ObservedFor = "uid", float64(end); at <= float64(end) {
					pods[i].Ready = &at
				}
			}
			v, _ := OfValues(&symptom, measure.Observations{Trial: &results.Trial{Pods: pods}, Live: end < 100})
			return v
		}
		early, final := judgeAt(rapid.IntRange(0, 100).Draw(t, "end")), judgeAt(100)
		if final == Unknown || early != Unknown && early != final {
			t.Errorf("verdict %d became %d", early, final)
		}
	})
}

func TestACountIsNotSettledWhileItCanRise(t *testing.T) {
	live := measure.Observations{Trial: &results.Trial{Pods: []results.Pod{{Restarts: new(1)}}}, Live: true}
	for s, want := range map[scenarios.Symptom]Presence{
		{Metric: "restarts", Above: "0"}: Present, {Metric: "restarts", Above: "1"}: Unknown,
		{Metric: "restarts", Below: "2"}: Unknown, {Metric: "restarts", Below: "1"}: Absent,
	} {
		if got, err := OfValues(&s, live); got != want || err != nil {
			t.Errorf("%+v: got %d, %v; want %d", s, got, err, want)
		}
	}
}

func TestTheLineThatMatched(t *testing.T) {
	const (
		grpc    = `I0102 03:04:01.500000 7 clientconn.go:106] scheme "" not registered, fallback to default scheme` + "\n"
		runtime = `time="2020-01-02T03:04:09.000000000Z" level=info msg="not registered"` + "\n"
		mount   = `E0102 03:04:07.250000 7 secret.go:195] object "a"/"b" not registered` + "\n"
	)
	for _, test := range []struct {
		kubelet, containerd string
		want                results.Match
	}{
		{grpc, runtime, results.Match{Component: "containerd", Line: runtime, At: new(4.0)}},
		{grpc + mount, runtime, results.Match{Component: "kubelet", Line: mount, At: new(2.25)}},
	} {
		draft, trial := resultstest.Draft(t), results.Trial{LaunchedAt: time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)}
		draft.Attach(&trial)
		err := errors.Join(
			draft.Copy(results.LogName("node-1", "kubelet"), strings.NewReader(test.kubelet)),
			draft.Copy(results.LogName("node-1", "containerd"), strings.NewReader(test.containerd)),
			Judge(&scenarios.Scenario{Symptom: &scenarios.Symptom{Log: "not registered"}}, &trial))
		test.want.Machine, test.want.Line = "node-1", strings.TrimSpace(test.want.Line)
		if diff := cmp.Diff(&test.want, trial.Matched); diff != "" || err != nil {
			t.Errorf("%v (-want +got):\n%s", err, diff)
		}
	}
}

// Each line is stamped or not, and has the text or not. Whatever their order, only
// a line from after the launch is a reproduction, and no such line is missed.
func TestOnlyALineSinceTheLaunchCounts(t *testing.T) {
	launch := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	draft := resultstest.Draft(t)
	rapid.Check(t, func(t *rapid.T) {
		log := "I0102 03:03:00.000000 7 server.go:1] starting\n"
		var since, stampedSince, unstamped bool
		for second := -3; second < 3; second++ {
			stamped, has := rapid.Bool().Draw(t, "stamped"), rapid.Bool().Draw(t, "has")
			if stamped {
				log += launch.Add(time.Duration(second) * time.Second).Format("E0102 15:04:05.000000 ")
			}
			log += map[bool]string{true: "PLEG is not healthy\n", false: "calm\n"}[has]
			since, unstamped = since || has && second >= 0, unstamped || has && !stamped
			stampedSince = stampedSince || has && stamped && second >= 0
		}
		trial := results.Trial{LaunchedAt: launch}
		draft.Attach(&trial)
		err := errors.Join(draft.Copy(results.LogName("node-1", "kubelet"), strings.NewReader(log)),
			Judge(&scenarios.Scenario{Symptom: &scenarios.Symptom{Log: "PLEG is not healthy"}}, &trial))
		got := resultstest.Reproduced(trial)
		wrong := got == "true" && !since || got == "false" && since || got != "true" && stampedSince
		if err != nil || wrong || got == "unknown" && !unstamped || (trial.Matched != nil) != (got == "true") {
			t.Fatalf("reproduced is %s (%v), with the match %+v, in:\n%s", got, err, trial.Matched, log)
		}
	})
}
