package render

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/podstall/podstall/reports/render/escape"
)

// CommentLimit is the most characters that GitHub takes in a comment.
const CommentLimit = 65536

// Markdown draws a document, and shortens its lists, tables and texts until it
// fits a comment.
func Markdown(w io.Writer, doc Document) error {
	for items := 512; ; items /= 2 {
		m := &markdown{items: items}
		for _, s := range doc.Sections {
			m.section(s)
		}
		if m.cut {
			m.raw("_Shortened to fit a comment; the JSON has it all._")
		}
		if utf8.RuneCountInString(m.String()) <= CommentLimit || items == 1 {
			_, err := io.WriteString(w, strings.TrimSuffix(m.String(), "\n"))
			return err
		}
	}
}

type markdown struct {
	strings.Builder
	// items bounds each list and table, and thereby all else.
	items int
	cut   bool
	// topicLevel is the heading of a topic, one below that of its section.
	topicLevel string
}

// What one item may take, as all is shortened in proportion.
const (
	textPerItem = 64
	codePerItem = 2048
	// usualColumns are always shown. Only tables with a column for each variant have more.
	usualColumns = 8
)

// room says how many of n things may be shown.
func (m *markdown) room(n int) int {
	m.cut = m.cut || n > m.items
	return min(n, m.items)
}

func (m *markdown) escape(s string) string {
	if most := textPerItem * max(m.items, 2); utf8.RuneCountInString(s) > most {
		s, m.cut = fmt.Sprintf("%.*s…", most, s), true
	}
	return escape.Markdown(s)
}

// raw adds a paragraph whose arguments are already escaped.
func (m *markdown) raw(format string, args ...any) { fmt.Fprintf(m, format+"\n\n", args...) }

func (m *markdown) section(s Section) {
	m.topicLevel = "###"
	if s.Title != "" && len(Shown(s.Blocks)) > 0 {
		m.raw("### %s", escape.Markdown(s.Title))
		m.topicLevel = "####"
	}
	m.blocks(s.Blocks)
}

func (m *markdown) blocks(blocks []Block) {
	topics := 0
	for _, b := range Shown(blocks) {
		if _, ok := b.(Topic); ok {
			if topics++; m.room(topics) < topics {
				continue
			}
		}
		m.block(b)
	}
}

func (m *markdown) block(b Block) {
	switch b := b.(type) {
	case Headline:
		m.raw("**%s:** %s", m.escape(b.Label), m.escape(b.Text+" "+b.Remedy))
	case Paragraph, Notice, Footnote:
		m.raw("%s", m.escape(fmt.Sprint(b)))
	case List:
		for _, item := range b[:m.room(len(b))] {
			fmt.Fprintf(m, "- %s\n", m.escape(item))
		}
		m.WriteByte('\n')
	case Code:
		// A block that is too long is left out: half of a scenario would mislead.
		if len(b.Text) > codePerItem*m.items {
			m.cut = true
			m.raw("_(Too long to show here.)_")
		} else {
			m.WriteString(escape.Fence(b.Language, b.Text) + "\n")
		}
	case Table:
		m.table(b)
	case Columns:
		m.blocks(b)
	case Group:
		m.raw("**%s**", m.escape(b.Title))
		m.blocks(b.Blocks)
	case Topic:
		m.raw("%s",
			strings.TrimSpace(m.topicLevel+" "+numbered(b)+escape.Span(b.Name)+" "+m.escape(inBrackets(b.Aside))))
		m.blocks(b.Blocks)
	case Details:
		m.raw("<details><summary>\n\n%s\n\n</summary>", m.escape(b.Summary))
		m.blocks(b.Blocks)
		m.raw("</details>")
	case Figure:
		if b.File != "" {
			m.raw("![%s](%s)", m.escape(b.Title), b.File)
		}
	}
}

func (m *markdown) table(t Table) {
	width := usualColumns + m.room(len(t.Head)-usualColumns)
	line := func(cells []string) {
		for _, cell := range cells[:width] {
			fmt.Fprintf(m, "| %s ", m.escape(cell))
		}
		m.WriteString("|\n")
	}
	line(t.Head)
	fmt.Fprintf(m, "|%s\n", strings.Repeat("---|", width))
	for _, row := range t.Rows[:m.room(len(t.Rows))] {
		line(row)
	}
	m.WriteByte('\n')
}
