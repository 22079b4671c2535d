// Package kindconfigs holds kind cluster files, which plain kind accepts too,
// and applies a scenario's settings to them.
package kindconfigs

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/podstall/podstall/internal/textfile"
	"github.com/podstall/podstall/scenarios"
)

//go:embed *.yaml
var builtIn embed.FS

const maxFileSize = 1 << 20

// Config returns the kind cluster that c describes: its kindConfig with the
// other settings applied. A kindConfig that is not built in is a file, read
// through open.
func Config(c scenarios.Cluster, open func(path string) (fs.File, error)) (*v1alpha4.Cluster, error) {
	config, err := load(c.KindConfig, open)
	if err == nil {
		err = addWorkers(config, c.Nodes)
	}
	if err != nil {
		return nil, fmt.Errorf("cluster.kindConfig %s: %w", c.KindConfig, err)
	}
	if config.FeatureGates == nil && len(c.FeatureGates) > 0 {
		config.FeatureGates = map[string]bool{}
	}
	maps.Copy(config.FeatureGates, c.FeatureGates)
	return config, addPatches(config, c)
}

// IsBuiltIn reports whether a kindConfig is one of this package's, and not a user's file.
func IsBuiltIn(name string) bool {
	_, err := fs.Stat(builtIn, name+".yaml")
	return name == "" || err == nil
}

func load(name string, open func(string) (fs.File, error)) (*v1alpha4.Cluster, error) {
	if IsBuiltIn(name) {
		name, open = cmp.Or(name, "one-node")+".yaml", builtIn.Open
	}
	file, err := open(name)
	if errors.Is(err, fs.ErrNotExist) {
		files, _ := fs.Glob(builtIn, "*.yaml") // fails only on a bad pattern
		names := strings.ReplaceAll(strings.Join(files, ", "), ".yaml", "")
		return nil, fmt.Errorf("there is no such file; the built-in configs are %s", names)
	} else if err != nil {
		return nil, err
	}
	data, err := textfile.Read(file, maxFileSize)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, err
	}
	return parse(data)
}

// parse is as strict as kind's own decoder, which is internal to kind.
func parse(data []byte) (*v1alpha4.Cluster, error) {
	var config v1alpha4.Cluster
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w%s", err, textfile.ExplainYAML(data))
	}
	if config.Kind != "Cluster" || config.APIVersion != "kind.x-k8s.io/v1alpha4" {
		return nil, errors.New("a kind cluster file must have kind: Cluster and apiVersion: kind.x-k8s.io/v1alpha4")
	}
	if len(config.Nodes) == 0 {
		config.Nodes = []v1alpha4.Node{{}}
	}
	controlPlanes := 0
	for i := range config.Nodes {
		switch node := &config.Nodes[i]; node.Role {
		case "", v1alpha4.ControlPlaneRole:
			node.Role = v1alpha4.ControlPlaneRole
			controlPlanes++
		case v1alpha4.WorkerRole:
		default:
			return nil, fmt.Errorf("node %d has the role %q; use control-plane or worker", i+1, node.Role)
		}
	}
	if controlPlanes != 1 {
		return nil, fmt.Errorf("has %d control-plane nodes; give it exactly one", controlPlanes)
	}
	return &config, nil
}

// addWorkers gives the cluster that many nodes for pods. If there are several, they are all
// workers, so that no kubelet under test also has to run the control plane's pods.
func addWorkers(config *v1alpha4.Cluster, nodes int) error {
	workers := len(config.Nodes) - 1
	switch {
	case nodes <= 1 || nodes == workers:
	case workers > 0:
		return fmt.Errorf("has %d workers, but cluster.nodes is %d; make them equal, or remove one", workers, nodes)
	default:
		for range nodes {
			config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole})
		}
	}
	return nil
}

// Plain returns a file for `kind create cluster --config`, with the stock image of c's minor release.
// It reads no file, so c may be untrusted. nodeImage is release.NodeImage.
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
