package scenarios

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// A place is a field that is being validated. Its methods add to a list of problems
// that all places share. Those that end in If report whether they added one.
type place struct {
	path     *field.Path
	problems *document.Problems
	// before is the length of the list when validation reached this field.
	before int
}

// findProblems runs validate from the top of a scenario.
func findProblems(validate func(place)) (problems document.Problems) {
	validate(place{problems: &problems})
	return problems
}

func (p place) enter(path *field.Path) place { return place{path, p.problems, len(*p.problems)} }
func (p place) child(name string) place      { return p.enter(p.path.Child(name)) }
func (p place) key(key string) place         { return p.enter(p.path.Key(key)) }
func (p place) index(i int) place            { return p.enter(p.path.Index(i)) }

// failed reports whether a problem was found since validation reached this field.
func (p place) failed() bool { return len(*p.problems) > p.before }

func (p place) refuseIf(wrong bool, format string, args ...any) bool {
	if wrong {
		problem := document.Problem{Field: p.path.String(), Message: fmt.Sprintf(format, args...)}
		*p.problems = append(*p.problems, problem)
	}
	return wrong
}

// invalidIf is like refuseIf, and also shows the value.
func (p place) invalidIf(wrong bool, value any, format string, args ...any) bool {
	if wrong && reflect.TypeOf(value).Kind() == reflect.String {
		value = fmt.Sprintf("%q", value)
	}
	return wrong && p.refuseIf(true, "%v: %s", value, fmt.Sprintf(format, args...))
}

func (p place) requiredIf(missing bool, why string) bool {
	return p.refuseIf(missing, "is required: %s", why)
}

func (p place) duplicateIf(twice bool, value any) bool {
	return p.invalidIf(twice, value, "is in the list twice; remove or change one of the two")
}

func (p place) tooMany(n, most int) bool {
	return p.refuseIf(n > most, "has %d items, and the limit is %d", n, most)
}

func (p place) count(n, least, most int) {
	p.invalidIf(n < least || n > most, n, "must be from %d to %d", least, most)
}

func (p place) wait(d, most Duration) {
	p.invalidIf(d < 0 || d > most, d, "must be from 0 to %s", most)
}

func (p place) waitOrNever(d DurationOrNever) {
	p.invalidIf(d != Never && (d < 0 || Duration(d) > maxRunWait), Duration(d), "must be from 0 to %s, or never",
		maxRunWait)
}

func (p place) notNegative(d Duration) { p.invalidIf(d < 0, d, "must not be negative") }

func (p place) labels(labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		p.invalidIf(len(validation.IsQualifiedName(key)) > 0, key, "is not a label's key, such as example.com/pool")
		p.key(key).invalidIf(len(validation.IsValidLabelValue(labels[key])) > 0, labels[key],
			"must have at most 63 letters, digits and -_. characters, and start and end with a letter or digit")
	}
}

func (p place) oneLine(text string) {
	p.refuseIf(!document.IsOneLine(text), "must be one line, without control characters")
}

// choice and among allow a value that was left out.
func (p place) choice(value enum) { p.among(fmt.Sprint(value), value.Choices()) }

func (p place) among(value string, choices []string) {
	if value != "" && !slices.Contains(choices, value) {
		p.refuseIf(true, "%q is not known; %s", value, words.Suggest(value, choices))
	}
}

func validateList[T any](at place, items []T, most int, validate func(place, T)) {
	if !at.tooMany(len(items), most) {
		for i, item := range items {
			validate(at.index(i), item)
		}
	}
}
