package kindconfigs

import (
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/scenarios"
)

// A kubeadmPatch is the part of kubeadm's configuration that carries flags.
// Patches have no apiVersion: with one, kind would silently drop them on
// releases that use another. Without, it also turns maps into v1beta4's lists.
type kubeadmPatch struct {
	Kind      string `json:"kind"`
	APIServer struct {
		ExtraArgs scenarios.Flags `json:"extraArgs"`
	} `json:"apiServer,omitzero"`
	NodeRegistration struct {
		KubeletExtraArgs scenarios.Flags `json:"kubeletExtraArgs"`
	} `json:"nodeRegistration,omitzero"`
}

// addPatches appends the scenario's settings, so that they win over the file's.
func addPatches(config *v1alpha4.Cluster, c scenarios.Cluster) error {
	var patches []kubeadmPatch
	if len(c.APIServerFlags) > 0 {
		patch := kubeadmPatch{Kind: "ClusterConfiguration"}
		patch.APIServer.ExtraArgs = c.APIServerFlags
		patches = append(patches, patch)
	}
	if len(c.KubeletFlags) > 0 {
		for _, kind := range []string{"InitConfiguration", "JoinConfiguration"} {
			patch := kubeadmPatch{Kind: kind}
			patch.NodeRegistration.KubeletExtraArgs = c.KubeletFlags
			patches = append(patches, patch)
		}
	}
	for _, patch := range patches {
		text, err := yaml.Marshal(patch)
		if err != nil {
			return err
		}
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, string(text))
	}

	if len(c.KubeletConfig) > 0 {
		text, err := convert(c.KubeletConfig, yaml.Marshal, func(fields document) {
			delete(fields, "apiVersion")
			fields["kind"] = "KubeletConfiguration"
		})
		if err != nil {
			return fmt.Errorf("cluster.kubeletConfig: %w", err)
		}
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, text)
	}
	if len(c.ContainerdConfig) > 0 {
		text, err := convert(c.ContainerdConfig, toml.Marshal, func(document) {})
		if err != nil {
			return fmt.Errorf("cluster.containerdConfig: %w", err)
		}
		config.ContainerdConfigPatches = append(config.ContainerdConfigPatches, text)
	}
	return nil
}

// A document is another program's configuration, of which any part may be set.
type document = map[string]any

func convert(patch scenarios.Patch, marshal func(any) ([]byte, error), edit func(document)) (string, error) {
	var fields document
	// Unlike the standard decoder this keeps integers, which TOML tells from floats.
	if err := json.Unmarshal(patch, &fields); err != nil {
		return "", err
	}
	if fields == nil {
		fields = document{}
	}
	edit(fields)
	text, err := marshal(fields)
	return string(text), err
}
