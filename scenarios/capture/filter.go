package capture

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
)

// A rule says what becomes of a field. The zero rule leaves it out.
type rule struct {
	fate fate
	// why is how a field is modelled, or why it is left out or irrelevant.
	why string
	// usual matches the values that mean the same as no value, such as the API server's default.
	usual *regexp.Regexp
	// A text is kept only if it matches words. Otherwise it becomes standIn, or stem and a number.
	words         *regexp.Regexp
	standIn, stem string
	// ifEmpty keeps a struct of which no field is kept.
	ifEmpty bool
}

type fate int

const (
	fateLeftOut  fate = iota // It is listed in the output.
	fateKept                 // It goes into the podTemplate.
	fateModelled             // Another part of the scenario stands for it.
	fateIrrelevant
)

var kept, keptIfEmpty = rule{fate: fateKept}, rule{fate: fateKept, ifEmpty: true}

func word(pattern string) rule      { return rule{fate: fateKept, words: whole(pattern)} }
func renamed(stem string) rule      { return rule{fate: fateKept, stem: stem} }
func modelled(how string) rule      { return rule{fate: fateModelled, why: how} }
func leftOut(why string) rule       { return rule{fate: fateLeftOut, why: why} }
func irrelevant(why string) rule    { return rule{fate: fateIrrelevant, why: why} }
func whole(p string) *regexp.Regexp { return regexp.MustCompile("^(?:" + p + ")$") }

func (r rule) unless(usual string) rule {
	r.usual = whole(usual)
	return r
}

func (r rule) or(standIn string) rule {
	r.standIn = standIn
	return r
}

type (
	// rules maps field names, separated by spaces, to their rule.
	rules = map[string]rule
	field struct{ parent, key string }
)

func newTable(byTypes map[string]rules) map[field]rule {
	table := map[field]rule{}
	for types, rules := range byTypes {
		for parent := range strings.FieldsSeq(types) {
			for keys, r := range rules {
				for key := range strings.FieldsSeq(keys) {
					table[field{parent, key}] = r
				}
			}
		}
	}
	return table
}

// ruleFor keeps an embedded struct, whose fields have rules of their own.
func ruleFor(parent reflect.Type, i int) (key string, r rule) {
	if key, _, _ = strings.Cut(parent.Field(i).Tag.Get("json"), ","); key == "" {
		return "", kept
	}
	return key, podFields[field{parent.Name(), key}]
}

// A filter copies what podFields keeps of one pod. It copies no text without a rule for it.
type filter struct {
	// numbers holds, for each stem, the number that each of the user's names got.
	numbers map[string]map[string]int
	dropped map[string]bool
}

// copy applies a rule to the field `from`, and stores what it keeps in `to`, which must be zero.
func (f *filter) copy(to, from reflect.Value, key string, r rule) {
	switch {
	case r.fate == fateIrrelevant, r.usual != nil && r.usual.MatchString(fmt.Sprint(reflect.Indirect(from))):
	case r.fate == fateLeftOut:
		if from.Kind() != reflect.Slice && from.Kind() != reflect.Map || from.Len() > 0 {
			set(&f.dropped, key+": "+cmp.Or(r.why, unsupported.why), true)
		}
	case r.fate == fateKept:
		f.value(to, from, key, r)
	case from.Kind() == reflect.Pointer && from.Elem().Kind() == reflect.Struct:
		f.value(reflect.New(from.Type()).Elem(), from, key, r) // Some of its fields may have to be listed.
	}
}

func (f *filter) value(to, from reflect.Value, key string, r rule) {
	switch kind := from.Kind(); {
	case kind == reflect.String:
		to.SetString(f.text(from.String(), key, r))
	case kind == reflect.Pointer:
		item := reflect.New(from.Type().Elem())
		// A pointer to false or 0 has a meaning, but one to an empty struct or text does not.
		if f.value(item.Elem(), from.Elem(), key, r); r.ifEmpty || !item.Elem().IsZero() ||
			item.Elem().CanInt() || item.Elem().Kind() == reflect.Bool {
			to.Set(item)
		}
	case kind == reflect.Slice:
		for _, original := range from.Seq2() {
			item := reflect.New(original.Type()).Elem()
			if f.value(item, original, key, r); !item.IsZero() || item.CanInt() || r.ifEmpty {
				to.Set(reflect.Append(to, item))
			}
		}
	case kind == reflect.Map: // The only map that is kept is a list of resources.
		to.Set(reflect.MakeMap(from.Type()))
		for name, amount := range from.Seq2() {
			if f.text(name.String(), key, r) != "" {
				to.SetMapIndex(name, amount)
			}
		}
	case kind == reflect.Struct && from.Type() != reflect.TypeFor[resource.Quantity]():
		for i := range from.NumField() {
			if !from.Field(i).IsZero() {
				key, r := ruleFor(from.Type(), i)
				f.copy(to.Field(i), from.Field(i), from.Type().Name()+"."+key, r)
			}
		}
	default:
		to.Set(from)
	}
}

func (f *filter) text(text, key string, r rule) string {
	switch {
	case r.stem != "":
		numbers := f.numbers[r.stem]
		set(&numbers, text, cmp.Or(numbers[text], len(numbers)+1))
		set(&f.numbers, r.stem, numbers)
		return fmt.Sprint(r.stem, numbers[text])
	case r.words != nil && r.words.MatchString(text):
		return text
	case r.standIn == "":
		set(&f.dropped, key+": it has a value that podstall does not model", true)
	}
	return r.standIn
}

func filtered[T any](from *T) (to T, dropped map[string]bool) {
	var f filter
	f.value(reflect.ValueOf(&to).Elem(), reflect.ValueOf(from).Elem(), "", kept)
	return to, f.dropped
}
