package measure

import (
	"maps"
	"slices"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
)

// each gives every named process a value. If only some were read, the others
// are unknown, because leaving them out could hide the worst value.
func each[T any](all map[string]T, value func(name string, of T) (_ stats.Range, measured bool)) (values []Value) {
	some := false
	for _, name := range slices.Sorted(maps.Keys(all)) {
		v, measured := value(name, all[name])
		if !measured {
			v = stats.AtLeast(0)
		}
		some = some || measured
		values = append(values, Value{Range: v, Of: name})
	}
	if !some {
		return nil
	}
	return values
}

// kubelets returns each node's kubelet, with no samples if it was not read.
func (r readings) kubelets() map[string]results.Kubelet {
	all := map[string]results.Kubelet{}
	for _, n := range r.trial.Nodes {
		all[n.Name] = results.Kubelet{Node: n.Name}
	}
	for _, p := range r.Processes {
		// On kind the control plane has a kubelet too, which runs none of the pods.
		if p.Component == results.ComponentKubelet && len(r.trial.Nodes) == 0 {
			all[p.Machine] = results.Kubelet{Node: p.Machine}
		}
	}
	for _, k := range r.Kubelets {
		all[k.Node] = k
	}
	return all
}

// servers returns each API server's index in Servers, by its name as a component.
func (r readings) servers() map[string]int {
	all := map[string]int{}
	for i := range r.Servers() {
		all[results.APIServerName(i+1)] = i
	}
	return all
}

func (r readings) serverCounter(i int, counter func(results.APIServerSample) float64,
) (*Series, []results.APIServerSample) {
	s, samples := ServerCounter(r.trial.Outages, i+1, r.Servers()[i], counter)
	s.BeforeStops = r.BeforeStops
	return s, samples
}

func kubeletCPU(r readings) []Value {
	return each(r.kubelets(), func(_ string, k results.Kubelet) (stats.Range, bool) {
		s := KubeletCPU(r.trial.Outages, r.Processes, k)
		s.BeforeStops = r.BeforeStops
		return growth(s, r.trial.Seconds)
	})
}

func kubeletMemory(r readings) []Value {
	return each(r.kubelets(), func(node string, k results.Kubelet) (stats.Range, bool) {
		var scraped Series
		for _, sample := range k.Samples {
			scraped.Add(sample.At, sample.Born, sample.MemoryBytes)
		}
		return r.peakMemory(node, results.ComponentKubelet, &scraped)
	})
}

func apiServerMemory(r readings) []Value {
	return each(r.servers(), func(name string, i int) (stats.Range, bool) {
		var scraped Series
		for _, sample := range r.Servers()[i] {
			scraped.Add(sample.At, sample.Born, sample.MemoryBytes)
		}
		return r.peakMemory("", name, &scraped)
	})
}

// peakMemory is exact if the kernel's high-water mark was read for all of the
// trial. The machine is empty for a component whose name is unique.
func (r readings) peakMemory(machine, component string, scraped *Series) (stats.Range, bool) {
	i := slices.IndexFunc(r.Processes, func(p results.Process) bool {
		return p.Component == component && (machine == "" || p.Machine == machine)
	})
	if i < 0 {
		return highest(scraped)
	}
	p := r.Processes[i]
	if len(p.PeakMemoryBytes) == 0 {
		return highest(new(Series).AddAll(p.MemoryBytes))
	}
	v, measured := highest(new(Series).AddAll(p.PeakMemoryBytes))
	// The kernel rounds, so a mark may fall a little without a restart. Only a step restarts
	// a metered process, so the readings' times alone show whether they cover the trial.
	times := NewSeries(r.trial.Outages, machine, component)
	times.BeforeStops = r.BeforeStops
	for _, mark := range p.PeakMemoryBytes {
		times.Add(mark.At, 0, new(0.0))
	}
	if covers(times, r.trial.Seconds) {
		v.High = v.Low
	}
	return v, measured
}

// apiWatches is at least the highest reading. Between two readings, there were
// at most as many as were open at the second, plus those that ended in between.
func apiWatches(r readings) []Value {
	// Watches move between servers, so only figures from the same moment can be added.
	open, measured := map[float64]float64{}, false
	for _, samples := range r.Servers() {
		for _, s := range samples {
			if s.At >= -slack {
				open[s.At] += orZero(s.Watches)
				measured = measured || s.At > 0 && s.Watches != nil
			}
		}
	}
	if !measured {
		return nil
	}
	moments := slices.Sorted(maps.Keys(open))
	most := make([]float64, len(moments)) // In the time up to each moment.
	low, bounded := slices.Max(slices.Collect(maps.Values(open))), true
	for i := range r.Servers() {
		// A server reports no figure until its first such watch.
		ended, samples := r.serverCounter(i, func(s results.APIServerSample) float64 { return orZero(s.WatchesEnded) })
		uncounted := func(s results.APIServerSample) bool { return s.WatchesEnded == nil }
		bounded = bounded && covers(ended, r.trial.Seconds) && !slices.ContainsFunc(samples, uncounted)
		m := 0
		for j, span := range ended.Spans() {
			for ; m < len(moments) && moments[m] <= span.Now.At; m++ {
				if moments[m] > 0 {
					most[m] += orZero(samples[j].Watches) + span.Gain()
				}
			}
		}
	}
	if !bounded {
		return []Value{{Range: stats.AtLeast(low)}}
	}
	return []Value{{Range: stats.Range{Low: low, High: max(low, slices.Max(most))}}}
}

func apiRequests(r readings) []Value {
	byServer := each(r.servers(), func(_ string, i int) (stats.Range, bool) {
		requests, _ := r.serverCounter(i, objectReads)
		return growth(requests, r.trial.Seconds)
	})
	if byServer == nil {
		return nil
	}
	var total Value
	for _, v := range byServer {
		total.Low, total.High = total.Low+v.Low, total.High+v.High
	}
	return []Value{total}
}
