package search

import (
	"context"
	"hash/fnv"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"sync"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
)

// A bench stands in for the harness and its run folders.
type bench struct {
	t *testing.T
	// rate is the chance that a trial of s shows the symptom. Below 0 it is invalid.
	rate func(s *scenarios.Scenario) (float64, error)
	// ready, if set, draws the time of each pod of a trial. Below 0 it never gets ready.
	ready func(s *scenarios.Scenario, random *rand.Rand) float64
	// interruptAt is the count of trials at which the bench stops, if not 0.
	interruptAt int
	saturated   bool
	// alter, if set, has the last word on each trial.
	alter  func(*scenarios.Scenario, *results.Trial)
	limits Limits
	// cause, if set, diagnoses a trial. An empty cause is no finding.
	cause    func(*results.Trial) finding.Cause
	remedies []finding.Remedy

	mu     sync.Mutex
	runs   map[string]*results.Run
	trials int
}

// plainLab is for tests that bring their own oracles.
func plainLab(waveSize, maxTrials int) Lab {
	return Lab{confidence: DefaultConfidence, waveSize: waveSize, budget: &budget{maxTrials: maxTrials}}
}

func (b *bench) lab(parallel int) Lab {
	l, err := NewLab(harness.Options{Parallel: parallel}, b.limits)
	if err != nil {
		b.t.Fatal(err)
	}
	l.run = b.run
	l.load = func(dir string, _ ...string) (*results.Run, error) {
		if run := b.runs[dir]; run != nil {
			return run, nil
		}
		return nil, fs.ErrNotExist
	}
	l.diagnose = func(t *results.Trial) (d diagnose.Diagnosis, _ error) {
		cause := finding.Cause("relist")
		if b.cause != nil {
			cause = b.cause(t)
		}
		if cause != "" {
			d.Findings = []finding.Finding{{Cause: cause}}
		}
		return d, nil
	}
	l.remedies = func(*results.Trial) ([]finding.Remedy, error) { return b.remedies, nil }
	return l
}

func (b *bench) stored(name string) int {
	if run := b.runs[name]; run != nil {
		return len(run.Trials)
	}
	return 0
}

func (b *bench) run(_ context.Context, plan *scenarios.Plan, o harness.Options) (*results.Run, error) {
	name := filepath.Base(o.Out)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := plan.Validate(); err != nil {
		b.t.Errorf("the plan of %s: %v", name, err)
	}
	c := plan.Cases[len(plan.Cases)-1]
	rate, err := b.rate(&c.Scenario)
	if err != nil {
		return nil, err
	}
	if b.runs == nil {
		b.runs = map[string]*results.Run{}
	}
	run := b.runs[name]
	if run == nil {
		run = &results.Run{Manifest: results.Manifest{Scenario: c.Scenario}}
		for _, c := range plan.Cases {
			run.Variants = append(run.Variants, results.Variant{Name: c.Name, Scenario: c.Scenario})
		}
		b.runs[name] = run
	} else if !reflect.DeepEqual(run.Scenario, c.Scenario) {
		b.t.Errorf("the name %s came with two scenarios", name)
	}
	stream := fnv.New64()
	stream.Write([]byte(name))
	rounds := 1
	if len(plan.Cases) == 1 {
		rounds = o.Extend(run)
	}
	for round := len(run.Trials) + 1; round <= rounds; round++ {
		if b.interruptAt > 0 && b.trials == b.interruptAt {
			return run, context.Canceled
		}
		b.trials++
		shown := rand.New(rand.NewPCG(stream.Sum64(), uint64(round))).Float64() < rate
		trial := results.Trial{Variant: c.Name, Round: round, Valid: true, Reproduced: &shown, Seconds: 60, Saturated: b.saturated}
		// The cause of these trials is told by their number of pods.
		trial.Pods = make([]results.Pod, c.Scenario.Counts().Pods)
		if b.ready != nil {
			seconds := b.ready(&c.Scenario, rand.New(rand.NewPCG(stream.Sum64(), uint64(round))))
			for i := range trial.Pods {
				if trial.Pods[i] = (results.Pod{Ready: &seconds}); seconds < 0 {
					trial.Pods[i] = results.Pod{Outcome: results.OutcomeTimeout, ObservedFor: c.Scenario.Timeout.Seconds()}
				}
			}
		}
		if rate < 0 {
			trial.Invalidate("the kubelet exited")
		}
		if b.alter != nil {
			b.alter(&c.Scenario, &trial)
		}
		run.Trials = append(run.Trials, trial)
	}
	return run, nil
}

func casesOf(t *testing.T, text string) []scenarios.Case {
	t.Helper()
	plan, err := scenarios.Parse("test.yaml", []byte("apiVersion: podstall/v1\nname: test\n"+text))
	if err != nil {
		t.Fatal(err)
	}
	return plan.Cases
}

func TestNewLabRefusesBadLimits(t *testing.T) {
	for _, limits := range []Limits{{Confidence: 95}, {Confidence: math.NaN()}, {MaxTrials: -1}} {
		if _, err := NewLab(harness.Options{}, limits); err == nil {
			t.Errorf("%+v was accepted", limits)
		}
	}
}

func TestAskingOnceKeepsTheFirstAnswer(t *testing.T) {
	asked := 0
	var l Lab
	l.options.Cluster.Confirm = func(string) bool { asked++; return asked > 1 }
	if confirm := l.askingOnce().options.Cluster.Confirm; confirm("first") || confirm("second") || asked != 1 {
		t.Errorf("a refusal did not stand after %d questions", asked)
	}
}

func TestLaterRunsGetTheDefaultsOfTheFirst(t *testing.T) {
	first := []results.Variant{{Binaries: []results.Binary{{Name: "containerd", Version: "1.6.20"}}}}
	l := Lab{options: harness.Options{Out: t.TempDir()}, sameDefaults: true}
	l.load = func(string, ...string) (*results.Run, error) {
		return &results.Run{Manifest: results.Manifest{Variants: first}}, nil
	}
	var got [][]results.Variant
	l.run = func(_ context.Context, _ *scenarios.Plan, o harness.Options) (*results.Run, error) {
		got = append(got, o.Earlier)
		return new(results.Run), os.Mkdir(o.Out, 0o755)
	}
	for _, name := range []string{"a", "b"} {
		if _, err := l.extend(t.Context(), name, scenarios.Plan{}, nil); err != nil {
			t.Fatal(err)
		}
	}
	if !reflect.DeepEqual(got, [][]results.Variant{nil, first}) {
		t.Errorf("the runs were given %+v", got)
	}
}
