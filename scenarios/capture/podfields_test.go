package capture

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// walkFields visits each field below a struct, but not the insides of those that are dropped whole.
func walkFields(t reflect.Type, path []int, visit func(f field, path []int, r rule)) {
	for i := range t.NumField() {
		key, r := ruleFor(t, i)
		path := append(path[:len(path):len(path)], i)
		if key != "" {
			visit(field{t.Name(), key}, path, r)
		}
		inner := t.Field(i).Type
		for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		isOpaque := inner.Kind() != reflect.Struct || inner == reflect.TypeFor[resource.Quantity]()
		if !isOpaque && (r.fate == fateKept || r.fate == fateModelled) {
			walkFields(inner, path, visit)
		}
	}
}

// plant gives the field at a path a value that is not its default. Each text in it is a canary.
func plant(v reflect.Value, path []int) {
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		plant(v.Elem(), path)
	case reflect.Slice:
		if v.Len() == 0 {
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		}
		plant(v.Index(0), path)
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("acme").Convert(v.Type().Key()), reflect.Zero(v.Type().Elem()))
	case reflect.Struct:
		if len(path) > 0 {
			plant(v.Field(path[0]), path[1:])
		}
	case reflect.String:
		v.SetString("acme")
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(7)
	}
}

func captureOf(t fataler, spec corev1.PodSpec) (string, scenarios.Scenario) {
	var in Input
	in.Add(&corev1.Pod{Spec: spec})
	return publish(t, &in)
}

func TestEveryFieldOfAPodIsAccountedFor(t *testing.T) {
	seen := map[string]bool{}
	walkFields(reflect.TypeFor[corev1.PodSpec](), nil, func(f field, path []int, r rule) {
		seen[f.key] = true
		if _, ok := podFields[f]; !ok || r.fate != fateKept && r.why == "" {
			t.Errorf("%s.%s is neither kept, nor left out or irrelevant with a reason", f.parent, f.key)
		}
		var spec corev1.PodSpec
		plant(reflect.ValueOf(&spec), path)
		if f.key == "hostUsers" {
			spec.HostUsers = new(false)
		}
		if text, _ := captureOf(t, spec); r.fate == fateLeftOut && !strings.Contains(text, "# - "+f.parent+"."+f.key+": "+r.why) {
			t.Errorf("%s.%s is left out without a word:\n%s", f.parent, f.key, text)
		}
	})
	for f := range podFields {
		if !seen[f.key] {
			t.Errorf("no pod has %s.%s", f.parent, f.key)
		}
	}
}

// publish fails on a canary, and on a need for host access.
func TestNoMixOfFieldsLeaksOrNeedsTheHost(t *testing.T) {
	var paths [][]int
	walkFields(reflect.TypeFor[corev1.PodSpec](), nil, func(_ field, path []int, _ rule) { paths = append(paths, path) })
	rapid.Check(t, func(t *rapid.T) {
		var spec corev1.PodSpec
		for _, path := range rapid.SliceOfN(rapid.SampledFrom(paths), 30, 400).Draw(t, "fields") {
			plant(reflect.ValueOf(&spec), path)
		}
		captureOf(t, spec)
	})
}

func podOf(t *testing.T, s *scenarios.Scenario, batch int) corev1.PodSpec {
	t.Helper()
	b := s.Batches[batch]
	b.Kind = scenarios.KindPod
	object, err := manifests.New(s, manifests.Site{Image: manifests.Busybox}).Units(&b)[0].Object()
	if err != nil {
		t.Fatal(err)
	}
	return object.(*corev1.Pod).Spec
}

func TestWhatTheKubeletDoesIsKept(t *testing.T) {
	text, s := publish(t, read(t, `
kind: Pod
spec:
  restartPolicy: OnFailure
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true}
  initContainers:
    - {name: acme-setup, volumeMounts: [{name: acme-tmp, mountPath: /acme, subPath: acme}]}
    - {name: acme-proxy, restartPolicy: Always, startupProbe: {grpc: {port: 1}, periodSeconds: 2}}
  containers:
    - name: acme
      env:
        - {name: ACME, value: acme}
        - {name: ACME_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
      lifecycle: {postStart: {sleep: {seconds: 3}}, preStop: {exec: {command: [sh, -c, "acme; sleep 15"]}}}
      readinessProbe: {tcpSocket: {port: 1}}
      livenessProbe: {tcpSocket: {port: 1}, failureThreshold: 5}
      volumeMounts: [{name: acme-host, mountPath: /acme}, {name: acme-info, mountPath: /acme2}]
    - {name: acme-2, lifecycle: {postStart: {httpGet: {host: acme, port: 1}}}}
  volumes:
    - {name: acme-host, hostPath: {path: /acme}}
    - {name: acme-tmp, emptyDir: {medium: Memory, sizeLimit: 5Mi}}
    - {name: acme-info, downwardAPI: {items: [{path: acme, fieldRef: {fieldPath: "metadata.labels['acme']"}}]}}
`))
	wantText(t, text, "hostPath: it needs host access (1)")
	pod, err := json.Marshal(podOf(t, &s, 0))
	if err != nil {
		t.Fatal(err)
	}
	const passes = `Probe":{"exec":{"command":["/bin/sh","-c","exit 0"]},"timeoutSeconds":10`
	wantText(t, string(pod), `"restartPolicy":"OnFailure","terminationGracePeriodSeconds":0`,
		`{"name":"volume-1","emptyDir":{"medium":"Memory","sizeLimit":"5Mi"}}`,
		`{"name":"volume-2","downwardAPI":{"items":[{"path":"file-1","fieldRef":{"fieldPath":"metadata.name"}}]}}`,
		`TERM\nexit 0"],"resources":{},"volumeMounts":[{"name":"volume-1","mountPath":"/mount-1","subPath":"file-1"}]`,
		`"restartPolicy":"Always","startup`+passes+`,"periodSeconds":2}`,
		"liveness"+passes+`,"failureThreshold":5}`, "readiness"+passes+"}",
		`"env":[{"name":"VARIABLE_1","valueFrom":{"fieldRef":{"fieldPath":"status.podIP"}}}]`,
		`{"postStart":{"sleep":{"seconds":3}},"preStop":{"exec":{"command":["/bin/sh","-c","sleep 15"]}}}`,
		`{"postStart":{"exec":{"command":["/bin/sh","-c","sleep 1"]}}}`, `"runAsUser":65535`)
}

