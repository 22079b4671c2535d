package scenarios

import (
	"encoding/json"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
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
			err = errors.New("the patch cannot be merged: give each list item a plain name")
		}
	}()
	original, err := json.Marshal(t)
	if err != nil {
		return patched, err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, b.PodTemplate, t)
	if err != nil {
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
