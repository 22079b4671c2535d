package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// An Override changes a scenario from outside, as command-line flags do. It
// replaces the scenario's own matrix entry for its path.
type Override struct {
	// Path names a field, and a batch by its name: batches.drivers.pods.
	Path string
	// Values are YAML. One sets the field; several give a variant each.
	Values []string
}

// Set returns the override that gives path these values.
func Set(path string, values ...string) Override { return Override{Path: path, Values: values} }

// ParseOverride reads PATH=VALUE.
func ParseOverride(text string) (Override, error) {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return Override{}, fmt.Errorf("%q is not PATH=VALUE; write it like batches.drivers.secrets.count=100", text)
	}
	return Set(name, value), nil
}

func (o Override) String() string { return o.Path + "=" + strings.Join(o.Values, ",") }

// override applies o to the scenario that x is about to expand.
func (x *expansion) override(o Override) error {
	// JSON would silently replace the invalid bytes.
	if !utf8.ValidString(o.String()) {
		return errors.New("it is not UTF-8 text; type it again in a UTF-8 locale")
	}
	p, err := parsePath(o.Path)
	if err != nil {
		return err
	}
	values, err := o.decode(p)
	if err != nil {
		return err
	}
	s, origin := x.scenario, document.Position{Source: o.String()}
	if fields.Is[Version](p.leaf) {
		// A variant that kept its own version would run under the wrong label.
		chooses := func(v Variant) bool { return v.Set[p.String()] != nil || v.Set["cluster"] != nil }
		if i := slices.IndexFunc(s.Variants, chooses); i >= 0 {
			return fmt.Errorf("variant %q chooses this version itself; "+
				"remove the variants first with --set variants=null", s.Variants[i].Name)
		}
		for _, value := range values {
			var v Version
			if json.Unmarshal(value, &v) == nil && v.label() != string(v) {
				s.OwnFolders = append(s.OwnFolders, v)
			}
		}
	}

	changed := new(fields.Copy(*s))
	name, err := changed.set(p, values[0])
	if err != nil {
		return err
	}
	for _, axis := range s.Matrix {
		if outer := s.fieldOf(axis); outer != name && document.Within(name, outer) {
			return fmt.Errorf("the matrix replaces all of %[1]s, which would undo this; set all of %[1]s instead",
				axis.Path)
		}
	}
	// The new axis takes the old one's place, since the order sets the baseline.
	replaced := func(a Axis) bool { return document.Within(s.fieldOf(a), name) }
	slot := slices.IndexFunc(s.Matrix, replaced)
	if slot < 0 {
		slot = len(s.Matrix)
	}
	s.Matrix = slices.DeleteFunc(slices.Clone(s.Matrix), replaced)
	if len(values) > 1 {
		s.Matrix = slices.Insert(s.Matrix, slot, Axis{Path: p.String(), Values: values})
		x.relocate(field.NewPath("matrix").Key(p.String()).String(), origin)
		return nil
	}

	if p.top() != "matrix" {
		changed.Matrix = s.Matrix
	}
	if p.top() == "trials" && changed.MaxTrials < changed.Trials {
		changed.MaxTrials = 0
	}
	x.scenario = changed
	x.relocate(name, origin)
	return nil
}

// fieldOf names the field that an axis varies, however its path is spelled.
func (s *Scenario) fieldOf(axis Axis) string {
	if p, err := parsePath(axis.Path); err == nil && len(s.Matrix) <= maxAxes {
		if name, err := new(fields.Copy(*s)).set(p, nil); err == nil {
			return name
		}
	}
	return axis.Path
}

func (o Override) decode(p valuePath) ([]json.RawMessage, error) {
	if len(o.Values) == 0 {
		return nil, errors.New("it has no value")
	}
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	d := newDecoder("", dir)
	var values []json.RawMessage
	for _, written := range o.Values {
		if strings.TrimSpace(written) == "" {
			return nil, errors.New("a value is empty; write null to go back to the default")
		}
		// Text needs no YAML quoting on top of the shell's.
		node := &yaml.Node{Kind: yaml.ScalarNode, Value: written}
		if p.leaf.Kind() != reflect.String || strings.ContainsAny(written[:1], `"'`) {
			if node, err = document.Parse("", []byte(written)); err != nil {
				return nil, err
			}
		}
		if node == nil {
			node = &yaml.Node{Kind: yaml.ScalarNode, Tag: document.TagNull}
		}
		values = append(values, d.value(node, p, field.NewPath(p.String())))
	}
	var messages []string
	for _, p := range d.problems {
		messages = append(messages, p.Message)
	}
	if messages != nil {
		return nil, errors.New(strings.Join(messages, "; "))
	}
	return values, nil
}
