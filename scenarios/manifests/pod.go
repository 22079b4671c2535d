package manifests

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podstall/podstall/scenarios"
)

const mountRoot = "/podstall"

// Nobody is the ID of the user of Kubernetes' own pause image.
const Nobody = 65535

// Gates returns the readiness gates that the batch's readinessGates asks for.
func Gates(batch *scenarios.Batch) []corev1.PodConditionType {
	gates := make([]corev1.PodConditionType, batch.ReadinessGates)
	for i := range gates {
		gates[i] = corev1.PodConditionType(fmt.Sprintf("podstall/gate-%d", i))
	}
	return gates
}

func (u Unit) template() (corev1.PodTemplateSpec, error) {
	site := u.builder.site
	spec := corev1.PodSpec{
		Containers:   []corev1.Container{{Name: scenarios.MainContainer}},
		NodeSelector: site.NodeSelector,
		// A token is one more volume, so the scenario has to ask for it.
		AutomountServiceAccountToken: new(u.batch.ServiceAccountToken),
		EnableServiceLinks:           new(false),
	}
	if u.batch.Kind == scenarios.KindJob || u.batch.Kind == scenarios.KindCronJob {
		spec.RestartPolicy = corev1.RestartPolicyNever
		// The count of crashes is kept in the pod, so a replacement pod would crash again.
		for _, p := range u.batch.Programs {
			if p.Crashes > 0 {
				spec.RestartPolicy = corev1.RestartPolicyOnFailure
			}
		}
	}
	u.addReferences(&spec)
	if u.batch.Kind != scenarios.KindStaticPod {
		u.spread(&spec)
	} else if len(site.Nodes) > 0 {
		spec.NodeName = site.Nodes[u.pod%len(site.Nodes)]
	}

	meta := metav1.ObjectMeta{Labels: u.labels()}
	t, err := u.batch.PatchTemplate(corev1.PodTemplateSpec{ObjectMeta: meta, Spec: spec})
	if err != nil {
		return t, fmt.Errorf("batch %s: podTemplate: %w", u.batch.Name, err)
	}
	// What follows is set after the patch, as the trial depends on it.
	t.Labels = labels.Merge(t.Labels, u.labels())
	t.Spec.NodeSelector = labels.Merge(t.Spec.NodeSelector, site.NodeSelector)
	gates := Gates(u.batch)
	if u.managed() {
		gates = append(gates, scenarios.GateConfigured, scenarios.GateReady)
	}
	for _, gate := range gates {
		t.Spec.ReadinessGates = append(t.Spec.ReadinessGates, corev1.PodReadinessGate{ConditionType: gate})
	}
	addPrograms(&t.Spec, u.batch.Programs)
	for _, c := range Containers(&t.Spec) {
		if c.Command == nil && IsBusybox(site.Image) && cmp.Or(c.Image, site.Image) == site.Image {
			c.Command = shell(exitOnSignal, forever)
		}
		passBareProbes(c)
		c.Image = cmp.Or(c.Image, u.image())
		c.ImagePullPolicy = cmp.Or(c.ImagePullPolicy, corev1.PullIfNotPresent)
		if site.Restricted && c.Image == site.Image && c.SecurityContext == nil {
			c.SecurityContext = restricted(t.Spec.SecurityContext)
		}
	}
	return t, nil
}

func (u Unit) image() string {
	site := u.builder.site
	if u.batch.Image == nil || site.Registry == "" {
		return site.Image
	}
	return site.Registry + "/" + ImageRepository(u.batch, u.pod) + ":" + ImageTag
}

func restricted(pod *corev1.PodSecurityContext) *corev1.SecurityContext {
	context := &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	if pod == nil || pod.RunAsUser == nil {
		context.RunAsNonRoot, context.RunAsUser = new(true), new(int64(Nobody))
	}
	return context
}

func (u Unit) addReferences(spec *corev1.PodSpec) {
	for _, g := range groupsOf(u.batch, scenarios.Secrets, scenarios.ConfigMaps, scenarios.Claims) {
		switch g.Mount {
		case scenarios.MountEnv:
			g.addEnv(spec, u.pod)
		case scenarios.MountProjected:
			g.addProjected(spec, u.pod)
		default:
			g.addVolumes(spec, u.pod)
		}
	}
	for _, g := range groupsOf(u.batch, scenarios.PullSecrets) {
		for j := range g.Count {
			for range max(1, g.Repeat) {
				spec.ImagePullSecrets = append(spec.ImagePullSecrets, g.reference(u.pod, j))
			}
		}
	}
}

func (g group) reference(pod, j int) corev1.LocalObjectReference {
	return corev1.LocalObjectReference{Name: g.object(pod, j)}
}

