package cluster

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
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

// UnmetSettings describes each of the wanted KubeletConfiguration fields that
// is not in force. A kubelet ignores fields that it does not know, so nothing
// else would tell.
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
			is, asked := cmp.Or(string(got[name]), "unset"), cmp.Or(string(wanted[name]), "unset")
			unmet = append(unmet, fmt.Sprintf("%s is %s, not %s", name, is, asked))
		}
	}
	return unmet, nil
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
