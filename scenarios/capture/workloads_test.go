package capture

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

func controller(kind, name string, replicas int, podSpec string) string {
	return fmt.Sprintf("---\nkind: %s\nmetadata: {name: %s}\nspec: {replicas: %d, template: {spec: {%s}}}\n", kind, name, replicas, podSpec)
}

func mounting(secrets ...string) string {
	var volumes []string
	for _, name := range secrets {
		volumes = append(volumes, fmt.Sprintf("{name: %s, secret: {secretName: %[1]s}}", name))
	}
	return "volumes: [" + strings.Join(volumes, ", ") + "]"
}

func TestTenantsKeepTheirOwnSecrets(t *testing.T) {
	for tenants, intricate := range map[int]bool{201: false, 1001: true} {
		var text strings.Builder
		for i := range tenants {
			text.WriteString(controller("Deployment", fmt.Sprint("acme-", i), 5, mounting(fmt.Sprint("a", i), fmt.Sprint("b", i))))
		}
		got, s := publish(t, read(t, text.String()))
		if c := s.Counts(); c.Pods != 5*tenants || c.Secrets != 2*tenants || c.Mounts != 15*tenants || strings.Contains(got, "too complex") != intricate {
			t.Errorf("%d tenants became %+v", tenants, c)
		}
	}
}

func TestAnApproximationKeepsTheDistinctObjects(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pods []*pod
		distinct := map[objectKey]bool{}
		for range rapid.IntRange(1, 8).Draw(t, "owners") {
			p := &pod{traits: traits{kind: scenarios.KindDeployment}, copies: rapid.IntRange(1, 5).Draw(t, "copies")}
			for _, s := range []style{{kind: kindSecret, mount: scenarios.MountVolume}, {kind: kindConfigMap, mount: scenarios.MountEnv}, {kind: kindClaim}} {
				for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, 20), 0, 5, rapid.ID).Draw(t, s.kind) {
					key := objectKey{kind: s.kind, name: fmt.Sprint(i)}
					p.uses, distinct[key] = append(p.uses, use{object: key, style: s}), true
				}
			}
			pods = append(pods, p)
		}
		s := scenarios.Scenario{APIVersion: scenarios.APIVersion, Name: "acme"}
		for i, b := range approximate(pods, new(notes)) {
			b.Name = fmt.Sprint("b", i)
			s.Batches = append(s.Batches, b.Batch)
		}
		plan, err := s.Plan()
		if err != nil {
			t.Fatal(err)
		}
		if c := plan.Cases[0].Scenario.Counts(); c.Pods != countPods(pods) || c.Secrets+c.ConfigMaps+c.Claims != len(distinct) {
			t.Fatalf("got %+v, want %d pods and %d objects", c, countPods(pods), len(distinct))
		}
	})
}

func TestReplicasShare(t *testing.T) {
	const claim = "---\nkind: StatefulSet\nmetadata: {name: acme-db}\nspec: {volumeClaimTemplates: [{}], template: {spec: {%s}}}\n"
	_, s := publish(t, read(t, controller("Deployment", "acme-a", 1, mounting("a", "b"))+controller("Deployment", "acme-b", 1, mounting("c", "d"))+fmt.Sprintf(claim, mounting("e"))))
	for i := range s.Batches {
		s.Batches[i].Pods = 10
	}
	if c := s.Counts(); c.Pods != 30 || c.Secrets != 5 || c.Claims != 10 {
		t.Errorf("scaled to ten each, they are %s", c)
	}
}

func TestAutoscalerBoundsTheReplicas(t *testing.T) {
	const scaler = "---\napiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nspec: {scaleTargetRef: {kind: Deployment, name: %s}, minReplicas: 6, maxReplicas: 20, metrics: [{}]}\n"
	for _, tc := range []struct {
		target         string
		replicas, want int
	}{{"acme", 1, 6}, {"acme", 8, 8}, {"acme", 50, 20}, {"other", 1, 1}} {
		if _, s := publish(t, read(t, fmt.Sprintf(scaler, tc.target)+controller("Deployment", "acme", tc.replicas, ""))); s.Counts().Pods != tc.want {
			t.Errorf("%+v: got %s", tc, s.Counts())
		}
	}
}

func TestWhatAServiceAccountAdds(t *testing.T) {
	const accounts = "---\nkind: ServiceAccount\nmetadata: {name: acme}\nimagePullSecrets: [{name: a}, {name: b}]\n" +
		"---\nkind: ServiceAccount\nmetadata: {name: default}\nautomountServiceAccountToken: false\n"
	const projectedToken = "volumes: [{name: t, projected: {sources: [{serviceAccountToken: {audience: acme}}]}}]"
	for podSpec, want := range map[string]string{
		"serviceAccountName: acme":                                      "2 true",
		"serviceAccountName: acme, imagePullSecrets: [{name: own}]":     "1 true",
		"serviceAccountName: acme, automountServiceAccountToken: false": "2 false",
		"":                                   "0 false",
		"automountServiceAccountToken: true": "0 true",
		projectedToken:                       "0 true",
	} {
		_, s := publish(t, read(t, controller("Deployment", "acme", 3, podSpec)+accounts))
		if got := fmt.Sprint(s.Counts().Secrets, s.Batches[0].ServiceAccountToken); got != want {
			t.Errorf("%s: got %s, want %s", podSpec, got, want)
		}
	}
	text, _ := publish(t, read(t, controller("Deployment", "acme", 3, projectedToken)))
	wantText(t, text, "token volumes beyond one for a pod (3)")

	// A pod that exists has been through admission already.
	in := read(t, accounts)
	live := livePod(0, 1)
	live.Spec.ServiceAccountName = "acme"
	in.Add(live)
	if _, s := publish(t, in); s.Counts().Secrets > 0 || s.Batches[0].ServiceAccountToken {
		t.Errorf("got %+v", s.Batches[0])
	}
}

