package capture

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

var update = flag.Bool("update", false, "rewrite the golden files")

type fataler interface{ Fatalf(string, ...any) }

// publish returns a capture's file, and the scenario that a run of it would use.
func publish(t fataler, in *Input) (string, scenarios.Scenario) {
	result, err := in.Scenario()
	if err != nil {
		t.Fatalf("%v", err)
	}
	text, err := result.YAML()
	if err != nil {
		t.Fatalf("%v", err)
	}
	plan, err := scenarios.Parse("captured.yaml", text)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	if asked := plan.HostAccess(); len(asked) > 0 {
		t.Fatalf("a capture asks for host access: %q", asked)
	}
	// Everything of the user's in these tests has this word in it.
	if strings.Contains(strings.ToLower(string(text)), "acme") {
		t.Fatalf("a name got out:\n%s", text)
	}
	return string(text), plan.Cases[0].Scenario
}

func read(t fataler, texts ...string) *Input {
	var in Input
	for _, text := range texts {
		if err := in.Read(strings.NewReader(text)); err != nil {
			t.Fatalf("%v", err)
		}
	}
	return &in
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func TestChart(t *testing.T) {
	chart := readFile(t, "testdata/chart.yaml")
	got, _ := publish(t, read(t, chart))
	if *update {
		if err := os.WriteFile("testdata/chart.golden.yaml", []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(readFile(t, "testdata/chart.golden.yaml"), got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if again, _ := publish(t, read(t, "\ufeff"+strings.ReplaceAll(chart, "\n", "\r\n"))); again != got {
		t.Errorf("as Windows saves it:\n%s", again)
	}
}

func TestWaysToListPods(t *testing.T) {
	pod := func(name string) string { return `{"apiVersion":"v1","kind":"Pod","metadata":{` + name + `}}` }
	a, b := pod(`"name":"acme-a"`), pod(`"name":"acme-b"`)
	for name, text := range map[string]string{
		"List":           `{"kind":"List","items":[` + a + "," + b + `]}`,
		"PodList":        `{"apiVersion":"v1","kind":"PodList","items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}]}`,
		"array":          "[" + a + "," + b + "]",
		"JSON stream":    a + "\n" + b,
		"JSON documents": a + "\n---\n" + b,
		"repeated":       a + b + a,
		"generateName":   strings.Repeat(pod(`"generateName":"acme-"`), 2),
		"after prose":    "NAME: acme\nSTATUS: pending-install\n---\n" + a + b,
	} {
		t.Run(name, func(t *testing.T) {
			if _, s := publish(t, read(t, text)); s.Counts().Pods != 2 {
				t.Errorf("got %s", s.Counts())
			}
		})
	}
}

func TestBadInput(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                "found no pods",
		"apiVersion: acme.example/v1\nkind: X":            `only custom resources (["X"])`,
		"kind: Pod\n---\nkind: Pod\n{{- end }}":           "render it first",
		"kind: Pod\nkind: Pod":                            "put a line of `---`",
		"kind: Pod\nspec: {containers: 1}":                "document 1: not a valid Pod",
		"kind: Secret\ndata: acme-value":                  "not a valid Secret",
		strings.Repeat("[", 20) + strings.Repeat("]", 20): "nested deeper",
		"kind: Deployment\nspec: {replicas: 2000000000}":  "does not fit in a scenario",
	} {
		var in Input
		err := in.Read(strings.NewReader(text))
		if err == nil {
			_, err = in.Scenario()
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "acme-value") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPodsAreCountedOnce(t *testing.T) {
	object := func(kind, name, owner, rest string) string {
		ownerKind, ownerName, _ := strings.Cut(owner, "/")
		meta := "name: " + name
		if owner != "" {
			meta += fmt.Sprintf(", ownerReferences: [{kind: %s, name: %s, controller: true}]", ownerKind, ownerName)
		}
		return fmt.Sprintf("---\nkind: %s\nmetadata: {%s%s\n", kind, meta, rest)
	}
	deployment := object("Deployment", "acme", "", "}\nspec: {replicas: 3}")
	replicaSet := object("ReplicaSet", "acme-5d4f", "Deployment/acme", "}\nspec: {replicas: 3}")
	pods := object("Pod", "a", "ReplicaSet/acme-5d4f", "}") + object("Pod", "b", "ReplicaSet/acme-5d4f", "}") +
		object("Pod", "evicted", "ReplicaSet/acme-5d4f", "}\nstatus: {phase: Failed}")
	runs := object("Job", "j1", "CronJob/c", ", creationTimestamp: 2024-01-01T00:00:00Z}") + object("Pod", "j1-a", "Job/j1", "}") +
		object("Job", "j2", "CronJob/c", ", creationTimestamp: 2024-01-02T00:00:00Z}") + object("Pod", "j2-a", "Job/j2", "}")
	for _, tt := range []struct{ text, want string }{
		{deployment + replicaSet, "[3 Deployment]"},
		{deployment + replicaSet + pods, "[2 Deployment]"},
		{deployment + pods, "[2 Deployment]"},
		{runs, "[1 CronJob]"},
		{object("Pod", "driver", "AcmeApplication/x", "}"), "[1 Pod]"},
		{object("Job", "a", "Job/b", "}") + object("Job", "b", "Job/a", "}") + object("Pod", "p", "Job/a", "}"), "[1 Job]"},
		{object("DaemonSet", "d", "", "}") + object("Node", "n1", "", "}") + object("Node", "n2", "", "}"), "[2 Deployment]"},
	} {
		_, s := publish(t, read(t, tt.text))
		var got []string
		for _, b := range s.Batches {
			got = append(got, fmt.Sprint(b.Pods, " ", b.Kind))
		}
		if fmt.Sprint(got) != tt.want {
			t.Errorf("got %s, want %s from\n%s", got, tt.want, tt.text)
		}
	}
}

var epoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

func second(n int) metav1.Time { return metav1.NewTime(epoch.Add(time.Duration(n) * time.Second)) }

// livePod was created at one second, and started at another unless that is 0.
func livePod(created, started int, secrets ...string) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: second(created)}}
	p.Spec.NodeName, p.Status.Phase = "acme-node", corev1.PodPending
	if started > 0 {
		p.Status.Phase = corev1.PodRunning
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: second(started)}}}}
	}
	for _, name := range secrets {
		p.Spec.Volumes = append(p.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}})
	}
	return p
}

