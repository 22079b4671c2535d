// Package fields gives access to the fields of a Go struct by their JSON names.
package fields

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// A Field is a struct's field with its name in a file.
type Field struct {
	Key string
	reflect.StructField
}

// Of lists a struct's fields, embedded ones included.
func Of(t reflect.Type) []Field {
	var all []Field
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			all = append(all, Field{key, f})
		}
	}
	return all
}

// Keys lists the names of a struct's fields.
func Keys(t reflect.Type) []string {
	var keys []string
	for _, f := range Of(t) {
		keys = append(keys, f.Key)
	}
	return keys
}

// Named finds a field whatever its letter case.
func Named(t reflect.Type, key string) (Field, bool) {
	for _, f := range Of(t) {
		if strings.EqualFold(f.Key, key) {
			return f, true
		}
	}
	return Field{}, false
}

// Class returns the first word of the field's class tag. Package fieldclass has the table.
func (f Field) Class() string {
	class, _, _ := strings.Cut(f.Tag.Get("class"), ",")
	return class
}

// Positive reports whether a file may not set the field to zero, because a zero would become its default.
func (f Field) Positive() bool {
	return slices.Contains(strings.Split(f.Tag.Get("class"), ","), "positive")
}

// Is reports whether t is the type T.
func Is[T any](t reflect.Type) bool { return t == reflect.TypeFor[T]() }

// IsPatch reports whether t holds part of another program's configuration.
func IsPatch(t reflect.Type) bool { return Is[json.RawMessage](t) }

// IsNull reports whether a JSON value is null, or absent.
func IsNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

// Members returns the members of a value's JSON, or nil if that is not an object.
func Members[T any](value T) (members map[string]json.RawMessage) {
	if data, err := json.Marshal(value); err != nil || json.Unmarshal(data, &members) != nil {
		return nil
	}
	return members
}

// ItemName returns the name of a list's item, if it has one. Paths use it in place of the index.
func ItemName(item reflect.Value) (string, bool) {
	if item.Kind() != reflect.Struct {
		return "", false
	}
	name := item.FieldByName("Name")
	return name.String(), name.Kind() == reflect.String && name.Len() > 0
}

// Copy returns a copy of a value that shares nothing with it. It is many times
// faster than a round trip through JSON, and needs every field to be exported.
func Copy[T any](value T) T {
	detach(reflect.ValueOf(&value).Elem())
	return value
}

// detach gives v copies of all that it points to.
func detach(v reflect.Value) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		for i := range v.NumField() {
			detach(v.Field(i))
		}
	case kind == reflect.Pointer && !v.IsNil():
		v.Set(detached(v.Elem()).Addr())
	case kind == reflect.Slice && !v.IsNil():
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := 0; i < v.Len() && !IsPatch(v.Type()); i++ {
			detach(v.Index(i))
		}
	case kind == reflect.Map && !v.IsNil():
		own := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			own.SetMapIndex(key, detached(value))
		}
		v.Set(own)
	}
}

func detached(v reflect.Value) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	detach(own)
	return own
}
