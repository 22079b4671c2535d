package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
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

// addMeasureFlags adds the flags that say what is measured.
func addMeasureFlags(flags *pflag.FlagSet) *gateFlags {
	f, usual := &gateFlags{flags: flags}, compare.DefaultGate()
	flags.StringVar(&f.metric, "metric", string(usual.Metric), "`quantity` to judge: "+words.Or(quantity.Names()))
	flags.StringVar(&f.batch, "batch", "", "judge only the pods of the batch with this `name`")
	flags.StringVar(&f.stat, "stat", "",
		"`statistic` of each trial's values: p50, p95, p99 or max (default p95; a gate also covers the slowest pod)")
	return f
}

func addGateFlags(flags *pflag.FlagSet) *gateFlags {
	f := addMeasureFlags(flags)
	flags.StringVar(&f.maxRatio, "max-ratio", fmt.Sprint(compare.DefaultGate().MaxRatio),
		"largest allowed `ratio` of candidate to baseline, or none")
	flags.StringVar(&f.minDelta, "min-delta", "", "ignore growth up to this `amount`, such as 500ms, 20Mi or 5")
	flags.StringVar(&f.max, "max", "",
		"absolute limit for every pod, or with --stat for that statistic, as an `amount`; a time of 0 is none")
	return f
}

// given reports whether any flag asks for a gate.
func (f *gateFlags) given() bool {
	return slices.ContainsFunc([]string{"metric", "batch", "stat", "max-ratio", "min-delta", "max"}, f.flags.Changed)
}

// over returns the gates to judge by.
func (f *gateFlags) over(stored []scenarios.Gate) ([]scenarios.Gate, error) {
	gates := slices.DeleteFunc(slices.Clone(stored), func(g scenarios.Gate) bool {
		return f.flags.Changed("metric") && g.Metric != f.chosenMetric() ||
			f.flags.Changed("batch") && g.Batch != f.batch
	})
	if len(gates) == 0 {
		gates = []scenarios.Gate{f.adapt(stored)}
	}
	mixed := slices.ContainsFunc(gates, func(g scenarios.Gate) bool { return g.Metric != gates[0].Metric })
	if mixed && (f.flags.Changed("max") || f.flags.Changed("min-delta")) {
		return nil, errors.New("the scenario has gates on several metrics; add --metric to choose one for this limit")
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
	err := f.setLimits(&g)
	g.Stat = g.Statistic()
	return g, err
}

func (f *gateFlags) chosenMetric() quantity.Name {
	for _, name := range quantity.Names() {
		if strings.EqualFold(name, f.metric) {
			return quantity.Name(name)
		}
	}
	return quantity.Name(f.metric)
}

// adapt turns the nearest stored gate to a metric or a batch that none is about.
func (f *gateFlags) adapt(stored []scenarios.Gate) scenarios.Gate {
	metric := f.chosenMetric()
	g := stored[max(0, slices.IndexFunc(stored, func(g scenarios.Gate) bool { return g.Metric == metric }))]
	if f.flags.Changed("metric") && g.Metric != metric {
		// An amount means nothing for another quantity, but for the two times of a pod's start.
		starts := []quantity.Name{quantity.Started, quantity.Ready}
		if !slices.Contains(starts, g.Metric) || !slices.Contains(starts, metric) {
			g = scenarios.Gate{Stat: g.Stat, MaxRatio: g.MaxRatio}
			if !g.HasRatio() {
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

// setLimits replaces the fields of a gate for which flags were given.
func (f *gateFlags) setLimits(g *scenarios.Gate) error {
	if f.flags.Changed("stat") {
		g.Stat = stats.Stat(strings.ToLower(f.stat))
	}
	if f.flags.Changed("max") {
		g.Max = scenarios.Amount(f.max)
	}
	if f.flags.Changed("min-delta") {
		g.MinDelta = scenarios.Amount(f.minDelta)
	}
	if f.flags.Changed("max-ratio") {
		if err := g.MaxRatio.UnmarshalText([]byte(f.maxRatio)); err != nil {
			return fmt.Errorf("--max-ratio: %w", err)
		}
	}
	return g.Validate()
}
