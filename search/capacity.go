package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// mostCount is beyond what any field of a scenario allows.
const mostCount = 1_000_000

// A Sizing asks for the largest count at which a limit still holds.
type Sizing struct {
	// Cases holds the one variant to size.
	Cases []scenarios.Case
	// Path names the count, as in batches.web.pods.
	Path string
	Measure
	// Limit is in the metric's unit.
	Limit float64
	// UpTo is the largest count to try; 0 is whatever the scenario allows.
	UpTo int
	// Cause diagnoses a trial. It may be nil.
	Cause func(*results.Trial) (string, error)
	// MaxTrials bounds the trials in all.
	MaxTrials int
	// Budget is the time after which no more trials start; 0 is no limit.
	Budget time.Duration
}

// A Capacity is the answer to a Sizing.
type Capacity struct {
	Path string `json:"path"`
	Measure
	Limit float64 `json:"limit"`
	// The typical trial keeps the limit at Holds, and not at Breaks. Either is nil
	// if no count is known to.
	Holds  *int `json:"holds"`
	Breaks *int `json:"breaks"`
	// Settled is set when the two are within 10% of each other, or adjacent.
	Settled    bool    `json:"settled"`
	Confidence float64 `json:"confidence"`
	// Cause is what the trials at Breaks were most often diagnosed with.
	Cause string `json:"cause,omitempty"`
	// Tried holds the counts that were tried, lowest first.
	Tried    []Load   `json:"tried"`
	Warnings []string `json:"warnings,omitempty"`
}

// A Load is what became of the trials at one count.
type Load struct {
	Count int `json:"count"`
	// Held counts the Valid trials that kept the limit.
	Held    int `json:"held"`
	Valid   int `json:"valid"`
	Invalid int `json:"invalid"`
	// Typical is the median of their numbers.
	Typical stats.Range `json:"typical"`
	// Skipped says why the search went no higher, if this count is the reason.
	Skipped string `json:"skipped,omitempty"`
}

// Size brackets the largest count at which the limit holds. If it cannot settle
// that, it returns what it is sure of, and an error that wraps ErrNoAnswer.
func (l Lab) Size(ctx context.Context, z Sizing) (*Capacity, error) {
	l, err := l.withDefaults()
	if err != nil {
		return nil, err
	}
	s, counts, err := z.plan()
	if err != nil {
		return nil, err
	}
	h := &threshold{
		counts: counts, margins: z.margins, confidence: l.Confidence, parallel: l.Parallel,
		maxTrials: cmp.Or(z.MaxTrials, DefaultMaxTrials), deadline: deadlineIn(z.Budget),
	}
	var said bracket
	h.report = func(b bracket) {
		if b.holds >= 0 && b.breaks < len(h.counts) && (b.holds != said.holds || b.breaks != said.breaks) {
			said = b
			l.Note(fmt.Sprintf("sure so far: %d holds, %d breaks", counts[b.holds], counts[b.breaks]))
		}
	}
	var stored []*probe
	for i, n := range counts {
		name := strconv.Itoa(n)
		h.line = append(h.line, &probe{prepare: func(context.Context) (oracle, error) {
			at, err := z.at(s, n)
			if err != nil {
				return refusing(err), nil // The search goes on below this count.
			}
			return l.watchMeasure(name, scenarios.Case{Name: name, Scenario: at}, z.Measure, z.Limit), nil
		}})
		stored = append(stored, slices.Repeat(h.line[i:i+1], l.Stored(name))...)
	}
	all := h.line
	l.Note(fmt.Sprintf("looking for the largest %s at which the %s is at most %s", z.Path, z.Measure, z.format(stats.Exactly(z.Limit))))
	if err := tryAll(ctx, stored); err != nil {
		return nil, err
	}
	found, err := h.find(ctx)
	switch {
	case errors.Is(err, errEndUnusable):
		return nil, all[0].failure(fmt.Sprintf("%s=%d", z.Path, counts[0]))
	case errors.Is(err, errOutOfTrials):
		err = fmt.Errorf("%w within 10%% after %d trials, as the values are noisy or stay near the limit; go on with --resume and a higher --max-trials", ErrNoAnswer, h.maxTrials)
	case errors.Is(err, errOutOfTime):
	case err != nil:
		return nil, err
	case found.holds < 0:
		err = fmt.Errorf("%w: the limit breaks even at %d; raise --max, or lighten the rest of the scenario", ErrNoAnswer, counts[0])
	case found.breaks == len(h.counts):
		err = fmt.Errorf("%w: the limit still holds at %d, the most that could be tried", ErrNoAnswer, counts[found.holds])
	}
	answer, diagnosisErr := z.answer(found, counts[:len(h.counts)], counts, all)
	answer.Settled = err == nil
	return answer, cmp.Or(diagnosisErr, err)
}

