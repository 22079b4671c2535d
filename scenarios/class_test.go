package scenarios

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios/fieldclass"
)

// eachField visits every field that holds a value, and not further fields.
func eachField(t reflect.Type, path string, visit func(path string, f fields.Field)) {
	for _, f := range fields.Of(t) {
		inner, name := f.Type, path+f.Key
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice || inner.Kind() == reflect.Map {
			inner = inner.Elem()
		}
		if f.Class() != "" || inner.Kind() != reflect.Struct {
			visit(name, f)
		}
		if inner.Kind() == reflect.Struct && inner != t && f.Class() != "private" {
			eachField(inner, name+".", visit)
		}
	}
}

// A new field fails this test until someone has decided whether it can reach
// the host, and what of it may be shown in public.
func TestEveryFieldIsClassed(t *testing.T) {
	heldToAForm := []string{
		"batches.schedule", "faults.match.client", "faults.match.verb", "faults.match.call", "symptom.violates",
	}
	eachField(reflect.TypeFor[Scenario](), "", func(path string, f fields.Field) {
		item := f.Type
		for item.Kind() == reflect.Slice || item.Kind() == reflect.Pointer {
			item = item.Elem()
		}
		isText := item.Kind() == reflect.String && choicesOf(item) == nil && !fields.Is[Amount](item) || item.Kind() == reflect.Map || fields.IsPatch(f.Type)
		switch {
		case !fieldclass.Known(f.Class()):
			t.Errorf("%s has the class %q; give it a class tag from the table in internal/fieldclass", path, f.Class())
		case f.Class() == "plain" && isText && !slices.Contains(heldToAForm, path):
			t.Errorf("%s holds free text, so it is not plain", path)
		}
	})
}

type numberedNames struct{ aliases map[string]string }

func (n numberedNames) Name(kind, name string) string {
	if n.aliases[name] == "" {
		n.aliases[name] = kind + "-" + string(rune('1'+len(n.aliases)))
	}
	return n.aliases[name]
}

func (numberedNames) Quote(text string) string { return strings.ReplaceAll(text, "acme", "name") }
func (n numberedNames) Key(text string) string { return n.Quote(text) }
func (numberedNames) Value(string) string      { return "value" }

func TestRedactionKeepsTheShapeAndNoName(t *testing.T) {
	s := mustParse(t, `apiVersion: podstall/v1
name: acme
description: at acme
source: https://acme.example
cluster:
  kubelet: acme=/home/acme
  kubeletConfig: {kubeAPIQPS: 7, syncFrequency: 3s, clusterDomain: acme.example}
  kubeletFlags: {node-labels: acme}
  nodeSelector: {pool: acme}
batches:
  - {name: acme-db, pods: 3}
  - name: acme-web
    afterReady: acme-db
    secrets: {count: 4, pool: acme-keys, also: [{count: 1, pool: acme-more}]}
    programs: {main: {probe: readiness}, acme-proxy: {crashes: 1}}
    podTemplate: {metadata: {labels: {team: acme}}}
images: [acme.tar]
manifests: [acme.yaml]
operator: {manages: [acme-db], fault: {kind: hung-holder, batches: [acme-db]}, command: [acme]}
steps: [{do: update-objects, batch: acme-web, of: secrets, afterReady: acme-db},
  {do: label-node, labels: {acme: acme, acme-old: null}, when: {batch: acme-web, event: ready, container: acme-proxy}}]
faults: [{target: api, match: {resource: secrets, batch: acme-web}}, {target: api, match: {resource: acmes}, error: acme is down}]
symptom: {batch: acme-web, log: acme, metric: propagation, above: 3s}
gates: [{batch: acme-web, max: 3s}]
`).Cases[0].Scenario
	before := fields.Copy(s)

	redacted, _ := fieldclass.Redact(s, numberedNames{map[string]string{}})
	data, err := json.Marshal(redacted)
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(data), "acme") {
		t.Errorf("a name is left: %s", data)
	}
	if got := string(redacted.Cluster.KubeletConfig); got != `{"kubeAPIQPS":7,"syncFrequency":"3s"}` {
		t.Errorf("the kubelet's settings are %s", got)
	}
	if redacted.Counts() != s.Counts() || redacted.Batches[1].Programs[MainContainer].Probe != ProbeReadiness {
		t.Errorf("the shape has changed: %s", data)
	}
	if redacted.Operator.Fault.Batches[0] != redacted.Batches[0].Name || redacted.Gates[0].Batch != redacted.Batches[1].Name {
		t.Errorf("a batch has two aliases: %s", data)
	}
	if !reflect.DeepEqual(before, s) {
		t.Error("the original has changed")
	}
}
