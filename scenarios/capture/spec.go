package capture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// A spec is the part of a PodSpec that a capture needs. A whole PodSpec takes many times the memory.
type spec struct {
	references []reference
	// ownClaims counts claims that are made for each pod.
	ownClaims int
	shape     string
	gates     int
	fsGroup   bool
	images    []string
	node      string
	account   string
	// automount is nil if the service account decides.
	automount *bool
	// tokens counts the volumes with a service account's token, including the default one.
	tokens     int
	usualToken bool
	// dropped holds a note for each part of the pod that is left out.
	dropped []string
}

// A reference names an object in the pod's own namespace.
type reference struct {
	name string
	style
}

const tokenFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// specOf lists each object that a pod refers to once. The kubelet fetches an
// object once however it is used, so a mount is kept in preference to an environment variable.
func specOf(pod *corev1.PodSpec) spec {
	s := spec{node: pod.NodeName, account: cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default"),
		automount: pod.AutomountServiceAccountToken, gates: len(pod.ReadinessGates),
		fsGroup: pod.SecurityContext != nil && pod.SecurityContext.FSGroup != nil}
	subPaths, isToken := map[string]int{}, map[string]bool{}
	for _, c := range manifests.Containers(pod) {
		if !slices.Contains(s.images, c.Image) {
			s.images = append(s.images, c.Image)
		}
		for _, m := range c.VolumeMounts {
			if m.SubPath != "" || m.SubPathExpr != "" {
				subPaths[m.Name]++
			}
			isToken[m.Name] = isToken[m.Name] || m.MountPath == tokenFolder
		}
	}
	rest := *pod
	rest.Volumes = slices.DeleteFunc(slices.Clone(pod.Volumes), func(v corev1.Volume) bool {
		return isToken[v.Name] || strings.HasPrefix(v.Name, "kube-api-access-")
	})
	s.tokens = len(pod.Volumes) - len(rest.Volumes)
	s.usualToken = s.tokens > 0
	s.shape, s.dropped = shapeOf(&rest)

	var all []reference
	for _, v := range rest.Volumes {
		all = append(all, s.referencesOf(v, subPaths[v.Name])...)
	}
	all = append(all, asStyled(manifests.EnvUses(pod), scenarios.MountEnv, 0)...)
	for _, secret := range pod.ImagePullSecrets {
		all = append(all, reference{secret.Name, style{kind: kindPullSecret}})
	}
	seen := map[objectKey]bool{}
	// The clone frees the spare capacity that append left.
	s.references = slices.Clone(slices.DeleteFunc(all, func(r reference) bool {
		key := objectKey{kind: r.kind, name: r.name}
		again := seen[key]
		if seen[key] = true; again && r.mount != "" && r.mount != scenarios.MountEnv {
			s.dropped = append(s.dropped, "further mounts of an object that the pod mounts already")
		}
		return again
	}))
	return s
}

func (s *spec) referencesOf(v corev1.Volume, subPaths int) []reference {
	mount := scenarios.MountSubPath
	switch {
	case v.PersistentVolumeClaim != nil:
		return []reference{{v.PersistentVolumeClaim.ClaimName, style{kind: kindClaim}}}
	case v.Ephemeral != nil:
		s.ownClaims++
	case v.CSI != nil:
		// The volume names no secret, so its settings identify the secret that the driver serves.
		name := fmt.Sprint("/", v.Name, v.CSI.Driver, v.CSI.VolumeAttributes, v.CSI.NodePublishSecretRef)
		return []reference{{name, style{kind: kindSecret, mount: scenarios.MountCSI}}}
	case v.Projected != nil:
		mount, subPaths = scenarios.MountProjected, 0
		for _, source := range v.Projected.Sources {
			if source.ServiceAccountToken != nil {
				s.tokens++
			}
		}
	case subPaths == 0:
		mount = scenarios.MountVolume
	case subPaths == 1:
		subPaths = 0 // In a scenario, 0 means once.
	}
	return asStyled(manifests.VolumeUses(v), mount, subPaths)
}

func asStyled(uses []manifests.Use, mount scenarios.Mount, subPaths int) []reference {
	references := make([]reference, len(uses))
	for i, u := range uses {
		references[i] = reference{u.Name,
			style{kind: u.Kind, mount: mount, subPaths: subPaths, optional: isTrue(u.Optional)}}
	}
	return references
}

// An account is what a service account adds to its pods.
type account struct {
	pullSecrets []corev1.LocalObjectReference
	automount   *bool
}

// admit returns the spec as the API server would store it.
func (s spec) admit(a account) spec {
	if !s.usualToken && *cmp.Or(s.automount, a.automount, new(true)) {
		s.tokens++
	}
	if !slices.ContainsFunc(s.references, func(r reference) bool { return r.kind == kindPullSecret }) {
		for _, secret := range a.pullSecrets {
			if r := (reference{secret.Name, style{kind: kindPullSecret}}); !slices.Contains(s.references, r) {
				s.references = append(slices.Clip(s.references), r)
			}
		}
	}
	return s
}
