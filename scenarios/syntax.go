package scenarios

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podstall/podstall/internal/textfile"
)

// The limits on a scenario's text.
const (
	maxFileSize = 1 << 20
	maxDepth    = 64
	// These two count what is there once aliases are expanded.
	maxValues       = 200_000
	maxExpandedSize = 4 * maxFileSize
)

const (
	tagNull   = "!!null"
	tagString = "!!str"
	tagMerge  = "!!merge"
)

// parseYAML returns the one document in data, or nil if there is none. What it
// returns is safe to walk, aliases and all.
func parseYAML(source string, data []byte) (*yaml.Node, error) {
	refuse := func(err error) error { return problems{{at: position{source: source}, message: err.Error()}} }
	if len(data) > maxFileSize {
		return nil, refuse(fmt.Errorf("it is larger than the limit of %d MiB", maxFileSize>>20))
	}
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, refuse(err)
	}
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, problems{syntaxProblem(source, data, err)}
		case len(document.Content) == 0 || document.Content[0].ShortTag() == tagNull:
			continue
		case root != nil:
			return nil, problems{{
				at:      position{source, document.Line, document.Column},
				message: "a second document starts here, and a file holds one scenario; `podstall capture` turns manifests into one",
			}}
		}
		root = document.Content[0]
		if err := new(extent).measure(root, 0); err != nil {
			return nil, refuse(err)
		}
	}
}

var syntaxErrorLine = regexp.MustCompile(`^line (\d+): (.*)`)

func syntaxProblem(source string, data []byte, err error) problem {
	p := problem{at: position{source: source}, message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if match := syntaxErrorLine.FindStringSubmatch(p.message); match != nil {
		if line, err := strconv.Atoi(match[1]); err == nil {
			p.at.line, p.message = line, match[2]
		}
	}
	p.message = "not valid YAML: " + p.message + textfile.ExplainYAML(data)
	return p
}

// An extent adds up a document with its aliases expanded.
type extent struct{ values, size int }

func (e *extent) measure(node *yaml.Node, depth int) error {
	e.values++
	e.size += len(node.Value)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("line %d is nested deeper than the limit of %d levels", node.Line, maxDepth)
	case e.values > maxValues || e.size > maxExpandedSize:
		return fmt.Errorf("with aliases expanded it exceeds the limit of %d values or %d MiB", maxValues, maxExpandedSize>>20)
	case node.Kind == yaml.AliasNode:
		return e.measure(node.Alias, depth+1)
	}
	for _, child := range node.Content {
		if err := e.measure(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// An entry is one key of a mapping with its value.
type entry struct{ key, value *yaml.Node }

// entries lists a mapping's own keys, then those that "<<" merges in and that
// it does not override.
func entries(mapping *yaml.Node) []entry {
	var own, merged []entry
	seen := map[string]bool{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := unalias(mapping.Content[i]), unalias(mapping.Content[i+1])
		switch {
		case key.ShortTag() == tagMerge && value.Kind == yaml.MappingNode:
			merged = append(merged, entries(value)...)
		case key.ShortTag() == tagMerge && value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, entries(unalias(item))...)
			}
		default:
			own = append(own, entry{key, value})
			seen[key.Value] = true
		}
	}
	for _, e := range merged {
		if !seen[e.key.Value] {
			own = append(own, e)
			seen[e.key.Value] = true
		}
	}
	return own
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
