package finding

import (
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
	sigs "sigs.k8s.io/yaml"
)

// A Remedy is something to do, and the limit of its help. In a finding it has only Do and Limit.
type Remedy struct {
	// Name is set for a remedy that `advise` considers. It is a valid folder name.
	Name string `json:"name,omitempty" yaml:"name"`
	// Who can make the change: the owner of the workload, the node, the cluster or the operator.
	Who   string `json:"who,omitempty" yaml:"who"`
	Do    string `json:"do" yaml:"do"`
	Limit string `json:"limit" yaml:"limit"`
	// For is the cause or the phase that it was chosen for.
	For string `json:"for,omitempty" yaml:"-"`
	// Set makes the change in a scenario. It is empty if no scenario can express the change.
	Set Settings `json:"set,omitempty" yaml:"set"`
}

// Settings are values in JSON, by their paths in a scenario.
type Settings map[string]json.RawMessage

// UnmarshalYAML reads values of any type.
func (s *Settings) UnmarshalYAML(n *yaml.Node) error {
	text, err := yaml.Marshal(n)
	if err != nil || sigs.Unmarshal(text, (*map[string]json.RawMessage)(s)) != nil {
		return fmt.Errorf("line %d: `set` must map a scenario's paths to values", n.Line)
	}
	return nil
}