func TestLaunchSpacing(t *testing.T) {
	for _, tt := range []struct {
		created []int
		want    string
	}{
		{[]int{0, 0, 1}, "3 after 0s at 0;"},
		{[]int{0, 2, 4, 6}, "4 after 0s at 0.5;"},
		{[]int{0, 0, 0, 60, 60}, "3 after 0s at 0;2 after 1m at 0;"},
		{[]int{0, 0, 0, 86400}, "3 after 0s at 0;1 after 10s at 0;"},
	} {
		var in Input
		for _, at := range tt.created {
			in.Add(livePod(at, at+1))
		}
		_, s := publish(t, &in)
		got := ""
		for _, b := range s.Batches {
			got += fmt.Sprintf("%d after %s at %g;", b.Pods, b.After, b.Rate)
		}
		if got != tt.want {
			t.Errorf("created at %v: got %s, want %s", tt.created, got, tt.want)
		}
	}
}

func TestSymptomComesFromTheWaits(t *testing.T) {
	restarted, unschedulable, gated := livePod(0, 900), livePod(0, 0), livePod(880, 881)
	restarted.Status.ContainerStatuses[0].RestartCount = 1
	unschedulable.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}
	gated.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "acme"}}
	for name, tt := range map[string]struct {
		pod  *corev1.Pod
		want string
	}{
		"slow":          {livePod(0, 140), "1m45s of 5m"},
		"stuck":         {livePod(0, 0), "5m of 20m"},
		"gate shut":     {gated, "1m30s of 5m"},
		"healthy":       {livePod(0, 2), "gates"},
		"restarted":     {restarted, "gates"},
		"unschedulable": {unschedulable, "gates"},
	} {
		in := Input{Now: second(1000).Time}
		in.Add(tt.pod)
		text, s := publish(t, &in)
		got := "gates"
		if s.Symptom != nil {
			got = fmt.Sprint(s.Symptom.NotReadyAfter, " of ", s.Timeout)
		}
		if got != tt.want {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
		if gated := tt.want == "gates"; gated != (len(s.Gates) > 0) || gated != strings.Contains(text, "No pod was seen stuck") {
			t.Errorf("%s: the gates are wrong:\n%s", name, text)
		}
		for _, g := range s.Gates {
			if limit, ok := g.Limit(); !ok || limit >= s.Timeout.Std().Seconds() {
				t.Errorf("%s: a run on one release could not judge %+v", name, g)
			}
		}
	}
}

