package reports

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
)

// A view is a run with all that the formats derive from it, so that they
// cannot disagree.
type view struct {
	options Options
	// run is already redacted, if that was asked for.
	run      *results.Run
	redactor *diagnose.Redactor
	variants []*variant
	// gate is the scenario's, or else the default, which then judges nothing.
	gate scenarios.Gate
	// comparison is nil for a lone variant with no absolute limit.
	comparison *compare.Result
	// diagnosed and phased are set once the trials' evidence has been read for each.
	diagnosed, phased bool
}

type variant struct {
	results.Variant
	trials, valid []*trial
	// started and ready pool the valid trials. They describe, and never judge.
	started, ready compare.Distribution
	rate           compare.Rate
}

type trial struct {
	*results.Trial
	// stored is the trial as it was read, whose names match its evidence.
	stored    *results.Trial
	diagnosis diagnose.Diagnosis
	// spans holds the phases of each pod.
	spans [][]diagnose.Span
}

func newView(stored *results.Run, options Options) (*view, error) {
	v := &view{options: options, run: stored, gate: compare.GateOf(stored)}
	if options.Redact {
		v.redactor = new(diagnose.Redactor)
		v.run = redact(v.redactor, stored)
	}
	for _, described := range v.run.Variants {
		vr := &variant{Variant: described, rate: compare.RateOf(v.run.TrialsOf(described.Name))}
		for i := range v.run.Trials {
			if t := (&trial{Trial: &v.run.Trials[i], stored: &stored.Trials[i]}); t.Variant == vr.Name {
				vr.trials = append(vr.trials, t)
				if t.Valid {
					vr.valid = append(vr.valid, t)
				}
			}
		}
		vr.started, vr.ready = distribution(scenarios.MetricStarted, vr.valid...), distribution(scenarios.MetricReady, vr.valid...)
		v.variants = append(v.variants, vr)
	}
	var err error
	if v.comparison, err = compare.Run(v.run, v.gate); errors.Is(err, compare.ErrNothingToCompare) {
		return v, nil
	}
	return v, err
}

func distribution(metric scenarios.Metric, trials ...*trial) compare.Distribution {
	size := 0
	for _, t := range trials {
		size += len(t.Pods)
	}
	times := make([]compare.Range, 0, size)
	for _, t := range trials {
		for i := range t.Pods {
			times = append(times, compare.TimeOf(&t.Pods[i], metric))
		}
	}
	return compare.NewDistribution(times)
}

func (vr *variant) times(metric scenarios.Metric) compare.Distribution {
	if metric == scenarios.MetricStarted {
		return vr.started
	}
	return vr.ready
}

// versions are those that the trials read back. Where they differ, all are listed.
func (vr *variant) versions() results.Versions {
	trials := vr.valid
	if len(trials) == 0 {
		trials = vr.trials
	}
	collect := func(field func(*trial) string) string {
		return strings.Join(slices.DeleteFunc(unique(mapped(trials, field)), func(s string) bool { return s == "" }), ",")
	}
	return results.Versions{
		Kubernetes: collect(func(t *trial) string { return t.Versions.Kubernetes }),
		Kubelet:    collect(func(t *trial) string { return t.Versions.Kubelet }),
		Containerd: collect(func(t *trial) string { return t.Versions.Containerd }),
	}
}

// sides gives each variant's statistic, trial by trial, even where nothing is compared.
func (v *view) sides() []compare.Side {
	return mapped(v.variants, func(vr *variant) compare.Side {
		values := mapped(vr.valid, func(t *trial) compare.Range { return distribution(v.gate.Metric, t).Stat(v.gate.Stat) })
		return compare.Side{Name: vr.Name, Values: values, Typical: compare.NewDistribution(values).Median()}
	})
}

// gated reports whether the comparison is a verdict. A shard holds too little for one.
func (v *view) gated() bool {
	return v.run.Scenario.Gate != nil && v.comparison != nil && v.run.Shard.Count <= 1
}

func (v *view) validTrials() []*trial {
	return slices.Concat(mapped(v.variants, func(vr *variant) []*trial { return vr.valid })...)
}

func inParallel(trials []*trial, do func(*trial)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range trials {
		group.Go(func() error {
			do(t)
			return nil
		})
	}
	_ = group.Wait() // No task fails.
}

// diagnose reads each valid trial's evidence, once. Only formats that show findings pay for it.
func (v *view) diagnose() {
	if v.diagnosed {
		return
	}
	v.diagnosed = true
	trials := v.validTrials()
	inParallel(trials, func(t *trial) {
		var err error
		// Damaged evidence must not cost the reader the timings.
		if t.diagnosis, err = diagnose.Trial(t.stored); err != nil {
			t.diagnosis.Notes = append(t.diagnosis.Notes, "the evidence could not be read, so causes may be missing: "+err.Error())
		}
	})
	for _, t := range trials {
		t.diagnosis = v.redactor.Diagnosis(t.diagnosis)
	}
}

// unique drops repeats and keeps the order.
func unique[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	return slices.DeleteFunc(slices.Clone(values), func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}
