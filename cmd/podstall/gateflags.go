package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

// gateFlags choose among a scenario's gates, and replace their fields.
type gateFlags struct {
	flags               *pflag.FlagSet
	metric, batch, stat string
	maxRatio            string
	minDelta, max       string
}

// registerMeasure adds the flags that say what is measured.
func (f *gateFlags) registerMeasure(flags *pflag.FlagSet) {
	f.flags = flags
	usual := compare.DefaultGate()
	flags.StringVar(&f.metric, "metric", string(usual.Metric), "`quantity` to judge: "+words.Or(quantity.Names()))
	flags.StringVar(&f.batch, "batch", "", "judge only the pods of the batch of this `name`")
	flags.StringVar(&f.stat, "stat", "", "`statistic` of each trial's values: p50, p95, p99 or max (default p95; a gate also covers the slowest pod)")
}

func (f *gateFlags) register(flags *pflag.FlagSet) {
	f.registerMeasure(flags)
	flags.StringVar(&f.maxRatio, "max-ratio", fmt.Sprint(compare.DefaultGate().MaxRatio), "largest allowed `ratio` of candidate to baseline, or none")
	flags.StringVar(&f.minDelta, "min-delta", "", "growth that is too small to fail the ratio, as an `amount` such as 500ms, 20Mi or 5")
	flags.StringVar(&f.max, "max", "", "absolute limit for every pod, or with --stat for that statistic, as an `amount`; a time of 0 is none")
}

// given reports whether any flag asks for a gate.
func (f *gateFlags) given() bool {
	return slices.ContainsFunc([]string{"metric", "batch", "stat", "max-ratio", "min-delta", "max"}, f.flags.Changed)
}

// over returns the gates to judge by.
func (f *gateFlags) over(stored []scenarios.Gate) ([]scenarios.Gate, error) {
	gates := slices.DeleteFunc(slices.Clone(stored), func(g scenarios.Gate) bool {
		return f.flags.Changed("metric") && g.Metric != f.chosenMetric() || f.flags.Changed("batch") && g.Batch != f.batch
	})
	if len(gates) == 0 {
		gates = []scenarios.Gate{f.adapt(stored)}
	}
	mixed := slices.ContainsFunc(gates, func(g scenarios.Gate) bool { return g.Metric != gates[0].Metric })
	if mixed && (f.flags.Changed("max") || f.flags.Changed("min-delta")) {
		return nil, errors.New("the scenario has gates on several metrics; say with --metric which one the limit is for")
	}
	for i := range gates {
		if err := f.setLimits(&gates[i]); err != nil {
			return nil, err
		}
	}
	return gates, nil
}

// measureOver returns a gate that measures as the flags say, and else as usual does.
func (f *gateFlags) measureOver(usual scenarios.Gate) (scenarios.Gate, error) {
	g := f.adapt([]scenarios.Gate{usual})
	err := f.setStat(&g)
	g.Stat = g.Statistic()
	return g, err
}

func (f *gateFlags) chosenMetric() scenarios.Metric {
	for _, name := range quantity.Names() {
		if strings.EqualFold(name, f.metric) {
			return scenarios.Metric(name)
		}
	}
	return scenarios.Metric(f.metric)
}

// adapt turns the nearest stored gate to a metric or a batch that none is about.
func (f *gateFlags) adapt(stored []scenarios.Gate) scenarios.Gate {
	metric := f.chosenMetric()
	g := stored[max(0, slices.IndexFunc(stored, func(g scenarios.Gate) bool { return g.Metric == metric }))]
	if f.flags.Changed("metric") && g.Metric != metric {
		// An amount means nothing for another quantity, but for the two times of a pod's start.
		starts := []scenarios.Metric{scenarios.MetricStarted, scenarios.MetricReady}
		if !slices.Contains(starts, g.Metric) || !slices.Contains(starts, metric) {
			g = scenarios.Gate{Stat: g.Stat, MaxRatio: g.MaxRatio}
			if math.IsInf(g.MaxRatio, 1) {
				g.MaxRatio = compare.DefaultGate().MaxRatio
			}
		}
		g.Metric = metric
	}
	if f.flags.Changed("batch") {
		g.Batch = f.batch
	}
	return g
}

func (f *gateFlags) setStat(g *scenarios.Gate) error {
	if f.flags.Changed("stat") {
		g.Stat = scenarios.Stat(strings.ToLower(f.stat))
	}
	return compare.CheckGate(*g)
}

func (f *gateFlags) setLimits(g *scenarios.Gate) error {
	// This checks the metric too, in whose unit the limits are read.
	if err := f.setStat(g); err != nil {
		return err
	}
	for _, limit := range []struct {
		flag, text string
		set        func(string) error
	}{
		{"max", f.max, g.SetLimit},
		{"min-delta", f.minDelta, g.SetDelta},
		{"max-ratio", f.maxRatio, func(text string) (err error) { g.MaxRatio, err = parseRatio(text); return err }},
	} {
		if !f.flags.Changed(limit.flag) {
			continue
		}
		if err := limit.set(limit.text); err != nil {
			return fmt.Errorf("--%s: %w", limit.flag, err)
		}
	}
	return compare.CheckGate(*g)
}

func parseRatio(text string) (float64, error) {
	if strings.EqualFold(text, "none") {
		return math.Inf(1), nil
	}
	ratio, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number; write it like 1.2, or none for an absolute limit alone", text)
	}
	return ratio, nil
}
