package kindconfigs

import (
	"cmp"
	"fmt"

	"github.com/pelletier/go-toml/v2"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/scenarios"
)

// addPatches appends the scenario's settings, so that they win over the file's.
//
// The kubeadm patches have no apiVersion, because kind would silently drop them on a release
// that uses another one. Without it, kind also converts their maps to the lists of v1beta4.
func addPatches(config *v1alpha4.Cluster, c scenarios.Cluster) (err error) {
	add := func(kind string, fields document) {
		delete(fields, "apiVersion")
		fields["kind"] = kind
		text, marshalErr := yaml.Marshal(fields)
		config.KubeadmConfigPatches, err = append(config.KubeadmConfigPatches, string(text)), cmp.Or(err, marshalErr)
	}
	if len(c.APIServerFlags) > 0 {
		add("ClusterConfiguration", document{"apiServer": document{"extraArgs": c.APIServerFlags}})
	}
	if len(c.KubeletFlags) > 0 {
		add("InitConfiguration", document{"nodeRegistration": document{"kubeletExtraArgs": c.KubeletFlags}})
		add("JoinConfiguration", document{"nodeRegistration": document{"kubeletExtraArgs": c.KubeletFlags}})
	}
	if len(c.KubeletConfig) > 0 {
		fields, err := decode(c.KubeletConfig)
		if err != nil {
			return fmt.Errorf("cluster.kubeletConfig: %w", err)
		}
		add("KubeletConfiguration", fields)
	}
	if len(c.ContainerdConfig) > 0 {
		text, err := TOML(c.ContainerdConfig)
		if err != nil {
			return fmt.Errorf("cluster.containerdConfig: %w", err)
		}
		config.ContainerdConfigPatches = append(config.ContainerdConfigPatches, string(text))
	}
	return err
}

// TOML writes containerd's settings as containerd reads them.
func TOML(settings scenarios.Patch) ([]byte, error) {
	fields, err := decode(settings)
	if err != nil {
		return nil, err
	}
	return toml.Marshal(fields)
}

// A document is another program's configuration, of which any part may be set.
type document = map[string]any

// decode keeps integers as integers. The standard decoder makes them floats, which TOML writes differently.
func decode(patch scenarios.Patch) (fields document, err error) {
	if err = json.Unmarshal(patch, &fields); fields == nil {
		fields = document{}
	}
	return fields, err
}
