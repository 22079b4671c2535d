package scenarios

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// A decoder fills Go values from YAML. The Go type decides how a scalar is read, so an unquoted
// 1.20 stays a version. It continues after a mistake, so that all are reported together.
type decoder struct {
	source string
	// dir is where relative paths start.
	dir string
	// positions says where each field was written.
	positions map[string]document.Position
	problems  document.Problems
	// spoiled holds the fields that were left empty because of a mistake. Validation skips them.
	spoiled map[string]bool
}

func newDecoder(source, dir string) *decoder {
	return &decoder{source: source, dir: dir, positions: map[string]document.Position{}, spoiled: map[string]bool{}}
}

// fail records a mistake in the field at a path.
func (d *decoder) fail(node *yaml.Node, at *field.Path, format string, args ...any) {
	p := document.Problem{At: d.position(node), Message: fmt.Sprintf(format, args...)}
	if at != nil {
		p.Field = at.String()
		d.spoiled[p.Field] = true
	}
	d.problems = append(d.problems, p)
}

// mark records where the field at a path was written.
func (d *decoder) mark(node *yaml.Node, at *field.Path) {
	d.positions[at.String()] = d.position(node)
}

func (d *decoder) position(node *yaml.Node) document.Position {
	return document.Position{Source: d.source, Line: node.Line, Column: node.Column}
}

// decode fills v from node. Errors name the path at. f is the struct field that holds v,
// directly or as an item, and its tags apply even to a value from the matrix.
func (d *decoder) decode(node *yaml.Node, v reflect.Value, at *field.Path, f fields.Field) {
	node = document.Unalias(node)
	switch t := v.Type(); {
	case node.ShortTag() == document.TagNull:
	case fields.IsPatch(t):
		v.SetBytes(d.encode(node, at, d.untyped(node, at)))
	case fields.Is[Matrix](t):
		v.Set(reflect.ValueOf(d.matrix(node, at)))
	case fields.Is[map[string]json.RawMessage](t):
		v.Set(reflect.ValueOf(d.settings(node, at)))
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		d.decode(node, v.Elem(), at, f)
	case t.Kind() == reflect.Struct:
		d.object(node, v, at)
	case t.Kind() == reflect.Map:
		d.mapping(node, v, at, f)
	case t.Kind() == reflect.Slice:
		d.list(node, v, at, f)
	case node.Kind != yaml.ScalarNode:
		d.fail(node, at, "must be a single value, not %s", document.Shape(node))
	default:
		if err := d.scalar(node.Value, v, f); err != nil {
			d.fail(node, at, "%v", err)
		} else if v.IsZero() && f.Positive() {
			// In Go, a zero looks like a field that was left out. The run would
			// silently use the default, and not what the user asked for.
			d.fail(node, at, "must be more than 0; leave it out for the default")
		}
	}
}

func (d *decoder) object(node *yaml.Node, v reflect.Value, at *field.Path) {
	names := fields.Keys(v.Type())
	if node.Kind != yaml.MappingNode {
		d.fail(node, at, "must be a mapping of fields such as {%s: ...}, not %s", names[0], document.Shape(node))
		return
	}
	for _, e := range d.entries(node, at, strings.ToLower) {
		f, ok := fields.Named(v.Type(), e.Key.Value)
		if !ok {
			d.fail(e.Key, at.Child(e.Key.Value), "unknown field; %s", words.Suggest(e.Key.Value, names))
			if meant, ok := words.Nearest(e.Key.Value, names); ok {
				d.spoiled[at.Child(meant).String()] = true
			}
			continue
		}
		d.mark(e.Key, at.Child(f.Key))
		d.decode(e.Value, v.FieldByIndex(f.Index), at.Child(f.Key), f)
	}
}

func (d *decoder) mapping(node *yaml.Node, v reflect.Value, at *field.Path, f fields.Field) {
	spelling := func(key string) string { return mapKey(v.Type(), key) }
	for _, e := range d.entries(node, at, spelling) {
		key := spelling(e.Key.Value)
		d.mark(e.Key, at.Key(key))
		if e.Value.ShortTag() == document.TagNull && v.Type().Elem().Kind() != reflect.Pointer {
			d.fail(e.Key, at.Key(key), `needs a value; write "" for an empty one`)
			continue
		}
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(e.Value, value, at.Key(key), f)
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		v.SetMapIndex(reflect.ValueOf(key), value)
	}
}

func (d *decoder) list(node *yaml.Node, v reflect.Value, at *field.Path, f fields.Field) {
	for i, item := range d.items(node, at) {
		d.mark(item, at.Index(i))
		if document.Unalias(item).ShortTag() == document.TagNull {
			d.fail(item, at.Index(i), "is empty; fill it in or remove it")
		}
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(item, value, at.Index(i), f)
		v.Set(reflect.Append(v, value))
	}
}

// items returns the items of a list.
func (d *decoder) items(node *yaml.Node, at *field.Path) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		d.fail(node, at, "must be a list such as [a, b], not %s", document.Shape(node))
		return nil
	}
	return node.Content
}

// entries returns the entries of a mapping. It refuses two keys that spelling makes equal.
func (d *decoder) entries(node *yaml.Node, at *field.Path, spelling func(string) string) []document.Entry {
	if node.Kind != yaml.MappingNode {
		d.fail(node, at, "must be a mapping such as {key: value}, not %s", document.Shape(node))
		return nil
	}
	lines := map[string]int{}
	return slices.DeleteFunc(document.Entries(node), func(e document.Entry) bool {
		key := spelling(e.Key.Value)
		switch line, twice := lines[key]; {
		case e.Key.Kind != yaml.ScalarNode:
			d.fail(e.Key, at, "a key must be text, not %s", document.Shape(e.Key))
		case twice:
			d.fail(e.Key, at.Child(e.Key.Value), "is already set on line %d; remove one of the two", line)
		default:
			lines[key] = e.Key.Line
			return false
		}
		return true
	})
}
