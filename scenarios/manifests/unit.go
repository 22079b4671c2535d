package manifests

import (
	"fmt"
	"math"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/scenarios"
)

// A Unit is an object that is created at the launch: a pod or a controller.
type Unit struct {
	Namespace, Name string
	// Pods is how many pods it creates.
	Pods int
	// Offset is when it is due, from the launch of its batch.
	Offset time.Duration

	builder *Builder
	batch   *scenarios.Batch
	// pod is the ordinal of its first pod within the batch.
	pod int
}

// Units returns a batch's units in order of launch. A selector has none.
func (b *Builder) Units(batch *scenarios.Batch) []Unit {
	if batch.Selector != "" {
		return nil
	}
	// A controller takes all the pods of a namespace, unless each pod is launched separately.
	namespaces, separate := batch.UsedNamespaces(), batch.Separate()
	count := namespaces
	if separate {
		count = batch.Pods
	}
	units := make([]Unit, count)
	for i := range units {
		units[i] = Unit{Namespace: b.Namespace(i % namespaces), Name: batch.Name,
			Pods: (batch.Pods - i + count - 1) / count, builder: b, batch: batch, pod: i}
		if separate {
			units[i].Name = fmt.Sprintf("%s-%d", batch.Name, i)
		}
		if batch.Rate > 0 {
			units[i].Offset = time.Duration(float64(i) / batch.Rate * float64(time.Second))
		}
	}
	return units
}

// Object builds the unit.
func (u Unit) Object() (Object, error) {
	template, err := u.template()
	if err != nil {
		return nil, err
	}
	meta := metav1.ObjectMeta{Namespace: u.Namespace, Name: u.Name, Labels: u.labels()}
	selector := &metav1.LabelSelector{MatchLabels: u.labels()}
	pods := int32(u.Pods)
	// Deleted pods count as failures, and must not end the Job.
	job := batchv1.JobSpec{Parallelism: &pods, Completions: &pods, BackoffLimit: new(int32(math.MaxInt16)),
		Template: template}
	inBatch := metav1.TypeMeta{APIVersion: "batch/v1", Kind: string(u.batch.Kind)}
	inApps := metav1.TypeMeta{APIVersion: "apps/v1", Kind: string(u.batch.Kind)}

	switch u.batch.Kind {
	case scenarios.KindJob:
		return &batchv1.Job{TypeMeta: inBatch, ObjectMeta: meta, Spec: job}, nil
	case scenarios.KindCronJob:
		return &batchv1.CronJob{TypeMeta: inBatch, ObjectMeta: meta, Spec: batchv1.CronJobSpec{
			Schedule:          u.batch.Schedule,
			ConcurrencyPolicy: batchv1.ForbidConcurrent,
			JobTemplate:       batchv1.JobTemplateSpec{Spec: job},
		}}, nil
	case scenarios.KindDeployment:
		spec := appsv1.DeploymentSpec{Replicas: &pods, Selector: selector, Template: template}
		return &appsv1.Deployment{TypeMeta: inApps, ObjectMeta: meta, Spec: spec}, nil
	case scenarios.KindStatefulSet:
		return &appsv1.StatefulSet{TypeMeta: inApps, ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: &pods, Selector: selector, Template: template,
			ServiceName:          u.Name,
			PodManagementPolicy:  appsv1.ParallelPodManagement,
			VolumeClaimTemplates: u.claimTemplates(),
		}}, nil
	default:
		meta.Labels, meta.Annotations, meta.Finalizers = template.Labels, template.Annotations, template.Finalizers
		return &corev1.Pod{TypeMeta: coreKind("Pod"), ObjectMeta: meta, Spec: template.Spec}, nil
	}
}

// claimTemplates make the StatefulSet adopt the claims that Claims yields.
func (u Unit) claimTemplates() []corev1.PersistentVolumeClaim {
	var claims []corev1.PersistentVolumeClaim
	for _, g := range groupsOf(u.batch, scenarios.Claims) {
		for j := range g.Count {
			if g.fromTemplate(j) {
				claims = append(claims, corev1.PersistentVolumeClaim{
					ObjectMeta: metav1.ObjectMeta{Name: g.slot(j)},
					Spec:       u.builder.claimSpec(false),
				})
			}
		}
	}
	return claims
}

func (u Unit) labels() map[string]string {
	labels := map[string]string{BatchLabel: u.batch.Name, UnitLabel: u.Name}
	if u.managed() {
		labels[scenarios.LabelDatabase] = u.batch.Name
	}
	return labels
}

func (u Unit) managed() bool { return u.builder.scenario.Manages(u.batch.Name) }
