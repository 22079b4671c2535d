package manifests_test

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

func parse(t rapid.TB, body string) *scenarios.Scenario {
	t.Helper()
	plan, err := scenarios.Parse("test.yaml", []byte("apiVersion: podstall/v1\nname: test\n"+body))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, body)
	}
	return &plan.Cases[0].Scenario
}

func TestWrite(t *testing.T) {
	const golden = "testdata/objects.yaml"
	s := parse(t, `
batches:
  - name: web
    secrets: {count: 1, size: 8}
    readinessGates: 1
    podTemplate: {metadata: {labels: {podstall/batch: overruled, app: web}}, spec: {containers: [{name: sidecar}]}}
  - {name: db, configMaps: {count: 1, mount: env, size: 8}, pvcs: {count: 1}}
operator: {manages: [db]}
`)
	var got bytes.Buffer
	b := manifests.New(s, manifests.Site{Image: "sleeper"})
	if err := errors.Join(b.WriteSetup(&got), b.WriteLaunch(&got)); err != nil {
		t.Fatal(err)
	}
	if os.Getenv("PODSTALL_UPDATE") != "" {
		if err := os.WriteFile(golden, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTemplateCannotLeaveTheChosenNodes(t *testing.T) {
	s := parse(t, "batches: [{name: a, podTemplate: {spec: {nodeSelector: {pool: production, disk: ssd}}}}]")
	object, err := manifests.New(s, manifests.Site{NodeSelector: map[string]string{"pool": "test"}}).Units(&s.Batches[0])[0].Object()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(map[string]string{"pool": "test", "disk": "ssd"}, object.(*corev1.Pod).Spec.NodeSelector); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func drawBatch(t *rapid.T, name string) string {
	references := func() string {
		return fmt.Sprintf("count: %d, shared: %d%s", rapid.IntRange(0, 3).Draw(t, "count"), rapid.IntRange(0, 2).Draw(t, "shared"),
			rapid.SampledFrom([]string{"", ", sharing: batch", ", pool: a", ", pool: a-shared"}).Draw(t, "sharing"))
	}
	objects := func() string {
		return references() + ", mount: " + rapid.SampledFrom([]string{"volume", "projected", "env", "subPath"}).Draw(t, "mount")
	}
	return fmt.Sprintf("- {name: %s, kind: %s, pods: %d, namespaces: %d, secrets: {%s, also: [{%s}]}, configMaps: {%s}, pullSecrets: {%s}, pvcs: {%s}}\n",
		name, rapid.SampledFrom([]string{"Pod", "Job", "CronJob", "Deployment", "StatefulSet"}).Draw(t, "kind"),
		rapid.IntRange(1, 5).Draw(t, "pods"), rapid.IntRange(1, 3).Draw(t, "namespaces"), objects(), objects(), objects(), references(), references())
}

// Exactly what the pods refer to is created, once, and Counts foretells it.
func TestObjectsMatchReferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := parse(t, "batches:\n"+drawBatch(t, "a")+drawBatch(t, "a-pool")+drawBatch(t, "a-7"))
		b := manifests.New(s, manifests.Site{})
		created := map[string]bool{}
		got := scenarios.Counts{
			Namespaces: collect(t, map[string]bool{}, b.Namespaces()),
			Secrets:    collect(t, created, b.Secrets()),
			ConfigMaps: collect(t, created, b.ConfigMaps()),
			Claims:     collect(t, created, b.Claims()),
		}
		if volumes := collect(t, map[string]bool{}, b.Volumes()); volumes != got.Claims {
			t.Errorf("%d volumes for %d claims", volumes, got.Claims)
		}
		referred := map[string]bool{}
		for i := range s.Batches {
			for _, unit := range b.Units(&s.Batches[i]) {
				got.Pods += unit.Pods
				for _, reference := range referencesOf(t, unit) {
					kind, name, _ := strings.Cut(reference, " ")
					referred[kind+" "+unit.Namespace+"/"+name] = true
				}
			}
		}
		if diff := cmp.Diff(referred, created); diff != "" {
			t.Errorf("(-referred to +created):\n%s", diff)
		}
		if want := s.Counts(); got.String() != want.String() {
			t.Errorf("built %s, but counted %s", got, want)
		}
	})
}

func collect[T manifests.Object](t *rapid.T, names map[string]bool, objects iter.Seq[T]) (n int) {
	for object := range objects {
		name := object.GetObjectKind().GroupVersionKind().Kind + " " + object.GetNamespace() + "/" + object.GetName()
		if names[name] {
			t.Errorf("%s is created twice", name)
		}
		names[name] = true
		n++
	}
	return n
}

// referencesOf returns "Kind name" for all that a unit's pods will refer to.
func referencesOf(t *rapid.T, unit manifests.Unit) (references []string) {
	object, err := unit.Object()
	if err != nil {
		t.Fatal(err)
	}
	var spec corev1.PodSpec
	switch o := object.(type) {
	case *corev1.Pod:
		spec = o.Spec
	case *batchv1.Job:
		spec = o.Spec.Template.Spec
	case *batchv1.CronJob:
		spec = o.Spec.JobTemplate.Spec.Template.Spec
	case *appsv1.Deployment:
		spec = o.Spec.Template.Spec
	case *appsv1.StatefulSet:
		spec = o.Spec.Template.Spec
		for _, claim := range o.Spec.VolumeClaimTemplates {
			for ordinal := range *o.Spec.Replicas {
				references = append(references, fmt.Sprintf("PersistentVolumeClaim %s-%s-%d", claim.Name, o.Name, ordinal))
			}
		}
	}
	for _, secret := range spec.ImagePullSecrets {
		references = append(references, "Secret "+secret.Name)
	}
	for _, variable := range spec.Containers[0].Env {
		if from := variable.ValueFrom; from.SecretKeyRef != nil {
			references = append(references, "Secret "+from.SecretKeyRef.Name)
		} else {
			references = append(references, "ConfigMap "+from.ConfigMapKeyRef.Name)
		}
	}
	for _, volume := range spec.Volumes {
		references = append(references, sourcesOf(volume)...)
	}
	return references
}

func sourcesOf(volume corev1.Volume) (references []string) {
	switch {
	case volume.Secret != nil:
		return []string{"Secret " + volume.Secret.SecretName}
	case volume.ConfigMap != nil:
		return []string{"ConfigMap " + volume.ConfigMap.Name}
	case volume.PersistentVolumeClaim != nil:
		return []string{"PersistentVolumeClaim " + volume.PersistentVolumeClaim.ClaimName}
	}
	for _, source := range volume.Projected.Sources {
		if source.Secret != nil {
			references = append(references, "Secret "+source.Secret.Name)
		} else {
			references = append(references, "ConfigMap "+source.ConfigMap.Name)
		}
	}
	return references
}
