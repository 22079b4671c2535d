package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/mergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	strictjson "sigs.k8s.io/json"
)

// MainContainer names the container of a generated pod.
const MainContainer = "main"

// PatchTemplate returns t with the batch's PodTemplate merged over it. A field
// that a pod does not have is an error, as the API server would drop it silently.
func (b *Batch) PatchTemplate(t corev1.PodTemplateSpec) (patched corev1.PodTemplateSpec, err error) {
	if len(b.PodTemplate) == 0 {
		return t, nil
	}
	defer func() {
		// strategicpatch panics on a merge key that is not a scalar.
		if recover() != nil {
			err = errors.New("it cannot be merged; the name of each list item must be a string")
		}
	}()
	original, err := json.Marshal(t)
	if err != nil {
		return patched, err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, b.PodTemplate, t)
	if errors.Is(err, mergepatch.ErrBadJSONDoc) {
		return patched, errors.New("must be a mapping, such as {spec: {restartPolicy: Never}}")
	} else if err != nil {
		return patched, err
	}
	unknown, err := strictjson.UnmarshalStrict(merged, &patched)
	if err != nil {
		return patched, err
	}
	if len(unknown) > 0 {
		return patched, errors.New(strings.ReplaceAll(errors.Join(unknown...).Error(), "\n", ", "))
	}
	err = restoreRepeats(&patched.Spec, b.PodTemplate)
	return patched, err
}

// patchedSpec returns what the batch's PodTemplate makes of a plain pod.
func (b *Batch) patchedSpec() (corev1.PodSpec, error) {
	plain := corev1.PodSpec{Containers: []corev1.Container{{Name: MainContainer}}}
	t, err := b.PatchTemplate(corev1.PodTemplateSpec{Spec: plain})
	return t.Spec, err
}

// restoreRepeats puts back the list items that the patch repeats. A strategic merge
// joins items with the same key if the generated template has that list too. But
// repeats can be the bug: a pod that names one pull secret 545 times starts slowly.
// The API server then accepts or refuses the list as it was written.
//
// The lists here are those that package manifests fills before the patch.
func restoreRepeats(spec *corev1.PodSpec, patch Patch) error {
	var written struct {
		Spec struct {
			ImagePullSecrets patchList[corev1.LocalObjectReference]     `json:"imagePullSecrets"`
			Constraints      patchList[corev1.TopologySpreadConstraint] `json:"topologySpreadConstraints"`
			Volumes          patchList[corev1.Volume]                   `json:"volumes"`
			Containers       patchList[struct {
				Name         string                        `json:"name"`
				Env          patchList[corev1.EnvVar]      `json:"env"`
				VolumeMounts patchList[corev1.VolumeMount] `json:"volumeMounts"`
			}] `json:"containers"`
		} `json:"spec"`
	}
	if err := strictjson.UnmarshalCaseSensitivePreserveInts(patch, &written); err != nil {
		return err
	}
	w := written.Spec
	w.ImagePullSecrets.restore(&spec.ImagePullSecrets, func(r corev1.LocalObjectReference) string { return r.Name })
	w.Constraints.restore(&spec.TopologySpreadConstraints, func(c corev1.TopologySpreadConstraint) string {
		return c.TopologyKey
	})
	w.Volumes.restore(&spec.Volumes, func(v corev1.Volume) string { return v.Name })
	seen := map[string]bool{}
	for _, c := range w.Containers {
		if seen[c.Name] {
			return fmt.Errorf("container %q is listed twice: join the two entries, or rename one", c.Name)
		}
		seen[c.Name] = true
		if i := slices.IndexFunc(spec.Containers, func(m corev1.Container) bool { return m.Name == c.Name }); i >= 0 {
			c.Env.restore(&spec.Containers[i].Env, func(v corev1.EnvVar) string { return v.Name })
			c.VolumeMounts.restore(&spec.Containers[i].VolumeMounts, func(m corev1.VolumeMount) string {
				return m.MountPath
			})
		}
	}
	return nil
}

// A patchList holds the items of a list in a patch, without its directives.
type patchList[T any] []T

func (l *patchList[T]) UnmarshalJSON(data []byte) error {
	var items []T
	var directives []struct {
		Patch string `json:"$patch"`
	}
	if err := json.Unmarshal(data, &directives); err != nil {
		return err
	}
	if err := json.Unmarshal(data, &items); err != nil {
		return err
	}
	for i, item := range items {
		if directives[i].Patch == "" {
			*l = append(*l, item)
		}
	}
	return nil
}

// restore rewrites a merged list that has lost repeats. The items that are not in l
// come first, and then the items of l, in their order.
func (l patchList[T]) restore(merged *[]T, key func(T) string) {
	written, kept := map[string]int{}, map[string][]T{}
	for _, item := range l {
		written[key(item)]++
	}
	if len(written) == len(l) {
		return
	}
	var items []T
	for _, item := range *merged {
		if k := key(item); written[k] == 0 {
			items = append(items, item)
		} else {
			kept[k] = append(kept[k], item)
		}
	}
	for _, item := range l {
		if k := key(item); written[k] == 1 {
			items = append(items, kept[k]...)
		} else {
			items = append(items, item)
		}
	}
	*merged = items
}
