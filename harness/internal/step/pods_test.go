package step

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestPickPods(t *testing.T) {
	timelines := []results.Pod{
		{Batch: "db-1", Name: "db-1-0", UID: "leaving", Terminating: new(1.0)},
		{Batch: "db-1", Name: "db-1-2", UID: "two", Created: 2},
		{Batch: "db-1", Name: "db-1-1-0", UID: "one", Created: 3},
		{Batch: "db-1", Name: "db-1-3"},
		{Batch: "web", Name: "web-0", UID: "other"},
	}
	for _, test := range []struct {
		kind     scenarios.Kind
		ordinals []int
		want     string
	}{
		{scenarios.KindStatefulSet, nil, "two one"},
		{scenarios.KindStatefulSet, []int{1, 2}, "one two"},
		{scenarios.KindStatefulSet, []int{0, 1}, ""},
		{scenarios.KindPod, []int{3}, ""},
		{scenarios.KindDeployment, []int{0}, "two"},
		{scenarios.KindDeployment, []int{2}, ""},
	} {
		pods, found := pickPods(timelines, &scenarios.Batch{Name: "db-1", Kind: test.kind}, test.ordinals, false)
		if !found {
			pods = nil
		}
		var uids []string
		for _, pod := range pods {
			uids = append(uids, pod.UID)
		}
		if got := strings.Join(uids, " "); got != test.want || found != (test.want != "") {
			t.Errorf("%s %v: got %q, %t; want %q", test.kind, test.ordinals, got, found, test.want)
		}
	}
}
