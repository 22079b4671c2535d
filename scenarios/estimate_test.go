package scenarios

import "testing"

func TestRunTimeFollowsTheScenario(t *testing.T) {
	const one = "trials: 1\ntimeout: 10m\n"
	for _, tt := range []struct {
		text             string
		shards, parallel int
		want             string
	}{
		{one + "batches: [{name: a}]", 0, 1, "5 s to 10 min"},
		{one + "batches: [{name: a}]", 0, 8, "5 s to 10 min"},
		{one + "batches: [{name: a}]\nlaunchJitter: 5m", 0, 1, "5 s to 15 min"},
		{one + "batches: [{name: a, after: 2m}, {name: b, afterReady: a, pods: 61, rate: 1}]", 0, 1, "3 min to 13 min"},
		{one + "batches: [{name: a, churn: {cycles: 4, lifetime: 1m}}]", 0, 1, "4 min to 14 min"},
		{one + "batches: [{name: a, after: 1m}]\n" +
			"steps: [{afterReady: a, at: 1m, do: restart-kubelet, down: 1m, times: 3, every: 2m}]", 0, 1, "7 min to 17 min"},
		{"trials: 12\nbatches: [{name: a}]\nmatrix: {cluster.nodes: [1, 2]}", 0, 1, "2 min to 4 h"},
		{"trials: 12\nbatches: [{name: a}]\nmatrix: {cluster.nodes: [1, 2]}", 2, 2, "30 s to 62 min"},
		{"trials: 6\nmaxTrials: 12\ngate: {}\nbatches: [{name: a}]\nmatrix: {cluster.nodes: [1, 2]}", 0, 1, "1 min to 4 h"},
	} {
		plan := mustParse(t, "apiVersion: podstall/v1\nname: s\n"+tt.text)
		if got := plan.RunTime(tt.shards, tt.parallel).String(); got != tt.want {
			t.Errorf("%+v: got %s", tt, got)
		}
	}
}