// plan returns the scenario to vary, and the counts that it allows.
func (z Sizing) plan() (scenarios.Scenario, []int, error) {
	s, err := oneCase(z.Cases)
	if err == nil {
		err = z.check(s)
	}
	if err == nil && (!(z.Limit > 0 || z.Limit == 0 && z.quantity().Unit == quantity.Count) || z.UpTo < 0 || z.MaxTrials < 0) {
		err = errors.New("the limit, the largest count and the most trials must be more than 0")
	}
	if err != nil {
		return s, nil, err
	}
	s.Symptom, s.Timeout = nil, z.timeout(s)
	counts := ladder(min(cmp.Or(z.UpTo, mostCount), mostCount))
	first := slices.IndexFunc(counts, func(n int) bool { _, err := z.at(s, n); return err == nil })
	if _, err := z.at(s, counts[0]); first < 0 {
		return s, nil, fmt.Errorf("--vary must name a count, such as batches.NAME.pods: %w", err)
	}
	// A name or a label takes any text, and a count does not.
	if _, err := s.Plan(scenarios.Set(z.Path, "text")); err == nil {
		return s, nil, fmt.Errorf("--vary must name a count, such as batches.NAME.pods, and %s is text", z.Path)
	}
	counts = counts[first:]
	return s, counts[:sort.Search(len(counts), func(i int) bool { _, err := z.at(s, counts[i]); return err != nil })], nil
}

func (z Sizing) at(s scenarios.Scenario, n int) (scenarios.Scenario, error) {
	plan, err := s.Plan(scenarios.Set(z.Path, strconv.Itoa(n)))
	if err != nil {
		return s, err
	}
	return plan.Cases[0].Scenario, nil
}

// timeout lets a trial run well past a limit on the pods' wait, and where every
// pod is held to it, no further: pods that do not fit would wait for ever.
func (z Sizing) timeout(s scenarios.Scenario) scenarios.Duration {
	if q := z.quantity(); q.Unit != quantity.Seconds || q.Name == quantity.KubeletCPU {
		return s.Timeout
	}
	enough := scenarios.Duration(math.Ceil(z.Limit*math.Exp(clearMargin))) * scenarios.Duration(time.Second)
	chained := len(s.Steps) > 0 || slices.ContainsFunc(s.Batches, func(b scenarios.Batch) bool { return b.AfterReady != "" })
	if z.Metric == scenarios.MetricReady && z.Batch == "" && !chained {
		return enough
	}
	return max(s.Timeout, enough)
}

func (z Sizing) margins(t tally) []float64 {
	margins := make([]float64, len(t.values))
	for i, v := range t.values {
		margin := math.Log(v.High / z.Limit)
		if z.quantity().Unit == quantity.Count {
			// This keeps a count of 0, and one that equals its limit, on the side that holds.
			margin = math.Log((v.High + 1) / (math.Floor(z.Limit) + 1.5))
		}
		if t.failed > 0 {
			// Good trials do not make up for one in which pods stalled or a component crashed.
			margin = clearMargin
		}
		margins[i] = max(-clearMargin, min(margin, clearMargin))
	}
	return margins
}

// answer describes a bracket among the counts that could run, and all that were tried.
func (z Sizing) answer(found bracket, usable, counts []int, line []*probe) (*Capacity, error) {
	c := &Capacity{Path: z.Path, Measure: z.Measure, Limit: z.Limit, Confidence: found.confidence, Tried: []Load{}}
	var ends []tally
	for i, p := range line {
		load := Load{Count: counts[i], Valid: p.valid(), Invalid: p.void, Typical: p.typical()}
		for _, v := range p.values {
			if v.High <= z.Limit {
				load.Held++
			}
		}
		if p.unusable() {
			load.Skipped = p.why
		}
		if p.asked > 0 {
			c.Tried = append(c.Tried, load)
		}
		switch {
		case i == found.holds:
			c.Holds, ends = &counts[i], append(ends, p.tally)
			if load.Held < load.Valid {
				c.Warnings = append(c.Warnings, fmt.Sprintf("the typical trial keeps the limit at %d, but %d of %s did not; leave room for that",
					load.Count, load.Valid-load.Held, words.Count(load.Valid, "trial")))
			}
		case i == found.breaks && i < len(usable):
			c.Breaks, ends = &counts[i], append(ends, p.tally)
		}
	}
	c.Warnings = append(c.Warnings, busyWarnings(ends...)...)
	if c.Breaks == nil || z.Cause == nil {
		return c, nil
	}
	seen := map[string]int{}
	for i, trial := range line[found.breaks].trials {
		if line[found.breaks].values[i].High <= z.Limit {
			continue
		}
		cause, err := z.Cause(trial)
		if err != nil {
			return c, err
		}
		if seen[cause]++; cause != "" && (c.Cause == "" || seen[cause] > seen[c.Cause]) {
			c.Cause = cause
		}
	}
	c.Cause = causeName(c.Cause)
	return c, nil
}
