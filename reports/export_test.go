package reports

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// runOfPlan makes a run in which each variant has one pod, stuck with a message.
func runOfPlan(plan *scenarios.Plan, message string) *results.Run {
	run := &results.Run{Manifest: results.Manifest{
		Provider: "local", Scenario: plan.Scenario, Command: []string{"run", "--allow-host-access", "--set", message},
	}}
	for _, c := range plan.Cases {
		batch := c.Scenario.Batches[0].Name
		run.Variants = append(run.Variants, results.Variant{Name: c.Name, Scenario: c.Scenario})
		run.Trials = append(run.Trials, results.Trial{
			Variant: c.Name, Round: 1, Valid: true, Reproduced: new(true), Seconds: 60,
			Matched: &results.Match{Component: "kubelet", Line: message},
			Pods: []results.Pod{{
				Name: batch + "-0", Batch: batch, Outcome: results.OutcomeTimeout, ObservedFor: 60,
				Scheduled: new(0.1), Reason: "CreateContainerError", Message: message,
			}},
		})
	}
	return run
}

// exportOf returns the text of each file by its path, and the plan of the exported scenario.
func exportOf(t *testing.T, run *results.Run, options Options) (map[string]string, *scenarios.Plan) {
	t.Helper()
	dir, files := t.TempDir(), map[string]string{}
	paths, err := Export(dir, run, options)
	check(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		check(t, err)
		files[filepath.ToSlash(path[len(dir)+1:])] = string(data)
	}
	plan, err := scenarios.Parse(scenarioFile, []byte(files[scenarioFile]))
	check(t, err)
	return files, plan
}

func wantNowhere(t *testing.T, files map[string]string, pattern string) {
	t.Helper()
	private := regexp.MustCompile(pattern)
	for name, text := range files {
		text = name + "\n" + text
		if at := private.FindStringIndex(text); at != nil {
			t.Errorf("%s holds %q", name, text[max(0, at[0]-60):at[1]])
		}
	}
}

