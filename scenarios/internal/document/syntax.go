// Package document reads and writes the text of a scenario, and says where its mistakes are.
package document

import (
	"bytes"
	"encoding/json"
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
	MaxSize  = 1 << 20
	maxDepth = 64
	// These two count what is there once aliases are expanded.
	maxValues       = 200_000
	maxExpandedSize = 4 * MaxSize
)

// The tags of YAML's scalars.
const (
	TagNull   = "!!null"
	tagString = "!!str"
	tagMerge  = "!!merge"
)

// Parse returns the one document in data, or nil if there is none. The result has
// a limited size and depth, even with its aliases expanded.
func Parse(source string, data []byte) (*yaml.Node, error) {
	refuse := func(err error) error { return Problems{{At: Position{Source: source}, Message: err.Error()}} }
	if len(data) > MaxSize {
		return nil, refuse(fmt.Errorf("it is larger than the limit of %d MiB", MaxSize>>20))
	}
	data, err := textfile.Decode(data)
	if err != nil {
		return nil, refuse(err)
	}
	root, err := firstDocument(source, data)
	if err != nil || root == nil || root.ShortTag() == TagNull {
		return nil, err
	}
	if err := new(extent).measure(root, 0); err != nil {
		return nil, refuse(err)
	}
	return root, nil
}

func firstDocument(source string, data []byte) (*yaml.Node, error) {
	if json.Valid(data) {
		return readJSON(data)
	}
	var root *yaml.Node
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, Problems{syntaxProblem(source, data, err)}
		case len(document.Content) == 0 || document.Content[0].ShortTag() == TagNull:
			continue
		case root != nil:
			return nil, Problems{{
				At: Position{source, document.Line, document.Column},
				Message: "a second document starts here, but a file can hold only one scenario; " +
					"if these are Kubernetes manifests, use `podstall capture`",
			}}
		}
		root = document.Content[0]
	}
}

var syntaxErrorLine = regexp.MustCompile(`^line (\d+): (.*)`)

func syntaxProblem(source string, data []byte, err error) Problem {
	p := Problem{At: Position{Source: source}, Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if match := syntaxErrorLine.FindStringSubmatch(p.Message); match != nil {
		p.At.Line, _ = strconv.Atoi(match[1]) // The parser wrote it from an int.
		p.Message = match[2]
	}
	p.Message = "not valid YAML: " + p.Message + textfile.ExplainYAML(data)
	return p
}

// An extent is the size of a document with its aliases expanded.
type extent struct{ values, size int }

func (e *extent) measure(node *yaml.Node, depth int) error {
	e.values++
	e.size += len(node.Value)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("line %d is nested deeper than the limit of %d levels", node.Line, maxDepth)
	case e.values > maxValues || e.size > maxExpandedSize:
		return fmt.Errorf("with aliases expanded it exceeds the limit of %d values or %d MiB", maxValues,
			maxExpandedSize>>20)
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

// An Entry is one key of a mapping with its value.
type Entry struct{ Key, Value *yaml.Node }

// Entries lists a mapping's own keys, and then the other keys that "<<" merges in.
func Entries(mapping *yaml.Node) []Entry {
	var own, merged []Entry
	seen := map[string]bool{}
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		key, value := Unalias(mapping.Content[i]), Unalias(mapping.Content[i+1])
		switch {
		case key.ShortTag() == tagMerge && value.Kind == yaml.MappingNode:
			merged = append(merged, Entries(value)...)
		case key.ShortTag() == tagMerge && value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				merged = append(merged, Entries(Unalias(item))...)
			}
		default:
			own = append(own, Entry{key, value})
			seen[key.Value] = true
		}
	}
	for _, e := range merged {
		if !seen[e.Key.Value] {
			own = append(own, e)
			seen[e.Key.Value] = true
		}
	}
	return own
}

// Unalias returns the node that an alias refers to, or node itself if it is not an alias.
func Unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// Shape says what kind of node this is, for a message.
func Shape(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return fmt.Sprintf("%.40q", node.Value)
	}
}
