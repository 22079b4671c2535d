package manifests_test

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/scenarios/manifests"
)

func TestEachNameBelongsToItsBatchAlone(t *testing.T) {
	s := parse(t, `batches:
  - {name: c1, secrets: {count: 2, shared: 1, pool: p}, pvcs: {count: 1}}
  - {name: c10, kind: Job, secrets: {count: 1, pool: p}}
  - {name: c1-x, kind: Deployment, configMaps: {count: 1}}
  - {name: c1-0, kind: StatefulSet, pvcs: {count: 1}}
  - {name: c, kind: StaticPod}
  - {name: c-0-node, kind: CronJob}`)
	for name, want := range map[string]string{
		"c1-0": "c1", "c1-0-secret-1": "c1", "podstall-x.c1-0-claim-0": "c1", "c1/shared": "c1", "10.0.0.1:5000/c1/pod-0:1": "c1",
		"p-pool-secret-0": "c1 c10", "c10-b2c4d": "c10", "c1-x-0-5d8f7c9b6-b2c4d": "c1-x", "c1-x-0-configmap-0": "c1-x",
		"c1-0-0": "c1-0", "claim-0-c1-0-0": "c1-0", "c-0-node-1": "c", "c-0-node-29000000-b2c4d": "c-0-node",
		"c10--1-b2c4d": "c10", "c-0-node-29000000--1-b2c4d": "c-0-node",
		"": "", "c1": "", "c100-0": "", "kube-root-ca.crt": "", "localhost/c1/busybox:1": "",
	} {
		var got []string
		for _, batch := range s.Batches {
			if manifests.New(s, manifests.Site{}).NamesOf(&batch)(name) {
				got = append(got, batch.Name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q belongs to %q, want %q", name, got, want)
		}
	}
}
