package scenarios

import (
	"cmp"
	"slices"
)

// A Batch is a group of similar pods that are launched together.
type Batch struct {
	Name string `json:"name" class:"batch"`
	// Kind says what creates the pods.
	Kind Kind `json:"kind,omitempty" class:"plain"`
	// Pods is how many pods the batch has at a time.
	Pods int `json:"pods,omitempty" class:"count,positive"`
	// After is the launch time, from the trial's start or from AfterReady.
	After Duration `json:"after,omitempty" class:"plain"`
	// AfterReady names an earlier batch whose pods must be ready first.
	AfterReady string `json:"afterReady,omitempty" class:"batch"`
	// Rate is in pods a second; 0 launches all at once.
	Rate float64 `json:"rate,omitempty" class:"plain"`
	// Namespaces spreads the pods over this many namespaces.
	Namespaces int `json:"namespaces,omitempty" class:"plain,positive"`

	Secrets    Objects `json:"secrets,omitzero"`
	ConfigMaps Objects `json:"configMaps,omitzero"`
	// PullSecrets are named in each pod's imagePullSecrets.
	PullSecrets References `json:"pullSecrets,omitzero"`
	PVCs        References `json:"pvcs,omitzero"`
	// ReadinessGates adds gates, which podstall opens once a pod has started.
	ReadinessGates int `json:"readinessGates,omitempty" class:"plain"`
	// ServiceAccountToken gives each pod the usual projected token volume.
	ServiceAccountToken bool `json:"serviceAccountToken,omitempty" class:"plain"`
	// Image is generated, and pulled from the trial's own registry.
	Image *Image `json:"image,omitempty"`
	// Programs say what containers do, by their names, init containers too. A
	// name that the pod lacks adds a container, and any other container sleeps.
	Programs map[string]Program `json:"programs,omitempty" class:"containers"`
	// PodTemplate is a strategic merge patch over the generated pod template,
	// whose one container is named main.
	PodTemplate Patch `json:"podTemplate,omitempty" class:"podTemplate"`

	// Schedule is a CronJob's schedule, in UTC.
	Schedule string `json:"schedule,omitempty" class:"plain"`
	Churn    *Churn `json:"churn,omitempty"`
	// Selector is a label selector. The batch then creates nothing, and times
	// the pods that match; Pods says how many to wait for.
	Selector string `json:"selector,omitempty" class:"text"`
}

// A Kind says what creates a batch's pods.
type Kind string

// The kinds of batch.
const (
	KindPod         Kind = "Pod"
	KindJob         Kind = "Job"
	KindCronJob     Kind = "CronJob"
	KindDeployment  Kind = "Deployment"
	KindStatefulSet Kind = "StatefulSet"
	// KindStaticPod is a manifest file on a node. Its mirror pod is timed.
	KindStaticPod Kind = "StaticPod"
)

// References says how many objects each pod refers to, and which pods share them.
type References struct {
	Count   int     `json:"count,omitempty" class:"count"`
	Sharing Sharing `json:"sharing,omitempty" class:"plain"`
	// Shared is how many of the objects all pods of the batch share. The others belong to one pod each.
	Shared int `json:"shared,omitempty" class:"plain"`
	// Pool names the shared objects, so that several batches can use the same ones.
	Pool string `json:"pool,omitempty" class:"pool"`
	// Repeat lists each pull secret this many times in a pod; 0 is once.
	Repeat int `json:"repeat,omitempty" class:"count"`
	// Driver provides a claim's volume: hostPath, the default, or csi.
	Driver Driver `json:"driver,omitempty" class:"plain"`
	// Files is how many files a claim's volume holds. With an fsGroup, the kubelet changes each one's group.
	Files int `json:"files,omitempty" class:"count"`
}

// Objects describes the secrets or ConfigMaps of each pod.
type Objects struct {
	References
	Mount Mount `json:"mount,omitempty" class:"plain"`
	// SubPaths is how many times mount: subPath mounts each object; 0 is once.
	SubPaths int `json:"subPaths,omitempty" class:"plain"`
	// Size is each object's payload in bytes.
	Size      int  `json:"size,omitempty" class:"plain"`
	Immutable bool `json:"immutable,omitempty" class:"plain"`
	// Content is what the payload is made of: text, the default, binary or empty.
	Content Content `json:"content,omitempty" class:"plain"`
	// Keys divides the payload among this many keys. The first is named data, and 0 is one key.
	Keys int `json:"keys,omitempty" class:"count"`
	// Optional lets a pod start without the objects.
	Optional bool `json:"optional,omitempty" class:"plain"`
	// Also lists further groups, for pods that mix mount styles or pools.
	Also []Objects `json:"also,omitempty"`
}

// Content says what an object's values are made of.
type Content string

// The kinds of content.
const (
	ContentText   Content = "text"
	ContentBinary Content = "binary"
	ContentEmpty  Content = "empty"
)

// Bytes is the size of each object's payload at the launch.
func (o Objects) Bytes() int {
	if o.Content == ContentEmpty {
		return 0
	}
	return o.Size
}

