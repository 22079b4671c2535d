package compare

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/podstall/podstall/scenarios"
)

// A Verdict says whether a limit was kept.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// And returns the graver of two verdicts: Fail, then Inconclusive, then Pass.
func (v Verdict) And(other Verdict) Verdict {
	if v == Fail || other == Pass {
		return v
	}
	return other
}

// A Check is a verdict with its grounds.
type Check struct {
	Verdict Verdict `json:"verdict"`
	// Reason is one sentence.
	Reason string `json:"reason"`
	// Remedy says what would settle an inconclusive check.
	Remedy string `json:"remedy,omitempty"`
}

func (c Check) String() string {
	if c.Remedy == "" {
		return c.Reason
	}
	return c.Reason + " " + c.Remedy
}

// gravest returns the first of the checks with the gravest verdict.
func gravest(checks []Check) Check {
	verdict := Pass
	for _, c := range checks {
		verdict = verdict.And(c.Verdict)
	}
	return checks[slices.IndexFunc(checks, func(c Check) bool { return c.Verdict == verdict })]
}

// A Result is a gate's verdict: that of its gravest comparison.
type Result struct {
	Check
	// Gate holds the limits that were applied, defaults included.
	Gate        scenarios.Gate `json:"gate"`
	Comparisons []Comparison   `json:"comparisons"`
	// Warnings qualify the verdict without changing it.
	Warnings []string `json:"warnings,omitempty"`
}

// A Comparison judges one candidate.
type Comparison struct {
	Check
	// Baseline is nil for a lone variant, which only an absolute limit judges.
	Baseline  *Side `json:"baseline"`
	Candidate Side  `json:"candidate"`
	// Paired is set when trials were compared within their rounds.
	Paired bool `json:"paired"`
	// Confidence is that of the intervals. It exceeds 0.95 when several
	// comparisons or looks share the error rate.
	Confidence float64 `json:"confidence"`
	// Ratio estimates candidate over baseline. Unfinished pods leave it a range.
	Ratio Range `json:"ratioBounds"`
	// Interval is the ratio's confidence interval.
	Interval Range `json:"-"`
	// Delta is the confidence interval of candidate minus baseline, in seconds.
	Delta Range `json:"deltaSeconds"`
	// TrialsNeeded is how many trials in all would likely settle an inconclusive
	// comparison; 0 when more would not.
	TrialsNeeded int `json:"trialsNeeded,omitempty"`
}

// MarshalJSON adds ratio, low and high as plain numbers; null is not known.
func (c Comparison) MarshalJSON() ([]byte, error) {
	type fields Comparison
	out := struct {
		Ratio *float64 `json:"ratio"`
		Low   *float64 `json:"low"`
		High  *float64 `json:"high"`
		fields
	}{fields: fields(c)}
	if c.Baseline != nil {
		out.Low, out.High = finite(c.Interval.Low), finite(c.Interval.High)
		if c.Ratio.Exact() {
			out.Ratio = finite(c.Ratio.Low)
		}
	}
	return json.Marshal(out)
}

// RatioText formats the ratio: "1.52×", "> 40.0×" or "unknown".
func (c Comparison) RatioText() string {
	switch r := c.Ratio; {
	case r.Exact():
		return figure(r.Low) + "×"
	case r.Low == 0 && !r.Bounded():
		return "unknown"
	case r.Low == 0:
		return "< " + figure(r.High) + "×"
	case !r.Bounded():
		return "> " + figure(r.Low) + "×"
	}
	return figure(c.Ratio.Low) + " to " + figure(c.Ratio.High) + "×"
}

// IntervalText formats the ratio's interval, as in "95% interval 1.41 to 1.66".
func (c Comparison) IntervalText() string {
	if c.Interval == atLeast(0) {
		return "no interval"
	}
	high := "unbounded"
	if c.Interval.Bounded() {
		high = figure(c.Interval.High)
	}
	return fmt.Sprintf("%g%% interval %s to %s", math.Floor(1000*c.Confidence+rounding)/10, figure(c.Interval.Low), high)
}

// A Side sums up one variant's trials.
type Side struct {
	Name string `json:"name"`
	// Trials counts the valid trials, and Invalid those left out.
	Trials  int `json:"trials"`
	Invalid int `json:"invalid"`
	// Stalled counts the trials with a pod that never finished, or one far
	// slower than the slowest of a usual trial.
	Stalled        int `json:"stalledTrials"`
	UnfinishedPods int `json:"unfinishedPods"`
	// Values holds the gate's statistic for each valid trial, and Typical their median.
	Values  []Range `json:"trialSeconds"`
	Typical Range   `json:"typicalSeconds"`
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
