package reports

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func runOfText(t *testing.T, text string, overrides ...scenarios.Override) *results.Run {
	t.Helper()
	plan, err := scenarios.Parse("test", []byte("apiVersion: podstall/v1\nname: test\n"+text), overrides...)
	check(t, err)
	return runOfPlan(plan, "")
}

func TestThePlanHoldsLaunchTimesAndSteps(t *testing.T) {
	files, _ := exportOf(t, runOfText(t, `
batches:
  - {name: db, pods: 2, rate: 0.5, secrets: {count: 1}}
  - {name: web, kind: Deployment, pods: 3, afterReady: db, after: 1s}
steps:
  - {at: 5s, do: create-objects, batch: db, of: secrets}
  - {when: {batch: web, event: started, container: main}, do: restart-kubelet, down: 4s, kill: true}
  - {at: 10s, do: delete-pods, batch: db, pods: [1], force: true, times: 2, every: 5s}
  - {at: 30s, do: label-node, node: node-1, labels: {a: b, c: null}}
symptom: {notReadyAfter: 20s, batch: web, pods: 2}
`), Options{KeepValues: true})
	wantIn(t, files["1-1.34.3/plan.txt"], "among web\nmatches 2\nlimit ready 20\n", `withhold step-1.yaml
after launch 0.000 create podstall/batch=db,podstall/unit=db-0
after web/main:started 0.000 kill all kubelet
after db/allReady 1.000 create podstall/batch=web
after launch 2.000 create podstall/batch=db,podstall/unit=db-1
after web/main:started 4.000 start all kubelet
after launch 5.000 create-objects step-1.yaml secrets
after launch 10.000 delete-pods db 0 db-1
after launch 15.000 delete-pods db 0 db-1
after launch 30.000 label-node node-1 a=b c-
`)
	wantIn(t, files["1-1.34.3/step-1.yaml"], "db-0-secret-0", "db-1-secret-0")
}

func TestAnExportEitherRunsOrSaysThatItNeedsPodstall(t *testing.T) {
	runs := map[string]*results.Run{
		"image registry":   runOfText(t, "batches: [{name: jobs, pods: 10, image: {size: 1Mi, sharing: pod}}]"),
		"its faults":       runOfText(t, "batches: [{name: web}]\nfaults: [{target: webhook}]"),
		"pod-ends":         runOfText(t, "batches: [{name: web}]\nsymptom: {violates: pod-ends}"),
		"gated quantities": runOfText(t, "batches: [{name: web}]\ngate: {metric: kubeletCPU, maxRatio: 2}"),
	}
	for why, run := range runs {
		files, _ := exportOf(t, run, Options{})
		wantIn(t, files["issue.md"], "This needs podstall", why, "podstall run scenario.yaml")
		wantNowhere(t, files, `repro\.sh|pods\.yaml|kind\.yaml`)
	}
	files, _ := exportOf(t, runOfText(t, "batches: [{name: web}]\ncluster: {kindConfig: /mine}"), Options{KeepValues: true})
	wantIn(t, files["issue.md"], "This needs podstall", "own files")
	files, _ = exportOf(t, runOfText(t, "batches: [{name: web, programs: {main: {crashes: 1}}}]"), Options{})
	wantIn(t, files["1-1.34.3/pods.yaml"], "image: docker.io/library/busybox", "/bin/sh")
	wantIn(t, files["issue.md"], "bash repro.sh 1-1.34.3")
}

// With a stand-in for its command no pod starts, and no log has a stand-in for the symptom's text.
func TestThereIsNoScriptWhoseVerdictARemovalDecides(t *testing.T) {
	for path, text := range map[string]string{
		"containers.command": "batches: [{name: web, podTemplate: {spec: {containers: [{name: main, command: [walnut]}]}}}]",
		"symptom.log":        "batches: [{name: web, podTemplate: {metadata: {annotations: {a: walnut}}}}]\nsymptom: {log: walnut}",
	} {
		files, _ := exportOf(t, runOfText(t, text), Options{})
		wantIn(t, files["issue.md"], "There is no script", path, "--keep-values")
		wantNowhere(t, files, `repro\.sh|pods\.yaml|kind\.yaml`)
		files, _ = exportOf(t, runOfText(t, text), Options{KeepValues: true})
		wantIn(t, files["issue.md"], "bash repro.sh")
	}
}

func TestTheScriptGetsTheReleasesThatRan(t *testing.T) {
	run := runOfText(t, "cluster: {kubernetes: '1.33'}\nbatches: [{name: web}]")
	run.Trials[0].Versions = results.Versions{Kubernetes: "1.33.4", Kubelet: "1.32.3"}
	files, _ := exportOf(t, run, Options{})
	wantIn(t, files["1-1.33/plan.txt"], "kubernetes 1.33.4\nkubelet ./builds/1.32.3/kubelet\n")
	wantIn(t, files["issue.md"], "kubelet 1.32.3 in ./builds/1.32.3")
	run.Trials[0].Versions.Kubelet = "1.23.6"
	files, _ = exportOf(t, run, Options{})
	wantIn(t, files["issue.md"], "This needs podstall", "kubelet before 1.24")
}

func TestOwnBuildsAreNamedWithoutTheirPaths(t *testing.T) {
	run := runOfText(t, "batches: [{name: web}]\nmatrix: {cluster.kubelet: [base=/home/walnut/a, fix=/home/walnut/b]}")
	run.Command = []string{"run", "--kubelet", "base=/home/walnut/a,fix=/home/walnut/b"}
	files, _ := exportOf(t, run, Options{})
	wantNowhere(t, files, "walnut")
	wantIn(t, files["issue.md"], "in ./builds/base and fix", "--allow-host-access")
	wantIn(t, files[scenarioFile], "base=./builds/base", "fix=./builds/fix")
	wantIn(t, files["2-fix/plan.txt"], "kubelet ./builds/fix/kubelet\n")
}

// The script splits only the lines that begin with "after", and computes only with their times.
func TestUsersTextStaysInItsPlaceInThePlan(t *testing.T) {
	const text = "a b[$(id)] `id`; *"
	files, _ := exportOf(t, runOfText(t, fmt.Sprintf(`
cluster: {kindConfig: three-workers}
batches: [{name: web, podTemplate: {spec: {containers: [{name: main}, {name: %[1]q}]}}}]
steps: [{when: {batch: web, event: started, container: %[1]q}, do: restart-kubelet, node: %[1]q}]
symptom: {log: %[1]q}
`, text)), Options{KeepValues: true})
	plan := files["1-1.34.3/plan.txt"]
	wantIn(t, plan, "\nlog "+text+"\n")
	if steps := regexp.MustCompile(`(?m)^after \S+ 0\.000 (stop|start) \S+ kubelet$`).FindAllString(plan, -1); len(steps) != 2 {
		t.Error(plan)
	}
}

func TestAnIssueFitsTwoScreens(t *testing.T) {
	folded := regexp.MustCompile(`(?s)<details>.*</details>`)
	files, _ := exportOf(t, withOperator(fixture(t, 7, 3)), Options{})
	var shown string
	for section := range strings.SplitSeq(files["issue.md"], "\n### ") {
		shown += folded.ReplaceAllString(section, "") + "\n"
	}
	if strings.Count(shown, "\n") > 50 || strings.Count(shown, "\n|---") != 1 || strings.Count(shown, "](chart.svg)") != 1 {
		t.Errorf("want 50 lines at most, one table and one chart:\n%s", shown)
	}
}
