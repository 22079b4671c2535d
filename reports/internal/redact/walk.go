package redact

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/scenarios"
)

var classTable = sync.OnceValue(classes)

// Copy returns a copy of a value with each text redacted as its class says.
func Copy[T any](r *Redactor, value T) T {
	if r != nil {
		r.walk(reflect.ValueOf(&value).Elem(), nil)
	}
	return value
}

// Learn keeps what is private in a value out of the findings that are made from it.
func Learn[T any](r *Redactor, value T) { Copy(r, value) }

// walk redacts v, and first gives it copies of what it points to.
func (r *Redactor) walk(v reflect.Value, c class) {
	if v.IsZero() {
		return
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		if c == nil {
			c = (*Redactor).unclassed
		}
		v.SetString(c(r, v.String()))
	case kind == reflect.Struct:
		r.walkFields(v)
	case kind == reflect.Interface, kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		v.SetZero()
	case kind == reflect.Pointer:
		v.Set(r.walked(v.Elem(), c).Addr())
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		fallthrough
	case kind == reflect.Array:
		for i := range v.Len() {
			r.walk(v.Index(i), c)
		}
	case kind == reflect.Map:
		// In order, so that a run always gets the same aliases.
		own, keys := reflect.MakeMap(v.Type()), v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		for _, key := range keys {
			own.SetMapIndex(r.walked(key, c), r.walked(v.MapIndex(key), c))
		}
		v.Set(own)
	}
}

func (r *Redactor) walked(v reflect.Value, c class) reflect.Value {
	own := reflect.New(v.Type()).Elem()
	own.Set(v)
	r.walk(own, c)
	return own
}

func (r *Redactor) walkFields(v reflect.Value) {
	switch value := v.Addr().Interface().(type) {
	case *scenarios.Scenario:
		*value = r.scenario(*value)
		return
	case *finding.Finding:
		r.mention(*value)
	}
	t := v.Type()
	for i := range t.NumField() {
		if field := v.Field(i); field.CanSet() && !field.IsZero() {
			r.walk(field, classTable()[t.Name()+"."+t.Field(i).Name])
		}
	}
}

// mention notes the words that a finding's sentences took from its input.
func (r *Redactor) mention(f finding.Finding) {
	r.mentioned = map[string]bool{f.Node: r.Name("node", f.Node) != f.Node}
	for _, name := range f.Names {
		kept := word.FindAllString(r.Quote(name), -1)
		for _, w := range word.FindAllString(name, -1) {
			r.mentioned[w] = r.mentioned[w] || !slices.Contains(kept, w)
		}
	}
}
