package compare

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
)

// environmentWarnings names what differs between the machines of two runs.
func environmentWarnings(baseline, candidate *results.Run) []string {
	if baseline == nil || candidate == nil {
		return nil
	}
	var warnings, differences []string
	if baseline.Provider != candidate.Provider {
		const text = "The provider differs (%s against %s), which can change the times by itself."
		warnings = append(warnings, fmt.Sprintf(text, baseline.Provider, candidate.Provider))
	}
	before, after := hostFacts(baseline), hostFacts(candidate)
	for i := range before {
		if before[i] != after[i] {
			differences = append(differences, before[i]+" against "+after[i])
		}
	}
	if len(differences) > 0 {
		warnings = append(warnings, fmt.Sprintf("The host differs (%s), which can change the times by itself.",
			strings.Join(differences, "; ")))
	}
	return warnings
}

func hostFacts(run *results.Run) []string {
	h := run.Host
	return []string{
		h.OS + "/" + h.Arch, "kernel " + h.Kernel, "processor " + h.CPUModel, words.Count(h.CPUs, "CPU"),
		"cgroups " + h.Cgroups, fmt.Sprintf("%.0f GiB", math.Round(float64(h.MemoryBytes)/(1<<30))),
		"--parallel " + run.Parallelism(),
	}
}

// A source begins with its builder: "conda-forge ...", "dl.k8s.io/..." or "kindest/node...".
var firstName = regexp.MustCompile(`^[^ /]*`)

// builderWarnings says when the two sides' programs come from different
// builders, whose compilers and flags differ.
func builderWarnings(baseline, candidate sample) []string {
	builder := func(b results.Binary) string {
		return firstName.FindString(strings.TrimPrefix(b.Source, "https://"))
	}
	var programs []string
	var builders string
	for _, b := range baseline.stored.Binaries {
		for _, c := range candidate.stored.Binaries {
			if b.Name == c.Name && builder(b) != builder(c) && b.SHA256 != c.SHA256 {
				programs, builders = append(programs, b.Name), builder(b)+" against "+builder(c)
			}
		}
	}
	if len(programs) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s and %s come from different builders (%s: %s), "+
		"which can change the times by itself; take both from one source (PODSTALL_SOURCES).",
		baseline.Name, candidate.Name, words.And(programs), builders)}
}
