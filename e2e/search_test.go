//go:build cluster

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

// trialsIn counts the stored trials of a search, by run folder.
func trialsIn(w *workspace, folder string) (byRun map[string]int, total int) {
	w.t.Helper()
	entries, err := os.ReadDir(w.path(folder))
	check(w.t, err)
	byRun = map[string]int{}
	for _, e := range entries {
		n := len(w.load(filepath.Join(folder, e.Name())).Trials)
		byRun[e.Name()], total = n, total+n
	}
	return byRun, total
}

// The kubelet reworded its throttling message in 1.21.0. That is a real flip,
// which takes seconds to see and does not depend on the machine's speed.
func TestBisectFindsARealFlipAcrossAnInterruption(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario(`
batches: [{name: reader, secrets: {count: 25}}]
symptom: {log: due to client-side throttling}
timeout: 3m
`)
	args := []string{"bisect", "s.yaml", "--good", "1.20.3", "--bad", "1.21.2", "--confidence", "0.7", "--format", "json", "--out", "hunt"}
	first := w.start(args...)
	first.await("a finished trial", func() bool {
		done, _ := filepath.Glob(w.path("hunt/*/trials/*")) // Only a malformed pattern fails.
		return len(done) > 0
	})
	check(t, first.cmd.Process.Signal(os.Interrupt))
	first.wantExit(130).wantStderr("--resume --out hunt")

	answer := w.run(append(args, "--resume")...).wantExit(0).stdout.String()
	var flip search.Flip
	check(t, json.Unmarshal([]byte(answer), &flip))
	if flip.Direction != search.Broke || flip.Before != "1.20.3" || flip.After != "1.21.0" || !slices.Equal(flip.Untested, []string{"1.20.4+"}) {
		t.Errorf("got %s", answer)
	}
	stored, total := trialsIn(w, "hunt")
	for _, tried := range flip.Tried {
		if stored[tried.Version] != tried.Valid+tried.Invalid {
			t.Errorf("the folder has %d trials of %s, and the answer rests on %+v", stored[tried.Version], tried.Version, tried)
		}
	}

	again := w.run(append(args, "--resume")...).wantExit(0).stdout.String()
	if _, now := trialsIn(w, "hunt"); again != answer || now != total {
		t.Errorf("resuming a finished search ran %d more trials, and gave %s", now-total, again)
	}
	w.run(append(args, "--resume", "--set", "batches.reader.secrets.count=26")...).wantExit(2).wantStderr("the scenario has changed")
}

func TestShrinkGivesAScenarioThatRuns(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario(`
batches:
  - name: stuck
    secrets: {count: 2}
    podTemplate: {spec: {nodeSelector: {pool: none}}}
symptom: {notReadyAfter: 6s, log: node affinity/selector}
timeout: 20s
`)
	small := w.run("shrink", "s.yaml", "--parallel", "2", "--out", "hunt").wantExit(0).wantStderr("Confirmed in 3 of 3 fresh trials, with the cause unschedulable")
	plan, err := scenarios.Parse("small.yaml", []byte(small.stdout.String()))
	check(t, err)
	if counts := plan.Cases[0].Scenario.Counts(); counts.Pods != 1 || counts.Secrets != 0 || plan.Scenario.Expect != scenarios.ExpectReproduced {
		t.Errorf("got:\n%s", &small.stdout)
	}
	w.write("small.yaml", small.stdout.String())
	w.run("run", "small.yaml").wantExit(0)
}

func TestBisectByGate(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	// At 5 requests a second these take 8 s at least; from 1.27 the limit is 50.
	w.scenario(`
batches: [{name: reader, secrets: {count: 50}}]
gate: {maxRatio: 1.5, minDelta: 3s}
maxTrials: 12
`)
	answer := w.run("bisect", "s.yaml", "--good", "1.29.4", "--bad", "1.25.3", "--confidence", "0.9", "--format", "json").wantExit(0).stdout.String()
	var flip search.Flip
	check(t, json.Unmarshal([]byte(answer), &flip))
	if flip.Direction != search.Fixed || flip.Before > "1.27" || flip.After < "1.27" {
		t.Errorf("got %s", answer)
	}
}

// Thirty commits, each of whose builds picks a packaged kubelet. The 18th moves
// from 1.20.3 to 1.21.2, which words its throttling anew, and the 15th does not build.
func TestBisectFindsAPlantedCommit(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario(`
cluster: {kubernetes: 1.21.2}
batches: [{name: reader, secrets: {count: 25}}]
symptom: {log: due to client-side throttling}
timeout: 3m
`)
	// The test's folder is root's own, even if the test was started with sudo.
	w.env = append(w.env, "SUDO_UID=")
	shell := func(script string) string {
		p := w.startCommand(exec.Command("sh", "-ec", script))
		return p.wantExit(0).stdout.String()
	}
	commits := strings.Fields(shell(`git init -q repo; cd repo; git config user.name test; git config user.email test@example.invalid
		for i in $(seq 30); do
			if [ $i = 15 ]; then echo 'exit 1'; elif [ $i -lt 18 ]; then echo "cp ` + kubeletOf(w, "1.20.3") + ` \$PODSTALL_OUT"; else echo "cp ` + kubeletOf(w, "1.21.2") + ` \$PODSTALL_OUT"; fi > build.sh
			git add .; git commit -q --allow-empty -m "Change $i"; git rev-parse HEAD
		done
		echo 'exit 2' > build.sh`))
	const state = "find repo -type f | sort | xargs cksum"
	before := shell(state)

	answer := w.run("bisect", "s.yaml", "--repo", "repo", "--build", "sh build.sh", "--good", "HEAD~29", "--bad", "HEAD", "--format", "json", "--out", "hunt").wantExit(0).stdout.String()
	var flip search.Flip
	check(t, json.Unmarshal([]byte(answer), &flip))
	steppedRound := slices.ContainsFunc(flip.Tried, func(c search.Tried) bool {
		return c.Version == commits[14] && strings.Contains(c.Skipped, "the build failed")
	})
	if flip.Before != commits[16] || flip.After != commits[17] || flip.Subject != "Change 18" || flip.Component != search.Kubelet || !steppedRound {
		t.Errorf("got %s", answer)
	}
	if shell(state) != before {
		t.Error("the repository was changed")
	}
	t.Log(&flip)
}

