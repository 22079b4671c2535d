package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/internal/stats"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A draw is a baseline, a candidate and a gate, all near where verdicts change.
type draw struct {
	baseline, candidate timings
	gate                scenarios.Gate
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func newDraw(random *rand.Rand) draw {
	rounds, pods := pick(random, 6, 7, 10), pick(random, 1, 3, 20)
	variant := func(level float64) timings {
		trials, stalls := make(timings, rounds), pick(random, 0, 0, 0, 0.15, 0.5, 1)
		for i := range trials {
			for range pods {
				trials[i] = append(trials[i], level*math.Exp(0.04*random.NormFloat64()))
			}
			if random.Float64() < stalls {
				trials[i][0] = pick(random, 3*level, 5*level, 51, never)
			}
		}
		return trials
	}
	d := draw{variant(3), variant(pick(random, 2, 3, 3, 3.6, 9)), scenarios.Gate{
		Stat:     pick(random, "", "", stats.P50, stats.P95, stats.Max),
		MinDelta: pick[scenarios.Amount](random, "", "5s"), Max: pick[scenarios.Amount](random, "", "", "4s", "20s"),
	}}
	if d.gate.Max != "" && random.IntN(2) == 0 {
		d.gate.MaxRatio = noRatio
	}
	return d
}

// verdicts judges a draw in each way that there is: in one run, as two, and alone.
func (d draw) verdicts(t *testing.T) []Verdict {
	two, err := judgeTwo(runOf(d.baseline), runOf(d.candidate), d.gate)
	if err != nil {
		t.Fatal(err)
	}
	all := []Verdict{judged(t, runOf(d.baseline, d.candidate), d.gate).Verdict, two.Verdict}
	if d.gate.Max != "" {
		all = append(all, judged(t, runOf(d.candidate), d.gate).Verdict)
	}
	return all
}

func TestASlowerCandidateNeverComesNearerToAPass(t *testing.T) {
	random, moved := seeded(11), 0
	for range 150 {
		d := newDraw(random)
		before := d.verdicts(t)
		// The pods slow down one trial after another, until the stall is in all.
		pod := random.IntN(len(d.candidate[0]))
		for _, pods := range d.candidate {
			if pods[pod] != never {
				if pods[pod] *= pick(random, 1.1, 2, 17, 17, 17, 1000); pods[pod] > timeout {
					pods[pod] = never
				}
			}
			after := d.verdicts(t)
			for i := range after {
				if before[i].And(after[i]) != after[i] {
					t.Fatalf("way %d: %s became %s with %+v", i, before[i], after[i], d)
				}
				if before[i] != after[i] {
					moved++
				}
			}
			before = after
		}
	}
	if moved < 150 {
		t.Errorf("only %d verdicts moved, so the draws test little", moved)
	}
}

func TestDroppingDataNeverGivesAPass(t *testing.T) {
	random, tried := seeded(12), 0
	for range 400 {
		d := newDraw(random)
		if judged(t, runOf(d.baseline, d.candidate), d.gate).Verdict == Pass {
			continue
		}
		tried++
		// What goes is what counts against the candidate, if anything does.
		side, round := random.IntN(2), random.IntN(len(d.candidate))
		for i, pods := range d.candidate {
			if pods[0] == never || pods[0] > 8 {
				round = i
			}
		}
		name, lost := string(rune('a'+side)), func(t results.Trial) bool { return t.Round == round+1 }
		for what, drop := range map[string]func(*results.Run){
			"a round": func(run *results.Run) { run.Trials = slices.DeleteFunc(run.Trials, lost) },
			"a trial": func(run *results.Run) {
				run.Trials = slices.DeleteFunc(run.Trials, func(t results.Trial) bool { return lost(t) && t.Variant == name })
			},
			"a pod's time": func(run *results.Run) {
				pod := &run.TrialsOf(name)[round].Pods[0]
				pod.Ready, pod.ObservedFor = nil, 0
			},
			"a trial, by a crash": func(run *results.Run) {
				trial := &run.Trials[len(d.baseline)+round]
				trial.Valid, trial.Crash = false, &results.Crash{}
			},
		} {
			run := runOf(d.baseline, d.candidate)
			if drop(run); judged(t, run, d.gate).Verdict == Pass {
				t.Fatalf("dropping %s of %s in round %d gave a pass: %+v", what, name, round+1, d)
			}
		}

		rows := []string{"variant,trial,ready"}
		for v, trials := range []timings{d.baseline, d.candidate} {
			for i, pods := range trials {
				for p, seconds := range pods {
					if v != side || i != round || p != 0 {
						rows = append(rows, strings.Replace(fmt.Sprintf("%d,%d,%f", v, i, seconds), "-1.000000", ">600", 1))
					}
				}
			}
		}
		if got := outcome(strings.Join(rows, "\n"), d.gate); !strings.HasPrefix(got, "fail") && !strings.HasPrefix(got, "inconclusive") {
			t.Fatalf("dropping a row of %s in round %d gave %q: %+v", name, round+1, got, d)
		}
	}
	if tried < 150 {
		t.Errorf("only %d draws did not pass, so they test little", tried)
	}
}
