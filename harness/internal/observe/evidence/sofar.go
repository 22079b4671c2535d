package evidence

import (
	"slices"
	"time"

	"github.com/podstall/podstall/harness/results"
)

// SoFar returns a copy of the counters and gauges that have been read until now.
func (r *Recorder) SoFar(launch time.Time) *results.Evidence {
	var e results.Evidence
	r.serverTurn.Lock()
	e.APIServer = slices.Clone(r.servers[0])
	for _, samples := range r.servers[1:] {
		e.MoreAPIServers = append(e.MoreAPIServers, slices.Clone(samples))
	}
	r.serverTurn.Unlock()

	r.meterTurn.Lock()
	for _, p := range r.processes {
		p.CPUSeconds, p.MemoryBytes = slices.Clone(p.CPUSeconds), slices.Clone(p.MemoryBytes)
		p.PeakMemoryBytes = slices.Clone(p.PeakMemoryBytes)
		e.Processes = append(e.Processes, p)
	}
	e.BeforeStops = slices.Clone(r.beforeStops)
	r.meterTurn.Unlock()

	for _, node := range r.nodes() {
		r.update(node, func(k *results.Kubelet) {
			e.Kubelets = append(e.Kubelets, results.Kubelet{Node: node, Samples: slices.Clone(k.Samples)})
		})
	}
	shift(&e, r.begun.Sub(launch).Seconds())
	return &e
}
