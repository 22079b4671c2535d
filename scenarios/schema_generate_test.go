package scenarios

import (
	"cmp"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"
)

// TestDocsSchema checks that schema.json is current. `make docs` has it write the file.
func TestDocsSchema(t *testing.T) {
	r := jsonschema.Reflector{Anonymous: true, ExpandedStruct: true, Mapper: specialSchema}
	if err := r.AddGoComments(reflect.TypeFor[Scenario]().PkgPath(), ".", jsonschema.WithFullComment()); err != nil {
		t.Fatal(err)
	}
	r.LookupComment = func(t reflect.Type, name string) string { return describe(r.CommentMap, t, name) }
	root := r.Reflect(Scenario{})
	root.Title = "podstall scenario"
	root.Properties.Value("apiVersion").Enum = []any{APIVersion}

	data, err := json.MarshalIndent(root, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	if data = append(data, '\n'); string(data) == Schema() {
		return
	}
	if os.Getenv("PODSTALL_WRITE_DOCS") == "" {
		t.Error("schema.json is out of date; run `make docs`")
	} else if err := os.WriteFile("schema.json", data, 0o644); err != nil {
		t.Fatal(err)
	}
}

// describe returns the comment of a type, or of its field with the name that a file has for it.
func describe(comments map[string]string, t reflect.Type, name string) string {
	comment := comments[strings.TrimSuffix(t.PkgPath()+"."+t.Name()+"."+name, ".")]
	if name != "" {
		f, _ := t.FieldByName(name)
		key, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		comment = strings.Replace(comment, name, cmp.Or(key, name), 1)
	}
	return strings.Join(strings.Fields(comment), " ")
}

// specialSchema describes the types that are not written as Go has them.
func specialSchema(t reflect.Type) *jsonschema.Schema {
	switch value := reflect.Zero(t).Interface().(type) {
	case enum:
		s := &jsonschema.Schema{Type: "string"}
		for _, choice := range value.Choices() {
			s.Enum = append(s.Enum, choice)
		}
		return s
	case int:
		return &jsonschema.Schema{Type: "integer", Minimum: "0"}
	case float64:
		return &jsonschema.Schema{Type: "number", Minimum: "0"}
	case Duration:
		return textOrNumber(`^([0-9.]+ ?(ns|us|µs|ms|s|m|h)? ?)+$`)
	case Version:
		return textOrNumber(`^(v?[0-9]+\.[0-9]+(\.[0-9]+(-.+)?)?|[^=]+=.+)$`)
	case DurationOrNever, Size, Amount, Ratio, Refusal:
		return anyOf("string", "number")
	case Flags:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: anyOf("string", "number", "boolean")}
	case Matrix:
		values := &jsonschema.Schema{Type: "array", MinItems: new(uint64(1))}
		return &jsonschema.Schema{Type: "object", AdditionalProperties: values}
	case Patch, map[string]json.RawMessage:
		return &jsonschema.Schema{Type: "object"}
	}
	return nil
}

func textOrNumber(pattern string) *jsonschema.Schema {
	s := anyOf("string", "number")
	s.Pattern = pattern
	return s
}

// anyOf lists its types under Extras, because the generator's Type holds only one.
func anyOf(types ...string) *jsonschema.Schema {
	return &jsonschema.Schema{Extras: map[string]any{"type": types}}
}
