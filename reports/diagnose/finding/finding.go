// Package finding holds what a diagnosis says, for those who make one and those
// who draw it. Its strings hold names and messages from a cluster, so whoever
// prints them must escape them.
package finding

import (
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
	sigs "sigs.k8s.io/yaml"
)

// A Cause is the stable name of a reason why pods wait.
type Cause string

// Unknown is for evidence that fits no cause, or several.
const Unknown Cause = "unknown"

// A Finding is one cause and the case for it.
type Finding struct {
	Cause Cause `json:"cause"`
	// Component is where to look. It is empty if the evidence does not say.
	Component string `json:"component,omitempty"`
	// Node is set when the cause lies on one node, and its name is known.
	Node string `json:"node,omitempty"`
	// Variant and Rounds are set for a run, and list the trials that show the cause.
	Variant string `json:"variant,omitempty"`
	Rounds  []int  `json:"rounds,omitempty"`
	// Summary is one plain sentence.
	Summary string `json:"summary"`
	// LastSeen is when the evidence last shows it, as exactly as the input tells.
	LastSeen string `json:"lastSeen,omitempty"`
	// Estimate marks a finding that was calculated, as nothing could be measured.
	Estimate bool `json:"estimate,omitempty"`
	// Evidence holds the figures, a sentence each, and Lines quotes logs and events.
	Evidence []string    `json:"evidence"`
	Lines    []string    `json:"lines,omitempty"`
	RuledOut []Exclusion `json:"ruledOut,omitempty"`
	Remedies []Remedy    `json:"remedies,omitempty"`
	// Check is a shell command with which to see the same by hand.
	Check string `json:"check,omitempty"`
	// Repeat is a command that provokes the same cause on a local cluster.
	Repeat string `json:"repeat,omitempty"`
	// Next says what to collect in order to learn more.
	Next []string `json:"next,omitempty"`
	// Names are the pods, namespaces and other objects that the finding mentions.
	Names []string `json:"names,omitempty"`
	// Weight is about how many seconds of one pod's wait the cause accounts for.
	// Of several trials that show a cause, the one with the most is the worst.
	Weight float64 `json:"-"`
	// Harm adds up the seconds that its pods lost, and ranks it.
	Harm float64 `json:"-"`
	// Rule is the name of the rule file that gave the finding.
	Rule string `json:"-"`
	// Shape sizes the scenario that repeats the finding.
	Shape Shape `json:"-"`
}

// A Past is a cause whose messages have ended, or whose pods are gone.
type Past struct {
	Cause    Cause  `json:"cause"`
	LastSeen string `json:"lastSeen,omitempty"`
}

// A Shape is the releases and counts that the input shows. Each is zero when unknown.
type Shape struct {
	Kubernetes, Containerd string
	// Nodes and Pods count those that the finding affects.
	Nodes, Pods int
	// Secrets and Claims count those of one pod. A ConfigMap counts as a secret.
	Secrets, Claims int
}

// An Exclusion is a cause that the evidence contradicts.
type Exclusion struct {
	Cause Cause  `json:"cause"`
	Why   string `json:"why"`
}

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

// A Lead is a public bug that the messages and a version in the input fit. It
// is no measured cause. It holds nothing of the input but that version.
type Lead struct {
	Title string `json:"title"`
	Link  string `json:"link"`
	// Affects names the releases that have the bug, and Version the one in the input.
	Affects string `json:"affects"`
	Version string `json:"version"`
	// Scenario is the built-in scenario that repeats it, if there is one.
	Scenario string `json:"scenario,omitempty"`
}
