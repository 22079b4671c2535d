package scenarios

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// MarshalJSON writes the matrix as a file has it: an object, in order.
func (m Matrix) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(m))
	for i, axis := range m {
		member, err := json.Marshal(map[string][]json.RawMessage{axis.Path: axis.Values})
		if err != nil {
			return nil, err
		}
		members[i] = member[1 : len(member)-1]
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// UnmarshalJSON keeps the order of the axes, which a map would lose.
func (m *Matrix) UnmarshalJSON(data []byte) error {
	*m = nil
	if fields.IsNull(data) {
		return nil
	}
	tokens := json.NewDecoder(bytes.NewReader(data))
	if open, err := tokens.Token(); err != nil || open != json.Delim('{') {
		return errors.New("a matrix must be an object")
	}
	for tokens.More() {
		key, err := tokens.Token()
		if err != nil {
			return err
		}
		axis := Axis{Path: fmt.Sprint(key)}
		if err := tokens.Decode(&axis.Values); err != nil {
			return err
		}
		*m = append(*m, axis)
	}
	return nil
}

// UnmarshalJSON removes the indentation from the patches, so that a scenario
// is unchanged after it has been stored and read back.
func (s *Scenario) UnmarshalJSON(data []byte) error {
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return err
	}
	type plain Scenario
	return json.Unmarshal(compact.Bytes(), (*plain)(s))
}

// normalized returns a copy of s as it would be after it was stored and read back.
// It fails only if a patch is not JSON or a number is not finite.
func (s *Scenario) normalized() (*Scenario, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return nil, fmt.Errorf("copying the scenario: %w", err)
	}
	clone := &Scenario{OwnFolders: slices.Clone(s.OwnFolders)}
	return clone, json.Unmarshal(data, clone)
}

// YAML returns s as a file that Parse reads back to the same scenario.
func (s *Scenario) YAML() ([]byte, error) {
	data, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return document.ToYAML(data)
}
