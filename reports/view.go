package reports

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/internal/redact"
	"github.com/podstall/podstall/scenarios"
)

// A view is a run with all that the formats derive from it, so that they
// cannot disagree. What is expensive is derived once, when a format first needs it.
type view struct {
	options Options
	// run is already redacted, if that was asked for.
	run *results.Run
	// measured is run with its nodes' own names, by which the evidence knows them.
	measured *results.Run
	redactor *redact.Redactor
	// stored is the run as it was read. It alone has the command line and matrix. It is never shown.
	stored   *results.Run
	variants []*variant
	// trials and valid are those of all the variants, in their order.
	trials, valid []*trial
	// subject is the quantity that the scenario is about.
	subject quantity.Quantity
	// chartFile is the chart that lies beside the Markdown, if any.
	chartFile string
	// source holds the trials for the gate, and breaches their violations, once they are diagnosed.
	source   *compare.Source
	breaches []compare.Breach

	outcome           func() outcome
	comparison        func() *compare.Result
	profiled          func() []*profiled
	logged            func() []compare.NewMessage
	diagnosed, phased sync.Once
}

type variant struct {
	results.Variant
	trials, valid []*trial
	rate          stats.Rate
	pools         map[quantity.Name]stats.Distribution
}

type trial struct {
	*results.Trial
	// stored is the trial as it was read, whose names match its evidence.
	stored *results.Trial
	source measure.Observations
	// batch is the one to which tables are kept, if any.
	batch     string
	kept      map[selection][]stats.Range
	diagnosis diagnose.Diagnosis
	// checked has the user's own names, and violations those that are shown.
	checked    func() compare.Checked
	violations []invariant.Violation
	// split is shared by the diagnosis and the tables.
	split phase.Splitter
	// spans holds the phases of each pod.
	spans [][]phase.Span
	// unread has a note for each damaged profile.
	unread []string
}

// newView removes the user's values, unless the options keep them.
func newView(stored *results.Run, options Options) (*view, error) {
	return newCheckedView(stored, options, compare.Checks(stored, invariant.Check))
}

func newCheckedView(stored *results.Run, options Options, checks []func() compare.Checked) (*view, error) {
	batches := lists.FlatMap(stored.Variants, func(vr results.Variant) []string {
		return lists.Map(vr.Scenario.Batches, func(b scenarios.Batch) string { return b.Name })
	})
	if batch := options.Batch; batch != "" && !slices.Contains(batches, batch) {
		return nil, fmt.Errorf("the run has no batch %q; %s", batch, words.Suggest(batch, lists.Unique(batches)))
	}
	v := &view{options: options, run: stored, measured: stored, stored: stored}
	if options.Redact {
		v.redactor = new(redact.Redactor)
		v.run = v.redactor.Run(stored)
	} else if !options.KeepValues {
		v.run, v.redactor = redact.WithoutValues(stored)
	}
	if v.redactor != nil {
		v.options.Batch = v.redactor.Name("batch", options.Batch)
		v.measured = new(*v.run)
		v.measured.Trials = slices.Clone(v.run.Trials)
		for i, t := range stored.Trials {
			v.measured.Trials[i].Nodes, v.measured.Trials[i].Outages = t.Nodes, t.Outages
		}
	}
	v.source = compare.FromChecked(v.measured, checks)
	for _, described := range v.run.Variants {
		vr := &variant{Variant: described, pools: map[quantity.Name]stats.Distribution{}}
		vr.rate = compare.RateOf(v.run.TrialsOf(vr.Name))
		for i := range v.run.Trials {
			if v.run.Trials[i].Variant != vr.Name {
				continue
			}
			t := &trial{
				Trial: &v.run.Trials[i], stored: &stored.Trials[i], source: measure.From(&v.measured.Trials[i]),
				split: phase.Once(&stored.Trials[i]), batch: v.options.Batch, kept: map[selection][]stats.Range{},
				checked: checks[i],
			}
			if vr.trials = append(vr.trials, t); t.Valid {
				vr.valid = append(vr.valid, t)
			}
		}
		v.variants = append(v.variants, vr)
		v.trials, v.valid = append(v.trials, vr.trials...), append(v.valid, vr.valid...)
	}
	v.profiled = sync.OnceValue(v.sumProfiles)
	v.logged = sync.OnceValue(func() []compare.NewMessage {
		return compare.NewMessages(compare.FromChecked(stored, checks))
	})
	g := v.firstGate()
	v.subject = g.Metric.Quantity()
	v.outcome = sync.OnceValue(func() outcome { return outcomeOf(v.measured, v.source) })
	// Variants are compared even where that is no verdict. A lone one gives nil.
	v.comparison = sync.OnceValue(func() *compare.Result {
		if v.gated() {
			return v.outcome().gate
		}
		result, _ := compare.Describe(g, compare.FromChecked(v.measured, checks))
		return result
	})
	return v, nil
}

