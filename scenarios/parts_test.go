package scenarios

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"
)

const manyParts = `cluster: {kubeletConfig: {syncFrequency: 10s}}
batches:
  - name: web
    secrets: {count: 2, mount: subPath}
    programs:
      proxy: {probe: startup, passAfter: never}
      main: {stopAfter: 3s}
    podTemplate:
      spec:
        restartPolicy: Never
        initContainers: [{name: proxy, restartPolicy: Always, startupProbe: {periodSeconds: 3}}]
        containers:
          - {name: main, lifecycle: {postStart: {sleep: {seconds: 1}}}, volumeMounts: [{name: tmp, mountPath: /tmp}]}
        volumes: [{name: tmp, emptyDir: {}}]
  - {name: other, kind: Job}
steps:
  - {at: 3s, do: restart-kubelet}
  - {at: 4s, do: delete-pods, batch: web, force: true}
  - {at: 5s, do: touch-pods, batch: other}
faults:
  - {target: runtime, match: {batch: web, call: StopContainer}, error: away}
  - {target: cni, match: {batch: other}, delay: 1s}
`

func TestTraitsOfOneBatch(t *testing.T) {
	s := mustParse(t, heading+manyParts).Cases[0].Scenario
	want := strings.Fields(`cluster.syncFrequency container.lifecycle.postStart container.stopAfter delete-pods
		delete-pods.force fault.runtime.StopContainer pod.restartPolicy=Never restart-kubelet secrets
		secrets.mount=subPath sidecar sidecar.passAfter=never sidecar.probe=startup sidecar.startupProbe volume.emptyDir`)
	if diff := cmp.Diff(want, sets.List(new(s.Only("web")).Traits())); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEachPartGoesWithWhatDependsOnIt(t *testing.T) {
	s := mustParse(t, heading+manyParts).Cases[0].Scenario
	also := map[string]string{
		"sidecar":               "sidecar.passAfter=never sidecar.probe=startup sidecar.startupProbe",
		"sidecar.probe=startup": "sidecar.passAfter=never sidecar.startupProbe",
		"delete-pods":           "delete-pods.force",
	}
	for _, part := range s.Parts() {
		less := s.Without([]Part{part})
		want := sets.New(strings.Fields(part.Trait + " " + also[part.Trait])...)
		if got := s.Traits().Difference(less.Traits()); !got.Equal(want) {
			t.Errorf("without %s, these are gone: %v", part.Trait, sets.List(got))
		}
		if text, _ := less.YAML(); part.Trait == "volume.emptyDir" && strings.Contains(string(text), "tmp") {
			t.Errorf("the volume's mount is left:\n%s", text)
		}
	}
}

func TestNothingEmptyIsLeftOfTheParts(t *testing.T) {
	s := mustParse(t, heading+manyParts).Cases[0].Scenario
	less := s.Without(s.Parts())
	want := []Batch{{Name: "web", Secrets: Objects{References: References{Count: 2}}}, {Name: "other"}}
	got := mustPlan(t, less.Terse()).Terse()
	if diff := cmp.Diff(want, got.Batches); diff != "" || got.Cluster.KubeletConfig != nil || len(got.Steps)+len(got.Faults) > 0 {
		t.Errorf("got %+v (-want +got):\n%s", got, diff)
	}
}

func mustPlan(t *testing.T, s Scenario) *Scenario {
	t.Helper()
	plan, err := s.Plan()
	if err != nil {
		t.Fatal(err)
	}
	return &plan.Cases[0].Scenario
}

func TestATerseScenarioMeansTheSame(t *testing.T) {
	for _, name := range slices.Sorted(slices.Values(Builtins())) {
		plan, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range plan.Cases {
			if diff := cmp.Diff(mustPlan(t, c.Scenario), mustPlan(t, c.Scenario.Terse())); diff != "" {
				t.Errorf("%s, %s (-whole +terse):\n%s", name, c.Name, diff)
			}
		}
	}
}
