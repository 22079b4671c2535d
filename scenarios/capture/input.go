package capture

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// An Input is what is known of a workload. Its zero value is empty and ready.
type Input struct {
	// Now is when the pods were seen. If it is zero, the latest time in the
	// pods' status is used.
	Now time.Time
	// ServerVersion is the API server's, with any vendor's suffix.
	ServerVersion string
	// KubeletConfig holds the settings in force on the BusiestNode.
	KubeletConfig *kubeletconfig.KubeletConfiguration
	// Unread says what could not be collected. It is published, so it must hold no private text.
	Unread []string
	// KeepNames names the batches after the workloads. The scenario is then private.
	KeepNames bool

	workloads []*workload
	payloads  map[objectKey]payload
	accounts  map[objectKey]account
	// autoscaled holds the autoscalers' bounds, by the workloads that they scale.
	autoscaled map[objectKey]bounds
	csiClaims  map[objectKey]bool
	nodes      map[string]corev1.NodeSystemInfo
	imageSizes map[string]scenarios.Size
	custom     map[string]int
	// latest is the latest time found in the input, which cannot have been saved earlier.
	latest time.Time
	// otherKinds and foreign count the objects that were skipped, and the documents that are not objects.
	otherKinds, foreign int
	// webhooks counts the admission webhooks that see the creation of pods.
	webhooks int
}

// An objectKey identifies an object. Its namespace is empty if the manifest has none.
type objectKey struct{ kind, namespace, name string }

// The kinds that get special treatment.
const (
	kindPod        = "Pod"
	kindJob        = "Job"
	kindCronJob    = "CronJob"
	kindDaemonSet  = "DaemonSet"
	kindSecret     = manifests.Secret
	kindConfigMap  = manifests.ConfigMap
	kindClaim      = "PersistentVolumeClaim"
	kindPullSecret = "PullSecret"
	kindAccount    = "ServiceAccount"
)

// unnamed begins the name that an object with a generateName gets here.
const unnamed = "/"

type bounds struct{ least, most int }

// A workload is a pod, or an object that creates pods.
type workload struct {
	objectKey
	spec
	// controller has no namespace, and is empty if there is none.
	controller objectKey
	created    time.Time
	hook       hook
	// installed is unset for a Helm hook that an install does not run.
	installed bool
	replicas  int
	schedule  string
	ordered   bool
	// idle is set if it is suspended or finished, and so creates no pods.
	idle bool
	// ended and progress are set only for a pod.
	ended    bool
	progress progress
}

// A payload is all that is kept of a secret or ConfigMap.
type payload struct {
	size
	immutable, binary bool
}

