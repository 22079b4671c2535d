package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// A Position says where a value was written.
type Position struct {
	Source       string
	Line, Column int
}

func (p Position) String() string {
	switch {
	case p.Line == 0:
		return p.Source
	case p.Column == 0:
		return fmt.Sprintf("%s:%d", p.Source, p.Line)
	}
	return fmt.Sprintf("%s:%d:%d", p.Source, p.Line, p.Column)
}

// A Problem is one mistake in a scenario.
type Problem struct {
	At      Position
	Field   string
	Message string
}

func (p Problem) String() string {
	parts := slices.DeleteFunc([]string{p.At.String(), p.Field, p.Message}, func(s string) bool { return s == "" })
	return Printable(strings.Join(parts, ": "))
}

// Problems is the error that reports every mistake at once.
type Problems []Problem

const maxProblemsShown = 50

func (ps Problems) Error() string {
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

// Err returns the problems in the order of the file, or nil if there are none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.At.Line, b.At.Line), cmp.Compare(a.At.Column, b.At.Column))
	})
	return slices.Compact(ps)
}

// Within reports whether a field is parent, or lies inside it.
func Within(name, parent string) bool {
	rest, ok := strings.CutPrefix(name, parent)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// Printable replaces control characters, so that untrusted text cannot send escape codes to a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

// IsOneLine reports whether text is free of line breaks and control characters.
func IsOneLine(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	})
}
