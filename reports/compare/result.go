package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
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
	return gravest([]Check{{Verdict: v}, {Verdict: other}}).Verdict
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

func (c Check) gravity() int { return slices.Index([]Verdict{Pass, Inconclusive, Fail}, c.Verdict) }

// gravest returns the first of the checks with the gravest verdict.
func gravest[T interface{ gravity() int }](checks []T) T {
	return slices.MaxFunc(checks, func(a, b T) int { return a.gravity() - b.gravity() })
}

// A Result is a gate's verdict: that of its gravest comparison.
type Result struct {
	Check
	// Gate holds the limits that were applied, defaults included.
	Gate scenarios.Gate `json:"gate,omitzero"`
	// EveryPod is set when the gate named no statistic. It then covers the slowest
	// pod as well as the p95, and its absolute limit is for every pod.
	EveryPod    bool         `json:"everyPod,omitempty"`
	Comparisons []Comparison `json:"comparisons"`
	// Warnings qualify the verdict without changing it.
	Warnings []string `json:"warnings,omitempty"`
	// Gates holds each gate's own result, if there are several. Gate and
	// Comparisons are then those of the first with the gravest verdict.
	Gates []*Result `json:"gates,omitempty"`
	// Expect is the verdict on the scenario's expect, if Decide found one.
	Expect *Check `json:"expect,omitempty"`
	// Violations and NewMessages are for the report of a comparison alone. Its maker adds them.
	Violations  []Breach     `json:"violations,omitempty"`
	NewMessages []NewMessage `json:"newMessages,omitempty"`

	// gateCheck is the gates' own verdict in a result of Decide, if there were any.
	gateCheck *Check
}

// GatesAlone returns the part of a decision that is about its gates, or nil if it had none.
func (r Result) GatesAlone() *Result {
	if r.gateCheck == nil {
		return nil
	}
	r.Check, r.Expect = *r.gateCheck, nil
	return &r
}

// Each returns the result of each gate, be there one or several.
func (r *Result) Each() []*Result {
	if len(r.Gates) == 0 {
		return []*Result{r}
	}
	return r.Gates
}

// Title names what the gate measures, as in "p95 ready time in batch web".
func (r *Result) Title() string { return r.Gate.Title() }

func (r *Result) warn(warnings ...string) { r.Warnings = lists.Unique(append(r.Warnings, warnings...)) }

// LimitText writes one of a gate's limits. A time is as it was given, with no digit rounded away.
func LimitText(g scenarios.Gate, limit float64) string {
	if unit := g.Metric.Quantity().Unit; unit != quantity.Seconds {
		return unit.Format(limit)
	}
	return scenarios.Duration(math.Round(limit * float64(time.Second))).String()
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
	// comparisons or checkpoints share the error rate.
	Confidence float64 `json:"confidence"`
	// Ratio estimates candidate over baseline. Unfinished pods leave it a range.
	Ratio stats.Range `json:"ratioBounds"`
	// Interval is the ratio's confidence interval.
	Interval stats.Range `json:"-"`
	// Delta is the confidence interval of candidate minus baseline, in the sides' unit.
	Delta stats.Range `json:"deltaSeconds"`
	// TrialsNeeded is how many trials in all would likely settle an inconclusive
	// comparison; 0 when more would not.
	TrialsNeeded int `json:"trialsNeeded,omitempty"`
}

// MarshalJSON adds ratio, low and high as plain numbers; null is not known, or infinite.
func (c Comparison) MarshalJSON() ([]byte, error) {
	type fields Comparison
	out := struct {
		Ratio *float64 `json:"ratio"`
		Low   *float64 `json:"low"`
		High  *float64 `json:"high"`
		fields
		Delta        stats.Range  `json:"delta"`
		DeltaSeconds *stats.Range `json:"deltaSeconds,omitempty"`
	}{fields: fields(c), Delta: c.Delta, DeltaSeconds: ifTime(c.Candidate, c.Delta)}
	if c.Baseline != nil {
		out.Low, out.High = stats.Finite(c.Interval.Low), stats.Finite(c.Interval.High)
		if c.Ratio.Exact() {
			out.Ratio = stats.Finite(c.Ratio.Low)
		}
	}
	return json.Marshal(out)
}