// Add records a pod, a controller of pods or its autoscaler, a ConfigMap, a secret,
// a service account, a persistent volume, a node or webhooks. It skips other objects,
// which do not affect a scenario.
func (in *Input) Add(object runtime.Object) {
	switch o := object.(type) {
	case *corev1.Pod:
		w := in.addWorkload(kindPod, &o.ObjectMeta, &o.Spec, 1)
		w.ended, w.progress = o.DeletionTimestamp != nil || o.Status.Phase == corev1.PodFailed, progressOf(o)
		for _, c := range o.Status.Conditions {
			in.saw(c.LastTransitionTime.Time)
		}
	case *appsv1.Deployment:
		in.addWorkload("Deployment", &o.ObjectMeta, &o.Spec.Template.Spec, orOne(o.Spec.Replicas))
	case *appsv1.ReplicaSet:
		in.addWorkload("ReplicaSet", &o.ObjectMeta, &o.Spec.Template.Spec, orOne(o.Spec.Replicas))
	case *corev1.ReplicationController:
		in.addWorkload("ReplicationController", &o.ObjectMeta, &cmp.Or(o.Spec.Template, &corev1.PodTemplateSpec{}).Spec,
			orOne(o.Spec.Replicas))
	case *appsv1.DaemonSet:
		in.addWorkload(kindDaemonSet, &o.ObjectMeta, &o.Spec.Template.Spec, 1)
	case *appsv1.StatefulSet:
		w := in.addWorkload("StatefulSet", &o.ObjectMeta, &o.Spec.Template.Spec, orOne(o.Spec.Replicas))
		w.ownClaims += len(o.Spec.VolumeClaimTemplates)
		w.ordered = o.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	case *batchv1.Job:
		w := in.addWorkload(kindJob, &o.ObjectMeta, &o.Spec.Template.Spec, podsAtOnce(o.Spec))
		w.idle = isTrue(o.Spec.Suspend) || o.Status.CompletionTime != nil
	case *batchv1.CronJob:
		job := &o.Spec.JobTemplate.Spec
		w := in.addWorkload(kindCronJob, &o.ObjectMeta, &job.Template.Spec, podsAtOnce(*job))
		w.schedule, w.idle = o.Spec.Schedule, isTrue(o.Spec.Suspend)
	case *autoscalingv1.HorizontalPodAutoscaler:
		target, least := o.Spec.ScaleTargetRef, orOne(o.Spec.MinReplicas)
		set(&in.autoscaled, objectKey{target.Kind, o.Namespace, target.Name},
			bounds{least, max(least, int(o.Spec.MaxReplicas))})
	case *corev1.ConfigMap:
		set(&in.payloads, objectKey{kindConfigMap, o.Namespace, o.Name},
			payload{size{sizeOf(o.Data) + sizeOf(o.BinaryData), len(o.Data) + len(o.BinaryData)},
				isTrue(o.Immutable), len(o.BinaryData) > 0})
	case *corev1.Secret:
		set(&in.payloads, objectKey{kindSecret, o.Namespace, o.Name},
			payload{size{sizeOf(o.Data) + sizeOf(o.StringData), len(o.Data) + len(o.StringData)},
				isTrue(o.Immutable), false})
	case *corev1.ServiceAccount:
		set(&in.accounts, objectKey{kindAccount, o.Namespace, o.Name},
			account{o.ImagePullSecrets, o.AutomountServiceAccountToken})
	case *corev1.PersistentVolume:
		if claim := o.Spec.ClaimRef; claim != nil && o.Spec.CSI != nil {
			set(&in.csiClaims, objectKey{kindClaim, claim.Namespace, claim.Name}, true)
		}
	case *admissionv1.MutatingWebhookConfiguration:
		for _, w := range o.Webhooks {
			in.addWebhook(w.Rules)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for _, w := range o.Webhooks {
			in.addWebhook(w.Rules)
		}
	case *corev1.Node:
		set(&in.nodes, o.Name, o.Status.NodeInfo)
		for _, image := range o.Status.Images {
			for _, name := range image.Names {
				set(&in.imageSizes, shortImage(name), scenarios.Size(image.SizeBytes))
			}
		}
	}
}

func (in *Input) addWorkload(kind string, meta *metav1.ObjectMeta, pod *corev1.PodSpec, replicas int) *workload {
	name := cmp.Or(meta.Name, unnamed+strconv.Itoa(len(in.workloads)))
	w := &workload{objectKey: objectKey{kind, meta.Namespace, name}, spec: specOf(pod),
		created: meta.CreationTimestamp.Time, replicas: replicas}
	w.hook, w.installed = hookOf(name, meta.Annotations)
	if len(meta.OwnerReferences) > 0 {
		owner := cmp.Or(metav1.GetControllerOf(meta), &meta.OwnerReferences[0])
		w.controller = objectKey{kind: owner.Kind, name: owner.Name}
	}
	in.saw(w.created)
	in.workloads = append(in.workloads, w)
	return w
}

func (in *Input) addWebhook(rules []admissionv1.RuleWithOperations) {
	if slices.ContainsFunc(rules, func(r admissionv1.RuleWithOperations) bool {
		return hasAny(r.Operations, admissionv1.Create, "*") && hasAny(r.APIGroups, "", "*") &&
			hasAny(r.Resources, "pods", "*", "*/*")
	}) {
		in.webhooks++
	}
}

func hasAny[T comparable](list []T, wanted ...T) bool {
	return slices.ContainsFunc(list, func(item T) bool { return slices.Contains(wanted, item) })
}

func (in *Input) saw(t time.Time) {
	if t.After(in.latest) {
		in.latest = t
	}
}

// BusiestNode names the node that runs the most pods, if any pod has a node.
// The scenario takes its versions from there.
func (in *Input) BusiestNode() string {
	busiest, pods := "", map[string]int{}
	for _, w := range in.workloads {
		if node := w.node; node != "" {
			if pods[node]++; pods[node] > pods[busiest] {
				busiest = node
			}
		}
	}
	return busiest
}

func podsAtOnce(job batchv1.JobSpec) int {
	if job.Completions == nil {
		return orOne(job.Parallelism)
	}
	return min(orOne(job.Parallelism), int(*job.Completions))
}

func orOne(count *int32) int { return int(*cmp.Or(count, new(int32(1)))) }

func isTrue(flag *bool) bool { return flag != nil && *flag }

func sizeOf[T string | []byte](data map[string]T) int {
	size := 0
	for _, value := range data {
		size += len(value)
	}
	return size
}

func set[M ~map[K]V, K comparable, V any](m *M, key K, value V) {
	if *m == nil {
		*m = M{}
	}
	(*m)[key] = value
}