func TestCluster(t *testing.T) {
	const configz = `{"kubeletconfig": {"kubeAPIQPS": 5, "kubeAPIBurst": 30, "maxPods": 110, "syncFrequency": "1m0s",
		"clusterDomain": "acme", "configMapAndSecretChangeDetectionStrategy": "Cache", "featureGates": {"EventedPLEG": true, "Acme": true}}}`
	for kubelet, want := range map[string]scenarios.Cluster{
		"v1.21.2-eks-acme":  {Kubelet: "1.21.2", KubeletConfig: scenarios.Patch(`{"configMapAndSecretChangeDetectionStrategy":"Cache","kubeAPIBurst":30}`)},
		"v1.26.0-rc.1+acme": {Kubelet: "1.26.0-rc.1", KubeletConfig: scenarios.Patch(`{"configMapAndSecretChangeDetectionStrategy":"Cache","kubeAPIBurst":30}`)},
		"v1.27.3+acme1":     {KubeletConfig: scenarios.Patch(`{"configMapAndSecretChangeDetectionStrategy":"Cache","kubeAPIBurst":30,"kubeAPIQPS":5}`)},
	} {
		in := read(t, configz, `{"serverVersion": {"gitVersion": "v1.27.3-acme.100"}}`,
			"kind: Node\nmetadata: {name: acme-node}\nstatus: {nodeInfo: {containerRuntimeVersion: 'containerd://1.6.20~ds1', kubeletVersion: "+kubelet+"}}",
			"kind: Node\nmetadata: {name: acme-unused}")
		elsewhere := livePod(0, 1)
		elsewhere.Spec.NodeName = "acme-other"
		in.Add(livePod(0, 1))
		in.Add(elsewhere)
		want.Kubernetes, want.Containerd, want.Nodes, want.FeatureGates = "1.27.3", "1.6.20", 2, map[string]bool{"EventedPLEG": true}
		_, s := publish(t, in)
		if diff := cmp.Diff(want, s.Cluster); diff != "" {
			t.Errorf("%s (-want +got):\n%s", kubelet, diff)
		}
	}
}

func TestPartialSharing(t *testing.T) {
	var in Input
	for i := range 3 {
		in.Add(livePod(0, 1, "acme-a", "acme-b", fmt.Sprint("acme-", i)))
	}
	text, _ := publish(t, &in)
	wantText(t, text, "pods: 3", "secrets: {count: 3, shared: 2}")
}

func TestIntricateSharingKeepsTheTotals(t *testing.T) {
	var in Input
	random, distinct := rand.New(rand.NewPCG(1, 2)), map[int]bool{}
	for range 20 {
		var names []string
		for _, i := range random.Perm(500)[:100] {
			names, distinct[i] = append(names, fmt.Sprint("acme-", i)), true
		}
		in.Add(livePod(0, 1, names...))
	}
	text, s := publish(t, &in)
	wantText(t, text, "too complex")
	if c := s.Counts(); c.Pods != 20 || c.Mounts != 20*100 || c.Secrets != len(distinct) {
		t.Errorf("got %+v, want %d secrets", c, len(distinct))
	}
}

