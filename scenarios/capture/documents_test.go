package capture

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

// podList is a List as kubectl prints it, with each item indented as given.
func podList(pods int, indent string) string {
	var list strings.Builder
	list.WriteString("apiVersion: v1\nitems:\n# A comment.\n")
	for i := range pods {
		item := fmt.Sprintf("- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: acme-%d\n    annotations:\n      script: |\n        - not an item\n"+
			"  spec:\n    containers:\n    - name: main\n      env:\n%s    volumes:\n    - name: own\n      secret:\n        secretName: acme-%[1]d\n",
			i, strings.Repeat("      - name: SETTING\n        value: acme\n", 30))
		for line := range strings.Lines(item) {
			list.WriteString(indent + line)
		}
	}
	return list.String() + "kind: List\nmetadata:\n  resourceVersion: \"\"\n"
}

func TestALongListIsReadAnItemAtATime(t *testing.T) {
	const pods = 800
	kubectl := podList(pods, "")
	if len(kubectl) <= wholeListSize {
		t.Fatal("the list is too short to be split")
	}
	for name, text := range map[string]string{
		"as kubectl prints it": kubectl,
		"indented":             podList(pods, "  "),
		"of one kind":          strings.NewReplacer("- apiVersion: v1\n  kind: Pod\n", "-\n", "kind: List", "kind: PodList").Replace(kubectl),
		"a bare sequence":      kubectl[strings.Index(kubectl, "#"):strings.Index(kubectl, "kind: List")],
	} {
		if _, s := publish(t, read(t, text)); s.Counts().Pods != pods || s.Counts().Secrets != pods {
			t.Errorf("%s: got %s", name, s.Counts())
		}
	}
	for text, want := range map[string]string{
		strings.Replace(kubectl, "name: acme-7\n", "name: [\n", 1):  "item 8 (in a List of over 1 MiB, each item is read by itself)",
		"kind: ConfigMap\nx: " + strings.Repeat("y", maxObjectText): "8 MiB at most",
	} {
		if err := new(Input).Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMemoryStaysWithinTenTimesTheFile(t *testing.T) {
	text := podList(3000, "")
	heap := func() uint64 {
		sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	runtime.GC()
	before, peak, done := heap(), make(chan uint64), make(chan struct{})
	go func() {
		for most := before; ; most = max(most, heap()) {
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	publish(t, read(t, text))
	close(done)
	if used := <-peak - before; used > 10*uint64(len(text)) {
		t.Errorf("%d bytes took %d of memory", len(text), used)
	}
}

const twoReplicas = `apiVersion: apps/v1
kind: Deployment
metadata: {name: acme}
spec:
  replicas: 2
  template: {spec: {containers: [{name: acme, envFrom: [{secretRef: {name: acme}}]}]}}
`

func TestHelmDryRun(t *testing.T) {
	const (
		head  = "NAME: acme\nLAST DEPLOYED: Mon Jan  6 10:00:00 2025\nSTATUS: pending-install\n"
		debug = "COMPUTED VALUES:\nkind: acme\n\n"
		hooks = "HOOKS:\n---\nkind: Job\nmetadata: {name: acme, annotations: {helm.sh/hook: pre-install}}\n"
		notes = "\nNOTES:\n1. Run: this\n  kind: Pod\n---\nkind: Pod\n"
	)
	for text, want := range map[string]int{
		head + "HOOKS:\nMANIFEST:\n---\n" + twoReplicas + notes:         2,
		head + debug + hooks + "MANIFEST:\n---\n" + twoReplicas + notes: 3,
	} {
		if _, s := publish(t, read(t, text)); s.Counts().Pods != want || s.Counts().Secrets != 1 {
			t.Errorf("got %s from:\n%s", s.Counts(), text)
		}
	}
}

func TestWhatMustBeRenderedNamesItsCommand(t *testing.T) {
	for text, want := range map[string]string{
		"apiVersion: template.openshift.io/v1\nkind: Template\nobjects: [{kind: Pod}]":        "oc process",
		twoReplicas + "---\napiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization": "kubectl kustomize",
	} {
		if err := new(Input).Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
