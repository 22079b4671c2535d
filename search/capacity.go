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

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// mostCount is at least as large as any count that a scenario allows.
const mostCount = 1_000_000

// A CapacityQuery asks for the largest count at which a limit still holds.
type CapacityQuery struct {
	// Cases holds the one variant to size.
	Cases []scenarios.Case
	// Path names the count, as in batches.web.pods.
	Path string
	// Gate says what is measured, and its absolute limit must hold.
	Gate scenarios.Gate
	// UpTo is the largest count to try; 0 is whatever the scenario allows.
	UpTo int
}

// A Capacity is the answer to a CapacityQuery.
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
	// holdsAtMost is set if Holds is the largest count that the query and the scenario allow.
	holdsAtMost bool
}

// A Load is the result of the trials at one count.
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

// A sizing is a CapacityQuery with its gate taken apart.
type sizing struct {
	CapacityQuery
	Measure
	// Limit is in the metric's unit.
	Limit float64
}

// Capacity finds the largest count at which the limit holds, and the next at which it breaks.
// If it cannot, it returns what it is sure of, and an error that wraps ErrNoAnswer.
func (l Lab) Capacity(ctx context.Context, q CapacityQuery) (*Capacity, error) {
	if l.options.Provider == harness.Existing && q.UpTo == 0 {
		return nil, errors.New("on an existing cluster the load must have a ceiling; add --up-to")
	}
	limit, _ := q.Gate.Limit()
	z := sizing{q, measureOf(q.Gate), limit}
	s, counts, err := z.plan()
	if err != nil {
		return nil, err
	}
	l.budget.maxTrials = cmp.Or(l.budget.maxTrials, DefaultMaxTrials)
	var line []*candidate
	for _, n := range counts {
		name := strconv.Itoa(n)
		line = append(line, &candidate{name: name, prepare: func(context.Context) (oracle, error) {
			at, err := z.at(s, n)
			if err != nil {
				return nil, fmt.Errorf("%w: %w", errCannotRun, err) // The search goes on below this count.
			}
			return l.watchMeasure(name, at, z.Measure, z.Limit), nil
		}})
	}
	l.notef("looking for the largest %s at which the %s is at most %s",
		z.Path, z.Measure, z.format(stats.Exactly(z.Limit)))
	if err := l.readStored(ctx, line); err != nil {
		return nil, err
	}
	h := &threshold{Lab: l, counts: counts, line: line, margins: z.margins}
	found, err := h.find(ctx)
	switch {
	case errors.Is(err, ErrNoAnswer):
	case err != nil:
		return nil, err
	case found.holds < 0:
		err = fmt.Errorf("%w: the limit breaks even at %d; raise --max, or make the rest of the scenario lighter",
			ErrNoAnswer, counts[0])
	case found.breaks == len(h.counts):
		err = fmt.Errorf("the limit still holds at %d, the most that could be tried, so there is %w to where it breaks",
			counts[found.holds], ErrNoAnswer)
	}
	answer := z.answer(found, len(h.counts), counts, line)
	answer.holdsAtMost = found.holds == len(counts)-1
	var diagnosisErr error
	if answer.Settled = err == nil; answer.Breaks != nil {
		answer.Cause, diagnosisErr = l.commonestCause(line[found.breaks].tally, z.Limit)
	}
	return answer, cmp.Or(diagnosisErr, err)
}

