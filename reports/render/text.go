package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/podstall/podstall/reports/render/escape"
)

// JSON writes a value, indented, with all control characters escaped.
func JSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(escape.JSON(w))
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// Text draws a document for a file or a pipe.
func Text(w io.Writer, doc Document) error { return Terminal{}.Write(w, doc) }

// A Terminal draws documents as text.
type Terminal struct {
	// Color allows ANSI styles.
	Color bool
}

// TextWidth is the number of columns to which text is wrapped.
const TextWidth = 100

// Wrap breaks text into lines that are safe to print. Only a single word can exceed the width.
func Wrap(text string, width int) []string { return Terminal{}.paragraph(plain, "", text, width) }

// ANSI styles.
const plain, bold, dim = "", "1", "2"

var toneStyles = map[Tone]string{Pass: "1;32", Fail: "1;31", Inconclusive: "1;33"}

// Write draws a document.
func (t Terminal) Write(w io.Writer, doc Document) error {
	var lines []string
	if doc.Title != "" {
		lines = t.paragraph(bold, doc.Title+":", doc.Subtitle, TextWidth)
	}
	for _, s := range doc.Sections {
		lines = spaced(lines, t.blocks(s.Blocks, TextWidth))
	}
	if len(lines) == 0 {
		return nil
	}
	_, err := fmt.Fprintln(w, strings.Join(lines, "\n"))
	return err
}

// spaced joins two runs of lines with an empty one.
func spaced(first, second []string) []string {
	if len(first) > 0 && len(second) > 0 {
		first = append(first, "")
	}
	return append(first, second...)
}

func indented(lines []string, by int) []string {
	for i, line := range lines {
		if line != "" {
			lines[i] = strings.Repeat(" ", by) + line
		}
	}
	return lines
}

func (t Terminal) blocks(blocks []Block, width int) (lines []string) {
	for _, b := range Shown(blocks) {
		if _, attached := b.(Footnote); attached {
			lines = append(lines, t.block(b, width)...)
		} else {
			lines = spaced(lines, t.block(b, width))
		}
	}
	return lines
}

func (t Terminal) block(b Block, width int) (lines []string) {
	switch b := b.(type) {
	case Headline:
		return t.paragraph(cmp.Or(toneStyles[b.Tone], bold), strings.ToUpper(b.Label)+":", b.Text+" "+b.Remedy, width)
	case Paragraph, Notice, Footnote:
		return t.paragraph(plain, "", fmt.Sprint(b), width)
	case List:
		for _, item := range b {
			lines = append(lines, t.paragraph(plain, "-", item, width)...)
		}
	case Code:
		return indented(escape.Lines(b.Text), 2)
	case Table:
		return t.table(b)
	case Columns:
		return t.blocks(b, width)
	case Group:
		if body := t.blocks(b.Blocks, width); len(body) > 0 {
			return append(t.paragraph(plain, "", b.Title, width), body...)
		}
	case Topic:
		indent := max(2, len(numbered(b)))
		lines = t.paragraph(bold, numbered(b)+b.Name, inBrackets(b.Aside), width)
		return append(lines, indented(t.blocks(b.Blocks, width-indent), indent)...)
	}
	return lines
}

func numbered(t Topic) string {
	if t.Number == 0 {
		return ""
	}
	return fmt.Sprintf("%d. ", t.Number)
}

func inBrackets(text string) string {
	if text == "" {
		return ""
	}
	return "(" + text + ")"
}

// styled adds the only escape codes that reach the terminal.
func (t Terminal) styled(style, text string) string {
	if !t.Color || style == plain {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

// paragraph wraps text. After a lead, further lines are indented.
func (t Terminal) paragraph(style, lead, text string, width int) (lines []string) {
	lead, hang := escape.Terminal(lead), ""
	if lead != "" {
		hang = "  "
	}
	line, used := t.styled(style, lead), utf8.RuneCountInString(lead)
	for word := range strings.FieldsSeq(escape.Terminal(text)) {
		switch size := utf8.RuneCountInString(word); {
		case used == 0:
			line, used = word, size
		case used+1+size > width && used > len(hang):
			lines = append(lines, line)
			line, used = hang+word, len(hang)+size
		default:
			line, used = line+" "+word, used+1+size
		}
	}
	return append(lines, line)
}

func (t Terminal) table(table Table) (lines []string) {
	rows := slices.Concat([][]string{table.Head}, table.Rows)
	widths := make([]int, len(table.Head))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(escape.Terminal(cell)))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			fmt.Fprintf(&line, "%-*s  ", widths[i], escape.Terminal(cell))
		}
		lines = append(lines, strings.TrimRight(line.String(), " "))
	}
	lines[0] = t.styled(dim, lines[0])
	return lines
}
