package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
)

// The remedies for data that are missing.
const (
	fixTrials = "The report says why each trial broke. Fix that, and run again."
	finishRun = "Give all of its shards, or finish it with `podstall run --resume`."
)

// checkData withholds a pass when the data that are absent could hide a failure.
func (m match) checkData() []objection {
	var found []objection
	object := func(remedy, format string, args ...any) {
		found = append(found, undecided(fmt.Sprintf(format, args...), remedy))
	}
	samples := m.samples()
	for i, s := range samples {
		other := sample{variant: &variant{}}
		if m.baseline != nil {
			other = samples[1-i]
		}
		valid, invalid := len(s.trials)+s.unmeasured, len(s.invalid)
		if s.unmeasured > 0 {
			object("Check that the workload has what it measures, and that the run collected evidence; "+
				"`podstall report --format json` lists each trial's measurements.",
				"The %s was not measured in %d of %s of %s.",
				m.gate.Title(), s.unmeasured, words.Count(valid, "trial"), s.Name)
		}
		// One lost trial is an accident; two more than the other side is a pattern.
		if invalid >= len(other.invalid)+2 || invalid > valid {
			object(fixTrials, "%s has %d of %s invalid, which could hide a failure.",
				s.Name, invalid, words.Count(invalid+valid, "trial"))
		}
		if missing := s.planned - len(s.records); missing > 0 {
			object(finishRun, "The run is incomplete: %s lacks %s.", s.Name, words.Count(missing, "planned trial"))
		}
		if lacking := other.roundsNotIn(s.variant); lacking > 0 && m.design == stats.Paired {
			object("Add the missing trials, or remove those rounds from both variants; "+
				"if the trials were not run in rounds, give each variant a file of its own.",
				"%s lacks %s that %s has, which could hide a failure.",
				s.Name, words.Count(lacking, "trial"), other.Name)
		}
		if short, planned := m.shortTrial(s); short != nil {
			object("Add the pods that never started as >TIMEOUT; "+
				"if trials do differ in size, give each one's number of rows in a column trialRows.",
				"Trial %s of %s has %s of %d, so pods may have been left out.",
				short.round, s.Name, words.Count(short.rows, "row"), planned)
		}
		if n := s.count(func(r *record) bool { return r.unperformed && !r.invalid }); n > 0 {
			object("The run's report names it. Correct the scenario, or use a quieter machine, and run again.",
				"In %s of %s, a fault or a step did not take place as written.", words.Count(n, "trial"), s.Name)
		}
	}
	if n := m.candidate.count(func(r *record) bool { return r.crashed }); n > 0 {
		object(fixTrials, "A component of %s crashed in %s, so the gate cannot pass.",
			m.candidate.Name, words.Count(n, "trial"))
	}
	return found
}

// shortTrial finds a table's trial that has fewer rows than it should: as many as
// the table says or else, with a row for each pod, as the largest trial. Other
// tools leave out the pods that never started.
func (m match) shortTrial(s sample) (short *record, planned int) {
	most := 0
	for _, side := range m.samples() {
		for _, t := range side.trials {
			if t.plannedRows == 0 && (m.quantity.Per == quantity.PerPod || t.values[quantity.Ready] != nil) {
				most = max(most, t.rows)
			}
		}
	}
	for _, t := range s.trials {
		if planned := cmp.Or(t.plannedRows, most); t.rows > 0 && t.rows < planned {
			return t.record, planned
		}
	}
	return nil, 0
}

// checkProfiling refuses to mix trials that paid for a profile with others.
func (m match) checkProfiling() error {
	var profiled, plain []string
	for _, s := range m.samples() {
		n := s.count(func(r *record) bool { return r.profiled && !r.invalid })
		if n > 0 {
			profiled = append(profiled, s.Name)
		}
		if n < len(s.trials)+s.unmeasured {
			plain = append(plain, s.Name)
		}
	}
	if len(profiled) == 0 || len(plain) == 0 {
		return nil
	}
	return fmt.Errorf("%s has profiled trials and %s has trials that were not, and profiling costs CPU; "+
		"run all with --profile, or all without", profiled[0], plain[0])
}

func (m match) warnings() (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	for _, s := range m.samples() {
		if n := s.count(func(r *record) bool { return r.saturated && !r.invalid }); n > 0 {
			warn("The machine was saturated in %s of %s, so other work may have slowed them; "+
				"use a quiet machine or a lower --parallel.", words.Count(n, "trial"), s.Name)
		}
		if len(s.invalid) > 0 {
			warn("Left out as invalid: %s of %s.", words.Count(len(s.invalid), "trial"), s.Name)
		}
		tiny := func(r stats.Range) bool { return r.High < stats.Resolution }
		if m.quantity.Unit == quantity.Seconds && slices.ContainsFunc(s.stats(m.gate.Statistic()), tiny) {
			warn("%s has times below 1 ms, which count as 1 ms; use a finer clock, or set --min-delta.", s.Name)
		}
	}
	if m.baseline == nil {
		return warnings
	}
	shared, _ := m.baseline.sharedWith(m.candidate)
	lone := len(m.baseline.trials) + len(m.candidate.trials) - 2*len(shared.trials)
	if m.design == stats.Paired && lone > 0 {
		warn("The ratio of %s to %s leaves out %s whose round has no valid trial of the other variant.",
			m.candidate.Name, m.baseline.Name, words.Count(lone, "trial"))
	}
	if m.baseline.stored != nil && m.candidate.stored != nil {
		warnings = append(warnings, builderWarnings(*m.baseline, m.candidate)...)
	}
	return warnings
}
