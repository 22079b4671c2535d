package measure

import (
	"math"
	"slices"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
)

func TestEveryQuantityHasACollector(t *testing.T) {
	for _, q := range quantity.All() {
		if values, err := Of(&results.Trial{}, q.Name); err != nil || values != nil {
			t.Errorf("%s of an empty trial: got %v, %v; want it not measured", q.Name, values, err)
		}
	}
	if len(collectors()) != len(quantity.Exported()) {
		t.Error("a collector has no quantity")
	}
}

func TestAnOldFolderGivesWhatItHolds(t *testing.T) {
	run, err := results.Load("../results/testdata/format-1")
	if err != nil {
		t.Fatal(err)
	}
	trial := &run.Trials[0]
	all := map[quantity.Name][]Value{}
	for name := range collectors() {
		values, err := Of(trial, name)
		if err != nil {
			t.Fatal(err)
		}
		all[name] = values
	}
	if got := all[quantity.Ready]; len(got) != len(trial.Pods) || got[0].Low != *trial.Pods[0].Ready || !got[0].Exact() {
		t.Errorf("ready: got %v", got)
	}
	for _, name := range []quantity.Name{quantity.Admitted, quantity.Restarts, quantity.Propagation} {
		if values := all[name]; values != nil {
			t.Errorf("%s: got %v, which the folder cannot know", name, values)
		}
	}
}

func TestAPodWhoseReadsWereNotSeenMayHaveStaleOnes(t *testing.T) {
	pods := []results.Pod{{Started: new(1.0), Reads: &results.Reads{}}, {Started: new(1.0)}, {}}
	got, err := Of(&results.Trial{Pods: pods}, quantity.StaleReads)
	if err != nil || len(got) != 2 || !got[0].Exact() || got[1].Bounded() {
		t.Errorf("got %v, %v; want 0 and an unknown count", got, err)
	}
}

func TestStaleReadsAreALowerBoundIfAnObjectWasNotSeen(t *testing.T) {
	reads := &results.Reads{Stale: make([]results.StaleRead, 1), More: true}
	values, err := Of(&results.Trial{Pods: []results.Pod{{Started: new(1.0), Reads: reads}}}, quantity.StaleReads)
	if err != nil || values[0].Low != 1 || values[0].Bounded() {
		t.Errorf("got %+v, %v", values, err)
	}
}

