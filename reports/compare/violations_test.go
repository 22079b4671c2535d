package compare

import (
	"fmt"
	"strings"
	"testing"

	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/scenarios"
)

func breaking(broken map[string]int, unchecked ...string) func() Promises {
	return func() Promises { return Promises{Broken: broken, Unchecked: unchecked} }
}

func TestViolations(t *testing.T) {
	// Each character is a trial: its pods with the violation, or ? if it could not check.
	for _, c := range []struct{ old, new, want string }{
		{"000000", "000100", "inconclusive: new violated pod-ends/stays in 1 of 6 trials, and old in 0 of 6"},
		{"000000", "111111", "fail: new violated pod-ends/stays in 6 of 6"},
		{"000000000000", "101010101010", "fail"},
		{"100000", "111111", "fail"},
		{"100000", "011111", "inconclusive"},
		{"100000", "001100", "pass"},
		{"111111", "111111", "pass"},
		{"111111", "000000", "pass"},
		{"111111", "999999", "fail: new violated pod-ends/stays in 6 of 6 trials, and old in 6 of 6, but for 54 pods"},
		{"??????", "111111", "inconclusive: new violated pod-ends/stays in 6 of 6 trials, and no trial of old could"},
		{"?????0", "111111", "inconclusive"},
		{"??????", "000000", "pass"},
	} {
		src := healthy(seeded(1), len(c.old))
		for i, trials := range []string{c.old, c.new} {
			for round, pods := range trials {
				if r := src.variants[i].records[round]; pods == '?' {
					r.promises = breaking(nil, "pod-ends")
				} else if pods != '0' {
					r.promises = breaking(map[string]int{"pod-ends/stays": int(pods - '0')})
				}
			}
		}
		got, err := Decide([]scenarios.Gate{{}}, src)
		if err != nil || !strings.HasPrefix(fmt.Sprintf("%s: %s", got.Verdict, got.Reason), c.want) {
			t.Errorf("%s against %s: got %v, %v; want %s", c.new, c.old, got, err, c.want)
		}
	}
}

func TestEqualVariantsWithFlakyBugsSeldomFail(t *testing.T) {
	const runs = 1000
	random := seeded(3)
	for _, rate := range []float64{0.1, 0.3, 0.5, 0.8} {
		failed := 0
		for range runs {
			p := pair{baseline: &variant{}, candidate: &variant{}, alpha: stats.ErrorRate}
			for i := range 2 * 24 {
				broken := map[string]int{}
				for bug := range 4 {
					if random.Float64() < rate {
						broken[fmt.Sprint("pod-ends/", bug)] = 1 + random.IntN(30)
					}
				}
				v := []*variant{p.baseline, p.candidate}[i%2]
				v.records = append(v.records, &record{promises: breaking(broken)})
			}
			if gravest(append(p.checkViolations(), decided(Pass, ""))).Verdict == Fail {
				failed++
			}
		}
		// The gate's own ratio may spend the other half.
		if failed > runs*stats.ErrorRate/2 {
			t.Errorf("with bugs in %v of the trials, %d of %d runs failed", rate, failed, runs)
		}
	}
}