// firstGate is the scenario's, or else one that only describes: on the
// symptom's quantity, if it names one.
func (v *view) firstGate() scenarios.Gate {
	gates := v.run.Scenario.AllGates()
	g := append(gates, compare.DefaultGate())[0]
	if g.Stat = g.Statistic(); len(gates) > 0 {
		return g
	}
	if y := v.run.Scenario.Symptom; y != nil && y.Metric != "" {
		g.Metric, g.Batch = y.Metric, y.Batch
	}
	if g.Metric.Quantity().HasBatch() && v.options.Batch != "" {
		g.Batch = v.options.Batch
	}
	return g
}

// gated reports whether the comparison is a verdict.
func (v *view) gated() bool { return v.outcome().gate != nil }

// values returns all of a quantity's, or nil if it was not measured. The notes
// report evidence that cannot be read.
func (t *trial) values(name quantity.Name) []measure.Value {
	values, _ := t.source.Of(name)
	return values
}

// A selection is the values of one quantity, in one batch or in all.
type selection struct {
	batch string
	name  quantity.Name
}

// ranges returns the values that tables show.
func (t *trial) ranges(name quantity.Name) []stats.Range { return t.rangesIn(t.batch, name) }

// rangesIn keeps its answer, as several tables and charts ask for the same.
func (t *trial) rangesIn(batch string, name quantity.Name) []stats.Range {
	key := selection{batch, name}
	if _, known := t.kept[key]; !known {
		values := t.values(name)
		if name.Quantity().HasBatch() {
			values = measure.InBatch(values, batch)
		}
		t.kept[key] = measure.Ranges(values)
	}
	return t.kept[key]
}

func (t *trial) distribution(name quantity.Name) stats.Distribution {
	return stats.NewDistribution(t.ranges(name))
}

// shownPods yields the pods that tables count, with their indexes.
func (t *trial) shownPods(yield func(int, *results.Pod) bool) {
	for i := range t.Pods {
		if p := &t.Pods[i]; (t.batch == "" || p.Batch == t.batch) && !yield(i, p) {
			return
		}
	}
}

// pool holds the values of all valid trials. It describes, and never judges.
func (vr *variant) pool(name quantity.Name) stats.Distribution {
	if _, ok := vr.pools[name]; !ok {
		all := lists.FlatMap(vr.valid, func(t *trial) []stats.Range { return t.ranges(name) })
		vr.pools[name] = stats.NewDistribution(all)
	}
	return vr.pools[name]
}

// measureAll takes every quantity of a trial while its pods are in the processor's
// cache, and then pools those that every report shows.
func (v *view) measureAll() {
	lists.InParallel(v.valid, func(t *trial) {
		for _, q := range quantity.All() {
			t.ranges(q.Name)
		}
	})
	lists.InParallel(v.variants, func(vr *variant) {
		vr.pool(quantity.Started)
		vr.pool(quantity.Ready)
	})
}

// valuesOf returns those of each valid trial that has any. With no batch, they are those that tables show.
func (vr *variant) valuesOf(name quantity.Name, batch string) (trials []stats.Distribution) {
	for _, t := range vr.valid {
		if values := t.rangesIn(cmp.Or(batch, t.batch), name); len(values) > 0 {
			trials = append(trials, stats.NewDistribution(values))
		}
	}
	return trials
}

// statOfEach reduces each trial to one number.
func statOfEach(trials []stats.Distribution, stat stats.Stat) []stats.Range {
	return lists.Map(trials, func(d stats.Distribution) stats.Range { return d.Stat(stat) })
}

// typical is the statistic of the median trial.
func typical(trials []stats.Distribution, stat stats.Stat) stats.Range {
	return stats.NewDistribution(statOfEach(trials, stat)).Median()
}

// versions are those that the trials read back. Where they differ, all are listed.
func (vr *variant) versions() results.Versions {
	trials := vr.valid
	if len(trials) == 0 {
		trials = vr.trials
	}
	collect := func(field func(*trial) string) string { return joined(",", lists.Unique(lists.Map(trials, field))...) }
	return results.Versions{
		Kubernetes: collect(func(t *trial) string { return t.Versions.Kubernetes }),
		Kubelet:    collect(func(t *trial) string { return t.Versions.Kubelet }),
		Containerd: collect(func(t *trial) string { return t.Versions.Containerd }),
	}
}

// diagnose reads each valid trial's evidence.
func (v *view) diagnose() {
	v.diagnosed.Do(func() {
		lists.InParallel(v.valid, func(t *trial) {
			// Damaged evidence must not cost the reader the timings.
			_, unread := t.source.Evidence()
			unread = cmp.Or(unread, t.checked().Err)
			var err error
			if t.diagnosis, err = diagnose.TrialWith(t.stored, t.split); err != nil || unread != nil {
				const note = "the evidence could not be read, so causes and measurements may be missing: "
				t.diagnosis.Notes = append(t.diagnosis.Notes, note+cmp.Or(err, unread).Error())
			}
		})
		for _, t := range v.valid {
			if evidence, err := t.source.Evidence(); err == nil {
				redact.Learn(v.redactor, evidence)
			}
			t.diagnosis = redact.Copy(v.redactor, t.diagnosis)
			t.violations = redact.Copy(v.redactor, t.checked().Violations)
		}
		v.breaches = compare.Breaches(v.source)
		for i, b := range v.breaches {
			v.breaches[i].Violation = redact.Copy(v.redactor, b.Violation)
		}
	})
}