func TestValues(t *testing.T) {
	inf := math.Inf(1)
	server := func(at, born, requests, watches float64) results.APIServerSample {
		return results.APIServerSample{At: at, Born: born, Lists: results.Tally{Count: requests}, Watches: &watches}
	}
	watching := func(at, open, ended float64) results.APIServerSample {
		return results.APIServerSample{At: at, Watches: &open, WatchesEnded: &ended}
	}
	memory := func(marks ...results.Reading) results.Evidence {
		return results.Evidence{Processes: []results.Process{{
			Component: results.ComponentAPIServer, PeakMemoryBytes: marks,
			MemoryBytes: []results.Reading{{Value: 1}, {At: 10, Value: 2}},
		}}}
	}
	serving := func(samples ...results.APIServerSample) results.Evidence { return results.Evidence{APIServer: samples} }
	restarted := results.Trial{Outages: []results.Outage{{Component: results.ComponentAPIServer, From: 5, To: new(8.0)}}}
	twoServers := results.Evidence{
		APIServer:      []results.APIServerSample{server(0, 1, 0, 5), server(5, 1, 10, 50), server(10, 1, 10, 5)},
		MoreAPIServers: [][]results.APIServerSample{{server(0, 1, 0, 5), server(5, 1, 0, 5), server(10, 1, 7, 50)}},
	}
	beside := func(second ...results.APIServerSample) results.Evidence {
		return results.Evidence{APIServer: twoServers.APIServer, MoreAPIServers: [][]results.APIServerSample{second}}
	}
	cpu := func(node string, readings ...results.Reading) results.Process {
		return results.Process{Machine: node, Component: results.ComponentKubelet, CPUSeconds: readings}
	}
	for _, c := range []struct {
		what     string
		name     quantity.Name
		trial    results.Trial
		evidence results.Evidence
		want     [][2]float64
	}{
		{"a wait for admission", quantity.Admitted, results.Trial{Pods: []results.Pod{
			{UID: "a", Due: new(1.0), Created: 9}, {Due: new(1.0), Created: 1, ObservedFor: 9},
		}}, serving(), [][2]float64{{8, 8}, {9, inf}}},
		{"only pods that began to go", quantity.Deleted, results.Trial{Pods: []results.Pod{
			{}, {Terminating: new(2.0), Deleted: new(5.0)}, {Terminating: new(2.0), ObservedFor: 9},
		}}, serving(), [][2]float64{{3, 3}, {7, inf}}},
		{"a time inside an outage", quantity.Ready, results.Trial{Pods: []results.Pod{
			{Ready: new(7.0), Ranges: map[string]results.Range{"ready": {Low: 2, High: 7}}},
		}}, serving(), [][2]float64{{2, 7}}},
		{"from the launch", quantity.APIRequests, results.Trial{}, serving(server(-30, 1, 2, 0), server(-0.1, 1, 5, 0), server(10, 1, 85, 0)), [][2]float64{{80, 80}}},
		{"first read long before it", quantity.APIRequests, results.Trial{}, serving(server(-30, 1, 2, 0), server(4, 1, 5, 0), server(10, 1, 85, 0)), [][2]float64{{80, 83}}},
		{"no last reading", quantity.APIRequests, results.Trial{}, serving(server(0, 1, 5, 0), server(4, 1, 25, 0)), [][2]float64{{20, inf}}},
		{"no reading after the launch", quantity.APIWatches, results.Trial{}, serving(server(-0.1, 1, 5, 9)), nil},
		{"across a restart", quantity.APIRequests, restarted, serving(server(0, 1, 5, 0), server(5, 1, 25, 0), server(10, 9, 30, 0)), [][2]float64{{50, 50}}},
		{"behind a load balancer", quantity.APIRequests, results.Trial{}, serving(server(0, 1, 5, 0), server(5, 1, 25, 0), server(10, 9, 9000, 0)), [][2]float64{{20, inf}}},
		{"two servers", quantity.APIRequests, results.Trial{}, twoServers, [][2]float64{{17, 17}}},
		{"the old process's answer came late", quantity.APIRequests, restarted,
			serving(server(0, 1, 500, 0), server(9, 1, 520, 0), server(10, 9, 30, 0)), [][2]float64{{20, inf}}},
		{"no reading before the stop", quantity.APIRequests, restarted,
			serving(server(0, 1, 5, 0), server(10, 9, 30, 0)), [][2]float64{{30, inf}}},
		{"the reading before the stop failed", quantity.APIRequests, restarted, results.Evidence{
			APIServer:   []results.APIServerSample{server(0, 1, 5, 0), server(4, 1, 25, 0), server(10, 9, 30, 0)},
			BeforeStops: []float64{4.9},
		}, [][2]float64{{50, inf}}},
		{"a Job between two readings", quantity.APIWatches, results.Trial{},
			serving(watching(0, 5, 0), watching(10, 5, 200)), [][2]float64{{5, 205}}},
		{"a Job that was read", quantity.APIWatches, results.Trial{},
			serving(watching(0, 5, 0), watching(1, 205, 0), watching(10, 5, 200)), [][2]float64{{205, 205}}},
		{"with no count of those that ended", quantity.APIWatches, results.Trial{}, twoServers, [][2]float64{{55, inf}}},
		{"watches that move in a restart", quantity.APIWatches, restarted, results.Evidence{
			APIServer:      []results.APIServerSample{watching(0, 5, 0), watching(5, 50, 0), watching(10, 5, 0)},
			MoreAPIServers: [][]results.APIServerSample{{watching(0, 5, 0), watching(5, 5, 0), watching(10, 50, 0)}},
		}, [][2]float64{{55, 55}}},
		{"a server that was never read", quantity.APIWatches, results.Trial{}, beside(), [][2]float64{{50, inf}}},
		{"a server that nobody watches", quantity.APIWatches, results.Trial{}, results.Evidence{
			APIServer:      []results.APIServerSample{watching(0, 5, 0), watching(10, 50, 0)},
			MoreAPIServers: [][]results.APIServerSample{{{WatchesEnded: new(0.0)}, {At: 10, WatchesEnded: new(0.0)}}},
		}, [][2]float64{{50, 50}}},
		{"with no high-water mark", quantity.APIServerMemory, results.Trial{}, memory(), [][2]float64{{2, inf}}},
		{"a peak between two readings", quantity.APIServerMemory, results.Trial{},
			memory(results.Reading{Value: 1}, results.Reading{At: 10, Value: 7}), [][2]float64{{7, 7}}},
		{"a mark that was lost in a restart", quantity.APIServerMemory, restarted,
			memory(results.Reading{Value: 1}, results.Reading{At: 10, Value: 7}), [][2]float64{{7, inf}}},
		{"a node that was not followed", quantity.KubeletCPU, results.Trial{Nodes: []results.Node{{Name: "a"}, {Name: "b"}}}, results.Evidence{Kubelets: []results.Kubelet{
			{Node: "a", Samples: []results.KubeletSample{{CPUSeconds: new(1.0)}, {At: 10, CPUSeconds: new(4.0)}}},
		}}, [][2]float64{{3, 3}, {0, inf}}},
		{"a node that was not read", quantity.KubeletCPU, results.Trial{}, results.Evidence{Processes: []results.Process{
			cpu("a", results.Reading{Value: 1}, results.Reading{At: 10, Value: 4}), cpu("b"),
		}}, [][2]float64{{3, 3}, {0, inf}}},
		{"one for each step", quantity.Recovery, results.Trial{Outages: []results.Outage{
			{From: 1, To: new(4.0)}, {From: 1, To: new(3.0)}, {From: 6},
		}}, serving(), [][2]float64{{3, 3}, {4, inf}}},
		{"only mounts that update", quantity.Propagation, results.Trial{Changes: []results.Change{{Deliveries: []results.Delivery{
			{After: new(2.0)}, {Never: results.NeverEnv}, {ObservedFor: 9},
		}}}}, serving(), [][2]float64{{2, 2}, {9, inf}}},
	} {
		c.trial.Seconds = 10
		values, err := Observations{Trial: &c.trial, Evidence: func() (*results.Evidence, error) { return &c.evidence, nil }}.Of(c.name)
		var got [][2]float64
		for _, v := range values {
			got = append(got, [2]float64{v.Low, v.High})
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s, %s: got %v, %v; want %v", c.name, c.what, got, err, c.want)
		}
	}
}
