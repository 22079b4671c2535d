package capture

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/scenarios"
)

// A use is a pod's reference to one object.
type use struct {
	object objectKey
	style
	size int
}

// A style is what objects must have in common to be in one group.
type style struct {
	kind      string
	mount     scenarios.Mount
	subPaths  int
	immutable bool
}

func (s style) compare(other style) int {
	rank := func(s style) int {
		if s.immutable {
			return 2*s.subPaths + 1
		}
		return 2 * s.subPaths
	}
	return cmp.Or(cmp.Compare(s.kind, other.kind), cmp.Compare(other.mount, s.mount), cmp.Compare(rank(s), rank(other)))
}

const tokenFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// addUses lists each object that spec refers to once. The kubelet fetches an
// object once however it is used, so a mount outranks an environment variable.
func (p *pod) addUses(spec *corev1.PodSpec, n *notes) {
	seen := map[objectKey]bool{}
	add := func(kind, name string, mount scenarios.Mount, subPaths int) {
		key := objectKey{kind, p.namespace, name}
		if seen[key] {
			if mount != "" && mount != scenarios.MountEnv {
				n.count("further mounts of an object that the pod mounts already", p.copies)
			}
			return
		}
		seen[key] = true
		p.uses = append(p.uses, use{object: key, style: style{kind: kind, mount: mount, subPaths: subPaths}})
	}

	containers := slices.Concat(spec.InitContainers, spec.Containers)
	subPaths, isToken := map[string]int{}, map[string]bool{}
	for _, c := range containers {
		for _, m := range c.VolumeMounts {
			if m.SubPath != "" || m.SubPathExpr != "" {
				subPaths[m.Name]++
			}
			isToken[m.Name] = isToken[m.Name] || m.MountPath == tokenFolder
		}
	}
	for _, v := range spec.Volumes {
		mount, times := scenarios.MountVolume, 0
		if subPaths[v.Name] > 0 {
			mount = scenarios.MountSubPath
		}
		if subPaths[v.Name] > 1 {
			times = subPaths[v.Name]
		}
		switch {
		case isToken[v.Name] || strings.HasPrefix(v.Name, "kube-api-access-"):
			n.count("service account tokens", p.copies)
		case v.Secret != nil:
			add(kindSecret, v.Secret.SecretName, mount, times)
		case v.ConfigMap != nil:
			add(kindConfigMap, v.ConfigMap.Name, mount, times)
		case v.PersistentVolumeClaim != nil:
			add(kindClaim, v.PersistentVolumeClaim.ClaimName, "", 0)
		case v.Ephemeral != nil:
			p.ownClaims++
		case v.Projected != nil:
			for _, source := range v.Projected.Sources {
				if source.Secret != nil {
					add(kindSecret, source.Secret.Name, scenarios.MountProjected, 0)
				}
				if source.ConfigMap != nil {
					add(kindConfigMap, source.ConfigMap.Name, scenarios.MountProjected, 0)
				}
			}
		default:
			n.count("volumes of other types, such as emptyDir, hostPath and CSI", p.copies)
		}
	}
	for _, c := range containers {
		envSources(c, func(kind, name string) { add(kind, name, scenarios.MountEnv, 0) })
	}
	for _, secret := range spec.ImagePullSecrets {
		add(kindPullSecret, secret.Name, "", 0)
	}
}

func envSources(c corev1.Container, each func(kind, name string)) {
	for _, from := range c.EnvFrom {
		if from.SecretRef != nil {
			each(kindSecret, from.SecretRef.Name)
		}
		if from.ConfigMapRef != nil {
			each(kindConfigMap, from.ConfigMapRef.Name)
		}
	}
	for _, variable := range c.Env {
		from := cmp.Or(variable.ValueFrom, &corev1.EnvVarSource{})
		if from.SecretKeyRef != nil {
			each(kindSecret, from.SecretKeyRef.Name)
		}
		if from.ConfigMapKeyRef != nil {
			each(kindConfigMap, from.ConfigMapKeyRef.Name)
		}
	}
}

const (
	maxObjectSize = 1 << 20
	// A generated object has one key, and Linux limits a process's environment.
	maxEnvSize = 4096
)

// measure gives each use its object's size, which stays 0 if it is not known.
func (in *Input) measure(pods []*pod, n *notes) {
	namespace := in.index().namespace
	inEnv := map[objectKey]bool{}
	for _, p := range pods {
		for _, u := range p.uses {
			inEnv[u.object] = inEnv[u.object] || u.mount == scenarios.MountEnv
		}
	}
	counted := map[objectKey]bool{}
	for _, p := range pods {
		for i := range p.uses {
			u := &p.uses[i]
			known, ok := in.payloads[u.object]
			if !ok && u.object.namespace == namespace {
				known, ok = in.payloads[objectKey{u.kind, "", u.object.name}]
			}
			switch {
			case ok && inEnv[u.object] && known.size > maxEnvSize:
				n.add("the full size of objects used as environment variables: it is at most 4096 here")
				u.size, u.immutable = maxEnvSize, known.immutable
			case ok:
				u.size, u.immutable = min(max(known.size, 1), maxObjectSize), known.immutable
			case counted[u.object]:
			case u.kind == kindSecret:
				n.count("size, immutability and existence of secrets that were not read", 1)
			case u.kind == kindConfigMap:
				n.count("size, immutability and existence of ConfigMaps that were not found", 1)
			}
			counted[u.object] = true
		}
	}
}
