package scenarios

import (
	"encoding/json"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/scenarios/internal/document"
)

// This file decodes what a scenario keeps as JSON: patches, and the values for paths.

func (d *decoder) matrix(node *yaml.Node, at *field.Path) Matrix {
	var m Matrix
	d.eachPath(node, at, func(p valuePath, values *yaml.Node, at *field.Path) {
		axis := Axis{Path: p.String()}
		for i, item := range d.items(values, at) {
			axis.Values = append(axis.Values, d.value(item, p, at.Index(i)))
		}
		m = append(m, axis)
	})
	return m
}

// settings decodes what a variant sets.
func (d *decoder) settings(node *yaml.Node, at *field.Path) map[string]json.RawMessage {
	set := map[string]json.RawMessage{}
	d.eachPath(node, at, func(p valuePath, value *yaml.Node, at *field.Path) {
		set[p.String()] = d.value(value, p, at)
	})
	return set
}

// eachPath visits the entries of a mapping whose keys are paths.
func (d *decoder) eachPath(node *yaml.Node, at *field.Path, visit func(valuePath, *yaml.Node, *field.Path)) {
	spelling := func(key string) string {
		if p, err := parsePath(key); err == nil {
			return p.String()
		}
		return key
	}
	for _, e := range d.entries(node, at, spelling) {
		if p, err := parsePath(e.Key.Value); err != nil {
			d.fail(e.Key, at.Key(e.Key.Value), "%v", err)
		} else {
			d.mark(e.Key, at.Key(p.String()))
			visit(p, e.Value, at.Key(p.String()))
		}
	}
}

// value decodes a value for the path p.
func (d *decoder) value(node *yaml.Node, p valuePath, at *field.Path) json.RawMessage {
	d.mark(node, at)
	if document.Unalias(node).ShortTag() == document.TagNull {
		return json.RawMessage("null")
	}
	v := reflect.New(p.leaf)
	d.decode(node, v.Elem(), at, p.field)
	return d.encode(node, at, v.Interface())
}

// untyped decodes part of a Patch. It has no Go type, so YAML decides the type of each scalar.
func (d *decoder) untyped(node *yaml.Node, at *field.Path) any {
	switch node = document.Unalias(node); {
	case node.Kind == yaml.MappingNode:
		object := map[string]any{}
		for _, e := range d.entries(node, at, func(key string) string { return key }) {
			d.mark(e.Key, at.Child(e.Key.Value))
			object[e.Key.Value] = d.untyped(e.Value, at.Child(e.Key.Value))
		}
		return object
	case node.Kind == yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			d.mark(item, at.Index(i))
			list[i] = d.untyped(item, at.Index(i))
		}
		return list
	case slices.Contains([]string{document.TagNull, "!!bool", "!!int", "!!float"}, node.ShortTag()):
		var value any
		if err := node.Decode(&value); err != nil {
			d.fail(node, at, "%v", err)
		}
		if value == 0.0 {
			return 0 // -0.0 would be stored as -0, and read back as 0.
		}
		return value
	}
	return node.Value
}

func (d *decoder) encode(node *yaml.Node, at *field.Path, value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		d.fail(node, at, "%v", err)
		return json.RawMessage("null")
	}
	return data
}
