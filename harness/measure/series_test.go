package measure

import (
	"fmt"
	"testing"

	"github.com/podstall/podstall/harness/results"
)

func TestEveryViewOfACounterAgreesAcrossARestart(t *testing.T) {
	k := results.Kubelet{Node: "n"}
	// The second restart shows only in the start time, as the counter did not fall.
	for i, s := range [][2]float64{{100, 5}, {100, 8}, {102, 1}, {102, 3}, {104, 4}} {
		k.Samples = append(k.Samples, results.KubeletSample{At: float64(i), Born: s[0], CPUSeconds: &s[1]})
	}
	cpu := KubeletCPU(nil, nil, k)
	if got := fmt.Sprint(cpu.Accumulated()); got != "[{0 0} {1 3} {2 4} {3 6} {4 10}]" {
		t.Errorf("accumulated %s", got)
	}
	if gained, elapsed := cpu.Gained(0, 4); gained != 10 || elapsed != 4 {
		t.Errorf("gained %v in %v s, want 10 in 4", gained, elapsed)
	}
	if got := *KubeletChange(k.Samples).CPUSeconds; got != 10 {
		t.Errorf("changed by %v, want 10", got)
	}
}