// MediansAgree reports whether the sides' typical values agree with the
// ratio. With noisy trials they need not, as the ratio is not that of two medians.
func (c Comparison) MediansAgree() bool {
	if c.Baseline == nil || !c.Ratio.Exact() || !c.Baseline.Typical.Exact() || !c.Candidate.Typical.Exact() {
		return true
	}
	const tolerance, same = 0.1, 0.005
	estimate, medians := math.Log(c.Ratio.Low), math.Log(c.Candidate.Typical.Low/c.Baseline.Typical.Low)
	opposed := min(estimate, medians) < -same && max(estimate, medians) > same
	return !opposed && !(math.Abs(estimate-medians) > tolerance)
}

// RatioText formats the ratio: "1.52×", "> 40.0×" or "unknown".
func (c Comparison) RatioText() string {
	switch r := c.Ratio; {
	case r.Exact():
		return stats.Figure(r.Low) + "×"
	case r.Low == 0 && !r.Bounded():
		return "unknown"
	case r.Low == 0:
		return "< " + stats.Figure(r.High) + "×"
	case !r.Bounded():
		return "> " + stats.Figure(r.Low) + "×"
	}
	return stats.Figure(c.Ratio.Low) + " to " + stats.Figure(c.Ratio.High) + "×"
}

// IntervalText formats the ratio's interval, as in "95% interval 1.41 to 1.66".
func (c Comparison) IntervalText() string {
	if c.Interval == unknown {
		return "no interval"
	}
	high := "unbounded"
	if c.Interval.Bounded() {
		high = stats.Figure(c.Interval.High)
	}
	return fmt.Sprintf("%g%% interval %s to %s", math.Floor(1000*c.Confidence+rounding)/10,
		stats.Figure(c.Interval.Low), high)
}

// A Side sums up one variant's trials.
type Side struct {
	Name string `json:"name"`
	// Trials counts the valid trials, and Invalid those left out.
	Trials  int `json:"trials"`
	Invalid int `json:"invalid"`
	// Unmeasured counts further valid trials, which have no value to judge.
	Unmeasured int `json:"unmeasured,omitempty"`
	// Stalled counts the trials with a pod that never finished, or one far
	// slower than the slowest of the baseline's usual trial.
	Stalled        int `json:"stalledTrials"`
	UnfinishedPods int `json:"unfinishedPods"`
	// Unit is seconds, bytes or count.
	Unit quantity.Unit `json:"unit"`
	// Values holds the gate's statistic for each valid trial, and Typical their median.
	Values  []stats.Range `json:"trialSeconds"`
	Typical stats.Range   `json:"typicalSeconds"`
}

// Format writes a value in the side's unit.
func (s Side) Format(r stats.Range) string { return r.Format(cmp.Or(s.Unit, quantity.Seconds)) }

// MarshalJSON adds the values under keys that fit any unit, and keeps the keys
// that speak of seconds for times.
func (s Side) MarshalJSON() ([]byte, error) {
	type fields Side
	return json.Marshal(struct {
		fields
		Values         []stats.Range  `json:"values"`
		Typical        stats.Range    `json:"typical"`
		TrialSeconds   *[]stats.Range `json:"trialSeconds,omitempty"`
		TypicalSeconds *stats.Range   `json:"typicalSeconds,omitempty"`
	}{fields(s), s.Values, s.Typical, ifTime(s, s.Values), ifTime(s, s.Typical)})
}

func ifTime[T any](s Side, value T) *T {
	if cmp.Or(s.Unit, quantity.Seconds) != quantity.Seconds {
		return nil
	}
	return &value
}
