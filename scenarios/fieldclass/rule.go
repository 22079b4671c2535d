package fieldclass

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A rule calls refuse with each part of a JSON value that it does not allow.
type rule func(value any, at *field.Path, refuse func(*field.Path, any))

// anything is for fields in which no value can do harm.
func anything(any, *field.Path, func(*field.Path, any)) {}

func satisfying[T any](ok func(T) bool) rule {
	return func(value any, at *field.Path, refuse func(*field.Path, any)) {
		if v, isT := value.(T); !isT || !ok(v) {
			refuse(at, value)
		}
	}
}

func oneOf[T comparable](allowed ...T) rule {
	return satisfying(func(v T) bool { return slices.Contains(allowed, v) })
}

// matching allows strings that match the whole of pattern.
func matching(pattern string) rule {
	return satisfying(regexp.MustCompile(`^(?:` + pattern + `)$`).MatchString)
}

func listOf(item rule) rule {
	return func(value any, at *field.Path, refuse func(*field.Path, any)) {
		items, ok := value.([]any)
		if !ok {
			refuse(at, value)
		}
		for i, v := range items {
			item(v, at.Index(i), refuse)
		}
	}
}

// mappingBy allows the members for whose keys ruleFor has a rule.
func mappingBy(ruleFor func(key string) rule) rule {
	return func(value any, at *field.Path, refuse func(*field.Path, any)) {
		object, ok := value.(map[string]any)
		if !ok {
			refuse(at, value)
		}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if allowed := ruleFor(key); allowed == nil {
				refuse(at.Child(key), object[key])
			} else {
				allowed(object[key], at.Child(key), refuse)
			}
		}
	}
}

// only allows a mapping of these keys, spelled exactly. One entry may give
// several keys, separated by spaces.
func only(rules map[string]rule) rule {
	byKey := map[string]rule{}
	for keys, allowed := range rules {
		for key := range strings.FieldsSeq(keys) {
			byKey[key] = allowed
		}
	}
	return mappingBy(func(key string) rule { return byKey[key] })
}

// onlyKeys allows a mapping of these keys, whatever their values.
func onlyKeys(keys string) rule { return only(map[string]rule{keys: anything}) }