// plan returns the scenario to vary, and the counts that it allows.
func (z sizing) plan() (scenarios.Scenario, []int, error) {
	s, err := z.onlyScenario(z.Cases)
	if err != nil {
		return s, nil, err
	}
	if !(z.Limit > 0 || z.Limit == 0 && z.Metric.Quantity().Unit == quantity.Count) || z.UpTo < 0 {
		return s, nil, errors.New("the limit and the largest count must be more than 0")
	}
	s.Symptom, s.Timeout = nil, z.timeout(s)
	counts := ladder(min(cmp.Or(z.UpTo, mostCount), mostCount))
	allowed := func(n int) bool { _, err := z.at(s, n); return err == nil }
	first := slices.IndexFunc(counts, allowed)
	if _, err := z.at(s, counts[0]); first < 0 {
		return s, nil, fmt.Errorf("--vary must name a count, such as batches.NAME.pods: %w", err)
	}
	// A name or a label takes any text, and a count does not.
	if _, err := s.Plan(scenarios.Set(z.Path, "text")); err == nil {
		return s, nil, fmt.Errorf("--vary must name a count, such as batches.NAME.pods, and %s is text", z.Path)
	}
	counts = counts[first:]
	return s, counts[:sort.Search(len(counts), func(i int) bool { return !allowed(counts[i]) })], nil
}

func (z sizing) at(s scenarios.Scenario, n int) (scenarios.Scenario, error) {
	plan, err := s.Plan(scenarios.Set(z.Path, strconv.Itoa(n)))
	if err != nil {
		return s, err
	}
	return plan.Cases[0].Scenario, nil
}

// timeout lets a trial run well past a limit on the pods' wait. If the limit applies to every
// pod, the trial ends there, because pods that do not fit on a node would wait for ever.
func (z sizing) timeout(s scenarios.Scenario) scenarios.Duration {
	if q := z.Metric.Quantity(); q.Unit != quantity.Seconds || q.Name == quantity.KubeletCPU {
		return s.Timeout
	}
	enough := scenarios.Duration(math.Ceil(z.Limit*math.Exp(clearMargin))) * scenarios.Duration(time.Second)
	chained := len(s.Steps) > 0 ||
		slices.ContainsFunc(s.Batches, func(b scenarios.Batch) bool { return b.AfterReady != "" })
	if z.Metric == quantity.Ready && z.Batch == "" && !chained {
		return enough
	}
	return max(s.Timeout, enough)
}

func (z sizing) margins(t tally) []float64 {
	margins := make([]float64, len(t.values))
	for i, v := range t.values {
		margin := math.Log(v.High / z.Limit)
		if z.Metric.Quantity().Unit == quantity.Count {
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

// answer describes all the counts that were tried, and a bracket among the first usable ones.
func (z sizing) answer(found bracket, usable int, counts []int, line []*candidate) *Capacity {
	c := &Capacity{Path: z.Path, Measure: z.Measure, Limit: z.Limit, Confidence: found.confidence, Tried: []Load{}}
	var ends []tally
	for i, p := range line {
		load := Load{Count: counts[i], Valid: p.valid(), Invalid: p.invalid, Typical: median(p.values),
			Skipped: p.skipped()}
		for _, v := range p.values {
			if v.High <= z.Limit {
				load.Held++
			}
		}
		if p.asked > 0 {
			c.Tried = append(c.Tried, load)
		}
		switch {
		case i == found.holds:
			c.Holds, ends = &counts[i], append(ends, p.tally)
			if load.Held < load.Valid {
				c.Warnings = append(c.Warnings, fmt.Sprintf(
					"the typical trial keeps the limit at %d, but %d of %s did not; leave a safety margin",
					load.Count, load.Valid-load.Held, words.Count(load.Valid, "trial")))
			}
		case i == found.breaks && i < usable:
			c.Breaks, ends = &counts[i], append(ends, p.tally)
		}
	}
	c.Warnings = append(c.Warnings, busyWarnings(ends...)...)
	return c
}

// commonestCause diagnoses the trials that broke the limit.
func (l Lab) commonestCause(t tally, limit float64) (commonest string, err error) {
	seen := map[string]int{}
	for i, trial := range t.trials {
		if t.values[i].High <= limit {
			continue
		}
		cause, err := l.cause(trial)
		if err != nil {
			return "", err
		}
		if seen[cause]++; cause != "" && (commonest == "" || seen[cause] > seen[commonest]) {
			commonest = cause
		}
	}
	return causeName(commonest), nil
}