func wantIn(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

const changedNotice = "not exactly the scenario that ran"

func TestExportRemovesValuesAndSaysSo(t *testing.T) {
	plan, err := scenarios.Load("testdata/export-leak.yaml")
	check(t, err)
	run := runOfPlan(plan, "cannot connect with not-a-real-password")
	files, _ := exportOf(t, run, Options{})
	files["markdown"] = written(t, run, "markdown", Options{})
	wantNowhere(t, files, "examplecorp|not-a-real")
	wantIn(t, files["issue.md"], "name: export-leak", "DB_PASSWORD", "cannot connect with value-", changedNotice,
		"batches.web.podTemplate.metadata.annotations", "batches.web.podTemplate.spec.containers.env.value")

	files, _ = exportOf(t, run, Options{KeepValues: true})
	wantIn(t, files["issue.md"], "examplecorp-payroll", "value: not-a-real-password")
	wantNowhere(t, files, changedNotice)
}

func TestRedactedExportKeepsThePodTemplate(t *testing.T) {
	plan, err := scenarios.Load("testdata/redact-repro.yaml")
	check(t, err)
	files, exported := exportOf(t, runOfPlan(plan, ""), Options{Redact: true})
	got, want := exported.Cases[0].Scenario.Batches[0].PodTemplate, plan.Cases[0].Scenario.Batches[0].PodTemplate
	if string(got) != string(want) {
		t.Errorf("got %s, want %s", got, want)
	}
	wantIn(t, files["issue.md"], "--allow-host-access")
	wantNowhere(t, files, "too-big|"+changedNotice)
}

func TestRedactedNamesStillReferToEachOther(t *testing.T) {
	const form = `apiVersion: podstall/v1
name: redacted
cluster: {nodes: 2, kubeletFlags: {max-pods: "20"}, kubeletConfig: {evictionHard: {memory.available: 100Mi}}}
batches:
  - {name: %[1]s, secrets: {count: 1}}
  - name: memory
    programs: {%[2]s: {crashes: 1}}
    podTemplate:
      metadata: {labels: {%[3]s: %[4]s}}
      spec:
        affinity:
          podAntiAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              - topologyKey: kubernetes.io/hostname
                labelSelector: {matchLabels: {%[3]s: %[4]s, podstall/batch: %[1]s}}
        containers:
          - name: main
            resources: {limits: {memory: 1.5Gi, ephemeral-storage: "123456789"}}
            volumeMounts: [{name: %[5]s, mountPath: /data, mountPropagation: HostToContainer}]
        dnsConfig: {options: [{name: ndots, value: "2"}]}
        initContainers: [{name: %[2]s, restartPolicy: Always, command: [sleep, "30"]}]
        tolerations: [{key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 7}]
        volumes: [{name: %[5]s, secret: {secretName: %[1]s-0-secret-0}}]
steps: [{do: restart-kubelet, node: node-2}]
symptom: {log: 'secret "%[1]s-0-secret-0" not found'}
`
	plan, err := scenarios.Parse("before", fmt.Appendf(nil, form, "acme-db", "acme-init", "acme", "walnut", "acme-keys"))
	check(t, err)
	want, err := scenarios.Parse("after", fmt.Appendf(nil, form, "batch-1", "name-2", "name-3", "name-4", "name-5"))
	check(t, err)
	files, got := exportOf(t, runOfPlan(plan, ""), Options{Redact: true})
	wantNowhere(t, files, "acme|walnut")
	if diff := cmp.Diff(settingsOf(want.Cases[0].Scenario), settingsOf(got.Cases[0].Scenario)); diff != "" {
		t.Error(diff)
	}
}

func TestBuiltInScenariosLoseNothing(t *testing.T) {
	for _, name := range scenarios.Builtins() {
		plan, err := scenarios.Load(name)
		check(t, err)
		const line = "a wholly unheard-of remark"
		for _, options := range []Options{{}, {Redact: true}} {
			v, err := newView(runOfPlan(plan, line), options)
			check(t, err)
			// No export can hold the files and programs of the host.
			if lost := v.redactor.Lost(); len(lost) > 0 && len(plan.HostAccess()) == 0 {
				t.Errorf("%s loses %s with %+v", name, lost, options)
			}
			if exported, err := v.run.Scenario.Plan(); err != nil || len(exported.Cases) != len(plan.Cases) {
				t.Errorf("%s is not the same scenario with %+v: %v", name, options, err)
			}
			if got := v.run.Trials[0].Matched.Line; !options.Redact && got != line && len(plan.HostAccess()) == 0 {
				t.Errorf("%s has no values, yet its log line became %q", name, got)
			}
		}
	}
}

// Each VALUE is a place for free text, each TOKEN one for a single word, and each NAME one for a name.
const everyPlace = `apiVersion: podstall/v1
name: NAME
description: VALUE
source: https://example.com/TOKEN
cluster:
  kubelet: NAME=/home/TOKEN
  kubeletConfig: {providerID: VALUE, staticPodURLHeader: {NAME: [VALUE]}}
  kubeletFlags: {node-labels: VALUE}
  apiServerFlags: {oidc-client-id: VALUE}
  containerdConfig: {plugins: {NAME: {password: VALUE}}}
  kindConfig: ./TOKEN.yaml
  nodeSelector: {NAME: TOKEN}
batches:
  - name: web
    secrets: {count: 1, pool: NAME}
    podTemplate:
      metadata: {annotations: {NAME: VALUE}, labels: {NAME: TOKEN}}
      spec:
        hostAliases: [{ip: 198.51.100.7, hostnames: [TOKEN]}]
        dnsConfig: {searches: [TOKEN], options: [{name: ndots, value: TOKEN}]}
        tolerations: [{key: NAME, value: TOKEN}]
        volumes:
          - {name: NAME, hostPath: {path: /TOKEN}}
          - {name: NAME, csi: {driver: NAME, volumeAttributes: {name: VALUE}}}
        containers:
          - name: main
            image: NAME/NAME:1
            command: [sleep, VALUE]
            args: [VALUE]
            workingDir: /TOKEN
            env: [{name: A, value: VALUE}, {name: B, value: VALUE}, {name: C, value: VALUE}, {name: NAME, value: PIN}]
            lifecycle: {preStop: {exec: {command: [VALUE]}}}
            readinessProbe: {httpGet: {port: 80, path: /TOKEN, httpHeaders: [{name: NAME, value: VALUE}]}}
  - {name: NAME, selector: app=TOKEN}
images: [TOKEN.tar]
manifests: [/home/TOKEN/a.yaml]
operator: {manages: [web], command: [VALUE]}
faults: [{target: api, error: VALUE}]
symptom: {log: VALUE}
variants: [{name: NAME, set: {batches.web.podTemplate.metadata.annotations.a: VALUE}}]
matrix: {batches.web.podTemplate.spec.containers.main.env.A.value: [TOKEN, PIN]}
`

func TestNoMarkerReachesAnyOutput(t *testing.T) {
	shapes := []string{"%s", "%s.go", "%s.py", "--token=%s", "not %s found", "a/%s:1", "%sÉ", `line\\n%s`, "%s_1"}
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		var values []string
		mark := func(place string) string {
			marker := fmt.Sprintf("%c%c", 'a'+random.IntN(26), 'a'+random.IntN(26)) + fmt.Sprint(len(values))
			switch place {
			case "NAME":
				values = append(values, "")
				return "qzname" + marker
			case "PIN":
				marker = fmt.Sprint(9090900 + random.IntN(100))
			case "TOKEN":
				values = append(values, "qzvalue"+marker)
				return "qzvalue" + marker
			default:
				marker = fmt.Sprintf(shapes[random.IntN(len(shapes))], "qzvalue"+marker)
			}
			values = append(values, marker)
			return `"` + marker + `"`
		}
		text := regexp.MustCompile("VALUE|TOKEN|NAME|PIN").ReplaceAllStringFunc(everyPlace, mark)
		plan, err := scenarios.Parse("marked", []byte(text),
			scenarios.Set("batches.web.podTemplate.spec.containers.main.env.B.value", mark("VALUE")))
		check(t, err)

		// A cluster may repeat any value, and those of manifests, which a run does not store.
		message := "Error: failed to create containerd task: qzvalueelsewhere " + strings.Join(values, "; ")
		run := runOfPlan(plan, message)
		run.Notes, run.Trials[0].Notes = []string{message}, []string{message}
		run.Variants[0].Binaries = []results.Binary{{Name: "kubelet", Source: "/home/qzvalue"}}
		run.Trials[0].Crash = &results.Crash{Component: "kubelet", Message: message, Stack: []string{message}}
		run.Trials[1].Invalidate(message)

		const value = `qzvalue|90909\d\d|198\.51`
		files, _ := exportOf(t, run, Options{})
		files["markdown"] = written(t, run, "markdown", Options{})
		wantNowhere(t, files, value)
		wantIn(t, files["issue.md"], "qzname", changedNotice)

		files, _ = exportOf(t, run, Options{Redact: true})
		for _, format := range Formats() {
			files[string(format)] = written(t, run, format, Options{Redact: true})
		}
		if wantNowhere(t, files, value+"|qzname"); t.Failed() {
			t.Fatalf("with the seed %d", seed)
		}
	}
}