func TestResourcesFitASmallNode(t *testing.T) {
	for _, tt := range []struct {
		replicas              int
		resources, want, note string
	}{
		{2, "requests: {cpu: 100m, memory: 64Mi}, limits: {memory: 1Gi}", "100m 0 64Mi 1Gi", ""},
		{2, "limits: {cpu: 10m, memory: 4Mi}", "100m 100m 64Mi 64Mi", "memory limits below 64Mi"},
		{2, "limits: {cpu: 4, memory: 16Gi}", "500m 500m 1Gi 1Gi", "cpu requests: each is divided by 8"},
		{50, "limits: {cpu: 1, memory: 1Gi}", "20m 1 40Mi 1Gi", "Guaranteed pod may be Burstable"},
		{1, "limits: {acme.example/gpu: 1}", "0 0 0 0", "limits: it has a value"},
	} {
		text, s := publish(t, read(t, controller("Deployment", "acme", tt.replicas, "containers: [{resources: {"+tt.resources+"}}]")))
		r := podOf(t, &s, 0).Containers[0].Resources
		if got := fmt.Sprint(r.Requests.Cpu(), r.Limits.Cpu(), r.Requests.Memory(), r.Limits.Memory()); got != tt.want {
			t.Errorf("%+v: got %s", tt, got)
		}
		wantText(t, text, tt.note)
	}
}

func TestWebhooksThatSeePodsAreModelled(t *testing.T) {
	const config = "---\napiVersion: admissionregistration.k8s.io/v1\nkind: %sWebhookConfiguration\n" +
		"webhooks: [{name: acme, rules: [{apiGroups: [''], operations: [%s], resources: [%s]}]}]\n"
	for text, want := range map[string]int{
		fmt.Sprintf(config, "Mutating", "CREATE", "pods"):     1,
		fmt.Sprintf(config, "Validating", "'*'", "'*'"):       1,
		fmt.Sprintf(config, "Validating", "DELETE", "pods"):   0,
		fmt.Sprintf(config, "Mutating", "CREATE", "services"): 0,
	} {
		if _, s := publish(t, read(t, text, "kind: Pod")); len(s.Faults) != want {
			t.Errorf("got %+v from %s", s.Faults, text)
		}
	}
}

func TestWhatObjectsAreLikeSurvives(t *testing.T) {
	for _, want := range []scenarios.Objects{
		{Size: 100, Immutable: true}, {Size: 100, Immutable: true, Optional: true, Mount: scenarios.MountEnv},
		{Size: 90, Keys: 3, Immutable: true, Mount: scenarios.MountProjected}, {Content: scenarios.ContentEmpty},
	} {
		want.Count = 2
		s := scenarios.Scenario{APIVersion: scenarios.APIVersion, Name: "acme",
			Batches: []scenarios.Batch{{Name: "acme", Pods: 2, Secrets: want, ConfigMaps: want}}}
		plan, err := s.Plan()
		if err != nil {
			t.Fatal(err)
		}
		original := &plan.Cases[0].Scenario
		if text, got := publish(t, objectsOf(t, original)); !reflect.DeepEqual(got.Batches[0].Secrets, original.Batches[0].Secrets) ||
			!reflect.DeepEqual(got.Batches[0].ConfigMaps, original.Batches[0].ConfigMaps) {
			t.Errorf("%+v became\n%s", want, text)
		}
	}
}

func TestBusyboxIsNotPulled(t *testing.T) {
	const image = "localhost/podstall/busybox:1"
	text, s := publish(t, read(t, "kind: Pod\nspec: {containers: [{image: '"+image+"'}]}",
		"kind: Node\nstatus: {images: [{names: ['"+image+"'], sizeBytes: 2000000}]}"))
	if s.Batches[0].Image != nil {
		t.Errorf("got\n%s", text)
	}
}
