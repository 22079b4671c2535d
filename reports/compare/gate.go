// Package compare turns measurements into verdicts that a CI gate can rely on.
//
// Each trial is reduced to one number, as the pods of a trial share a kubelet
// and are not independent. Two rules shape every check: a slower candidate never
// comes nearer to a pass, and data that are known to be missing never give one.
package compare

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// Decide is the one function that gives a run, its merged shards or its table a
// verdict. It applies the gates, if there are any, and with one source also the
// scenario's expect. A failure of either is a failure.
func Decide(gates []scenarios.Gate, sources ...*Source) (*Result, error) {
	r := &Result{}
	if len(sources) == 1 {
		r.Expect = sources[0].Expect()
	}
	var checks []Check
	if len(gates) > 0 || r.Expect == nil {
		judged, err := Judge(gates, sources...)
		if err != nil {
			return nil, err
		}
		judged.Expect, r = r.Expect, judged
		r.gateCheck, checks = new(r.Check), []Check{r.Check}
	}
	if r.Expect != nil {
		checks = append(checks, *r.Expect)
	}
	r.Check = gravest(append(checks, lists.FlatMap(sources, (*Source).breakages)...))
	return r, nil
}

// breakages withhold a pass. A pass may stand without a few of the trials, but not
// without a whole variant, and not when a component has crashed.
func (src *Source) breakages() (checks []Check) {
	for _, v := range src.variants {
		if v.count(func(r *record) bool { return r.crashed }) > 0 {
			reason := fmt.Sprintf("A component of %s crashed, so the run cannot pass.", v.Name)
			checks = append(checks, Check{Inconclusive, reason, fixTrials})
		}
		if v.count(func(r *record) bool { return !r.invalid }) == 0 {
			checks = append(checks, Check{Inconclusive, fmt.Sprintf("%s has no valid trial.", v.Name), fixTrials})
		}
	}
	return checks
}

// Judge applies gates, which share the error rate. With one source, each of its
// variants is compared with its first; with two, the second with the first.
func Judge(gates []scenarios.Gate, sources ...*Source) (*Result, error) {
	if len(gates) == 0 || len(sources) == 0 || len(sources) > 2 {
		return nil, errors.New("judging takes at least one gate, and one source or two")
	}
	gates = withDefaults(gates)
	l, err := lineUp(gates, sources)
	if err != nil {
		return nil, err
	}
	if err := l.findHarm(gates); err != nil {
		return nil, err
	}
	var each []*Result
	for _, g := range gates {
		result, err := l.judge(g)
		if err != nil {
			return nil, err
		}
		each = append(each, result)
	}
	return combine(each), nil
}

// Describe compares the variants of a run that has no gate. Its figures are those
// of Judge, and its verdicts mean nothing.
func Describe(g scenarios.Gate, src *Source) (*Result, error) {
	l, err := lineUp([]scenarios.Gate{g}, []*Source{src})
	if err != nil {
		return nil, err
	}
	return l.judge(g)
}

// prepare checks that a gate fits the source, and loads the values that it needs.
func (src *Source) prepare(g scenarios.Gate) error {
	q := g.Metric.Quantity()
	if err := g.Validate(); err != nil {
		return err
	}
	return cmp.Or(src.load(q, true), src.checkBatch(q, g.Batch))
}

func withDefaults(gates []scenarios.Gate) []scenarios.Gate {
	return (&scenarios.Scenario{Gates: gates}).AllGates()
}

// judge applies one gate to every pair.
func (l lineup) judge(g scenarios.Gate) (*Result, error) {
	if _, limited := g.Limit(); l.pairs[0].baseline == nil && !limited {
		return nil, fmt.Errorf("%w; add a second variant (in CSV, a variant column) or a second run, "+
			"or set an absolute limit (--max, or gate.max)", ErrNothingToCompare)
	}
	r := &Result{Gate: g, EveryPod: g.Stat == ""}
	r.Gate.Stat = g.Statistic()
	r.warn(l.warnings...)
	for _, src := range l.sources {
		if src.sheet != nil {
			r.warn(src.sheet.warnings(g.Metric.Quantity())...)
		}
	}
	var checks []Check
	for _, p := range l.pairs {
		m := p.match(g, g.Metric.Quantity())
		if err := m.checkProfiling(); err != nil {
			return nil, err
		}
		comparison := m.judge(p.objections)
		r.Comparisons, checks = append(r.Comparisons, comparison), append(checks, comparison.Check)
		r.warn(m.warnings()...)
	}
	if r.Check = gravest(append(checks, l.unmatched...)); r.Verdict == Pass && len(checks) > 1 {
		r.Reason = fmt.Sprintf("All %d candidates keep the limits on %s.", len(checks), r.Title())
	}
	return r, nil
}

// combine gives the verdict and reason of the first gate with the worst verdict.
func combine(each []*Result) *Result {
	if len(each) == 1 {
		return each[0]
	}
	all := *gravest(each)
	all.Gates, all.Warnings = each, nil
	for _, r := range each {
		all.warn(r.Warnings...)
	}
	if all.Verdict == Pass {
		all.Reason = fmt.Sprintf("All %d gates pass: %s.", len(each), words.And(lists.Map(each, (*Result).Title)))
	}
	return &all
}

// DefaultGate allows ready times to grow by a fifth.
func DefaultGate() scenarios.Gate { return scenarios.Gate{}.WithDefaults() }

// Run compares each variant of a run with the first, by one gate.
func Run(run *results.Run, g scenarios.Gate) (*Result, error) {
	return Judge([]scenarios.Gate{g}, FromRun(run))
}
