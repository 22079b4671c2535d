//go:build cluster

package invariant_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/aclements/go-moremath/stats"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

func run(t testing.TB, plan *scenarios.Plan, options harness.Options) *results.Run {
	t.Helper()
	options.Out = t.TempDir()
	run, err := harness.Run(t.Context(), plan, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, trial := range run.Trials {
		if !trial.Valid {
			t.Fatalf("%s is invalid: %s", trial.Variant, trial.InvalidReason)
		}
	}
	return run
}

func parse(t testing.TB, body string) *scenarios.Plan {
	t.Helper()
	plan, err := scenarios.Parse("test.yaml", []byte("apiVersion: podstall/v1\nname: test\ntrials: 1\n"+body))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func check(t testing.TB, run *results.Run, trial *results.Trial) invariant.Result {
	t.Helper()
	i := slices.IndexFunc(run.Variants, func(v results.Variant) bool { return v.Name == trial.Variant })
	result, err := invariant.Check(&run.Variants[i].Scenario, trial)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// One pod is deleted during a pull, and stays. The others behave.
func TestViolationEndsATrialEarly(t *testing.T) {
	t.Parallel()
	run := run(t, parse(t, `
timeout: 5m
batches:
  - {name: job, kind: Job, secrets: {count: 1}, programs: {main: {exitAfter: 3s, exitCode: 3}}}
  - {name: deaf, programs: {main: {stopAfter: never}}, podTemplate: {spec: {terminationGracePeriodSeconds: 3}}}
  - {name: pulling, image: {size: 20Mi}}
faults:
  - {target: registry, bandwidth: 10Ki}
steps:
  - {afterReady: deaf, at: 1s, do: delete-pods, batch: deaf}
  - {at: 3s, do: delete-pods, batch: pulling}
  - {at: 4m, do: wait}
symptom: {violates: pod-ends/stays-pulling}
`), harness.Options{StopEarly: true, NoEvidence: true})
	trial := &run.Trials[0]
	if trial.Reproduced == nil || !*trial.Reproduced || !trial.Omitted(results.StepNotRun) {
		t.Errorf("reproduced is %v after %.0f s, with the omissions %v", trial.Reproduced, trial.Seconds,
			trial.Omissions)
	}
	if got := check(t, run, trial).Violations; len(got) != 1 || got[0].Batch != "pulling" {
		t.Errorf("the violations are %+v", got)
	}
	history, err := trial.History()
	if err != nil {
		t.Fatal(err)
	}
	first := func(batch string) (results.PodHistory, results.ContainerRun) {
		i := slices.IndexFunc(history.Pods, func(p results.PodHistory) bool { return p.Batch == batch })
		if i < 0 || len(history.Pods[i].Runs) < 2 {
			t.Fatalf("no container of %s is in %+v", batch, history.Pods)
		}
		return history.Pods[i], history.Pods[i].Runs[1]
	}
	pod, r := first("deaf")
	if r.Signalled == nil || r.Killed == nil || r.Exited == nil || *r.Killed-*r.Signalled < 2 ||
		pod.Folder[len(pod.Folder)-1].Exists {
		t.Errorf("the pod that ignores SIGTERM has the run %+v and the folder %+v", r, pod.Folder)
	}
	pod, r = first("job")
	mounted := slices.ContainsFunc(pod.Folder, func(s results.FolderState) bool { return s.Volumes == 1 })
	if r.ExitCode == nil || *r.ExitCode != 3 || !mounted {
		t.Errorf("the job's pod has the run %+v and the folder %+v", r, pod.Folder)
	}
}

func TestTrialEndsOncePromisesAreKept(t *testing.T) {
	clustertest.Long(t)
	t.Parallel()
	trial := run(t, parse(t, `
timeout: 5m
batches:
  - {name: unready, programs: {main: {probe: readiness, passAfter: never}}}
  - {name: forced, secrets: {count: 1}}
steps:
  - {afterReady: forced, do: delete-pods, batch: forced, force: true}
symptom: {violates: any}
`), harness.Options{}).Trials[0]
	if trial.Reproduced == nil || *trial.Reproduced || trial.Seconds > 200 {
		t.Errorf("reproduced is %v after %.0f s", trial.Reproduced, trial.Seconds)
	}
}

// Each file is a public bug, with no symptom. Its variant bad must break the clause, and its control nothing.
func TestKnownBugsBreakAnInvariant(t *testing.T) {
	clustertest.Long(t)
	for bug, want := range map[string]string{
		"123968": "pod-ends/no-sigterm",
		"116954": "pod-ends/stays-empty",
		"110309": "order-kept/stays-ready-stopping",
		"115459": "pod-ends/stays-unstarted",
		"115817": "pod-ends/grace-exceeded",
		"113145": "cleaned-up/container-runs",
		"105536": "cleaned-up",
		"126543": "pod-starts/stays-created",
		"125880": "pod-ends/no-sigterm-sidecar",
		"126650": "status-true/running-uninitialized",
		"129907": "status-true/start-not-reported",
		"115006": "volumes-intact/unmounted",
		"121435": "pod-ends/stays-pulling",
	} {
		t.Run(bug, func(t *testing.T) {
			t.Parallel()
			plan, err := scenarios.Load(filepath.Join("testdata", "bugs", bug+".yaml"))
			if err != nil {
				t.Fatal(err)
			}
			run := run(t, plan, harness.Options{})
			for i, trial := range run.Trials {
				got := check(t, run, &run.Trials[i]).Violations
				broken := slices.ContainsFunc(got, func(v invariant.Violation) bool { return v.Matches(want) })
				if trial.Variant == "bad" && !broken || trial.Variant == "control" && len(got) > 0 {
					t.Errorf("%s has the violations %+v; the bug is %s", trial.Variant, got, want)
				}
			}
		})
	}
}

// BenchmarkRecording compares start times with and without recording, in pairs of trials. The side without
// also lacks metrics, so the figure is for both together.
func BenchmarkRecording(b *testing.B) {
	const pairs, limit = 20, 2.0
	plan := parse(b, "batches: [{name: app, pods: 30, rate: 2, secrets: {count: 10}}]")
	meanStart := func(noEvidence bool) (mean float64) {
		pods := run(b, plan, harness.Options{NoEvidence: noEvidence}).Trials[0].Pods
		for _, p := range pods {
			if p.Started == nil {
				b.Fatalf("%s did not start", p.Name)
			}
			mean += *p.Started / float64(len(pods))
		}
		return mean
	}
	var shifts []float64
	for pair := range pairs {
		// The sides take turns to go first.
		without := pair%2 == 0
		means := map[bool]float64{without: meanStart(without)}
		means[!without] = meanStart(!without)
		shifts = append(shifts, 100*(means[false]/means[true]-1))
	}
	mean, low, high := stats.MeanCI(shifts, 0.95)
	b.ReportMetric(mean, "shift-percent")
	b.ReportMetric(high, "at-most-percent")
	if low > limit {
		b.Errorf("recording delays starts by %.1f%% to %.1f%%, which is more than %g%%", low, high, limit)
	}
}
