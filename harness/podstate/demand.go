package podstate

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios/manifests"
)

// A Census counts the pods, volumes and objects that one kubelet must handle. It reads only the
// names in the pods' specs. The zero value is empty.
type Census struct {
	demand  results.Demand
	objects map[results.Object]bool
	newest  time.Time
}

// Add counts a pod, unless it has finished.
func (c *Census) Add(pod *corev1.Pod) {
	if Finished(pod) {
		return
	}
	if c.objects == nil {
		c.objects = map[results.Object]bool{}
	}
	c.demand.Pods++
	c.demand.Volumes += len(pod.Spec.Volumes)
	if pod.CreationTimestamp.After(c.newest) {
		c.newest = pod.CreationTimestamp.Time
	}
	uses := manifests.EnvUses(&pod.Spec)
	for _, s := range pod.Spec.ImagePullSecrets {
		uses = append(uses, manifests.Use{Kind: manifests.Secret, Name: s.Name})
	}
	for _, v := range pod.Spec.Volumes {
		uses = append(uses, manifests.VolumeUses(v)...)
		if v.PersistentVolumeClaim != nil || v.Ephemeral != nil {
			c.demand.Claims++
		}
	}
	for _, u := range uses {
		c.objects[results.Object{Kind: u.Kind, Namespace: pod.Namespace, Name: u.Name}] = true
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
