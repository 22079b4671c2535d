// Package rule reads rule files and finds their messages in text. A rule is all
// that is data about one cause: its patterns, what it outranks, its wording, its
// remedies and its examples. docs/reference/rules.md describes the format.
package rule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/finding"
)

// Two values of a rule's cause are no cause.
const (
	// Symptom is for messages that show a delay and not its reason.
	Symptom = finding.Unknown
	// Harmless is for messages that look alarming and mean nothing.
	Harmless finding.Cause = "none"
)

// A Rule is one file.
type Rule struct {
	// Name is the file's, and the default for Cause.
	Name  string        `yaml:"-"`
	Cause finding.Cause `yaml:"cause"`
	// When is the row in the table of causes.
	When  string `yaml:"when"`
	Stage Stage  `yaml:"stage"`
	Scope Scope  `yaml:"scope"`
	// Recurs is how long an event still counts after its pod has been seen beyond the stage.
	Recurs time.Duration `yaml:"recurs"`
	// Outranks names the rules that give way to this one.
	Outranks []string  `yaml:"outranks"`
	Messages []Message `yaml:"messages"`

	Wording  `yaml:",inline"`
	RulesOut []finding.Exclusion `yaml:"rulesOut"`
	Next     []Request           `yaml:"next"`
	Variants []Variant           `yaml:"variants"`
	// Sentences are templates for an analyzer's figures, by name.
	Sentences map[string]string `yaml:"sentences"`
	// Phases are those for which the remedies are worth a try when they are the
	// longest, though no cause is found.
	Phases   []string  `yaml:"phases"`
	Bugs     []Bug     `yaml:"bugs"`
	Examples []Example `yaml:"examples"`

	// below holds all that it outranks, directly or not.
	below  map[*Rule]bool
	file   string
	source []byte
}

// IsCause tells a cause from a symptom and from noise.
func (r *Rule) IsCause() bool { return r.Cause != Symptom && r.Cause != Harmless }

// Beats reports whether other gives way to r, by their ranks or as a symptom
// does to a cause.
func (r *Rule) Beats(other *Rule) bool {
	return r.below[other] || !other.below[r] && r.IsCause() && !other.IsCause()
}

// Wording is what a finding says, and what a variant may say otherwise.
type Wording struct {
	Component string   `yaml:"component"`
	Summary   string   `yaml:"summary"`
	Check     string   `yaml:"check"`
	Remedies  []Remedy `yaml:"remedies"`
}

// Or fills in what the wording lacks from another.
func (w Wording) Or(other Wording) Wording {
	if w.Remedies == nil {
		w.Remedies = other.Remedies
	}
	w.Component, w.Summary = cmp.Or(w.Component, other.Component), cmp.Or(w.Summary, other.Summary)
	w.Check = cmp.Or(w.Check, other.Check)
	return w
}

// A Message is one way in which a component tells of a problem.
type Message struct {
	Match  Patterns `yaml:"match"`
	Unless Patterns `yaml:"unless"`
	// Subject is what it is about, in the words that its patterns capture.
	Subject string `yaml:"subject"`
	// MinCount is how many it takes to believe it when nothing follows. Healthy
	// starts make some messages once or twice.
	MinCount int `yaml:"minCount"`
	// Proves is the timeout after which a component says it.
	Proves time.Duration `yaml:"proves"`
	// AtLeast is the shortest duration, captured as {took}, that counts.
	AtLeast time.Duration `yaml:"atLeast"`
}

// A Variant is a reason within a cause that calls for other advice.
type Variant struct {
	Match   Patterns `yaml:"match"`
	Says    string   `yaml:"says"`
	Wording `yaml:",inline"`
}

// A Remedy is a remedy and the releases that it applies to. One that has a name
// alone stands for the remedy of that name in another rule.
type Remedy struct {
	finding.Remedy `yaml:",inline"`
	Releases       release.Ranges `yaml:"releases"`
}

// A Request asks for more evidence, unless that of the kind Lacking was given.
type Request struct {
	Ask     string `yaml:"ask"`
	Lacking string `yaml:"lacking"`
}

// The kinds of evidence that a Request may depend on.
const (
	KubeletLog     = "kubelet-log"
	KubeletMetrics = "kubelet-metrics"
	Events         = "events"
)

// A Bug is a public bug that gives the rule's messages on some releases. One
// that has only a link stands for that row of release.Bugs.
type Bug struct {
	release.Bug `yaml:",inline"`
	Match       Patterns `yaml:"match"`
}

// An Example is some text, and the first cause that it must be given.
type Example struct {
	Text string        `yaml:"text"`
	Want finding.Cause `yaml:"want"`
	Says []string      `yaml:"says"`
}

// A Stage is where a pod waits. It goes through them in order.
type Stage int

// The stages. Anywhere is for a problem that no progress ends.
const (
	Anywhere Stage = iota
	Admission
	Scheduling
	Attach
	Volumes
	Sandbox
	Pull
	Containers
	Readiness
	Termination
)

// Alike reports whether two stages may be one wait. A pod cannot tell attaching from mounting.
func (s Stage) Alike(other Stage) bool {
	return s == other || s == Anywhere || other == Anywhere || min(s, other) == Attach && max(s, other) == Volumes
}

// UnmarshalYAML reads a stage by its name.
func (s *Stage) UnmarshalYAML(n *yaml.Node) error {
	i, err := choose(n, "admission", "scheduling", "attach", "volumes", "sandbox", "pull", "containers", "readiness",
		"termination")
	*s = Admission + Stage(i)
	return err
}

// A Scope is what a problem affects.
type Scope int

// The scopes. A node's problem holds up all of its pods, and names few.
const (
	PodScope Scope = iota
	NodeScope
)

// UnmarshalYAML reads a scope by its name.
func (s *Scope) UnmarshalYAML(n *yaml.Node) error {
	i, err := choose(n, "pod", "node")
	*s = Scope(i)
	return err
}

func choose(n *yaml.Node, names ...string) (int, error) {
	i := slices.Index(names, n.Value)
	if i < 0 {
		return 0, fmt.Errorf("line %d: unknown value %q; %s", n.Line, n.Value, words.Suggest(n.Value, names))
	}
	return i, nil
}