func drawReferences(t *rapid.T, pools ...string) scenarios.References {
	r := scenarios.References{Count: rapid.IntRange(0, 4).Draw(t, "count"), Shared: rapid.IntRange(0, 4).Draw(t, "shared")}
	if r.Shared > 0 {
		r.Pool = rapid.SampledFrom(append(pools, "")).Draw(t, "pool")
	}
	return r
}

func drawObjects(t *rapid.T, pools ...string) scenarios.Objects {
	mounts := []scenarios.Mount{scenarios.MountVolume, scenarios.MountEnv, scenarios.MountSubPath}
	if len(pools) > 0 {
		mounts = append(mounts, scenarios.MountProjected)
	}
	return scenarios.Objects{
		References: drawReferences(t, pools...), Size: 100,
		Mount: rapid.SampledFrom(mounts).Draw(t, "mount"), SubPaths: rapid.IntRange(0, 2).Draw(t, "subPaths"),
	}
}

func objectsOf(t fataler, s *scenarios.Scenario) *Input {
	var in Input
	builder := manifests.New(s, manifests.Site{Image: "acme"})
	for secret := range builder.Secrets() {
		in.Add(secret)
	}
	for configMap := range builder.ConfigMaps() {
		in.Add(configMap)
	}
	for i := range s.Batches {
		for _, unit := range builder.Units(&s.Batches[i]) {
			object, err := unit.Object()
			if err != nil {
				t.Fatalf("%v", err)
			}
			in.Add(object)
		}
	}
	return &in
}

func TestCapturingAScenariosManifestsGivesTheSameObjects(t *testing.T) {
	kinds := []scenarios.Kind{scenarios.KindPod, scenarios.KindJob, scenarios.KindCronJob, scenarios.KindDeployment, scenarios.KindStatefulSet}
	rapid.Check(t, func(t *rapid.T) {
		s := scenarios.Scenario{APIVersion: scenarios.APIVersion, Name: "acme"}
		for i := range rapid.IntRange(1, 3).Draw(t, "batches") {
			b := scenarios.Batch{
				Name: fmt.Sprint("acme", i), Kind: rapid.SampledFrom(kinds).Draw(t, "kind"),
				Pods: rapid.IntRange(1, 4).Draw(t, "pods"), Namespaces: rapid.IntRange(1, 2).Draw(t, "namespaces"),
				Secrets: drawObjects(t, "acme", "acme2"), ConfigMaps: drawObjects(t),
				PullSecrets: drawReferences(t), PVCs: drawReferences(t),
			}
			b.Secrets.Also = []scenarios.Objects{drawObjects(t)}
			s.Batches = append(s.Batches, b)
		}
		plan, err := s.Plan()
		if err != nil {
			t.Fatal(err)
		}
		original := &plan.Cases[0].Scenario
		text, captured := publish(t, objectsOf(t, original))

		want, got := original.Counts(), captured.Counts()
		if strings.Contains(text, "their pods run in another namespace") {
			want.Namespaces = got.Namespaces
		}
		// A pod's projected objects make one volume for each group.
		if strings.Contains(text, "projected") {
			want.Mounts = got.Mounts
		}
		if got != want {
			t.Fatalf("got %+v, want %+v\n%s", got, want, text)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(readFile(f, "testdata/chart.yaml"))
	f.Add(`{"kind":"List","items":[{"kind":"Pod","metadata":{"creationTimestamp":"2024-01-01T00:00:00Z"},"status":{"phase":"Pending"}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		var in Input
		if in.Read(strings.NewReader(text)) != nil {
			return
		}
		if _, err := in.Scenario(); err == nil {
			publish(t, &in)
		}
	})
}
