package scenarios

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// A place is a field under validation. Its methods add to a list of mistakes
// that all places share. One that ends in If reports whether it added any.
type place struct {
	path *field.Path
	errs *field.ErrorList
	// before is how long the list was when validation came here.
	before int
}

// mistakes returns what validate finds, starting from the top.
func mistakes(validate func(place)) (errs field.ErrorList) {
	validate(place{errs: &errs})
	return errs
}

func (p place) enter(path *field.Path) place { return place{path, p.errs, len(*p.errs)} }
func (p place) child(name string) place      { return p.enter(p.path.Child(name)) }
func (p place) key(key string) place         { return p.enter(p.path.Key(key)) }
func (p place) index(i int) place            { return p.enter(p.path.Index(i)) }

// failed reports whether a mistake was found since validation came here.
func (p place) failed() bool { return len(*p.errs) > p.before }

func (p place) add(errs ...*field.Error) { *p.errs = append(*p.errs, errs...) }

func (p place) refuseIf(wrong bool, format string, args ...any) bool {
	if wrong {
		p.add(field.Forbidden(p.path, fmt.Sprintf(format, args...)))
	}
	return wrong
}

// invalidIf is like refuseIf, and also quotes the value.
func (p place) invalidIf(wrong bool, value any, format string, args ...any) bool {
	if wrong {
		p.add(field.Invalid(p.path, value, fmt.Sprintf(format, args...)))
	}
	return wrong
}

func (p place) requiredIf(missing bool, why string) bool {
	if missing {
		p.add(field.Required(p.path, why))
	}
	return missing
}

func (p place) duplicateIf(twice bool, value any) bool {
	if twice {
		p.add(field.Duplicate(p.path, value))
	}
	return twice
}

func (p place) tooMany(n, most int) bool {
	if n > most {
		p.add(field.TooMany(p.path, n, most))
	}
	return n > most
}

func (p place) count(n, least, most int) {
	p.invalidIf(n < least || n > most, n, "must be from %d to %d", least, most)
}

func (p place) wait(d, most Duration) {
	p.invalidIf(d < 0 || d > most, d, "must be from 0 to %s", most)
}

func (p place) waitOrNever(d DurationOrNever) {
	if d != Never {
		p.wait(Duration(d), maxRunWait)
	}
}

func (p place) oneLine(text string) {
	p.refuseIf(!document.IsOneLine(text), "must be one line, without control characters")
}

// choice and among allow a value that was left out.
func (p place) choice(value enum) { p.among(fmt.Sprint(value), value.Choices()) }

func (p place) among(value string, choices []string) {
	if value != "" && !slices.Contains(choices, value) {
		p.add(field.Invalid(p.path, value, words.Suggest(value, choices)))
	}
}

func validateList[T any](at place, items []T, most int, validate func(place, T)) {
	if at.tooMany(len(items), most) {
		return
	}
	for i, item := range items {
		validate(at.index(i), item)
	}
}