// At 5 requests a second after a burst of 10, a pod with n secrets waits about n/5 s.
func TestCapacityAgreesWithRunsAtItsEnds(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario("cluster: {kubernetes: 1.25.3}\nbatches: [{name: web}]\n")
	answer := w.run("capacity", "s.yaml", "--vary", "batches.web.secrets.count", "--max", "20s", "--parallel", "auto", "--format", "json").wantExit(0).stdout.String()
	var capacity search.Capacity
	check(t, json.Unmarshal([]byte(answer), &capacity))
	t.Log(answer)
	if float64(*capacity.Breaks) > 1.1*float64(*capacity.Holds) || capacity.Cause != "kubelet-api-throttling" {
		t.Errorf("got %s", answer)
	}
	for count, holds := range map[int]bool{*capacity.Holds: true, *capacity.Breaks: false} {
		if seconds := medianReady(w, strconv.Itoa(count), "--set", fmt.Sprint("batches.web.secrets.count=", count)); seconds <= 20 != holds {
			t.Errorf("%d secrets take %.1f s", count, seconds)
		}
	}
}

// medianReady runs s.yaml three times, and returns the median of its slowest pods' times.
func medianReady(w *workspace, out string, args ...string) float64 {
	w.t.Helper()
	w.run(append([]string{"run", "s.yaml", "--trials", "3", "--out", out}, args...)...).wantExit(0)
	slowest := make([]float64, 3)
	for i, trial := range w.load(out).Trials {
		for _, pod := range trial.Pods {
			slowest[i] = max(slowest[i], *pod.Ready)
		}
	}
	slices.Sort(slowest)
	w.t.Logf("%s: %.1f s", out, slowest)
	return slowest[1]
}

func advise(w *workspace) (advice search.Advice) {
	w.t.Helper()
	began := time.Now()
	answer := w.run("advise", "s.yaml", "--budget", "15m", "--format", "json").wantExit(0).stdout.String()
	check(w.t, json.Unmarshal([]byte(answer), &advice))
	w.t.Logf("after %s: %s", time.Since(began).Round(time.Second), answer)
	return advice
}

func TestAdviseCutsTheLimitersWait(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario("cluster: {kubernetes: 1.25.3}\nbatches: [{name: web, pods: 2, secrets: {count: 40}}]\n")
	remedies := advise(w).Remedies
	if len(remedies) == 0 || *remedies[0].Ratio > 0.3 || !remedies[0].Confirmed || len(remedies[0].Costs) == 0 {
		t.Fatal("no confirmed remedy, with its costs, cuts the wait by 70%")
	}
	var flags []string
	for path, value := range remedies[0].Set {
		flags = append(flags, "--set", path+"="+string(value))
	}
	if before, after := medianReady(w, "unchanged"), medianReady(w, "changed", flags...); after > 0.3*before {
		t.Errorf("%q takes the wait from %.1f s to %.1f s", flags, before, after)
	}
}

func TestAdviseForASlowPullLeavesTheLimiterAlone(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.scenario(`
cluster: {kubernetes: 1.25.3}
batches: [{name: web, pods: 4, secrets: {count: 1}, image: {size: 1Mi, layers: 1, sharing: pod}}]
faults: [{target: registry, delay: 6s}]
`)
	remedies := advise(w).Remedies
	if len(remedies) == 0 {
		t.Fatal("nothing was advised")
	}
	for _, remedy := range remedies {
		if !strings.Contains(remedy.Name, "pull") {
			t.Errorf("%s was advised", remedy.Name)
		}
	}
}

// kubeletOf runs a release, so that it is fetched, and returns the path of its kubelet in the cache.
func kubeletOf(w *workspace, release string) string {
	w.t.Helper()
	w.run("run", "s.yaml", "--kubelet", release, "--trials", "1", "--set", "batches.reader.secrets.count=1").wantExit(0)
	cache := cmp.Or(os.Getenv("PODSTALL_CACHE"), filepath.Join(os.Getenv("HOME"), ".cache", "podstall"))
	found, err := filepath.Glob(filepath.Join(cache, "binaries", "linux-*", "kubernetes", release+"*", "kubelet"))
	if len(found) == 0 {
		w.t.Fatalf("%s holds no kubelet %s: %v", cache, release, err)
	}
	return found[0]
}
