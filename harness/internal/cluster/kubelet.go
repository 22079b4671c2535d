package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	kubeletv1beta1 "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios"
)

// Merge applies JSON merge patches in turn. Any of them, and base, may be empty.
func Merge(base scenarios.Patch, patches ...scenarios.Patch) (merged scenarios.Patch, err error) {
	merged = base
	for _, patch := range patches {
		if len(merged) == 0 {
			merged = patch
		} else if len(patch) > 0 {
			if merged, err = jsonpatch.MergePatch(merged, patch); err != nil {
				return nil, err
			}
		}
	}
	return merged, nil
}

// KubeletSettings returns the KubeletConfiguration fields that a scenario sets,
// its feature gates included.
func KubeletSettings(c scenarios.Cluster) (scenarios.Patch, error) {
	gates, err := json.Marshal(struct {
		FeatureGates map[string]bool `json:"featureGates,omitempty"`
	}{c.FeatureGates})
	if err != nil {
		return nil, err
	}
	return Merge(gates, c.KubeletConfig)
}

// UnmetSettings describes each wanted KubeletConfiguration field that is not in effect. A kubelet
// silently ignores fields that it does not know.
func UnmetSettings(want, inForce scenarios.Patch) ([]string, error) {
	patched, err := Merge(inForce, want)
	if err != nil {
		return nil, err
	}
	wanted, wantedErr := canonicalFields(patched)
	got, gotErr := canonicalFields(inForce)
	if err := cmp.Or(wantedErr, gotErr); err != nil {
		return nil, err
	}
	var unmet []string
	for _, name := range sets.List(sets.KeySet(wanted).Union(sets.KeySet(got))) {
		if !bytes.Equal(wanted[name], got[name]) {
			unmet = append(unmet, describeUnmet(name, got[name], wanted[name]))
		}
	}
	if len(unmet) > 0 {
		return unmet, nil
	}
	asked := fields.Members(want)
	delete(asked, "apiVersion")
	delete(asked, "kind")
	return unmetUntyped("", asked, wanted, fields.Members(inForce)), nil
}

func describeUnmet(name string, is, asked json.RawMessage) string {
	return fmt.Sprintf("%s is %s, not %s", name, cmp.Or(string(is), "unset"), cmp.Or(string(asked), "unset"))
}

// unmetUntyped compares the fields that the Go type has dropped, at any depth.
// They belong to an older or a newer release than the type.
func unmetUntyped(prefix string, asked, typed, inForce map[string]json.RawMessage) (unmet []string) {
	for _, name := range sets.List(sets.KeySet(asked)) {
		if inner := fields.Members(asked[name]); inner != nil {
			unmet = append(unmet,
				unmetUntyped(prefix+name+".", inner, fields.Members(typed[name]), fields.Members(inForce[name]))...)
		} else if typed[name] == nil && !sameSetting(asked[name], inForce[name]) {
			unmet = append(unmet, describeUnmet(prefix+name, inForce[name], asked[name]))
		}
	}
	return unmet
}

// sameSetting allows for how a kubelet writes values: it leaves out empty ones, and has
// one spelling for each duration and quantity. Null asks for the default, whatever that is.
func sameSetting(asked, is json.RawMessage) bool {
	switch {
	case fields.IsNull(asked):
		return true
	case fields.IsNull(is):
		return slices.Contains([]string{"false", "0", `""`, "[]"}, string(asked))
	}
	return jsonpatch.Equal(asked, is) || sameAs[metav1.Duration](asked, is) || sameAs[resource.Quantity](asked, is)
}

func sameAs[T any](a, b json.RawMessage) bool {
	var left, right T
	return json.Unmarshal(a, &left) == nil && json.Unmarshal(b, &right) == nil &&
		equality.Semantic.DeepEqual(left, right)
}

// canonicalFields goes through the Go type so that 60s and 1m0s compare equal.
func canonicalFields(config scenarios.Patch) (map[string]json.RawMessage, error) {
	var typed kubeletv1beta1.KubeletConfiguration
	if err := json.Unmarshal(config, &typed); err != nil {
		return nil, err
	}
	typed.APIVersion, typed.Kind = "", ""
	return fields.Members(&typed), nil
}
