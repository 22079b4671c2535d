package scenarios

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/internal/doctable"
	"github.com/podstall/podstall/internal/quantity"
)

func (ks kinds[T]) rows() [][]string {
	code := func(list string) string {
		if list = strings.Join(strings.Fields(list), "`, `"); list != "" {
			return "`" + list + "`"
		}
		return ""
	}
	var rows [][]string
	for _, k := range ks {
		rows = append(rows, []string{code(k.name), k.meaning, code(k.needs), code(k.takes)})
	}
	return rows
}

func TestDocsHaveTheTables(t *testing.T) {
	doctable.Check(t, "../docs/reference/steps.md", "steps",
		[]string{"`do`", "What it does", "Needs", "Also takes"}, stepKinds().rows())

	var faults, quantities [][]string
	for _, row := range faultKinds().rows() {
		faults = append(faults, []string{row[0], row[1], row[3]})
	}
	doctable.Check(t, "../docs/reference/faults.md", "faults", []string{"`target`", "Where it lives", "Takes"}, faults)

	for _, q := range quantity.All() {
		quantities = append(quantities, []string{"`" + string(q.Name) + "`", string(q.Unit), string(q.Per), q.Meaning})
	}
	doctable.Check(t, "../docs/reference/scenarios.md", "quantities",
		[]string{"`metric`", "Unit", "One value for each", "Meaning"}, quantities)
}

func TestLimitsAreInTheMetricsUnit(t *testing.T) {
	plan := mustParse(t, minimal+`symptom: {metric: kubeletMemory, above: 1.5Gi}
gate: {batch: web, max: 10, maxRatio: None}
gates:
  - {metric: kubeletMemory, stat: max, maxRatio: 1.1, minDelta: 20Mi}
  - {max: 0, metric: restarts}
  - {metric: kubeletCPU, max: 0}
`, Set("gates.0.max", "1Gi"))
	checkRoundTrips(t, plan)
	var got []string
	for _, g := range plan.Cases[0].Scenario.AllGates() {
		limit, limited := g.Limit()
		got = append(got, fmt.Sprint(g.Metric, " ", g.MaxRatio, g.Delta(), limit, limited))
	}
	const want = "ready +Inf 0 10 true; kubeletMemory 1.1 2.097152e+07 1.073741824e+09 true; restarts 1.2 0 0 true; kubeletCPU 1.2 0 0 false"
	if strings.Join(got, "; ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "; "), want)
	}
	if above, below := plan.Cases[0].Scenario.Symptom.Bounds(); above != 3<<29 || !math.IsInf(below, 1) {
		t.Errorf("the symptom lies between %v and %v", above, below)
	}
}

func TestWhatNamesNothingIsRefused(t *testing.T) {
	const secrets = heading + "batches: [{name: web, secrets: {count: 2}}]\n"
	for text, want := range map[string]string{
		"gate: {metric: kubeletMemory, max: 30s}":                              `gate.max: "30s" is not a size`,
		"gate: {max: 20Mi}":                                                    `gate.max: "20Mi" is not a duration`,
		"gate: {maxRatio: none}":                                               "give it a max",
		"gates: [{metric: apiWatches, batch: web}]":                            "belongs to no batch",
		"gates: [{batch: wbe}]":                                                `did you mean "web"?`,
		"symptom: {metric: apiWatches}":                                        "needs above or below",
		"symptom: {above: 3s}":                                                 "symptom.metric: is needed",
		"symptom: {metric: apiWatches, above: 3, pods: 2}":                     "only 1",
		"symptom: {metric: ready, above: 9s, below: 3s}":                       "could never match",
		"steps: [{do: update-objects, batch: web}]":                            "steps[0].of: is required",
		"steps: [{do: update-objects, batch: web, of: configMaps}]":            "batch web has none",
		"steps: [{do: delete-objects, batch: web, of: secrets, objects: [2]}]": "numbered 0 to 1",
		"steps: [{do: restart-kubelet, node: node-2}]":                         "node-1 to node-1",
		"steps: [{do: restart-apiserver, server: 2}]":                          "cluster.apiServers",
		"steps: [{do: touch-pods, batch: web, times: 3}]":                      "needs every",
		"steps: [{do: wait, down: 3s}]":                                        "wait takes no down",
		"faults: [{target: api, match: {resource: secret}, delay: 1s}]":        `did you mean "secrets"?`,
		"faults: [{target: api, match: {client: operator}, mute: true}]":       "no operator",
		"faults: [{target: api, error: 200}]":                                  "400 to 599",
		"faults: [{target: api, delay: 1s, share: 50}]":                        "from 0 to 1",
		"faults: [{target: api, delay: 1s, share: 0}]":                         "more than 0",
		"faults: [{target: registry, bandwidth: 1Mi}]":                         "give a batch an image",
		"faults: [{target: csi, delay: 1s}]":                                   "no pod uses the driver",
		"faults: [{target: webhook, bandwidth: 1Mi}]":                          "webhook takes no bandwidth",
	} {
		_, err := Parse("s.yaml", []byte(secrets+text))
		wantError(t, err, want)
	}
}

