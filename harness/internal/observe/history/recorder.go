// Package history records what invariants are checked against: each state that the API showed
// of a pod, and what its node really did.
package history

import (
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios/manifests"
)

// A Recorder is safe for concurrent use. Set its fields before the pod watch begins.
type Recorder struct {
	// Image is the one that every node has from its start.
	Image string
	// KeepNeeds lists each pod's objects, which is worth its size only if steps change some.
	KeepNeeds bool

	mu    sync.Mutex
	pods  []*pod
	byUID map[types.UID]*pod
	nodes []*node
	// lastStart is when a pod that is still starting was last heard of.
	lastStart time.Time
}

type pod struct {
	results.PodHistory
	// seen has the time of each state, as a pod may be older than the launch.
	seen  []time.Time
	asked time.Time
}

// uidOnNode is what the runtime and the kubelet's folders call the pod.
func (p *pod) uidOnNode() string {
	if p.StaticUID != "" {
		return p.StaticUID
	}
	return p.UID
}

// Add records news of a pod.
func (r *Recorder) Add(n observe.Sighting) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.byUID[n.Pod.UID]
	if p == nil {
		p = &pod{PodHistory: results.PodHistory{
			Name: n.Pod.Name, UID: string(n.Pod.UID), Batch: n.Batch, Shape: r.shapeOf(n.Pod),
			StaticUID: n.Pod.Annotations[corev1.MirrorPodAnnotationKey],
		}}
		if r.byUID == nil {
			r.byUID = map[types.UID]*pod{}
		}
		r.byUID[n.Pod.UID], r.pods = p, append(r.pods, p)
	}
	state := results.PodState{
		Deleting: n.Gone || n.Pod.DeletionTimestamp != nil, Grace: n.Pod.DeletionGracePeriodSeconds,
		Gone: n.Gone, Gap: n.Gap, Status: trimmed(n.Pod.Status),
	}
	if last := len(p.States) - 1; n.Gone && n.Gap && last >= 0 {
		state.Status = p.States[last].Status
	}
	if n.Pod.Spec.NodeName != "" {
		p.Node = n.Pod.Spec.NodeName
	}
	if stamp := n.Pod.DeletionTimestamp; p.asked.IsZero() && stamp != nil && state.Grace != nil {
		// The stamp is cut to a second, but a late watch cannot move it.
		p.asked = stamp.Add(-time.Duration(*state.Grace) * time.Second)
	} else if last := len(p.seen) - 1; p.asked.IsZero() && state.Deleting && last >= 0 {
		p.asked = p.seen[last]
	}
	if state.Status.Phase == corev1.PodPending {
		r.lastStart = n.At
	}
	p.States, p.seen = append(p.States, state), append(p.seen, n.At)
}

// SoFar returns the history of a trial that was launched at launch.
func (r *Recorder) SoFar(launch time.Time) *results.History {
	r.mu.Lock()
	h, nodes := &results.History{Pods: make([]results.PodHistory, len(r.pods))}, r.nodes
	onNode := map[string][]*results.PodHistory{}
	for i, p := range r.pods {
		stored := &h.Pods[i]
		*stored = p.PodHistory
		stored.States = slices.Clone(p.States)
		for j, at := range p.seen {
			stored.States[j].At = at.Sub(launch).Seconds()
		}
		if !p.asked.IsZero() {
			stored.DeletionAsked = new(p.asked.Sub(launch).Seconds())
		}
		onNode[p.uidOnNode()] = append(onNode[p.uidOnNode()], stored)
	}
	r.mu.Unlock()
	for _, n := range nodes {
		n.addTo(h, onNode)
	}
	return h
}

func (r *Recorder) shapeOf(pod *corev1.Pod) results.PodShape {
	spec := &pod.Spec
	shape := results.PodShape{
		RestartPolicy: spec.RestartPolicy, Grace: corev1.DefaultTerminationGracePeriodSeconds,
		ActiveDeadline: spec.ActiveDeadlineSeconds,
	}
	if spec.TerminationGracePeriodSeconds != nil {
		shape.Grace = *spec.TerminationGracePeriodSeconds
	}
	uses := manifests.EnvUses(spec)
	for _, v := range spec.Volumes {
		inside := manifests.VolumeUses(v)
		uses, shape.Volumes = append(uses, inside...), shape.Volumes+max(1, len(inside))
		if claim := v.PersistentVolumeClaim; claim != nil {
			uses = append(uses, manifests.Use{Kind: "PersistentVolumeClaim", Name: claim.ClaimName})
		} else if v.CSI != nil && v.CSI.VolumeAttributes[manifests.SecretAttribute] != "" {
			secret := v.CSI.VolumeAttributes[manifests.SecretAttribute]
			uses = append(uses, manifests.Use{Kind: manifests.Secret, Name: secret})
		}
	}
	for _, u := range uses {
		if r.KeepNeeds {
			shape.Needs = append(shape.Needs, results.Object{Kind: u.Kind, Namespace: pod.Namespace, Name: u.Name})
		}
	}
	for i, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		shape.Containers = append(shape.Containers, r.containerShape(c, i < len(spec.InitContainers)))
	}
	return shape
}

func (r *Recorder) containerShape(c corev1.Container, init bool) results.ContainerShape {
	shape := results.ContainerShape{Name: c.Name, Init: init, Probes: map[string]corev1.Probe{}}
	shape.Sidecar = init && c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
	shape.OwnPolicy = c.RestartPolicy != nil && !shape.Sidecar || len(c.RestartPolicyRules) > 0
	if c.Image != r.Image {
		shape.Image = c.Image
	}
	for kind, probe := range map[string]*corev1.Probe{
		"readiness": c.ReadinessProbe, "startup": c.StartupProbe, "liveness": c.LivenessProbe,
	} {
		if probe != nil {
			timing := *probe
			timing.ProbeHandler = corev1.ProbeHandler{}
			shape.Probes[kind] = timing
		}
	}
	if c.Lifecycle != nil {
		shape.PostStart, shape.PreStop = hookOf(c.Lifecycle.PostStart), hookOf(c.Lifecycle.PreStop)
	}
	return shape
}

func hookOf(h *corev1.LifecycleHandler) *results.Hook {
	switch {
	case h == nil:
		return nil
	case h.Sleep != nil:
		return &results.Hook{Sleep: new(h.Sleep.Seconds)}
	}
	return &results.Hook{}
}

// trimmed leaves out what no check reads, and messages, in which a container may have written a secret.
func trimmed(s corev1.PodStatus) corev1.PodStatus {
	kept := corev1.PodStatus{Phase: s.Phase, Reason: s.Reason}
	for _, c := range s.Conditions {
		kept.Conditions = append(kept.Conditions, corev1.PodCondition{Type: c.Type, Status: c.Status, Reason: c.Reason})
	}
	containers := func(all []corev1.ContainerStatus) (kept []corev1.ContainerStatus) {
		for _, c := range all {
			kept = append(kept, corev1.ContainerStatus{
				Name: c.Name, ContainerID: c.ContainerID, RestartCount: c.RestartCount, Ready: c.Ready,
				Started: c.Started, State: silent(c.State), LastTerminationState: silent(c.LastTerminationState),
			})
		}
		return kept
	}
	kept.InitContainerStatuses = containers(s.InitContainerStatuses)
	kept.ContainerStatuses = containers(s.ContainerStatuses)
	return kept
}

func silent(state corev1.ContainerState) corev1.ContainerState {
	state = *state.DeepCopy()
	if state.Waiting != nil {
		state.Waiting.Message = ""
	}
	if state.Terminated != nil {
		state.Terminated.Message = ""
	}
	return state
}
