package diagnose

import (
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

func factsOf(t *testing.T, texts ...string) *facts {
	e := &Evidence{facts: newFacts(builtIn())}
	for _, text := range texts {
		check(t, e.Read("pasted", strings.NewReader(text)))
	}
	return e.finish()
}

// The same facts serve every order, so this also fails if an analyzer changes them.
func TestTheOrderOfAnalyzersMakesNoDifference(t *testing.T) {
	inputs := map[string]*facts{}
	paths, err := filepath.Glob("testdata/*/*")
	check(t, err)
	var samples []string
	for _, path := range paths {
		switch folder, name := filepath.Base(filepath.Dir(path)), filepath.Base(path); folder {
		case "trials":
			trial := load(t, name)
			trial.Reproduced = new(true)
			inputs[path], err = trialFacts(trial, builtIn(), phase.Once(trial))
			check(t, err)
		case "pasted":
			samples = append(samples, sample(t, name))
			fallthrough
		default:
			inputs[path] = atPath(t, path).finish()
		}
	}
	inputs["all samples"] = factsOf(t, samples...)
	for _, r := range builtIn().All() {
		for i, e := range r.Examples {
			inputs[fmt.Sprint(r.Name, i)] = factsOf(t, e.Text)
		}
	}
	for name, f := range inputs {
		want, err := diagnosisOf(f, analyzers())
		check(t, err)
		random, shuffled := rand.New(rand.NewPCG(1, 2)), analyzers()
		for range 3 {
			random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			got, err := diagnosisOf(f, shuffled)
			check(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s: %s", name, diff)
			}
		}
	}
}

// cluster lists 2,000 healthy pods and Jobs that are done, as JSON, and then some others.
func cluster(others ...string) string {
	pods := others
	for i := range 2000 {
		status := `"phase":"Running","conditions":[{"type":"Ready","status":"True","lastTransitionTime":"2025-03-11T16:00:00Z"}],` +
			`"containerStatuses":[{"ready":true,"restartCount":9,"state":{"running":{}},` +
			`"lastState":{"terminated":{"exitCode":255,"finishedAt":"2025-03-11T14:00:00Z"}}}]`
		if i%10 == 0 {
			status = `"phase":"Succeeded"`
		}
		pods = append(pods, podJSON(fmt.Sprint("ns-", i%7), fmt.Sprint("web-", i), "n", "14:00", status))
	}
	return strings.Join(pods, "\n") + "\n"
}

func podJSON(namespace, name, node, created, status string) string {
	return fmt.Sprintf(`{"kind":"Pod","metadata":{"namespace":%q,"name":%q,"creationTimestamp":"2025-03-11T%s:00Z"},`+
		`"spec":{"nodeName":%q},"status":{%s}}`, namespace, name, created, node, status)
}

func eventJSON(kind, name, reason, message, from, to string) string {
	return fmt.Sprintf(`{"kind":"Event","metadata":{},"involvedObject":{"kind":%q,"namespace":"a","name":%q},"type":"Warning",`+
		`"reason":%q,"message":%q,"count":9,"firstTimestamp":"2025-03-11T%s:00Z","lastTimestamp":"2025-03-11T%s:00Z"}`+"\n",
		kind, name, reason, message, from, to)
}

func TestPodStatesDecideWhatIsUnwell(t *testing.T) {
	const (
		unschedulable = `"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","reason":"Unschedulable",` +
			`"message":"0/3 nodes are available: 3 Insufficient cpu."}]`
		creating = `"phase":"Pending","containerStatuses":[{"state":{"waiting":{"reason":"ContainerCreating"}}}]`
		evicted  = `"phase":"Failed","reason":"Evicted","message":"The node was low on resource: memory."`
		crashes  = `"phase":"Running","conditions":[{"type":"Ready","status":"True"}],"containerStatuses":[{"ready":true,` +
			`"restartCount":30,"state":{"running":{}},"lastState":{"terminated":{"exitCode":1,"finishedAt":"2025-03-11T15:59:00Z"}}}]`
		pressure = `{"kind":"Node","metadata":{"name":"n"},"status":{"conditions":[{"type":"DiskPressure","status":"True"}]}}`
	)
	noise := klog(20, 5*time.Second, `"Container runtime network not ready" networkReady="NetworkReady=false"`) +
		klog(20, 10*time.Second, `"Error syncing pod" err="CrashLoopBackOff" pod="ns-1/web-1"`) +
		klog(20, 10*time.Second, `"Flux capacitor is cold"`) + klog(9, time.Second, waited("9s", "GET:"+secretURL)) +
		quiet(120, time.Minute) + eventJSON("Pod", "gone", "Failed", "Failed to pull image", "15:50", "15:59")
	for name, tt := range map[string]struct {
		states string
		want   []finding.Cause
	}{
		"a healthy cluster":            {cluster(), nil},
		"an old eviction":              {cluster(podJSON("a", "p", "n", "14:00", evicted)), nil},
		"a new eviction":               {cluster(podJSON("a", "p", "n", "15:59", evicted)), []finding.Cause{"evicted"}},
		"a pod that was just created":  {cluster(podJSON("a", "p", "n", "16:00", creating)), nil},
		"a pod that does not start":    {cluster(podJSON("a", "p", "n", "15:00", creating)), []finding.Cause{unknown}},
		"a pod without a node":         {cluster(podJSON("a", "p", "", "15:00", unschedulable)), []finding.Cause{"unschedulable"}},
		"a pod between two crashes":    {cluster(podJSON("a", "p", "n", "14:00", crashes)), []finding.Cause{"container-crashing"}},
		"a node that is short of disk": {cluster(pressure), []finding.Cause{"node-pressure"}},
		"a node that is down": {
			cluster(strings.NewReplacer("DiskPressure", "Ready", "True", "Unknown").Replace(pressure), podJSON("a", "p", "n", "14:00",
				`"phase":"Running","containerStatuses":[{"state":{"running":{}}}]`)),
			[]finding.Cause{"node-not-ready"},
		},
		"pods that are refused now": {
			cluster(eventJSON("ReplicaSet", "r", "FailedCreate", "Error creating: exceeded quota", "15:00", "15:55")),
			[]finding.Cause{"admission-failed"},
		},
		"pods that were refused": {cluster(eventJSON("ReplicaSet", "r", "FailedCreate", "Error creating: no", "14:00", "14:05")), nil},
	} {
		t.Run(name, func(t *testing.T) {
			d := pasted(t, noise, tt.states)
			wantCauses(t, d, tt.want...)
			wantText(t, d, "an earlier wait (network-not-ready) has ended; last seen: Mar 11 14:01:35", "(image-pull)")
			if name == "a healthy cluster" && d.Inconclusive {
				t.Error("it is not called healthy")
			}
		})
	}
}

func TestOnlyTheLastRunOfAnErrorTellsOfThePresent(t *testing.T) {
	const down = `"Container runtime network not ready" networkReady="NetworkReady=false"`
	on := func(date, log string) string { return strings.ReplaceAll(log, "0311", date) }
	for _, dates := range [][2]string{{"0311", "0314"}, {"1231", "0101"}} {
		boot := on(dates[0], klog(20, 5*time.Second, down)+quiet(50, time.Minute))
		wantCauses(t, pasted(t, boot+on(dates[1], quiet(9, time.Second))))
		d := pasted(t, boot+on(dates[1], klog(9, 5*time.Second, down)))
		wantCauses(t, d, "network-not-ready")
		wantText(t, d, "at least 9 times, and went on for at least 40 s", " 14:00:40.")
	}
}

func TestWholeLogsOfHealthyNodes(t *testing.T) {
	const (
		id      = "5d0c1b1e-0000-4000-8000-00000000a001"
		crash   = `"Error syncing pod" err="CrashLoopBackOff" pod="a/p" podUID="` + id + `"`
		cleaned = `I0311 14:03:20.000000 1 kubelet_volumes.go:163] "Cleaned up orphaned pod volumes dir" podUID="` + id + `"` + "\n"
		started = `I0311 14:00:20.000000 1 pod_startup_latency_tracker.go:104] "Observed pod startup duration" pod="a/q"` + "\n"
		claim   = `I0311 14:00:00.000000 1 pv_controller.go:1] "Event occurred" reason="ProvisioningFailed"` + "\n"
	)
	whole := quiet(50, 0)
	controllers := strings.ReplaceAll(quiet(50, time.Minute), "file.go", "replica_set.go")
	for name, tt := range map[string]struct {
		log  string
		want []finding.Cause
	}{
		"a pod that crashes":           {whole + klog(20, 10*time.Second, crash), []finding.Cause{"container-crashing"}},
		"a pod that was deleted":       {whole + klog(20, 10*time.Second, crash) + cleaned, nil},
		"a pod that no longer crashes": {klog(20, 10*time.Second, crash) + quiet(50, time.Minute), nil},
		"a chore that always fails":    {klog(50, 5*time.Minute, "Accounting is not enabled"), nil},
		"an error before a start":      {whole + klog(2, time.Second, "Mount failed: exit status 32") + started, nil},
		"a controller's old error":     {claim + controllers, nil},
	} {
		t.Run(name, func(t *testing.T) { wantCauses(t, pasted(t, tt.log), tt.want...) })
	}
}

func TestTheDefaultOutputFitsTwoScreens(t *testing.T) {
	var input strings.Builder
	for _, r := range builtIn().All() {
		for _, e := range r.Examples {
			input.WriteString(e.Text + "\n\n")
		}
	}
	for i := range 40 {
		fmt.Fprintf(&input, "Mar 11 14:00:00 node-%d kubelet[1]: %s", i, klog(1, 0, waited("9s", "GET:"+secretURL)))
	}
	d := pasted(t, input.String())
	for _, write := range []func(Diagnosis, io.Writer) error{Diagnosis.WriteText, Diagnosis.WriteMarkdown} {
		var short, all strings.Builder
		d.All = false
		check(t, write(d, &short))
		d.All = true
		check(t, write(d, &all))
		if strings.Count(short.String(), "\n") > twoScreens || !strings.Contains(short.String(), "-all") {
			t.Errorf("got:\n%s", &short)
		}
		if n := strings.Count(all.String(), "is throttling itself"); n != 40 {
			t.Errorf("all of it has %d of 40 nodes", n)
		}
	}
}

func TestAPostThatFitsAKnownBugOpensWithIt(t *testing.T) {
	d := pasted(t, "We run Kubernetes 1.21.1. Each pod has 300 secrets.\n\n"+cacheLate)
	wantCauses(t, d, relist, throttling)
	want := finding.Shape{Kubernetes: "1.21.1", Secrets: 300}
	if f := d.Findings[0]; !strings.Contains(f.Summary, "104579") || !f.Estimate || f.Shape != want {
		t.Errorf("got %+v", f)
	}
	wantText(t, d, "podstall run secret-stall")
	wantCauses(t, pasted(t, "We run Kubernetes 1.21.5. Each pod has 300 secrets.\n\n"+cacheLate), throttling)
	if out := text(pasted(t, "We run Kubernetes 1.21.1.\n\n"+cacheLate)); !strings.HasPrefix(out, "Known bugs") {
		t.Errorf("got:\n%s", out)
	}
}