func TestTotalsOfImagesAndFilesAreLimited(t *testing.T) {
	for batches, want := range map[string]string{
		"{name: a, pods: 5, image: {size: 1Gi, sharing: pod}}":                                    "bytes in its images",
		"{name: a, pods: 9000, image: {size: 1Ki, layers: 64, sharing: pod}}":                     "layers in its images",
		"{name: a, pods: 3, pvcs: {count: 1, driver: csi, files: 500000}}":                        "files in its claims",
		"{name: a, pvcs: {count: 1, pool: p}}, {name: b, pvcs: {count: 1, pool: p, driver: csi}}": "already have driver: hostPath",
	} {
		_, err := Parse("s.yaml", []byte(heading+"batches: ["+batches+"]"))
		wantError(t, err, want)
	}
}

func TestAnyValidJSONIsRead(t *testing.T) {
	const text = `{"apiVersion": "podstall\/v1", "name": "t",
	"description": "Vube \ud83d\udc68\u200d\ud83c\udfa8 \u2705",
	"batches": [{"name": "é", "pods": %s}]}`
	_, err := Parse("s.json", fmt.Appendf(nil, text, `"many"`))
	wantError(t, err, "s.json:3:36: batches[0].pods")
	plan := mustParse(t, strings.Replace(fmt.Sprintf(text, "2"), "é", "web", 1))
	if got := plan.Scenario.Description; got != "Vube 👨\u200d🎨 ✅" {
		t.Errorf("the description is %q", got)
	}
	checkRoundTrips(t, plan)
}

func largest(variants int) []byte {
	text := []byte(heading + "batches:\n")
	for i := range MaxBatches {
		text = fmt.Appendf(text, "- {name: b%d, secrets: {count: 3}, podTemplate: {spec: {hostname: h}}}\n", i)
	}
	text = append(text, "matrix:\n  batches.b999.pods:\n"...)
	for i := range variants {
		text = fmt.Appendf(text, "  - %d\n", i+1)
	}
	return text
}

// The limit is a ratio, so that it holds on a slow machine too. Checking every
// variant afresh would make it 256.
func TestVariantsShareTheWorkOfValidation(t *testing.T) {
	cost := func(variants int) time.Duration {
		begun := time.Now()
		if plan, err := Parse("s.yaml", largest(variants)); err != nil || len(plan.HostAccess()) > 0 {
			t.Fatal(err)
		}
		return time.Since(begun)
	}
	if one, all := cost(1), cost(maxCases); all > 64*one {
		t.Errorf("one variant takes %s, and %d take %s", one, maxCases, all)
	} else {
		t.Log(one, all)
	}
}

func TestErrorsGiveUsableChoices(t *testing.T) {
	const step = "steps: [{do: delete-pods, batch: web, pods: [0]}]"
	_, err := Parse("s.yaml", []byte(heading+step))
	wantError(t, err, "no batch has this name; there are none to choose from")
	_, err = Parse("s.yaml", []byte(heading+"batches: [{name: web, podTemplate: x}]"))
	wantError(t, err, "podTemplate: must be a mapping")
	_, err = Parse("s.yaml", []byte(heading+"batches: [{name: web, pods: -1}]\n"+step))
	if err == nil || strings.Contains(err.Error(), "numbered") {
		t.Errorf("got %v, want the batch's pods alone refused", err)
	}
}

func TestADefaultIsNotBlamed(t *testing.T) {
	_, err := Parse("s.yaml", []byte(minimal+"faults: [{target: webhook, bandwidth: 1Mi}]"))
	if err == nil || strings.Contains(err.Error(), "match.call") {
		t.Errorf("got %v, want the bandwidth alone refused", err)
	}
}

func TestActionsSurviveARoundTrip(t *testing.T) {
	plan := mustParse(t, heading+`batches:
  - name: web
    programs: {main: {stopAfter: never, preStop: 2s}}
    podTemplate: {spec: {shareProcessNamespace: true, containers: [{name: main, workingDir: /tmp}]}}
steps:
  - {do: label-node, labels: {pool: null, zone: "", tier: 1}}
  - {do: evict-pods, batch: web, grace: 0s, when: {batch: web, event: started, container: main}}
`)
	checkRoundTrips(t, plan)
	steps := plan.Cases[0].Scenario.Steps
	if l := steps[0].Labels; len(l) != 3 || l["pool"] != nil || *l["zone"] != "" || *l["tier"] != "1" {
		t.Errorf("the labels are %v", l)
	}
	if steps[1].Grace == nil || len(plan.HostAccess()) > 0 {
		t.Errorf("the grace is %v, and the host access %v", steps[1].Grace, plan.HostAccess())
	}
}
