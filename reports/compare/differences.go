package compare

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// environmentWarnings names what differs between the machines of two runs.
func environmentWarnings(baseline, candidate *results.Run) []string {
	if baseline == nil || candidate == nil {
		return nil
	}
	var warnings, differences []string
	if baseline.Provider != candidate.Provider {
		warnings = append(warnings, fmt.Sprintf("The provider differs (%s against %s), which alone can move the times.", baseline.Provider, candidate.Provider))
	}
	before, after := hostFacts(baseline), hostFacts(candidate)
	for i := range before {
		if before[i] != after[i] {
			differences = append(differences, before[i]+" against "+after[i])
		}
	}
	if len(differences) > 0 {
		warnings = append(warnings, fmt.Sprintf("The host differs (%s), which alone can move the times.", strings.Join(differences, "; ")))
	}
	return warnings
}

func hostFacts(run *results.Run) []string {
	h := run.Host
	return []string{
		h.OS + "/" + h.Arch, "kernel " + h.Kernel, "processor " + h.CPUModel, count(h.CPUs, "CPU"), "cgroups " + h.Cgroups,
		fmt.Sprintf("%.0f GiB", math.Round(float64(h.MemoryBytes)/(1<<30))), fmt.Sprintf("--parallel %d", max(1, run.Parallel)),
	}
}

// workloadWarnings says when two variants were not given the same work.
func workloadWarnings(baseline, candidate string, b, c scenarios.Scenario) []string {
	var fields []string
	for _, f := range []struct {
		name string
		same bool
	}{
		{"batches", reflect.DeepEqual(b.Batches, c.Batches)},
		{"steps", reflect.DeepEqual(b.Steps, c.Steps)},
		{"operator", reflect.DeepEqual(b.Operator, c.Operator)},
		{"manifests", reflect.DeepEqual(b.Manifests, c.Manifests)},
		{"nodes", b.Cluster.Nodes == c.Cluster.Nodes},
		{"timeout", b.Timeout == c.Timeout},
	} {
		if !f.same {
			fields = append(fields, f.name)
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The workload differs between %s and %s (%s), so the ratio measures that too.",
		baseline, candidate, strings.Join(fields, ", "))}
}
