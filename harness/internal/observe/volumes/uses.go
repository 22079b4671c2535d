package volumes

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios/manifests"
)

// A use is the way in which a pod reads an object.
type use struct {
	// file is the object's path on the node. An environment variable has none.
	file  string
	never results.Never
}

// usesOf returns one use of each object that a pod's containers can read. It prefers
// a use that has a file, and whose file gets updates.
func usesOf(pod observe.Live) map[results.Object]use {
	uses := map[results.Object]use{}
	add := func(kind, name string, u use) {
		object := results.Object{Kind: kind, Namespace: pod.Namespace, Name: name}
		if old, known := uses[object]; !known || old.never != "" && u.file != "" {
			uses[object] = u
		}
	}
	// Only mounted volumes are here, as the kubelet sets up no others.
	mounted := map[string]results.Never{}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, m := range c.VolumeMounts {
			if _, known := mounted[m.Name]; m.SubPath+m.SubPathExpr == "" {
				mounted[m.Name] = ""
			} else if !known {
				mounted[m.Name] = results.NeverSubPath
			}
		}
	}
	for _, u := range manifests.EnvUses(pod.Spec) {
		add(u.Kind, u.Name, use{never: results.NeverEnv})
	}
	for _, v := range pod.Spec.Volumes {
		never, ok := mounted[v.Name]
		if !ok {
			continue
		}
		if csi := v.CSI; csi != nil && (csi.NodePublishSecretRef != nil || csi.Driver == manifests.CSIDriver) {
			secret := csi.VolumeAttributes[manifests.SecretAttribute]
			if csi.NodePublishSecretRef != nil {
				secret = csi.NodePublishSecretRef.Name
			}
			add(manifests.Secret, secret, use{place(pod, "csi", v.Name, "mount", Key), results.NeverCSI})
		}
		for _, u := range manifests.VolumeUses(v) {
			plugin := strings.ToLower(u.Kind)
			if v.Projected != nil {
				plugin = "projected"
			}
			if file, ok := fileOf(u.Items); ok {
				add(u.Kind, u.Name, use{place(pod, plugin, v.Name, file), never})
			}
		}
	}
	return uses
}

// place returns the path at which a kubelet keeps a file of a pod's volume.
func place(pod observe.Live, plugin string, file ...string) string {
	return path.Join("var/lib/kubelet/pods", string(pod.UID), "volumes", "kubernetes.io~"+plugin, path.Join(file...))
}

// fileOf returns the name that a volume gives to Key, unless it leaves that out.
func fileOf(items []corev1.KeyToPath) (string, bool) {
	if i := slices.IndexFunc(items, func(item corev1.KeyToPath) bool { return item.Key == Key }); i >= 0 {
		return items[i].Path, true
	}
	return Key, len(items) == 0
}
