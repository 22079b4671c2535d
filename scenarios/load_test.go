package scenarios

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/podstall/podstall/internal/quantity"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/scenarios/internal/document"
)

const (
	heading = "apiVersion: podstall/v1\nname: t\n"
	// minimal has three lines, so what a test adds to it starts on line 4.
	minimal = heading + "batches: [{name: web}]\n"
)

func mustParse(t *testing.T, text string, overrides ...Override) *Plan {
	t.Helper()
	plan, err := Parse("s.yaml", []byte(text), overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error: %v\nwant it to contain: %s", err, part)
		}
	}
}

// checkRoundTrips checks that a plan survives a run folder and `show`.
func checkRoundTrips(t interface{ Fatalf(string, ...any) }, plan *Plan) {
	if err := plan.Validate(); err != nil {
		t.Fatalf("an expanded plan is not valid: %v", err)
	}
	stored, err := json.MarshalIndent(plan, "", "  ")
	if err != nil {
		t.Fatalf("%v", err)
	}
	var read Plan
	if err := json.Unmarshal(stored, &read); err != nil {
		t.Fatalf("%v", err)
	}
	if diff := cmp.Diff(plan, &read); diff != "" {
		t.Fatalf("through JSON (-want +got):\n%s", diff)
	}
	text, err := plan.Scenario.YAML()
	if err != nil {
		t.Fatalf("%v", err)
	}
	again, err := Parse("again.yaml", text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if diff := cmp.Diff(plan, again); diff != "" {
		t.Fatalf("through YAML (-want +got):\n%s\n%s", diff, text)
	}
}

func TestBuiltins(t *testing.T) {
	for _, name := range Builtins() {
		t.Run(name, func(t *testing.T) {
			plan, err := Load(name)
			if err != nil {
				t.Fatal(err)
			}
			if plan.Scenario.Name != name || plan.Scenario.Description == "" {
				t.Errorf("name %q and description %q; want the file's name and a description", plan.Scenario.Name, plan.Scenario.Description)
			}
			if asked := plan.HostAccess(); len(asked) > 0 {
				t.Errorf("a built-in asks for host access: %q", asked)
			}
			checkRoundTrips(t, plan)
		})
	}
}

func TestDefaults(t *testing.T) {
	got := mustParse(t, minimal+"gate: {}\nsymptom: {notReadyAfter: 1m}\n").Cases
	want := []Case{{Name: "1.34.3", Scenario: Scenario{
		APIVersion: APIVersion, Name: "t",
		Cluster: Cluster{Kubernetes: "1.34.3", Nodes: 1},
		Batches: []Batch{{Name: "web", Kind: KindPod, Pods: 1, Namespaces: 1}},
		Trials:  6, Timeout: Duration(10 * time.Minute),
		Symptom: &Symptom{NotReadyAfter: Duration(time.Minute), Pods: 1},
		Gate:    &Gate{Metric: quantity.Ready, MaxRatio: 1.2},
	}}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func encodeUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestSpellingsGiveTheSamePlan(t *testing.T) {
	const clean = heading + `description: café
cluster:
  kubeletFlags: {v: "4"}
batches:
  - name: web
    kind: StatefulSet
    pods: 10
    secrets: {count: 1000, mount: subPath, immutable: true}
matrix:
  cluster.kubernetes: ["1.20", "1.21.2"]
timeout: 1m30s
`
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	want := mustParse(t, clean)
	asJSON, err := json.MarshalIndent(want.Scenario, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":               with("\n", "\r\n"),
		"CR":                 with("\n", "\r"),
		"byte-order mark":    "\ufeff" + clean,
		"UTF-16LE":           encodeUTF16("\ufeff"+with("\n", "\r\n"), binary.LittleEndian),
		"UTF-16BE":           encodeUTF16("\ufeff"+clean, binary.BigEndian),
		"document markers":   "# title\n---\n" + clean + "---\n",
		"unquoted 1.20":      with(`"1.20"`, "1.20"),
		"v prefix":           with(`"1.20"`, "V1.20", `"1.21.2"`, "v1.21.2"),
		"bare seconds":       with("1m30s", "90"),
		"spaced duration":    with("1m30s", "1 M 30 S"),
		"fractional minutes": with("1m30s", "1.5m"),
		"letter case":        with("StatefulSet", "statefulset", "subPath", "SUBPATH", "batches", "Batches", "cluster.kubernetes", "Cluster.Kubernetes", "true", "Yes"),
		"numbers":            with("pods: 10", "pods: 010", "1000", `"1_000"`, `"4"`, "4"),
		"dashed flag":        with("{v:", "{--v:"),
		"merge key":          with("{count: 1000, ", "{<<: &a {count: 1000, mount: env}, "),
		"folded description": with("café", ">\n  café"),
		"JSON":               string(asJSON),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustParse(t, text)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	if got := want.Cases[0].Scenario.Cluster.Kubernetes; got != "1.20" {
		t.Errorf("1.20 became %q", got)
	}
}

func TestMistakes(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, tt := range []struct{ text, want string }{
		{"", "s.yaml: it holds no scenario"},
		{"hello", `it holds "hello", not a scenario`},
		{"apiVersion: v1\nkind: Pod\n", "podstall capture"},
		{"name: t\nbatches: [{name: a}]", "apiVersion: is required"},
		{strings.Replace(minimal, "v1", "v2", 1), "s.yaml:1:1: apiVersion"},
		{heading, "batches: is required"},
		{minimal + "description: caf\xe9", "line 4 is not UTF-8"},
		{minimal + "cluster:\n\tnodes: 1", "line 5 is indented with a tab"},
		{"```yaml\n" + minimal, "line 1 is a Markdown fence"},
		{heading + "trials:\u00a01\nbatches: []", "line 3 has a no-break space"},
		{minimal + "---\n" + minimal, "a second document"},
		{minimal + "trails: 3", `s.yaml:4:1: trails: unknown field; did you mean "trials"?`},
		{minimal + "trials: 3\nTrials: 4", "s.yaml:5:1: Trials: is already set on line 4"},
		{minimal + "trials: 0", "s.yaml:4:9: trials: must be more than 0"},
		{minimal + "trials: 1001", "must be from 1 to 1000"},
		{minimal + "trials: 2.5", "not a whole number"},
		{minimal + "trials: 1,000", "without commas"},
		{minimal + "trials: 1e400", "too large"},
		{minimal + "trials: [1]", "must be a single value"},
		{minimal + "maxTrials: 2", "must be from 6 to 1000"},
		{minimal + "timeout: 5 minutes", "is not a duration"},
		{minimal + "timeout: 1 30s", "is not a duration"},
		{minimal + "timeout: -1", "must be more than 0"},
		{minimal + "gate: {maxRatio: .nan}", "is not a number"},
		{minimal + "gate: {stat: p96}", `did you mean "p95"?`},
		{minimal + "source: javascript:alert(1)", "http or https"},
		{minimal + "expect: absent", "needs a symptom"},
		{minimal + "symptom: {}", "needs notReadyAfter"},
		{minimal + "symptom: {notReadyAfter: 1m, batch: wbe}", `did you mean "web"?`},
		{minimal + "symptom: {notReadyAfter: 1m, pods: 2}", "could never match"},
		{minimal + "cluster: {kubernetes: latest}", "s.yaml:4:23: cluster.kubernetes: \"latest\" is not a version"},
		{minimal + "cluster: {kindConfig: three-worker}", `did you mean "three-workers"?`},
		{minimal + "cluster: {kubeletConfig: {kubeApiQps: 5}}", `s.yaml:4:27: cluster.kubeletConfig.kubeApiQps: unknown field; did you mean "kubeAPIQPS"?`},
		{minimal + "cluster: {featureGates: {WatchLsit: true}}", `unknown feature gate; did you mean "WatchList"?`},
		{minimal + "cluster: {kubeletConfig: {featureGates: {eventedPleg: true}}}", `did you mean "EventedPLEG"?`},
		{minimal + "cluster: {kubeletConfig: {kubeAPIQPS: fast}}", "the kubelet cannot read this"},
		{minimal + "cluster: {kubeletConfig: {configMapAndSecretChangeDetectionStrategy: get}}", `did you mean "Get"?`},
		{minimal + "matrix: {batches.0.pods: [1], batches.web.pods: [2]}", "the matrix varies this too"},
		{minimal + "matrix: {description: [" + strings.Repeat(strings.Repeat("x", 1000)+",", 250) + "]}", "limit of 64 MiB"},
		{minimal + "cluster: {containerdConfig: 'version = 2'}", "rather than TOML"},
		{minimal + "cluster: {kubeletFlags: {v: }}", "needs a value"},
		{minimal + "matrix: {cluster.nodes: []}", "at least one value"},
		{minimal + "matrix: {cluster.nodes: 2}", "must be a list"},
		{minimal + "matrix: {trials: [1, 2]}", "cannot differ between variants"},
		{minimal + "matrix: {cluster.node: [1]}", `did you mean "nodes"?`},
		{minimal + "matrix: {batches.wbe.pods: [1]}", `batches has no "wbe"; did you mean "web"?`},
		{minimal + "matrix: {batches.web.pods: [1, -1]}", "s.yaml:4:32: batches[0].pods: -1: must be from 1 to 100000 (in variant pods=-1)"},
		{minimal + "variants: [{name: a}, {name: a}]", "s.yaml:4:24: variants[1].name: another variant"},
		{minimal + "variants: [{name: a, set: {cluster.nodes: 1}}]\nmatrix: {cluster.nodes: [1, 2]}", "the matrix varies this too"},
		{minimal + "matrix: {cluster.nodes: &v [" + strings.Repeat("1,", 17) + "], batches.web.pods: *v}", "limit of 256 combinations"},
		{minimal + "# " + strings.Repeat("x", document.MaxSize), "limit of 1 MiB"},
		{minimal + "x: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "limit of 64 levels"},
		{minimal + "x: &x [*x]", "limit of 64 levels"},
		{minimal + bomb, "with aliases expanded"},
		{minimal + `"\e[31m": 1`, "\ufffd[31m: unknown field"},
	} {
		t.Run(tt.want, func(t *testing.T) {
			_, err := Parse("s.yaml", []byte(tt.text))
			wantError(t, err, tt.want)
			if err != nil && strings.Contains(err.Error(), "\n") {
				t.Errorf("one mistake gave several messages: %v", err)
			}
		})
	}
}

func TestPathsAreRelativeToTheFile(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "s.yaml")
	text := minimal + `images: [a.tar]
manifests: [/m.yaml]
cluster: {kindConfig: kind.yaml}
operator: {command: [kopf, run, ./handlers.py]}
matrix: {cluster.kubelet: [fix=out]}
`
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	cwd, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Load(file, Set("cluster.containerd", "mine=./bin"))
	if err != nil {
		t.Fatal(err)
	}
	s := plan.Cases[0].Scenario
	got := fmt.Sprintln(s.Images, s.Manifests, s.Cluster.KindConfig, s.Operator.Command, s.Cluster.Kubelet, s.Cluster.Containerd)
	want := fmt.Sprintf("[%s/a.tar] [/m.yaml] %[1]s/kind.yaml [kopf run %[1]s/handlers.py] fix=%[1]s/out mine=%s/bin\n", dir, cwd)
	if got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestLoadRefuses(t *testing.T) {
	_, err := Load("secret-stal")
	wantError(t, err, `did you mean "secret-stall"?`)
	_, err = Load(t.TempDir())
	wantError(t, err, "is a directory")
	_, err = Load("/dev/zero")
	wantError(t, err, "limit of 1 MiB")
}

func FuzzParse(f *testing.F) {
	for _, name := range Builtins() {
		text, err := Read(name)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text, "trials=2")
	}
	f.Add([]byte(minimal+"cluster: {kubeletConfig: {x: [1.5, ~, &a {'<<': b}, *a]}}"), `cluster.containerdConfig.plugins."a.b".c=[1]`)
	f.Add([]byte(minimal+"variants: [{name: a, set: {batches.web.podTemplate: {spec: {hostPID: true}}}}]"), "batches[0].secrets={count: 2}")
	f.Add([]byte(minimal), "cluster.containerdConfig.latin\xe9=1")
	f.Fuzz(func(t *testing.T, text []byte, set string) {
		var overrides []Override
		if o, err := ParseOverride(set); err == nil {
			overrides = append(overrides, o)
		}
		plan, err := Parse("s.yaml", text, overrides...)
		if err != nil {
			if !document.IsOneLine(strings.ReplaceAll(err.Error(), "\n", "")) {
				t.Fatalf("control characters in %q", err)
			}
			return
		}
		plan.HostAccess()
		if plan.Scenario.OwnFolders == nil {
			checkRoundTrips(t, plan)
		}
	})
}

func TestExamplesInTheReference(t *testing.T) {
	page, err := os.ReadFile("../docs/reference/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, block := range strings.Split(string(page), "```yaml\n")[1:] {
		example, _, _ := strings.Cut(block, "```")
		got = append(got, caseNames(mustParse(t, example)))
	}
	want := []string{"1.21.2 1.34.3", "1.21.2,stock 1.21.2,faster-client 1.22.4,stock 1.22.4,faster-client"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
