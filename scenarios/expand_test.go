package scenarios

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func caseNames(plan *Plan) string {
	var names []string
	for _, c := range plan.Cases {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

func TestCaseNames(t *testing.T) {
	for _, tt := range []struct{ text, want string }{
		{"cluster: {kubelet: 1.21.0}", "1.21.0"},
		{"matrix: {cluster.containerd: [1.4.13, 1.6.20]}", "1.4.13 1.6.20"},
		{"matrix: {cluster.kubelet: [base=./a, fix=./b]}", "base fix"},
		{"matrix: {cluster.kubernetes: [1.34.3, 1.34.3]}", "1.34.3 1.34.3_2"},
		{"matrix: {cluster.kubernetes: [1.22.4], batches.web.secrets.count: [1, 2]}", "secrets.count=1 secrets.count=2"},
		{"matrix: {cluster.kubeletConfig.kubeAPIQPS: [null, 50]}", "kubeAPIQPS=default kubeAPIQPS=50"},
		{"matrix: {cluster.kubeletFlags.v: [1, 2], cluster.apiServerFlags.v: [3]}", "kubeletFlags.v=1 kubeletFlags.v=2"},
		{"matrix: {cluster.nodeSelector.example.com/pool: [a, b]}", "example.compool=a example.compool=b"},
		{"matrix: {description: [../x, a b]}", "description=value1 description=value2"},
		{
			"matrix: {cluster.kubelet: [1.21, 1.22], cluster.containerd: [1.4, 1.6]}",
			"kubelet=1.21,containerd=1.4 kubelet=1.21,containerd=1.6 kubelet=1.22,containerd=1.4 kubelet=1.22,containerd=1.6",
		},
		{"matrix: {cluster.kubernetes: [1.21, 1.22]}\nvariants: [{name: a}, {name: b}]", "1.21,a 1.21,b 1.22,a 1.22,b"},
	} {
		if got := caseNames(mustParse(t, minimal+tt.text)); got != tt.want {
			t.Errorf("%s\ngot  %s\nwant %s", tt.text, got, tt.want)
		}
	}
}

func TestOverrides(t *testing.T) {
	const base = minimal + "maxTrials: 10\nmatrix: {cluster.kubernetes: [1.21.2, 1.22.4], batches.web.pods: [1, 2]}\n"

	plan := mustParse(t, base, Set("Cluster.Kubernetes", "v1.30", "1.20"))
	if got, want := caseNames(plan), "1.30,pods=1 1.30,pods=2 1.20,pods=1 1.20,pods=2"; got != want {
		t.Errorf("an axis did not keep its place: got %s, want %s", got, want)
	}

	plan = mustParse(t, base,
		Set("cluster.kubernetes", "1.20"), Set("batches.0.pods", "7"), Set("trials", "12"),
		Set("description", "a: b # c"),
		Set(`cluster.containerdConfig.plugins."a.b".c`, "[1, x]"),
		Set("batches.web.podTemplate", "{spec: {containers: [{name: main}]}}"),
		Set("batches[0].podTemplate.spec.containers.main.image", "x"),
	)
	s := plan.Cases[0].Scenario
	got := fmt.Sprintf("%s %d %d/%d %q %s %s", caseNames(plan), s.Batches[0].Pods, s.Trials, s.MaxTrials, s.Description, s.Cluster.ContainerdConfig, s.Batches[0].PodTemplate)
	want := `1.20 7 12/0 "a: b # c" {"plugins":{"a.b":{"c":[1,"x"]}}} {"spec":{"containers":[{"image":"x","name":"main"}]}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	plan = mustParse(t, base+"symptom: {log: x}", Set("matrix", "null"), Set("symptom", "null"), Set("gate.max", "null"))
	if s := plan.Scenario; s.Matrix != nil || s.Symptom != nil || s.Gate != nil {
		t.Errorf("null left something behind: %+v", s)
	}
}

func TestOverrideMistakes(t *testing.T) {
	const base = minimal + "variants: [{name: old, set: {cluster.kubelet: 1.21}}]\nmatrix: {batches.web.pvcs: [{count: 1}]}"
	for set, want := range map[string]string{
		"batches.web.pod=1":        `batches.web.pod=1: unknown field "pod"; did you mean "pods"?`,
		"batches.api.pods=1":       `batches has no "api"; choose from web`,
		"batches.web.pods=many":    `"many" is not a number`,
		"batches.web.pods=-2":      "batches.web.pods=-2: batches[0].pods: -2: must be from 1",
		"batches.web.pvcs.count=2": "which would undo this",
		"trials.x=1":               "trials is a single value",
		"trials=":                  "a value is empty",
		"cluster..nodes=1":         "is not a path",
		"variants.old.name=x":      "only be replaced as a whole",
		"cluster.kubelet=1.30":     `variant "old" chooses this version itself`,
	} {
		o, err := ParseOverride(set)
		if err != nil {
			t.Fatal(err)
		}
		_, err = Parse("s.yaml", []byte(base), o)
		wantError(t, err, want)
	}
}

func TestVariantsAreDefaultedAfresh(t *testing.T) {
	plan := mustParse(t, heading+"batches: [{name: web, secrets: {count: 4}}]\nvariants: [{name: a}, {name: b, set: {batches.web.secrets.pool: p}}]")
	for range 2 {
		a, b := plan.Cases[0].Scenario.Batches[0].Secrets, plan.Cases[1].Scenario.Batches[0].Secrets
		if a.Sharing != SharingPod || b.Sharing != SharingBatch {
			t.Errorf("sharing is %s without a pool and %s with one", a.Sharing, b.Sharing)
		}
		var err error
		if plan, err = plan.Scenario.Plan(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPlanLeavesItsScenarioAlone(t *testing.T) {
	const text = minimal + "gate: {}\nmatrix: {cluster.nodes: [1, 2], batches.web.pods: [1, 2]}"
	s := &mustParse(t, text).Scenario
	if _, err := s.Plan(Set("cluster.nodes", "3"), Set("gate.max", "1s")); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(&mustParse(t, text).Scenario, s); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestValidateAPlanMadeByHand(t *testing.T) {
	for want, spoil := range map[string]func(*Plan){
		"no cases":             func(p *Plan) { p.Cases = nil },
		`case "../x": name`:    func(p *Plan) { p.Cases[0].Name = "../x" },
		"must be unique":       func(p *Plan) { p.Cases = append(p.Cases, p.Cases[0]) },
		"trials":               func(p *Plan) { p.Scenario.Trials = 0 },
		"cluster.kubernetes":   func(p *Plan) { p.Cases[0].Scenario.Cluster.Kubernetes = "../1.2" },
		"a matrix or variants": func(p *Plan) { p.Cases[0].Scenario.Variants = []Variant{{Name: "a"}} },
	} {
		plan := mustParse(t, minimal)
		spoil(plan)
		wantError(t, plan.Validate(), want)
	}
}

func TestEveryCombinationAppearsOnceAndRoundTrips(t *testing.T) {
	// Strings that YAML is apt to take for something else.
	tricky := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"1.20", "no", "~", "null", "<<", "0x1f", "1e3", "a: b", "- ", "2001-01-01", "?", ""}))
	counts := rapid.SliceOfNDistinct(rapid.IntRange(1, 200), 1, 3, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		config, err := json.Marshal(rapid.MapOfN(tricky, rapid.SliceOfN(tricky, 0, 2), 0, 3).Draw(t, "config"))
		if err != nil {
			t.Fatal(err)
		}
		s := Scenario{
			APIVersion: APIVersion, Name: rapid.SampledFrom([]string{"a", "1.20", "true", "null"}).Draw(t, "name"),
			Cluster: Cluster{Kubernetes: "1.20", ContainerdConfig: config},
			Batches: []Batch{{Name: "web"}},
			Timeout: Duration(rapid.Int64Range(1, int64(24*time.Hour)).Draw(t, "timeout")),
		}
		nodes, pods := counts.Draw(t, "nodes"), counts.Draw(t, "pods")
		axis := Axis{Path: "cluster.nodes"}
		for _, n := range nodes {
			axis.Values = append(axis.Values, json.RawMessage(strconv.Itoa(n)))
		}
		s.Matrix = Matrix{axis}
		for i, n := range pods {
			s.Variants = append(s.Variants, Variant{Name: fmt.Sprint("v", i), Set: map[string]json.RawMessage{"batches.web.pods": json.RawMessage(strconv.Itoa(n))}})
		}
		plan, err := s.Plan()
		if err != nil {
			t.Fatal(err)
		}
		if len(plan.Cases) != len(nodes)*len(pods) {
			t.Fatalf("%d cases from %v and %v", len(plan.Cases), nodes, pods)
		}
		for i, c := range plan.Cases {
			if c.Scenario.Cluster.Nodes != nodes[i/len(pods)] || c.Scenario.Batches[0].Pods != pods[i%len(pods)] {
				t.Fatalf("case %d is %+v", i, c)
			}
		}
		checkRoundTrips(t, plan)
	})
}
