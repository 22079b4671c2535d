package manifests

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/scenarios"
)

// dataKey is the first key of every secret and ConfigMap.
const dataKey = "data"

// Secrets yields the secrets that pods refer to, pull secrets last.
func (b *Builder) Secrets() iter.Seq[*corev1.Secret] {
	return build(b.referents(scenarios.Secrets, scenarios.PullSecrets), func(r referent) *corev1.Secret {
		secret := &corev1.Secret{TypeMeta: coreKind("Secret"), ObjectMeta: r.meta(), Immutable: r.immutable()}
		if r.group.Kind == scenarios.PullSecrets {
			secret.Type = corev1.SecretTypeDockerConfigJson
			secret.Data = map[string][]byte{corev1.DockerConfigJsonKey: b.dockerConfig()}
		} else {
			secret.Data = r.payload()
		}
		return secret
	})
}

func (b *Builder) dockerConfig() []byte {
	if b.site.Registry == "" {
		return []byte(`{"auths":{}}`)
	}
	return fmt.Appendf(nil, `{"auths":{%q:{"username":%q,"password":%q}}}`,
		b.site.Registry, RegistryUser, RegistryPassword)
}

// ConfigMaps yields the ConfigMaps that pods refer to.
func (b *Builder) ConfigMaps() iter.Seq[*corev1.ConfigMap] {
	return build(b.referents(scenarios.ConfigMaps), func(r referent) *corev1.ConfigMap {
		configMap := &corev1.ConfigMap{TypeMeta: coreKind("ConfigMap"), ObjectMeta: r.meta(), Immutable: r.immutable()}
		if r.group.Content == scenarios.ContentBinary {
			configMap.BinaryData = r.payload()
			return configMap
		}
		configMap.Data = map[string]string{}
		for key, value := range r.payload() {
			configMap.Data[key] = string(value)
		}
		return configMap
	})
}

// Claims yields the claims that pods refer to.
func (b *Builder) Claims() iter.Seq[*corev1.PersistentVolumeClaim] {
	return build(b.referents(scenarios.Claims), func(r referent) *corev1.PersistentVolumeClaim {
		spec := b.claimSpec(r.shared)
		if !b.site.Provisioned {
			spec.VolumeName = r.volumeName()
		}
		kind := coreKind("PersistentVolumeClaim")
		return &corev1.PersistentVolumeClaim{TypeMeta: kind, ObjectMeta: r.meta(), Spec: spec}
	})
}

// Volumes yields a volume reserved for each claim, unless they are provisioned.
func (b *Builder) Volumes() iter.Seq[*corev1.PersistentVolume] {
	if b.site.Provisioned {
		return func(func(*corev1.PersistentVolume) bool) {}
	}
	return build(b.referents(scenarios.Claims), func(r referent) *corev1.PersistentVolume {
		claim := b.claimSpec(r.shared)
		return &corev1.PersistentVolume{
			TypeMeta:   coreKind("PersistentVolume"),
			ObjectMeta: metav1.ObjectMeta{Name: r.volumeName()},
			Spec: corev1.PersistentVolumeSpec{
				Capacity:               claim.Resources.Requests,
				AccessModes:            claim.AccessModes,
				ClaimRef:               &corev1.ObjectReference{Namespace: r.namespace, Name: r.name},
				PersistentVolumeSource: b.volumeSource(r),
			},
		}
	})
}

func (b *Builder) volumeSource(r referent) corev1.PersistentVolumeSource {
	if r.group.Driver == scenarios.DriverCSI {
		return corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{
			Driver: CSIDriver, VolumeHandle: r.volumeName(),
			// Before 1.20 the kubelet applies an fsGroup only to a volume with a type.
			FSType:           "ext4",
			VolumeAttributes: map[string]string{FilesAttribute: strconv.Itoa(r.group.Files)},
		}}
	}
	return corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{
		Path: path.Join(b.site.VolumeRoot, r.volumeName()),
		Type: new(corev1.HostPathDirectoryOrCreate),
	}}
}

func (b *Builder) claimSpec(shared bool) corev1.PersistentVolumeClaimSpec {
	mode := corev1.ReadWriteOnce
	// Few storage classes offer ReadWriteMany, so ask only where it is needed.
	if shared && len(b.site.Nodes) > 1 {
		mode = corev1.ReadWriteMany
	}
	spec := corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{mode},
		Resources: corev1.VolumeResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
		},
	}
	// An empty class opts out of provisioning; none at all takes the default.
	if !b.site.Provisioned {
		spec.StorageClassName = new("")
	} else if b.site.StorageClass != "" {
		spec.StorageClassName = new(b.site.StorageClass)
	}
	return spec
}

func (r referent) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: r.namespace, Name: r.name}
}

func (r referent) volumeName() string { return r.namespace + "." + r.name }

func (r referent) immutable() *bool { return ifSet(r.group.Immutable) }

// ifSet returns nil for false, so that the field is left out of the manifest.
func ifSet(on bool) *bool {
	if !on {
		return nil
	}
	return new(true)
}

func (g group) keys() []string {
	keys := []string{dataKey}
	for i := 1; i < g.Keys; i++ {
		keys = append(keys, "key-"+strconv.Itoa(i))
	}
	return keys
}

// payload repeats the object's name, so that a file shows where it came from.
func (r referent) payload() map[string][]byte {
	word, keys, values := r.name+" ", r.group.keys(), map[string][]byte{}
	if r.group.Content == scenarios.ContentBinary {
		word = "\xff\x00\r\n" + word
	}
	for i, key := range keys {
		size := (r.group.Bytes() + len(keys) - 1 - i) / len(keys)
		values[key] = bytes.Repeat([]byte(word), size/len(word)+1)[:size]
	}
	return values
}

// build yields an object for each item, on demand.
func build[Item any, T Object](items iter.Seq[Item], object func(Item) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		for item := range items {
			if !yield(object(item)) {
				return
			}
		}
	}
}
