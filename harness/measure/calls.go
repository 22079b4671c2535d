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
	// shortestBucket is the first that is kept: no quicker call is worth naming.
	shortestBucket = 1
	// maxKinds and maxBuckets bound what a dump with endless labels can take.
	maxKinds, maxBuckets = 200, 20
)

// callsOf says which calls a series is about, if they bear on a pod's start.
func callsOf(s metric) (kind results.Calls, ok bool) {
	switch s.name[:strings.LastIndexByte(s.name, '_')] {
	case runtimeCalls:
		return results.Calls{To: results.CalleeRuntime, Operation: s.label("operation_type")}, true
	case driverCalls:
		method := path.Base(s.label("method_name"))
		return results.Calls{To: results.CalleeDriver, Name: s.label("driver_name"), Operation: method}, true
	case volumeCalls:
		return results.Calls{To: results.CalleeVolume, Name: s.label("volume_plugin"), Operation: s.label("operation_name")}, true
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
	if !strings.HasSuffix(s.name, "_bucket") {
		s.addTo(&c.Tally)
	} else if limit, err := strconv.ParseFloat(s.label("le"), 64); err == nil && limit >= shortestBucket && !math.IsInf(limit, 0) {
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
		n.Calls = append(n.Calls, results.Calls{To: c.To, Name: strings.Clone(c.Name), Operation: strings.Clone(c.Operation)})
	}
	sum := &n.Calls[i]
	sum.Count += sign * c.Count
	sum.Seconds += sign * c.Seconds
	for _, b := range c.Within {
		j, found := slices.BinarySearchFunc(sum.Within, b, func(a, b results.Bucket) int { return cmp.Compare(a.Seconds, b.Seconds) })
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

// Slowest returns how many of the calls are in their slowest bucket, and the most
// that those can have taken on average. Unlike a mean, that is not thinned by the
// quick calls beside them. Calls of under a second give their mean.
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
