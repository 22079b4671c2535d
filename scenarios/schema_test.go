package scenarios

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"sigs.k8s.io/yaml"
)

func TestSchema(t *testing.T) {
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(Schema()), &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	check := func(text []byte) error {
		var document any
		if err := yaml.Unmarshal(text, &document); err != nil {
			t.Fatal(err)
		}
		return resolved.Validate(document)
	}

	for _, name := range Builtins() {
		text, err := Read(name)
		if err != nil {
			t.Fatal(err)
		}
		if err := check(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for _, text := range []string{
		heading,
		minimal + "trails: 1",
		minimal + "timeout: soon",
		minimal + "cluster: {kubernetes: latest}",
		heading + "batches: [{name: a, secrets: {also: [{mount: file}]}}]",
	} {
		if check([]byte(text)) == nil {
			t.Errorf("the schema accepts:\n%s", text)
		}
	}
	for name, definition := range schema.Defs {
		if definition.Description == "" {
			t.Errorf("%s has no description; give its type a comment", name)
		}
	}
	if got := schema.Defs["Objects"].Properties["pool"].Description; !strings.HasPrefix(got, "pool ") {
		t.Errorf("an embedded field is described as %q", got)
	}
}
