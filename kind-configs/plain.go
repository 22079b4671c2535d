package kindconfigs

import (
	"bytes"
	"errors"
	"io/fs"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/scenarios"
)

// Plain returns a file for `kind create cluster --config`, with the stock image of c's minor release.
// It reads no file, so c may come from a stranger. nodeImage is release.NodeImage.
func Plain(c scenarios.Cluster, nodeImage func(*version.Version) (string, *version.Version)) ([]byte, error) {
	config, err := Config(c, func(string) (fs.File, error) { return nil, fs.ErrNotExist })
	if err != nil {
		return nil, err
	}
	if wanted, err := version.ParseGeneric(string(c.Kubernetes)); err == nil {
		for i := range config.Nodes {
			config.Nodes[i].Image, _ = nodeImage(wanted)
		}
	}
	out := bytes.NewBufferString("# repro.sh adds the exact releases that plan.txt names.\n")
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(config), encoder.Close())
	return out.Bytes(), err
}
