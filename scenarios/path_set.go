package scenarios

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
)

// set puts value at p, and returns the field that changed, as validation
// names it. A null value removes what is there.
func (s *Scenario) set(p valuePath, value json.RawMessage) (string, error) {
	// Only what lies below the last struct goes through JSON, as a scenario may
	// have a thousand batches and hundreds of variants.
	v, rest := reflect.ValueOf(s).Elem(), p.segments
	var at *field.Path
	for ; len(rest) > 0 && rest[0].in == v.Type(); rest = rest[1:] {
		if v.Kind() == reflect.Struct {
			f, _ := fields.Named(v.Type(), rest[0].name)
			v, at = v.FieldByIndex(f.Index), at.Child(f.Key)
			continue
		}
		if v.Kind() != reflect.Slice || fields.IsPatch(v.Type()) || len(rest) == 1 {
			break
		}
		i, err := findItem(v.Len(), rest[0].name, at, func(i int) (string, bool) { return fields.ItemName(v.Index(i)) })
		if err != nil {
			return "", err
		}
		v, at = v.Index(i), at.Index(i)
	}

	data, err := json.Marshal(v.Interface())
	if err != nil {
		return "", err
	}
	if data, at, err = put(data, rest, value, at); err != nil {
		return "", err
	}
	changed := reflect.New(v.Type())
	if !fields.IsNull(data) {
		// Patches must be compact, or the scenario would change when it is stored and read back.
		if data, err = json.Marshal(json.RawMessage(data)); err == nil {
			err = json.Unmarshal(data, changed.Interface())
		}
	}
	if err == nil {
		v.Set(changed.Elem())
	}
	return at.String(), err
}

func put(parent json.RawMessage, path []segment, value json.RawMessage, at *field.Path,
) (json.RawMessage, *field.Path, error) {
	switch {
	case len(path) == 0:
		return value, at, nil
	case bytes.HasPrefix(parent, []byte("[")), path[0].in.Kind() == reflect.Slice && !fields.IsPatch(path[0].in):
		return putInList(parent, path, value, at)
	}
	object := map[string]json.RawMessage{}
	if !fields.IsNull(parent) && json.Unmarshal(parent, &object) != nil {
		return nil, nil, fmt.Errorf("%s is a single value, and has no field %.40q", at, path[0].name)
	}
	name := path[0].name
	if path[0].in.Kind() == reflect.Map {
		at = at.Key(name)
	} else {
		at = at.Child(name)
	}
	child, at, err := put(object[name], path[1:], value, at)
	if err != nil {
		return nil, nil, err
	}
	object[name] = child
	if fields.IsNull(child) {
		delete(object, name)
	}
	if fields.IsNull(parent) && len(object) == 0 {
		return nil, at, nil
	}
	parent, err = json.Marshal(object)
	return parent, at, err
}

func putInList(parent json.RawMessage, path []segment, value json.RawMessage, at *field.Path,
) (json.RawMessage, *field.Path, error) {
	var items []json.RawMessage
	if !fields.IsNull(parent) {
		if err := json.Unmarshal(parent, &items); err != nil {
			return nil, nil, err
		}
	}
	i, err := findItem(len(items), path[0].name, at, func(i int) (string, bool) {
		var named struct{ Name string }
		err := json.Unmarshal(items[i], &named)
		return named.Name, err == nil && named.Name != ""
	})
	if err != nil {
		return nil, nil, err
	}
	if items[i], at, err = put(items[i], path[1:], value, at.Index(i)); err != nil {
		return nil, nil, err
	}
	if fields.IsNull(items[i]) {
		items = slices.Delete(items, i, i+1)
	}
	parent, err = json.Marshal(items)
	return parent, at, err
}

// findItem finds a list's item by its name, or else by its index.
func findItem(items int, wanted string, at *field.Path, nameOf func(int) (string, bool)) (int, error) {
	if items == 0 {
		return 0, fmt.Errorf("%s has no %.40q; the list is empty", at, wanted)
	}
	names := make([]string, items)
	for i := range names {
		name, named := nameOf(i)
		if !named {
			name = strconv.Itoa(i)
		}
		if names[i] = name; strings.EqualFold(name, wanted) {
			return i, nil
		}
	}
	if i, err := strconv.Atoi(wanted); err == nil && i >= 0 && i < items {
		return i, nil
	}
	return 0, fmt.Errorf("%s has no %.40q; %s", at, wanted, words.Suggest(wanted, names))
}
