// Package measure derives the values of each quantity from a trial, and reads the
// metrics, counters and profiles of its components. It works only from what was
// observed, so it can measure a run folder of any release.
package measure

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"sync"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
)

// A Value lies between Low and High, in its quantity's unit. High is +Inf for
// one that was not seen by the trial's end.
type Value struct {
	stats.Range
	// Batch is set for the values that belong to a pod.
	Batch string
	// Of names the pod, node or process. It is empty for the trial as a whole.
	Of string
	// Pod is set for a quantity that has one value for each pod.
	Pod *results.Pod
}

// A collector derives one quantity.
type collector struct {
	// collect returns nil if the trial did not measure the quantity.
	collect func(readings) []Value
	// needsEvidence is set if collect reads the components' metrics.
	needsEvidence bool
	// grows marks a count or a peak, which may rise for as long as the trial runs.
	grows bool
}

// readings are a trial and its components' metrics, which are nil for a collector that needs none.
type readings struct {
	trial *results.Trial
	*results.Evidence
}

func collectors() map[quantity.Name]collector {
	return map[quantity.Name]collector{
		quantity.Started:         {collect: perPod(started)},
		quantity.Ready:           {collect: perPod(ready)},
		quantity.Deleted:         {collect: perPod(deleted)},
		quantity.Admitted:        {collect: perPod(admitted)},
		quantity.KubeletCPU:      {collect: kubeletCPU, needsEvidence: true, grows: true},
		quantity.KubeletMemory:   {collect: kubeletMemory, needsEvidence: true, grows: true},
		quantity.APIServerMemory: {collect: apiServerMemory, needsEvidence: true, grows: true},
		quantity.APIWatches:      {collect: apiWatches, needsEvidence: true, grows: true},
		quantity.APIRequests:     {collect: apiRequests, needsEvidence: true, grows: true},
		quantity.Propagation:     {collect: propagation},
		quantity.StaleReads:      {collect: staleReads},
		quantity.Recovery:        {collect: recovery},
		quantity.ReadyFlips:      {collect: perPod(readyFlips), grows: true},
		quantity.Restarts:        {collect: perPod(restarts), grows: true},
		quantity.Unready().Name:  {collect: perPod(unready)},
	}
}

// Observations are a trial and its evidence, which is read only if it is needed.
type Observations struct {
	Trial    *results.Trial
	Evidence func() (*results.Evidence, error)
	// Live is set while the trial is still running.
	Live bool
}

// From returns the observations of a stored trial. It reads the evidence once at most.
func From(t *results.Trial) Observations {
	return Observations{Trial: t, Evidence: sync.OnceValues(t.Evidence)}
}

// Of returns a quantity's values, or nil if it was not measured.
func (s Observations) Of(name quantity.Name) (_ []Value, err error) {
	c, ok := collectors()[name]
	if !ok {
		return nil, fmt.Errorf("there is no quantity %q", name)
	}
	r := readings{trial: s.Trial}
	if c.needsEvidence {
		if r.Evidence, err = s.Evidence(); err != nil {
			return nil, err
		}
	}
	values := c.collect(r)
	if c.grows && s.Live {
		for i := range values {
			values[i].High = math.Inf(1)
		}
	}
	return values, nil
}

// Of returns a quantity's values in a stored trial, or nil if it was not measured.
func Of(t *results.Trial, name quantity.Name) ([]Value, error) { return From(t).Of(name) }

// InBatch returns a batch's values, or nil if it has none. The empty name means all batches.
func InBatch(values []Value, batch string) []Value {
	if batch == "" {
		return values
	}
	var kept []Value
	for _, v := range values {
		if v.Batch == batch {
			kept = append(kept, v)
		}
	}
	return kept
}

// Ranges returns the values without their owners.
func Ranges(values []Value) []stats.Range {
	ranges := make([]stats.Range, len(values))
	for i, v := range values {
		ranges[i] = v.Range
	}
	return ranges
}

func propagation(r readings) (values []Value) {
	for _, change := range r.trial.Changes {
		for _, d := range change.Deliveries {
			if d.Never != "" {
				continue
			}
			v := stats.AtLeast(d.ObservedFor)
			if d.After != nil {
				v = stats.Range{Low: *cmp.Or(d.Earliest, d.After), High: *d.After}
			}
			values = append(values, Value{Range: v, Batch: d.Batch, Of: d.Pod})
		}
	}
	return values
}

// recovery gives a step that restarted several processes the time of the slowest.
func recovery(r readings) (values []Value) {
	for i, o := range r.trial.Outages {
		v := stats.AtLeast(max(0, r.trial.Seconds-o.From))
		if o.To != nil {
			v = stats.Exactly(*o.To - o.From)
		}
		if i == 0 || o.From != r.trial.Outages[i-1].From {
			values = append(values, Value{Range: v, Of: path.Join(o.Machine, o.Component)})
			continue
		}
		step := &values[len(values)-1]
		step.Low, step.High, step.Of = max(step.Low, v.Low), max(step.High, v.High), o.Component
	}
	return values
}