func (g group) addVolumes(spec *corev1.PodSpec, pod int) {
	for j := range g.Count {
		volume := corev1.Volume{Name: g.slot(j)}
		switch {
		case g.Mount == scenarios.MountCSI:
			volume.CSI = &corev1.CSIVolumeSource{
				Driver: CSIDriver, ReadOnly: new(true),
				VolumeAttributes: map[string]string{SecretAttribute: g.object(pod, j)},
			}
		case g.Kind == scenarios.Secrets:
			volume.Secret = &corev1.SecretVolumeSource{SecretName: g.object(pod, j), Optional: ifSet(g.Optional)}
		case g.Kind == scenarios.ConfigMaps:
			volume.ConfigMap = &corev1.ConfigMapVolumeSource{
				LocalObjectReference: g.reference(pod, j), Optional: ifSet(g.Optional),
			}
		default:
			volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{ClaimName: g.object(pod, j)}
		}
		if !g.fromTemplate(j) {
			spec.Volumes = append(spec.Volumes, volume)
		}
		if g.Mount != scenarios.MountSubPath {
			mount(spec, volume.Name, volume.Name, "")
			continue
		}
		mount(spec, volume.Name, volume.Name, dataKey)
		for n := 1; n < g.SubPaths; n++ {
			mount(spec, volume.Name, fmt.Sprintf("%s.%d", volume.Name, n), dataKey)
		}
	}
}

func (g group) addProjected(spec *corev1.PodSpec, pod int) {
	sources := make([]corev1.VolumeProjection, g.Count)
	for j := range sources {
		items := []corev1.KeyToPath{{Key: dataKey, Path: g.slot(j)}}
		for _, key := range g.keys()[1:] {
			items = append(items, corev1.KeyToPath{Key: key, Path: g.slot(j) + "." + key})
		}
		from, optional := g.reference(pod, j), ifSet(g.Optional)
		if g.Kind == scenarios.Secrets {
			sources[j].Secret = &corev1.SecretProjection{LocalObjectReference: from, Items: items, Optional: optional}
		} else {
			sources[j].ConfigMap = &corev1.ConfigMapProjection{
				LocalObjectReference: from, Items: items, Optional: optional,
			}
		}
	}
	name := "projected-" + g.slot(0)
	spec.Volumes = append(spec.Volumes, corev1.Volume{
		Name:         name,
		VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: sources}},
	})
	mount(spec, name, name, "")
}

func (g group) addEnv(spec *corev1.PodSpec, pod int) {
	main := &spec.Containers[0]
	for j := range g.Count {
		source, from, optional := corev1.EnvVarSource{}, g.reference(pod, j), ifSet(g.Optional)
		if g.Kind == scenarios.Secrets {
			source.SecretKeyRef = &corev1.SecretKeySelector{
				LocalObjectReference: from, Key: dataKey, Optional: optional,
			}
		} else {
			source.ConfigMapKeyRef = &corev1.ConfigMapKeySelector{
				LocalObjectReference: from, Key: dataKey, Optional: optional,
			}
		}
		name := strings.ToUpper(strings.ReplaceAll(g.slot(j), "-", "_"))
		main.Env = append(main.Env, corev1.EnvVar{Name: name, ValueFrom: &source})
	}
}

func mount(spec *corev1.PodSpec, volume, at, subPath string) {
	m := corev1.VolumeMount{Name: volume, MountPath: path.Join(mountRoot, at), SubPath: subPath}
	spec.Containers[0].VolumeMounts = append(spec.Containers[0].VolumeMounts, m)
}

// spread distributes the batch evenly over the nodes, because a node's load decides
// how slow it is. The real scheduler still places each pod.
func (u Unit) spread(spec *corev1.PodSpec) {
	nodes := u.builder.site.Nodes
	if !u.builder.site.Spread || len(nodes) < 2 {
		return
	}
	spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew:           1,
		TopologyKey:       corev1.LabelHostname,
		WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector:     &metav1.LabelSelector{MatchLabels: map[string]string{BatchLabel: u.batch.Name}},
	}}
	// Without this, a tainted control plane would count as an empty node, and
	// no other could take a second pod.
	affinity := &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
		NodeSelectorTerms: []corev1.NodeSelectorTerm{onNodes(nodes...)},
	}}
	// The constraint counts within a namespace only.
	if u.batch.UsedNamespaces() > 1 {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = []corev1.PreferredSchedulingTerm{
			{Weight: 100, Preference: onNodes(nodes[u.pod%len(nodes)])},
		}
	}
	spec.Affinity = &corev1.Affinity{NodeAffinity: affinity}
}

func onNodes(names ...string) corev1.NodeSelectorTerm {
	return corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: names},
	}}
}
