package manifests

import corev1 "k8s.io/api/core/v1"

// The kinds of object that a Use names.
const (
	Secret    = "Secret"
	ConfigMap = "ConfigMap"
)

// A Use is any pod's reference to a secret or ConfigMap in its own namespace.
type Use struct {
	Kind, Name string
	// Items are the keys that a volume selects. None means all.
	Items    []corev1.KeyToPath
	Optional *bool
}

// Containers points at each of a pod's containers, init containers first.
func Containers(pod *corev1.PodSpec) (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// VolumeUses lists the objects whose content the kubelet writes into a volume.
func VolumeUses(v corev1.Volume) []Use {
	var uses []Use
	switch {
	case v.Secret != nil:
		uses = append(uses, Use{Secret, v.Secret.SecretName, v.Secret.Items, v.Secret.Optional})
	case v.ConfigMap != nil:
		uses = append(uses, Use{ConfigMap, v.ConfigMap.Name, v.ConfigMap.Items, v.ConfigMap.Optional})
	case v.Projected != nil:
		for _, source := range v.Projected.Sources {
			if s := source.Secret; s != nil {
				uses = append(uses, Use{Secret, s.Name, s.Items, s.Optional})
			} else if c := source.ConfigMap; c != nil {
				uses = append(uses, Use{ConfigMap, c.Name, c.Items, c.Optional})
			}
		}
	}
	return uses
}

// EnvUses lists the objects that the environment variables of a pod's containers come from.
func EnvUses(pod *corev1.PodSpec) []Use {
	var uses []Use
	for _, c := range Containers(pod) {
		for _, from := range c.EnvFrom {
			if from.SecretRef != nil {
				uses = append(uses, Use{Secret, from.SecretRef.Name, nil, from.SecretRef.Optional})
			} else if from.ConfigMapRef != nil {
				uses = append(uses, Use{ConfigMap, from.ConfigMapRef.Name, nil, from.ConfigMapRef.Optional})
			}
		}
		for _, variable := range c.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				uses = append(uses, Use{Secret, from.SecretKeyRef.Name, nil, from.SecretKeyRef.Optional})
			} else if from != nil && from.ConfigMapKeyRef != nil {
				uses = append(uses, Use{ConfigMap, from.ConfigMapKeyRef.Name, nil, from.ConfigMapKeyRef.Optional})
			}
		}
	}
	return uses
}
