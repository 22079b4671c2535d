package scenarios_test

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/scenarios"
)

func TestStepsThatCouldNotBeCarriedOut(t *testing.T) {
	const head = "apiVersion: podstall/v1\nname: s\nbatches: [{name: a, pvcs: {count: 1}, secrets: {count: 2, also: [{count: 1, immutable: true}]}}]\n"
	for step, want := range map[string]string{
		"update-objects, of: secrets":                  "use recreate-objects",
		"update-objects, of: secrets, objects: [2]":    "use recreate-objects",
		"update-objects, of: secrets, objects: [0, 1]": "",
		"recreate-objects, of: secrets":                "",
		"update-objects, of: secrets, objects: [3]":    "numbered 0 to 2",
		"update-objects, of: configMaps":               "has none",
		"update-objects, of: pvcs":                     "only delete-objects",
		"delete-objects, of: pvcs":                     "",
	} {
		_, err := scenarios.Parse("s.yaml", []byte(head+"steps: [{batch: a, do: "+step+"}]"))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", step, err, want)
		}
	}
}

func TestActionsAreValidated(t *testing.T) {
	const head = `apiVersion: podstall/v1
name: s
batches:
  - {name: a, programs: {side: {}}, podTemplate: {spec: {initContainers: [{name: setup}]}}}
  - {name: file, kind: StaticPod}
  - {name: theirs, selector: app=x}
`
	for text, want := range map[string]string{
		"steps: [{do: delete-pods, batch: a, force: true}, {do: evict-pods, batch: a, grace: 0s}]":        "",
		"steps: [{do: reboot-node, down: 3s, times: 2, every: 1m}, {do: delete-pods, batch: file}]":       "",
		"steps: [{do: delete-pods, batch: a, force: true, grace: 3s}]":                                    "only one of them",
		"steps: [{do: delete-pods, batch: a, grace: 1.5s}]":                                               "whole seconds",
		"steps: [{do: evict-pods, batch: a, force: true}]":                                                "takes no force",
		"steps: [{do: evict-pods, batch: file}]":                                                          "cannot stop a static pod",
		"steps: [{do: label-node, labels: {}}]":                                                           "label-node needs it",
		"steps: [{do: label-node, labels: {a b: c}}]":                                                     "labels",
		"steps: [{do: wait, when: {batch: a, event: exited, container: setup}}]":                          "",
		"steps: [{do: wait, when: {batch: a, event: ready, container: side}}]":                            "",
		"steps: [{do: wait, when: {batch: a, event: ready, container: setpu}}]":                           `did you mean "setup"`,
		"steps: [{do: wait, when: {batch: a, event: deleting, container: main}}]":                         "only started, exited and ready",
		"steps: [{do: wait, when: {batch: a, event: allReady}}]":                                          "when.event",
		"steps: [{do: wait, when: {batch: a, event: ready}, afterReady: a}]":                              "either when or afterReady",
		"faults: [{target: cni, when: {batch: b, event: ready}}]":                                         "no batch has this name",
		"faults: [{target: api, match: {batch: a, resource: pods/status}}]":                               "",
		"faults: [{target: api, match: {batch: a, resource: nodes}}]":                                     "a batch has no nodes",
		"faults: [{target: etcd, match: {batch: a}}]":                                                     "takes no match.batch",
		"faults: [{target: runtime, match: {batch: a, call: Status}}]":                                    "no single pod",
		"faults: [{target: runtime, match: {batch: theirs}}]":                                             "selector",
		"  - {name: b, kind: StaticPod, secrets: {count: 1}}":                                             "a static pod cannot use",
		"  - {name: b, kind: StaticPod, churn: {cycles: 1}}":                                              "no churn",
		"  - {name: b, kind: StaticPod, podTemplate: {spec: {imagePullSecrets: [{name: x}]}}}":            "a static pod cannot use",
		"  - {name: b, secrets: {count: 1, content: binary, mount: env}}":                                 "cannot hold binary",
		"  - {name: b, secrets: {count: 1, optional: true, mount: csi}}":                                  "cannot be optional",
		"  - {name: b, secrets: {count: 1, pool: p, also: [{count: 1, pool: p, keys: 2}]}}":               "keys: 1",
		"  - {name: b, programs: {main: {failAfter: 3s}}}":                                                "needs a probe",
		"  - {name: b, programs: {i: {preStop: 1s}}, podTemplate: {spec: {initContainers: [{name: i}]}}}": "takes no postStart",
	} {
		_, err := scenarios.Parse("s.yaml", []byte(head+text))
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
