package fieldclass

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/fields"
)

// Names replaces what is private, the same way wherever it stands.
type Names interface {
	// Name returns the alias of a batch, a node, a pool or a container.
	Name(kind, name string) string
	// Key is Name for a text that may hold several names, such as a label's key.
	Key(text string) string
	// Quote replaces every word of a text that could be private.
	Quote(text string) string
	// Value replaces the whole of a free-text value, such as a variable's.
	Value(text string) string
}

// Redact returns a copy of a scenario with the same workload and none of its author's
// words. The matrix and variants are dropped, because their paths and values may hold
// anything. lost lists the paths where the change is more than a renaming, and so may
// change what the scenario does.
func Redact[T any](scenario T, names Names) (redacted T, lost []string) {
	scenario = fields.Copy(scenario)
	table, r := classes(), &redactor{Names: names}
	// Batches and pools go first, because paths and other names contain their names.
	for _, first := range []bool{true, false} {
		walker{}.walk(reflect.ValueOf(&scenario), nil, func(name string, v reflect.Value, at *field.Path) {
			switch c, known := table[name]; {
			case first != (name == "batch" || name == "pool"):
			case known:
				c.redact(r, v, at)
			default:
				drop(r, v, at)
			}
		})
	}
	return scenario, r.lost
}

type redactor struct {
	Names
	lost []string
}

func (r *redactor) lose(at *field.Path) { r.lost = append(r.lost, at.String()) }

type redaction func(*redactor, reflect.Value, *field.Path)

func keep(*redactor, reflect.Value, *field.Path) {}

// omit removes a field that has no effect on what a variant does.
func omit(_ *redactor, v reflect.Value, _ *field.Path) { v.SetZero() }

func drop(r *redactor, v reflect.Value, at *field.Path) {
	v.SetZero()
	r.lose(at)
}

// rewrite changes a string, or each of a list of them.
func rewrite(change func(Names, string) string) redaction {
	return func(r *redactor, v reflect.Value, _ *field.Path) {
		if v.Kind() == reflect.String {
			v.SetString(change(r, v.String()))
			return
		}
		for _, item := range v.Seq2() {
			item.SetString(change(r, item.String()))
		}
	}
}

// replace is like rewrite, and records the field as lost if its text changed.
func replace(change func(Names, string) string) redaction {
	return func(r *redactor, v reflect.Value, at *field.Path) {
		before := encode(v.Interface())
		if rewrite(change)(r, v, at); !bytes.Equal(before, encode(v.Interface())) {
			r.lose(at)
		}
	}
}

func alias(kind string) redaction {
	return rewrite(func(names Names, name string) string { return names.Name(kind, name) })
}

func scenarioName(names Names, name string) string {
	if names.Key(name) != name {
		return "redacted"
	}
	return name
}

func hideFolder(names Names, version string) string {
	if name, _, isFolder := strings.Cut(version, "="); isFolder {
		return names.Key(name) + "=./builds/" + names.Key(name)
	}
	return version
}

// hideFile leaves a path, so that the scenario fails rather than runs without the file.
func hideFile(names Names, path string) string { return "./" + names.Value(path) }

func hideKindConfig(names Names, config string) string {
	if !strings.ContainsAny(config, "./") && names.Quote(config) == config {
		return config
	}
	return hideFile(names, config)
}

// aliasContainers renames a map's keys.
func aliasContainers(r *redactor, v reflect.Value, _ *field.Path) {
	renamed, names := reflect.MakeMap(v.Type()), v.MapKeys()
	slices.SortFunc(names, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	for _, name := range names {
		renamed.SetMapIndex(reflect.ValueOf(r.Key(name.String())), v.MapIndex(name))
	}
	v.Set(renamed)
}
