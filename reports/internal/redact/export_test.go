package redact

import (
	"reflect"

	"github.com/podstall/podstall/scenarios"
)

// TextFields adds to found each field within t that holds text, and whether it has a class.
func TextFields(t reflect.Type, found map[string]bool) {
	for f := range t.Fields() {
		name, inner := t.Name()+"."+f.Name, innermost(f.Type)
		if !f.IsExported() || inner == reflect.TypeFor[scenarios.Scenario]() {
			continue
		}
		if inner.Kind() == reflect.String || inner.Kind() == reflect.Interface || f.Type.Kind() == reflect.Map {
			found[name] = classTable()[name] != nil
		}
		if inner.Kind() == reflect.Struct && inner != t {
			TextFields(inner, found)
		}
	}
}
