// Package escape keeps names and messages from users and clusters as text,
// whatever they are written into.
package escape

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/podstall/podstall/internal/lists"
)

// Terminal returns one line, with anything that could steer a terminal or
// reorder text written out as a Go escape.
func Terminal(s string) string {
	// Nearly all names are printable ASCII.
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r >= unicode.MaxASCII }) {
		return s
	}
	s = strings.ToValidUTF8(s, "\uFFFD")
	var out strings.Builder
	for _, r := range s {
		switch {
		case r == '\n' || r == '\t':
			out.WriteByte(' ')
		case steers(r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Lines returns the lines of a text, each as Terminal does.
func Lines(text string) []string {
	return lists.Map(strings.Split(strings.TrimRight(text, "\n"), "\n"), Terminal)
}

func steers(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point)
}

// JSON wraps the writer of a json.Encoder, which escapes ASCII's control
// characters but not the others. Each write must hold whole characters.
func JSON(w io.Writer) io.Writer { return jsonWriter{w} }

type jsonWriter struct{ w io.Writer }

func (j jsonWriter) Write(data []byte) (int, error) {
	written := 0
	for i, b := range data {
		// Nearly all of a large report is ASCII, which this passes over quickly.
		if b < unicode.MaxASCII || !utf8.RuneStart(b) {
			continue
		}
		if r, size := utf8.DecodeRune(data[i:]); r <= 0xffff && steers(r) {
			if _, err := fmt.Fprintf(j.w, `%s\u%04x`, data[written:i], r); err != nil {
				return 0, err
			}
			written = i + size
		}
	}
	_, err := j.w.Write(data[written:])
	return len(data), err
}

// GitHub finds mentions, issue numbers, links and emoji in the rendered text,
// where a backslash is no help, so a word joiner breaks them up.
var markdown = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "|", `\|`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;",
	"@", "@&#8288;", "#", `\#&#8288;`, "://", ":&#8288;//", "www.", "www&#8288;.",
)

// Markdown returns text that stays text in a paragraph, a list or a table cell.
func Markdown(s string) string {
	s = markdown.Replace(strings.TrimSpace(Terminal(s)))
	// These open a list or a rule, or underline a heading, at the start of a line.
	if s != "" && strings.ContainsRune("-+=", rune(s[0])) {
		return `\` + s
	}
	rest := strings.TrimLeft(s, "0123456789")
	if word, _, _ := strings.Cut(rest, " "); rest != s && (word == "." || word == ")") {
		return s[:len(s)-len(rest)] + `\` + rest
	}
	return s
}

// Fence returns a Markdown code block that nothing in text can close.
func Fence(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + strings.Join(Lines(text), "\n") + "\n" + fence + "\n"
}

// Span returns a name as Markdown's inline code, or as text if it could close that.
func Span(name string) string {
	if strings.Contains(name, "`") {
		return Markdown(name)
	}
	return "`" + Terminal(name) + "`"
}

// Cell returns text that no spreadsheet takes for a formula.
func Cell(s string) string {
	s = Terminal(s)
	if rest := strings.TrimSpace(s); rest != "" && strings.ContainsRune("=+-@", rune(rest[0])) {
		return "'" + s
	}
	return s
}
