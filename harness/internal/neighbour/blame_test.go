//go:build cluster

package neighbour_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose"
)

// oneOfEach is a pod that meets every neighbour.
const oneOfEach = "batches: [{name: web, image: {}, secrets: {count: 1}, pvcs: {count: 1, driver: csi}}]\n"

// A part is a place for a delay, and how that should come out.
type part struct {
	name, fault string
	phase       phase.Phase
	cause       finding.Cause
}

func parts() []part {
	return []part{
		{"webhook", "target: webhook", "admission", "admission-slow"},
		{"attach", "target: csi, match: {call: ControllerPublishVolume}", "attach", "volume-mount-slow"},
		{"stage", "target: csi, match: {call: NodeStageVolume}", "volumes", "volume-mount-slow"},
		{"publish", "target: csi", "volumes", "volume-mount-slow"},
		{"network", "target: cni", "sandbox", "sandbox-slow"},
		{"runtime-sandbox", "target: runtime, match: {call: RunPodSandbox}", "sandbox", "sandbox-slow"},
		{"registry", "target: registry", "pull", "image-pull-slow"},
		{"runtime-start", "target: runtime, match: {call: StartContainer}", "containers", "runtime-slow"},
	}
}

func timeIn(t testing.TB, trial *results.Trial, in phase.Phase) (seconds float64) {
	t.Helper()
	spans, err := phase.Of(trial)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range spans[0] {
		if s.Phase == in {
			seconds += s.To - s.From
		}
	}
	t.Logf("the phases are %.2v", spans[0])
	return seconds
}

func causes(t testing.TB, trial *results.Trial) (named []finding.Cause) {
	t.Helper()
	d, err := diagnose.Trial(trial)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range d.Findings {
		named = append(named, f.Cause)
	}
	return named
}

func TestADelayShowsInItsPhaseAndIsNamedFirst(t *testing.T) {
	long(t)
	const delay = 12
	for _, p := range parts() {
		for _, release := range []string{"1.25.3", "1.34.3"} {
			t.Run(p.name+"-"+release, func(t *testing.T) {
				t.Parallel()
				trial := run(t, fmt.Sprintf("cluster: {kubernetes: %s}\n%sfaults: [{%s, delay: %ds}]", release, oneOfEach, p.fault, delay))
				// The phase holds its usual work too, which a busy machine draws out.
				over := 1.0
				if trial.Saturated {
					over = 4
				}
				if got := timeIn(t, trial, p.phase); got < delay-1 || got > delay+over {
					t.Errorf("the phase %s took %.2f s, want %d", p.phase, got, delay)
				}
				if named := causes(t, trial); len(named) == 0 || named[0] != p.cause {
					t.Errorf("the causes are %q, want %s first", named, p.cause)
				}
			})
		}
	}
}

// harmless lists faults that delay no start by more than a moment, and the cause
// that each could be mistaken for.
func harmless() []part {
	return []part{
		{fault: "target: webhook, delay: 300ms", cause: "admission-slow"},
		{fault: "target: csi, delay: 300ms", cause: "volume-mount-slow"},
		{fault: "target: csi, match: {call: NodeUnpublishVolume}, delay: 30s", cause: "volume-mount-slow"},
		{fault: "target: cni, match: {call: DEL}, delay: 30s", cause: "sandbox-slow"},
		{fault: "target: cni, error: no addresses left, at: 10m", cause: "sandbox-failure"},
		{fault: "target: registry, bandwidth: 10Mi", cause: "image-pull-slow"},
		{fault: "target: runtime, match: {call: ListImages}, delay: 3s", cause: "runtime-slow"},
		{fault: "target: api, match: {client: kubelet, resource: leases}, delay: 2s", cause: "apiserver-slow"},
	}
}

// A draw is one trial's faults: the cause of the longest wait, if there is one,
// and that which must not be named.
type draw struct {
	faults          []string
	first, innocent finding.Cause
}

func drawFaults(seed uint64) (d draw) {
	random := rand.New(rand.NewPCG(seed, 0))
	other := func(from []part) part {
		from = slices.DeleteFunc(from, func(p part) bool { return p.cause == d.first })
		return from[random.IntN(len(from))]
	}
	// The kinds are: harmless alone; harmful alone; with a harmless one; with a shorter one.
	kind := []int{0, 1, 1, 2, 2, 2, 3, 3, 3, 3}[random.IntN(10)]
	seconds := 11 + random.IntN(6)
	if kind > 0 {
		p := other(append(parts(), part{fault: "target: api, match: {client: kubelet, verb: list, resource: secrets}", cause: "apiserver-slow"}))
		d.faults, d.first = append(d.faults, fmt.Sprintf("{%s, delay: %ds}", p.fault, seconds)), p.cause
	}
	switch kind {
	case 0, 2:
		p := other(harmless())
		d.faults, d.innocent = append(d.faults, "{"+p.fault+"}"), p.cause
	case 3:
		d.faults = append(d.faults, fmt.Sprintf("{%s, delay: %ds}", other(parts()).fault, seconds-4-random.IntN(3)))
	}
	return d
}

// PODSTALL_DRAWS says how many trials to run.
func TestRandomFaults(t *testing.T) {
	trials, _ := strconv.Atoi(os.Getenv("PODSTALL_DRAWS"))
	if trials == 0 {
		t.Skip("set PODSTALL_DRAWS to the number of trials, such as 50")
	}
	var right atomic.Int32
	t.Cleanup(func() {
		const allowed = 2.0 / 50
		t.Logf("%d of %d trials named the longest wait first, or had none and named nothing", right.Load(), trials)
		if float64(trials-int(right.Load())) > allowed*float64(trials) {
			t.Error("that is too few")
		}
	})
	for seed := range uint64(trials) {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			d := drawFaults(seed)
			release := []string{"1.25.3", "1.34.3"}[seed%2]
			named := causes(t, run(t, fmt.Sprintf("cluster: {kubernetes: %s}\n%sfaults: [%s]", release, oneOfEach, strings.Join(d.faults, ", "))))
			t.Logf("%s gave %q", d.faults, named)
			if slices.Contains(named, d.innocent) {
				t.Errorf("the harmless fault was named")
			}
			if append(named, "")[0] == d.first {
				right.Add(1)
			} else {
				t.Logf("MISSED: want %q first", d.first)
			}
		})
	}
}
