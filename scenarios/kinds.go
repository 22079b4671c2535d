package scenarios

import (
	"reflect"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
)

// A kind is a row of the table of steps, or of faults. Its lists of fields are
// separated by spaces.
type kind[T Step | Injection] struct {
	name string
	// needs are the fields that must be set, and takes those that may be.
	needs, takes string
	meaning      string
	// check adds the rules of this kind alone. It is called only if the right fields are set.
	check func(*Scenario, place, T)
}

type kinds[T Step | Injection] []kind[T]

func (ks kinds[T]) names() []string {
	names := make([]string, len(ks))
	for i, k := range ks {
		names[i] = k.name
	}
	return names
}

// validateFields finds the row called name, and checks that value sets all the fields that
// the row needs, and only fields that it takes. key is the field of value that holds the name.
func (ks kinds[T]) validateFields(at place, key, name string, value T, common string) (row kind[T]) {
	i := slices.Index(ks.names(), name)
	if i < 0 {
		at.child(key).refuseIf(true, "is missing or not known; %s", words.Suggest(name, ks.names()))
		return row
	}
	set := fieldsSet(reflect.ValueOf(value), "")
	for needed := range strings.FieldsSeq(ks[i].needs) {
		at.child(needed).requiredIf(!slices.Contains(set, needed), name+" needs it")
	}
	allowed := strings.Fields(common + " " + ks[i].needs + " " + ks[i].takes)
	for _, f := range set {
		at.child(f).refuseIf(f != key && !slices.Contains(allowed, f),
			"%s takes no %s, only %s", name, f, strings.Join(allowed, ", "))
	}
	return ks[i]
}

// fieldsSet lists the paths, such as match.verb, of the fields that are not empty.
func fieldsSet(v reflect.Value, prefix string) []string {
	var set []string
	for _, f := range fields.Of(v.Type()) {
		switch value := v.FieldByIndex(f.Index); {
		case value.Kind() == reflect.Struct:
			set = append(set, fieldsSet(value, prefix+f.Key+".")...)
		case !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0):
			set = append(set, prefix+f.Key)
		}
	}
	return set
}
