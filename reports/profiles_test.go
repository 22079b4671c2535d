package reports

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

// profileOf has the given value for each stack, which is written outermost first.
func profileOf(kind profile.ValueType, stacks map[string]int64) *profile.Profile {
	p := &profile.Profile{SampleType: []*profile.ValueType{&kind}, DurationNanos: 10e9, Mapping: []*profile.Mapping{{ID: 1, File: "/home/acme/kubelet"}}}
	for stack, value := range stacks {
		s := &profile.Sample{Value: []int64{value}}
		for _, name := range slices.Backward(strings.Split(stack, " > ")) {
			id := uint64(len(p.Function) + 1)
			function := &profile.Function{ID: id, Name: name, Filename: "/home/acme/x.go"}
			location := &profile.Location{ID: id, Mapping: p.Mapping[0], Line: []profile.Line{{Function: function}}}
			p.Function, p.Location, s.Location = append(p.Function, function), append(p.Location, location), append(s.Location, location)
		}
		p.Sample = append(p.Sample, s)
	}
	return p
}

// profiledRun has a function that only its second variant calls, and one of a private fork.
func profiledRun(t *testing.T, private string) *results.Run {
	const kubelet = "k8s.io/kubernetes/pkg/kubelet."
	return stored(t, fixture(t, 3, 2), func(trial *results.Trial, draft *results.Draft) {
		trial.Profiled = true
		stacks := map[string]int64{kubelet + "sync > " + kubelet + "mount > syscall.read": 3e9, private: 1e9}
		if trial.Variant == "acme-new" {
			stacks[kubelet+"sync > "+kubelet+"scan > runtime.mapiternext"] = 6e9
		}
		for file, p := range map[string]*profile.Profile{
			measure.CPUProfile:  profileOf(profile.ValueType{Type: "cpu", Unit: "nanoseconds"}, stacks),
			measure.HeapProfile: profileOf(profile.ValueType{Type: "inuse_space", Unit: "bytes"}, map[string]int64{kubelet + "cache": 5 << 20}),
		} {
			var data bytes.Buffer
			check(t, p.Write(&data))
			check(t, draft.Copy(results.ProfileName("acme-node", file), &data))
		}
	})
}

func TestTheHotFunctionIsNamed(t *testing.T) {
	run := profiledRun(t, "acme.example/fork.acmeWork")
	wants := []string{"60%", "6.00 s", "kubelet.scan, from sync", "+6.00 s", "profiled, which costs"}
	says(t, run, Options{}, append(wants, "fork.acmeWork")...)
	says(t, run, Options{Redact: true}, append(wants, "!acme")...)

	// A sample of a stall is shown, and set against nothing.
	forTrials(run, func(t *results.Trial) { t.Profiled = false })
	says(t, run, Options{}, "kubelet.scan", "run with --profile", "!+6.00 s")
}

func TestADamagedProfileCostsNothingElse(t *testing.T) {
	run := stored(t, fixture(t, 3, 2), func(_ *results.Trial, draft *results.Draft) {
		check(t, draft.Copy(results.ProfileName("acme-node", measure.CPUProfile), strings.NewReader("not a profile")))
	})
	says(t, run, Options{}, "a profile could not be read", "Ready p50")
}

func TestExportHoldsProfilesAndQuotedLines(t *testing.T) {
	run := profiledRun(t, "acme.example/fork.acmeWork")
	run.Trials[1].Matched = &results.Match{Component: "kubelet", Line: `secret "acme-key" not found`}
	dir := t.TempDir()
	files, err := Export(dir, run, Options{Redact: true})
	check(t, err)
	profiles, quoted := 0, 0
	for _, file := range files {
		data, err := os.ReadFile(file)
		check(t, err)
		text := string(data)
		if strings.HasSuffix(file, ".pprof") {
			p, err := profile.ParseData(data)
			check(t, err)
			if text = p.String(); strings.Contains(text, "pkg/kubelet.") {
				profiles++
			}
		}
		if strings.HasSuffix(file, "quoted.log") && strings.Contains(text, "not found") {
			quoted++
		}
		if strings.Contains(strings.TrimPrefix(file, dir)+text, "acme") {
			t.Errorf("%s holds a name", file)
		}
	}
	if profiles != 2*len(run.Trials) || quoted != 1 {
		t.Errorf("%d profiles and %d files of quoted lines in %s", profiles, quoted, files)
	}
}

func TestCostsAreChartedOverTime(t *testing.T) {
	page := written(t, costly(t), "html", Options{})
	for _, title := range []string{"Kubelet&#39;s CPU time", "Kubelet&#39;s memory", "Watches of secrets"} {
		if !strings.Contains(page, "<h3>"+title) {
			t.Errorf("no chart of %s", title)
		}
	}
}

func TestOpenMetrics(t *testing.T) {
	text := written(t, costly(t), "openmetrics", Options{})
	const of = `{scenario="acme-fixture",variant="acme-new",`
	for _, want := range []string{
		"# UNIT podstall_kubelet_memory_bytes bytes\n", "podstall_kubelet_memory_bytes" + of + `stat="max"} 1.00663296e+08`,
		"podstall_kubelet_cpu_seconds" + of + `stat="max"} 2.5`, "podstall_api_watches" + of + `stat="max"} 80`,
		"podstall_measuring_trials" + of + `quantity="recovery"} 0`, `podstall_run_exit_code{scenario="acme-fixture"} 1`,
	} {
		if !strings.Contains(text, want) || !strings.HasSuffix(text, "# EOF\n") || strings.Contains(text, "podstall_recovery") {
			t.Fatalf("want %s in:\n%s", want, text)
		}
	}
	// A Pushgateway and the node exporter read it with this parser.
	for _, text := range append(hostileOutputs(t, "openmetrics"), text) {
		parser := expfmt.NewTextParser(model.LegacyValidation)
		_, err := parser.TextToMetricFamilies(strings.NewReader(text))
		check(t, err)
	}
}
