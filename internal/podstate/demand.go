package podstate

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
)

// A Census counts what pods ask of one kubelet. It needs only the names in
// their specs. The zero value is empty.
type Census struct {
	demand  results.Demand
	objects map[object]bool
	newest  time.Time
}

type object struct{ kind, namespace, name string }

// Add counts a pod, unless it has finished.
func (c *Census) Add(pod *corev1.Pod) {
	if finished(pod) {
		return
	}
	if c.objects == nil {
		c.objects = map[object]bool{}
	}
	c.demand.Pods++
	c.demand.Volumes += len(pod.Spec.Volumes)
	if pod.CreationTimestamp.After(c.newest) {
		c.newest = pod.CreationTimestamp.Time
	}
	r := references{pod.Namespace, c.objects}
	for _, s := range pod.Spec.ImagePullSecrets {
		r.secret(s.Name)
	}
	for _, v := range pod.Spec.Volumes {
		r.volume(v)
		if v.PersistentVolumeClaim != nil || v.Ephemeral != nil {
			c.demand.Claims++
		}
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			r.environment(&containers[i])
		}
	}
}

// Demand returns the count. With a zero now, Settled is left out.
func (c *Census) Demand(now time.Time) *results.Demand {
	d := c.demand
	d.Objects = len(c.objects)
	if !now.IsZero() && d.Pods > 0 {
		d.Settled = max(now.Sub(c.newest).Seconds(), 0)
	}
	return &d
}

type references struct {
	namespace string
	objects   map[object]bool
}

func (r references) secret(name string)    { r.objects[object{"secret", r.namespace, name}] = true }
func (r references) configMap(name string) { r.objects[object{"configmap", r.namespace, name}] = true }

func (r references) volume(v corev1.Volume) {
	switch {
	case v.Secret != nil:
		r.secret(v.Secret.SecretName)
	case v.ConfigMap != nil:
		r.configMap(v.ConfigMap.Name)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if source.Secret != nil {
				r.secret(source.Secret.Name)
			}
			if source.ConfigMap != nil {
				r.configMap(source.ConfigMap.Name)
			}
		}
	}
}

func (r references) environment(c *corev1.Container) {
	for _, from := range c.EnvFrom {
		if from.SecretRef != nil {
			r.secret(from.SecretRef.Name)
		}
		if from.ConfigMapRef != nil {
			r.configMap(from.ConfigMapRef.Name)
		}
	}
	for _, env := range c.Env {
		switch from := env.ValueFrom; {
		case from == nil:
		case from.SecretKeyRef != nil:
			r.secret(from.SecretKeyRef.Name)
		case from.ConfigMapKeyRef != nil:
			r.configMap(from.ConfigMapKeyRef.Name)
		}
	}
}
