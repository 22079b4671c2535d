package capture

import (
	"cmp"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"
)

// An Input is what is known of a workload. Its zero value is empty and ready.
type Input struct {
	// Now is when the pods were seen. If it is zero, the latest time in the
	// pods' status stands in for it.
	Now time.Time
	// ServerVersion is the API server's, with any vendor's suffix.
	ServerVersion string
	// KubeletConfig holds the settings in force on the BusiestNode.
	KubeletConfig *kubeletconfig.KubeletConfiguration
	// Unread says what could not be collected. It is published, so it must hold
	// nothing of the user's.
	Unread []string

	workloads []workload
	payloads  map[objectKey]payload
	nodes     map[string]corev1.NodeSystemInfo
	custom    map[string]int
	// otherKinds and foreign count objects that were passed over, and documents that are none.
	otherKinds, foreign int
}

// An objectKey identifies an object. Its namespace is empty if the manifest has none.
type objectKey struct{ kind, namespace, name string }

// The kinds that get special treatment.
const (
	kindPod        = "Pod"
	kindJob        = "Job"
	kindCronJob    = "CronJob"
	kindDaemonSet  = "DaemonSet"
	kindSecret     = "Secret"
	kindConfigMap  = "ConfigMap"
	kindClaim      = "PersistentVolumeClaim"
	kindPullSecret = "PullSecret"
)

// A workload is a pod, or an object that creates pods.
type workload struct {
	kind     string
	meta     metav1.ObjectMeta
	spec     corev1.PodSpec
	replicas int
	// status is set only for a pod.
	status   corev1.PodStatus
	schedule string
	// claims counts a StatefulSet's claim templates.
	claims  int
	ordered bool
	// idle is set if it will create no pods as things stand.
	idle bool
}

// A payload is all that is kept of a secret or ConfigMap.
type payload struct {
	size      int
	immutable bool
}

// Add takes in a pod, a controller of pods, a ConfigMap, a secret or a node.
// Other objects do not bear on a scenario, and are passed over.
func (in *Input) Add(object runtime.Object) {
	w := workload{replicas: 1}
	switch o := object.(type) {
	case *corev1.Pod:
		w.kind, w.meta, w.spec, w.status = kindPod, o.ObjectMeta, o.Spec, o.Status
	case *appsv1.Deployment:
		w.kind, w.meta, w.spec, w.replicas = "Deployment", o.ObjectMeta, o.Spec.Template.Spec, orOne(o.Spec.Replicas)
	case *appsv1.ReplicaSet:
		w.kind, w.meta, w.spec, w.replicas = "ReplicaSet", o.ObjectMeta, o.Spec.Template.Spec, orOne(o.Spec.Replicas)
	case *corev1.ReplicationController:
		template := cmp.Or(o.Spec.Template, &corev1.PodTemplateSpec{})
		w.kind, w.meta, w.spec, w.replicas = "ReplicationController", o.ObjectMeta, template.Spec, orOne(o.Spec.Replicas)
	case *appsv1.DaemonSet:
		w.kind, w.meta, w.spec = kindDaemonSet, o.ObjectMeta, o.Spec.Template.Spec
	case *appsv1.StatefulSet:
		w.kind, w.meta, w.spec, w.replicas = "StatefulSet", o.ObjectMeta, o.Spec.Template.Spec, orOne(o.Spec.Replicas)
		w.claims, w.ordered = len(o.Spec.VolumeClaimTemplates), o.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	case *batchv1.Job:
		w.kind, w.meta, w.spec, w.replicas = kindJob, o.ObjectMeta, o.Spec.Template.Spec, podsAtOnce(o.Spec)
		w.idle = isTrue(o.Spec.Suspend) || o.Status.CompletionTime != nil
	case *batchv1.CronJob:
		job := o.Spec.JobTemplate.Spec
		w.kind, w.meta, w.spec, w.replicas = kindCronJob, o.ObjectMeta, job.Template.Spec, podsAtOnce(job)
		w.schedule, w.idle = o.Spec.Schedule, isTrue(o.Spec.Suspend)
	case *corev1.ConfigMap:
		set(&in.payloads, objectKey{kindConfigMap, o.Namespace, o.Name}, payload{sizeOf(o.Data) + sizeOf(o.BinaryData), isTrue(o.Immutable)})
	case *corev1.Secret:
		set(&in.payloads, objectKey{kindSecret, o.Namespace, o.Name}, payload{sizeOf(o.Data) + sizeOf(o.StringData), isTrue(o.Immutable)})
	case *corev1.Node:
		set(&in.nodes, o.Name, o.Status.NodeInfo)
	}
	if w.kind == "" {
		return
	}
	// With generateName, each is an object of its own.
	w.meta.Name = cmp.Or(w.meta.Name, "/"+strconv.Itoa(len(in.workloads)))
	in.workloads = append(in.workloads, w)
}

// BusiestNode names the node that runs the most pods, if any pod has a node.
// The scenario takes its versions from there.
func (in *Input) BusiestNode() string {
	busiest, pods := "", map[string]int{}
	for _, w := range in.workloads {
		if node := w.spec.NodeName; node != "" {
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

func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
