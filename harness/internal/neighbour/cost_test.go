//go:build cluster

package neighbour_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/phase"

	"github.com/podstall/podstall/harness/results"
)

// costPods come one at a time, at a pace that meets the kubelet's one-second loop at every point.
const costPods = 20

func costScenario(batch, faults string) string {
	return fmt.Sprintf("batches: [{name: web, pods: %d, rate: 0.61, %s}]\nfaults: [%s]", costPods, batch, faults)
}

// BenchmarkOwnCost reports what each neighbour costs a pod when it has no fault, as
// a share of the pod's start.
func BenchmarkOwnCost(b *testing.B) {
	// These only stand in the way, so their cost is what they add to the phases that they touch.
	plain := run(b, costScenario("", ""))
	for target, phases := range map[string][]phase.Phase{"webhook": {"admission"}, "cni": {"sandbox"}, "runtime": {"sandbox", "containers"}} {
		b.Run(target, func(b *testing.B) {
			trial := run(b, costScenario("", "{target: "+target+"}"))
			reportCost(b, trial, medianTime(b, trial, phases)-medianTime(b, plain, phases))
		})
	}
	// A pull and a mount are mostly containerd's and the kubelet's work, so these count their own CPU time.
	for component, batch := range map[string]string{
		"registry": "image: {sharing: pod}", "csi-driver": "pvcs: {count: 1, driver: csi}, secrets: {count: 1, mount: csi}",
	} {
		b.Run(component, func(b *testing.B) {
			trial := run(b, costScenario(batch, ""))
			evidence, err := trial.Evidence()
			if err != nil {
				b.Fatal(err)
			}
			i := slices.IndexFunc(evidence.Processes, func(p results.Process) bool { return p.Component == component })
			if i < 0 {
				b.Fatal("its CPU time was not read")
			}
			used := evidence.Processes[i].CPUSeconds
			reportCost(b, trial, (used[len(used)-1].Value-used[0].Value)/costPods)
		})
	}
}

func medianTime(b *testing.B, trial *results.Trial, phases []phase.Phase) float64 {
	pods, err := phase.Of(trial)
	if err != nil {
		b.Fatal(err)
	}
	times := make([]float64, len(pods))
	for i, spans := range pods {
		for _, s := range spans {
			if slices.Contains(phases, s.Phase) {
				times[i] += s.To - s.From
			}
		}
	}
	slices.Sort(times)
	return times[len(times)/2]
}

func reportCost(b *testing.B, trial *results.Trial, seconds float64) {
	start := readyTimes(b, trial, "web")[costPods/2]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*seconds, "ms/pod")
	b.ReportMetric(100*seconds/start, "%/start")
}
