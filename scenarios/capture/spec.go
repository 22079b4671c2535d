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

// A spec is all that is kept of a pod's, which takes many times the room.
type spec struct {
	references []reference
	// ownClaims counts claims that are made for each pod.
	ownClaims int
	shape     shape
	images    []string
	node      string
	account   string
	// automount is nil if the service account decides.
	automount *bool
	// tokens counts the volumes with a service account's token, the usual one too.
	tokens     int
	usualToken bool
	// dropped holds a note for each thing of a pod that is left out.
	dropped []string
}

// A reference names an object in the pod's own namespace.
type reference struct {
	name string
	style
}

const tokenFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// specOf lists each object that a pod refers to once. The kubelet fetches an
// object once however it is used, so a mount outranks an environment variable.
func specOf(pod *corev1.PodSpec) spec {
	s := spec{node: pod.NodeName, account: cmp.Or(pod.ServiceAccountName, pod.DeprecatedServiceAccount, "default"),
		automount: pod.AutomountServiceAccountToken}
	s.shape, s.dropped = shapeOf(pod)
	seen := map[objectKey]bool{}
	add := func(kind, name string, mount scenarios.Mount, subPaths int) {
		if key := (objectKey{kind: kind, name: name}); !seen[key] {
			seen[key] = true
			s.references = append(s.references, reference{name, style{kind: kind, mount: mount, subPaths: subPaths}})
		} else if mount != "" && mount != scenarios.MountEnv {
			s.dropped = append(s.dropped, "further mounts of an object that the pod mounts already")
		}
	}

	subPaths, isToken := map[string]int{}, map[string]bool{}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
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
	for _, v := range pod.Volumes {
		if isToken[v.Name] || strings.HasPrefix(v.Name, "kube-api-access-") {
			s.tokens, s.usualToken = s.tokens+1, true
		} else {
			s.addVolume(v, subPaths[v.Name], add)
		}
	}
	for _, u := range manifests.EnvUses(pod) {
		add(u.Kind, u.Name, scenarios.MountEnv, 0)
	}
	for _, secret := range pod.ImagePullSecrets {
		add(kindPullSecret, secret.Name, "", 0)
	}
	s.references = slices.Clone(s.references) // Without the room that append left.
	return s
}

func (s *spec) addVolume(v corev1.Volume, subPaths int, add func(kind, name string, mount scenarios.Mount, subPaths int)) {
	mount := scenarios.MountSubPath
	switch {
	case v.Projected != nil:
		mount, subPaths = scenarios.MountProjected, 0
	case subPaths == 0:
		mount = scenarios.MountVolume
	case subPaths == 1:
		subPaths = 0 // A scenario's way to say once.
	}
	uses := manifests.VolumeUses(v)
	for _, u := range uses {
		add(u.Kind, u.Name, mount, subPaths)
	}
	switch {
	case v.PersistentVolumeClaim != nil:
		add(kindClaim, v.PersistentVolumeClaim.ClaimName, "", 0)
	case v.Ephemeral != nil:
		s.ownClaims++
	case v.CSI != nil:
		// What the driver is asked for stands for the secret that it serves.
		add(kindSecret, fmt.Sprint("/", v.Name, v.CSI.Driver, v.CSI.VolumeAttributes, v.CSI.NodePublishSecretRef),
			scenarios.MountCSI, 0)
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if source.ServiceAccountToken != nil {
				s.tokens++
			} else if source.Secret == nil && source.ConfigMap == nil {
				s.dropped = append(s.dropped, "projected sources of other types, such as the downward API")
			}
		}
	case len(uses) == 0:
		s.dropped = append(s.dropped, "volumes of other types, such as emptyDir and hostPath")
	}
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
