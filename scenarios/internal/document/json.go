package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A jsonReader turns JSON into YAML's nodes token by token, which keeps the
// fields' order and places. A YAML parser would refuse some valid JSON, such as
// an emoji written as two escapes.
type jsonReader struct {
	data   []byte
	tokens *json.Decoder
	// line and column, counted from 0, are those of the byte at offset.
	offset, line, column int
}

func readJSON(data []byte) (*yaml.Node, error) {
	r := &jsonReader{data: data, tokens: json.NewDecoder(bytes.NewReader(data))}
	r.tokens.UseNumber()
	return r.node()
}

func (r *jsonReader) node() (*yaml.Node, error) {
	r.advance()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line + 1, Column: r.column + 1}
	token, err := r.tokens.Token()
	switch token := token.(type) {
	case json.Delim:
		node.Kind = map[json.Delim]yaml.Kind{'[': yaml.SequenceNode, '{': yaml.MappingNode}[token]
		for r.tokens.More() {
			child, err := r.node()
			if err != nil {
				return nil, err
			}
			node.Content = append(node.Content, child)
		}
		_, err = r.tokens.Token() // The closing bracket.
	case nil:
		node.Value = "null"
	case string:
		node.Tag, node.Value = tagString, token
	default:
		node.Value = fmt.Sprint(token)
	}
	return node, err
}

// advance moves to the start of the next token.
func (r *jsonReader) advance() {
	next := len(r.data) - len(bytes.TrimLeft(r.data[r.tokens.InputOffset():], " \t\n,:"))
	passed := r.data[r.offset:next]
	if end := bytes.LastIndexByte(passed, '\n'); end >= 0 {
		r.line, r.column, passed = r.line+bytes.Count(passed, []byte("\n")), 0, passed[end+1:]
	}
	r.offset, r.column = next, r.column+utf8.RuneCount(passed)
}

// ToYAML writes a JSON document as people would write it in YAML.
func ToYAML(data []byte) ([]byte, error) {
	root, err := readJSON(data)
	if err != nil {
		return nil, err
	}
	style(root)
	root.Style = 0
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// maxFlowWidth is the most text that a list or mapping may have on one line.
const maxFlowWidth = 72

func style(node *yaml.Node) {
	if node.Kind == yaml.ScalarNode {
		if !IsOneLine(node.Value) || node.Value == "<<" {
			node.Style = yaml.DoubleQuotedStyle
		}
		return
	}
	node.Style = yaml.FlowStyle
	width := 0
	for _, child := range node.Content {
		style(child)
		width += len(child.Value) + len(", ")
		if child.Kind != yaml.ScalarNode || width > maxFlowWidth || strings.Contains(child.Value, "?") {
			node.Style = 0
		}
	}
}
