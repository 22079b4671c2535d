package kindconfigs

import (
	"bytes"
	"errors"
	"fmt"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/scenarios"
)

// Plain returns a file for `kind create cluster --config` that comes as close to
// c as kind can by itself. Comments at its top say what remains to be done. It
// reads no file, so c may come from a stranger. nodeImage is release.NodeImage.
func Plain(c scenarios.Cluster, nodeImage func(*version.Version) (string, *version.Version)) ([]byte, error) {
	var out bytes.Buffer
	out.WriteString("# kind create cluster --config THIS-FILE\n")
	if !isBuiltIn(c.KindConfig) {
		fmt.Fprintf(&out, "# The scenario began from its own kind file, %q, which is not included.\n", c.KindConfig)
		c.KindConfig = ""
	}
	config, err := Config(c, nil)
	if err != nil {
		return nil, err
	}

	if wanted, err := version.ParseGeneric(string(c.Kubernetes)); err == nil {
		image, holds := nodeImage(wanted)
		for i := range config.Nodes {
			config.Nodes[i].Image = image
		}
		if len(wanted.Components()) > 2 && !wanted.EqualTo(holds) {
			fmt.Fprintf(&out, "# The image holds Kubernetes %s. For %s itself, run `kind build node-image v%[2]s`\n"+
				"# and add `--image kindest/node:latest`.\n", holds, wanted)
		}
	} else if c.Kubernetes != "" {
		fmt.Fprintf(&out, "# The scenario's Kubernetes is %q. Add `--image` with a node image built from it.\n",
			c.Kubernetes)
	}
	if c.KubeletVersion() != c.Kubernetes {
		fmt.Fprintf(&out, "# The scenario's kubelet is %q. Put it at /usr/bin/kubelet on each node.\n", c.Kubelet)
	}
	if c.Containerd != "" {
		fmt.Fprintf(&out, "# The scenario's containerd is %q. Put it in /usr/local/bin on each node.\n", c.Containerd)
	}

	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(config), encoder.Close())
	return out.Bytes(), err
}