const slowNeighbours = `
kind: Pod
metadata: {name: acme, namespace: acme}
spec:
  securityContext: {fsGroup: 2000, fsGroupChangePolicy: OnRootMismatch, runAsUser: 7}
  containers:
    - name: acme
      image: acme:1
      readinessProbe: {httpGet: {path: /acme, port: 80}, initialDelaySeconds: 20}
      livenessProbe: {exec: {command: [acme]}}
    - {name: acme-proxy, image: "acme.example:5000/proxy:2@sha256:abc", livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 3}}
  volumes:
    - {name: a, csi: {driver: acme.example, volumeAttributes: {class: acme-a}, nodePublishSecretRef: {name: acme}}}
    - {name: b, csi: {driver: acme.example, volumeAttributes: {class: acme-b}, nodePublishSecretRef: {name: acme}}}
    - {name: c, persistentVolumeClaim: {claimName: acme}}
---
kind: PersistentVolume
spec: {csi: {driver: acme.example}, claimRef: {namespace: acme, name: acme}}
---
kind: Node
status:
  images:
    - {names: [docker.io/library/acme:1], sizeBytes: 31457280}
    - {names: ["acme.example:5000/proxy@sha256:abc"], sizeBytes: 10490000}
    - {names: [docker.io/library/acme:2], sizeBytes: 999999999}
`

func TestVolumesProbesAndImagesCarryOver(t *testing.T) {
	text, s := publish(t, read(t, slowNeighbours))
	wantText(t, text, "secrets: {count: 2, mount: csi}", "pvcs: {count: 1, driver: csi}", "image: {size: 40Mi}", "set pvcs.files")
	if got := s.Gates[0].Max; got != "1m10s" {
		t.Errorf("the limit is %v, though the probe alone can take 30s", got)
	}
	object, err := manifests.New(&s, manifests.Site{Image: "idle"}).Units(&s.Batches[0])[0].Object()
	if err != nil {
		t.Fatal(err)
	}
	spec := object.(*corev1.Pod).Spec
	readiness, liveness := spec.Containers[0].ReadinessProbe, spec.Containers[1].LivenessProbe
	got := fmt.Sprintln(*spec.SecurityContext.FSGroup, *spec.SecurityContext.FSGroupChangePolicy, readiness.InitialDelaySeconds, readiness.PeriodSeconds, liveness.PeriodSeconds)
	if got != "2000 OnRootMismatch 20 0 3\n" || readiness.Exec == nil || spec.Containers[0].LivenessProbe == nil || liveness.Exec == nil {
		t.Errorf("the pod has %s:\n%s", got, text)
	}
}

func TestAClaimIsSharedWithAPodThatAlsoHasACSIClaim(t *testing.T) {
	const text = `
kind: Pod
metadata: {name: acme-a, namespace: acme}
spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: nfs}}, {name: b, persistentVolumeClaim: {claimName: disk}}]}
---
kind: Pod
metadata: {name: acme-b, namespace: acme}
spec: {volumes: [{name: a, persistentVolumeClaim: {claimName: nfs}}]}
---
kind: PersistentVolume
spec: {csi: {driver: acme.example}, claimRef: {namespace: acme, name: disk}}
`
	if _, s := publish(t, read(t, text)); s.Counts().Claims != 2 || !s.Batches[0].UsesCSI() {
		t.Errorf("got %+v", s.Batches)
	}
}

func TestNames(t *testing.T) {
	long := strings.Repeat("x", 60)
	text := controller("Deployment", "acme.Web", 2, "") + controller("Deployment", long, 3, "") + controller("StatefulSet", "acme-web", 2, "") +
		"---\nkind: Pod\nmetadata: {generateName: acme}\n"
	workloads := []string{"Deployment default/acme.Web", "Deployment default/" + long, "StatefulSet default/acme-web", "an unnamed Pod in default"}
	for keep, names := range map[bool][]string{
		false: {"deployment1", "deployment2", "statefulset1", "pod1"},
		true:  {"acme-web", long[:maxKeptName], "acme-web1", "pod1"},
	} {
		in := read(t, text)
		in.KeepNames = keep
		result, err := in.Scenario()
		if err != nil {
			t.Fatal(err)
		}
		var want []Origin
		for i, name := range names {
			want = append(want, Origin{name, workloads[i]})
			if got := result.Scenario.Batches[i].Name; got != name {
				t.Errorf("batch %d is %s, want %s", i, got, name)
			}
		}
		if diff := cmp.Diff(want, result.Origins); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
