// Package manifests turns a scenario's batches into Kubernetes objects. It depends only
// on its input, so that a report exports the same objects that the harness created.
package manifests

import (
	"cmp"
	"fmt"
	"iter"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podstall/podstall/scenarios"
)

// The labels of every generated pod.
const (
	// BatchLabel holds the name of the pod's batch.
	BatchLabel = "podstall/batch"
	// UnitLabel holds the name of the object that was launched to get the pod.
	UnitLabel = "podstall/unit"
)

// An Object is a typed Kubernetes object, with its kind filled in.
type Object interface {
	metav1.Object
	runtime.Object
}

// A Site is what the objects must know of their cluster. Only Image is required.
type Site struct {
	// Image is a busybox image. Any other image must run until it is stopped, and cannot run programs.
	Image string
	// Registry serves the batches' own images. Without one they get Image.
	Registry string
	// Restricted makes the containers that run Image meet Pod Security's restricted level.
	Restricted bool
	// Namespace names the first namespace; the others add -1, -2 and so on.
	Namespace string
	// Labels go on the namespaces.
	Labels       map[string]string
	NodeSelector map[string]string
	// Nodes may run the pods. With Spread, each gets an even share of a batch.
	Nodes  []string
	Spread bool
	// Provisioned takes claims from StorageClass (empty is the default one),
	// in place of hostPath volumes below VolumeRoot.
	Provisioned  bool
	StorageClass string
	VolumeRoot   string
}

// A Builder makes the objects of one trial. It makes them on demand, as there
// may be a million, and may be used from several goroutines.
type Builder struct {
	scenario *scenarios.Scenario
	site     Site
}

// New returns the builder for a valid scenario that has its defaults.
func New(s *scenarios.Scenario, site Site) *Builder {
	site.Namespace = cmp.Or(site.Namespace, "podstall")
	site.VolumeRoot = cmp.Or(site.VolumeRoot, "/var/lib/podstall-volumes")
	return &Builder{s, site}
}

// Namespace returns the name of namespace i. A batch with n namespaces uses the
// first n, so that batches can share objects.
func (b *Builder) Namespace(i int) string {
	if i == 0 {
		return b.site.Namespace
	}
	return fmt.Sprintf("%s-%d", b.site.Namespace, i)
}

// Namespaces yields the trial's namespaces.
func (b *Builder) Namespaces() iter.Seq[*corev1.Namespace] {
	return func(yield func(*corev1.Namespace) bool) {
		for i := range b.scenario.Counts().Namespaces {
			if !yield(&corev1.Namespace{
				TypeMeta:   coreKind("Namespace"),
				ObjectMeta: metav1.ObjectMeta{Name: b.Namespace(i), Labels: maps.Clone(b.site.Labels)},
			}) {
				return
			}
		}
	}
}

// Accounts yields each namespace's default service account. A controller would
// add it soon, but pods are refused until it has.
func (b *Builder) Accounts() iter.Seq[*corev1.ServiceAccount] {
	return build(b.Namespaces(), func(namespace *corev1.Namespace) *corev1.ServiceAccount {
		meta := metav1.ObjectMeta{Namespace: namespace.Name, Name: "default"}
		return &corev1.ServiceAccount{TypeMeta: coreKind("ServiceAccount"), ObjectMeta: meta}
	})
}

func coreKind(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

// The name of podstall's own CSI driver, and the attributes of its volumes.
const (
	CSIDriver = "csi.podstall.invalid"
	// FilesAttribute is how many files a claim's volume holds.
	FilesAttribute = "files"
	// SecretAttribute names the secret that an inline volume shows.
	SecretAttribute = "secret"
)

// The only account of podstall's own registry. It is not a secret: the images hold only random data.
const (
	RegistryUser     = "podstall"
	RegistryPassword = "podstall"
)

// ImageTag is the tag of every image in the registry.
const ImageTag = "1"

// ImageRepository names the image of a pod in a batch that has one.
func ImageRepository(batch *scenarios.Batch, pod int) string {
	if batch.Image.Sharing == scenarios.SharingPod {
		return fmt.Sprintf("%s/pod-%d", batch.Name, pod)
	}
	return batch.Name + "/shared"
}
