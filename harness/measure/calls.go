package measure

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// The histograms of calls to neighbours.
const (
	runtimeCalls = "kubelet_runtime_operations_duration_seconds"
	driverCalls  = "csi_operations_seconds"
	volumeCalls  = "storage_operation_duration_seconds"
	webhookCalls = "apiserver_admission_webhook_admission_duration_seconds"
)

const (
	// shortestBucket is the first bucket that is kept, in seconds. A quicker call is not worth reporting.
	shortestBucket = 1
	// maxKinds and maxBuckets bound the memory that a dump with endless labels can take.
	maxKinds, maxBuckets = 200, 20
)

// callsOf says which calls a series is about, if they affect a pod's start.
func callsOf(s metric) (kind results.Calls, ok bool) {
	switch s.name[:strings.LastIndexByte(s.name, '_')] {
	case runtimeCalls:
		return results.Calls{To: results.CalleeRuntime, Operation: s.label("operation_type")}, true
	case driverCalls:
		method := path.Base(s.label("method_name"))
		return results.Calls{To: results.CalleeDriver, Name: s.label("driver_name"), Operation: method}, true
	case volumeCalls:
		plugin := s.label("volume_plugin")
		return results.Calls{To: results.CalleeVolume, Name: plugin, Operation: s.label("operation_name")}, true
	}
	kind = results.Calls{To: results.CalleeWebhook, Name: s.label("name"), Operation: "admitted"}
	if s.label("rejected") == "true" {
		kind.Operation = "rejected"
	}
	return kind, s.label("operation") == "CREATE"
}

func addCalls(to **results.Neighbours, s metric) {
	c, ok := callsOf(s)
	if !ok {
		return
	}
	limit, err := strconv.ParseFloat(s.label("le"), 64)
	if !strings.HasSuffix(s.name, "_bucket") {
		s.addTo(&c.Tally)
	} else if err == nil && limit >= shortestBucket && !math.IsInf(limit, 0) {
		c.Within = []results.Bucket{{Seconds: limit, Count: s.value}}
	}
	mergeCalls(made(to), c, 1)
}

// mergeCalls adds calls to those of their kind, or with a sign of -1 takes them away.
func mergeCalls(n *results.Neighbours, c results.Calls, sign float64) {
	i := slices.IndexFunc(n.Calls, func(known results.Calls) bool {
		return known.To == c.To && known.Name == c.Name && known.Operation == c.Operation
	})
	if i < 0 {
		if i = len(n.Calls); i == maxKinds {
			return
		}
		kind := results.Calls{To: c.To, Name: strings.Clone(c.Name), Operation: strings.Clone(c.Operation)}
		n.Calls = append(n.Calls, kind)
	}
	sum := &n.Calls[i]
	sum.Count += sign * c.Count
	sum.Seconds += sign * c.Seconds
	bySeconds := func(a, b results.Bucket) int { return cmp.Compare(a.Seconds, b.Seconds) }
	for _, b := range c.Within {
		j, found := slices.BinarySearchFunc(sum.Within, b, bySeconds)
		if found {
			sum.Within[j].Count += sign * b.Count
		} else if len(sum.Within) < maxBuckets {
			sum.Within = slices.Insert(sum.Within, j, results.Bucket{Seconds: b.Seconds, Count: sign * b.Count})
		}
	}
}

// growCalls adds to sum the calls that were made between two samples.
func growCalls(sum **results.Neighbours, was, now *results.Neighbours) {
	if now == nil {
		return
	}
	for _, c := range now.Calls {
		mergeCalls(made(sum), c, 1)
	}
	for _, c := range orZero(was).Calls {
		mergeCalls(made(sum), c, -1)
	}
}

// Slowest returns how many calls are in the slowest bucket, and an upper bound on their mean
// duration. Quick calls do not lower it, as they would lower the mean of all calls. If every
// call took under a second, it is the mean of all calls.
func Slowest(c results.Calls) (count, seconds float64) {
	count, limit := c.Count, math.Inf(1)
	for _, b := range c.Within {
		if b.Count >= c.Count {
			limit = b.Seconds
			break
		}
		count = c.Count - b.Count
	}
	if count <= 0 {
		return 0, 0
	}
	return count, min(c.Seconds/count, limit)
}
