package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A position says where a value was written.
type position struct {
	source       string
	line, column int
}

func (p position) String() string {
	switch {
	case p.line == 0:
		return p.source
	case p.column == 0:
		return fmt.Sprintf("%s:%d", p.source, p.line)
	}
	return fmt.Sprintf("%s:%d:%d", p.source, p.line, p.column)
}

// A problem is one mistake in a scenario.
type problem struct {
	at      position
	field   string
	message string
}

func (p problem) String() string {
	parts := slices.DeleteFunc([]string{p.at.String(), p.field, p.message}, func(s string) bool { return s == "" })
	return printable(strings.Join(parts, ": "))
}

// problems is the error that reports every mistake at once.
type problems []problem

const maxProblemsShown = 50

func (ps problems) Error() string {
	if len(ps) == 1 {
		return ps[0].String()
	}
	var text strings.Builder
	fmt.Fprintf(&text, "the scenario has %d problems:", len(ps))
	for _, p := range ps[:min(len(ps), maxProblemsShown)] {
		text.WriteString("\n  " + p.String())
	}
	if more := len(ps) - maxProblemsShown; more > 0 {
		fmt.Fprintf(&text, "\n  and %d more", more)
	}
	return text.String()
}

// err returns the problems in the order of the file, or nil if there are none.
func (ps problems) err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.at.line, b.at.line), cmp.Compare(a.at.column, b.at.column))
	})
	return slices.Compact(ps)
}

// describe words a validation error without the API server's jargon.
func describe(err *field.Error) string {
	switch {
	case err.Type == field.ErrorTypeRequired && err.Detail == "":
		return "is required"
	case err.Type == field.ErrorTypeRequired:
		return "is required: " + err.Detail
	case err.Type == field.ErrorTypeForbidden && err.Detail != "":
		return err.Detail
	case err.Type == field.ErrorTypeInvalid && err.Detail != "":
		if d, ok := err.BadValue.(Duration); ok {
			return d.String() + ": " + err.Detail
		}
		return strings.TrimPrefix(strings.TrimPrefix(err.ErrorBody(), err.Type.String()), ": ")
	}
	return err.ErrorBody()
}

// within reports whether a field is parent, or lies inside it.
func within(name, parent string) bool {
	rest, ok := strings.CutPrefix(name, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// printable keeps a stranger's text from sending escape codes to a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

func isOneLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	})
}