// Sharing says who uses an object.
type Sharing string

// The ways to share.
const (
	SharingPod   Sharing = "pod"
	SharingBatch Sharing = "batch"
)

// A Mount says how a pod consumes an object.
type Mount string

// The mount styles.
const (
	MountVolume    Mount = "volume"
	MountProjected Mount = "projected"
	MountEnv       Mount = "env"
	MountSubPath   Mount = "subPath"
	// MountCSI is an inline volume of the trial's CSI driver.
	MountCSI Mount = "csi"
)

// A Driver provides the volumes of claims.
type Driver string

// The drivers.
const (
	DriverHostPath Driver = "hostPath"
	DriverCSI      Driver = "csi"
)

// Churn replaces a batch's pods again and again.
type Churn struct {
	// Cycles is how many times each pod is replaced.
	Cycles int `json:"cycles" class:"plain"`
	// Lifetime is how long a pod stays once it is ready.
	Lifetime Duration `json:"lifetime,omitempty" class:"plain"`
}

const defaultObjectSize = 256

// Split divides Count into each pod's own objects and the shared ones.
func (r References) Split() (own, shared int) {
	if r.Sharing == SharingBatch {
		return 0, r.Count
	}
	// Shared may exceed Count, so that a matrix can vary Count alone.
	shared = min(r.Shared, r.Count)
	return r.Count - shared, shared
}

func (r References) driver() Driver { return cmp.Or(r.Driver, DriverHostPath) }

// Groups returns o and its further groups, without the empty ones.
func (o Objects) Groups() []Objects {
	first := o
	first.Also = nil
	return slices.DeleteFunc(append([]Objects{first}, o.Also...), func(g Objects) bool { return g.Count == 0 })
}

// UsedNamespaces is the number of namespaces that get a pod.
func (b *Batch) UsedNamespaces() int { return max(1, min(b.Namespaces, b.Pods)) }

// Separate reports whether each pod is launched as an object of its own. A
// controller has one template and one pace, so pods that differ from each other
// in their objects or their timing need a controller each.
func (b *Batch) Separate() bool {
	if b.Kind == KindPod || b.Kind == KindStaticPod || b.Rate > 0 || b.Churn != nil ||
		b.Image != nil && b.Image.Sharing == SharingPod {
		return true
	}
	return slices.ContainsFunc(b.Groups(), func(g Group) bool {
		own, _ := g.Split()
		// A StatefulSet can give each pod claims of its own.
		return own > 0 && (g.Kind != Claims || b.Kind != KindStatefulSet)
	})
}

// UsesCSI reports whether the batch's pods need the trial's CSI driver.
func (b *Batch) UsesCSI() bool {
	return slices.ContainsFunc(b.Groups(), func(g Group) bool {
		return g.Count > 0 && (g.Driver == DriverCSI || g.Mount == MountCSI)
	})
}

func (s *Scenario) setBatchDefaults() {
	for i := range s.Batches {
		b := &s.Batches[i]
		b.Pods = cmp.Or(b.Pods, 1)
		if b.Selector != "" {
			continue
		}
		kind, sharing := KindPod, SharingPod
		if s.Manages(b.Name) {
			kind, sharing = KindStatefulSet, SharingBatch
		} else if b.Schedule != "" {
			kind = KindCronJob
		}
		b.Kind = cmp.Or(b.Kind, kind)
		b.Namespaces = cmp.Or(b.Namespaces, 1)
		if b.Kind == KindCronJob {
			b.Schedule = cmp.Or(b.Schedule, "* * * * *")
		}
		b.Secrets.setDefaults(sharing)
		b.ConfigMaps.setDefaults(sharing)
		b.PullSecrets.setDefaults(sharing)
		b.PVCs.setDefaults(SharingPod)
		if image := b.Image; image != nil {
			image.Size = cmp.Or(image.Size, defaultImageSize)
			image.Layers = cmp.Or(image.Layers, 1)
			image.Sharing = cmp.Or(image.Sharing, SharingBatch)
		}
	}
}

func (r *References) setDefaults(sharing Sharing) {
	switch {
	case r.Count == 0 || r.Sharing != "":
	case r.Shared > 0:
		r.Sharing = SharingPod
	case r.Pool != "":
		r.Sharing = SharingBatch
	default:
		r.Sharing = sharing
	}
}

func (o *Objects) setDefaults(sharing Sharing) {
	o.References.setDefaults(sharing)
	if o.Count != 0 {
		o.Mount = cmp.Or(o.Mount, MountVolume)
		o.Size = cmp.Or(o.Size, defaultObjectSize)
	}
	for i := range o.Also {
		o.Also[i].setDefaults(sharing)
	}
}

// Batch returns the batch with a name, or nil.
func (s *Scenario) Batch(name string) *Batch {
	if i := slices.IndexFunc(s.Batches, func(b Batch) bool { return b.Name == name }); i >= 0 {
		return &s.Batches[i]
	}
	return nil
}
