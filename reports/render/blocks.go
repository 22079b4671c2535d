// Package render holds the typed blocks that a report is made of, and draws them
// for a terminal, as Markdown and as a page. It also writes JSON.
//
// Blocks hold plain text, which each format escapes in its own way. A block with
// nothing in it is left out, and so is a section or a group with no block left,
// so their authors need not check.
package render

import (
	"encoding/json"
	"slices"

	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/render/chart"
)

// A Document is a whole report.
type Document struct {
	// Title and Subtitle head a terminal's text and a page. Markdown goes into an
	// issue, which has a title of its own.
	Title, Subtitle string
	// Description is shown on a page alone.
	Description string
	Sections    []Section
}

// Of returns a document of one section.
func Of(blocks ...Block) Document { return Document{Sections: []Section{{Blocks: blocks}}} }

// A Section is the blocks on one subject. A terminal does not show its title.
type Section struct {
	// ID is its anchor in a page.
	ID, Title string
	Blocks    []Block
}

// A Block is one of the types below.
type Block interface{ empty() bool }

// Shown returns the blocks that have something in them.
func Shown(blocks []Block) []Block { return slices.DeleteFunc(slices.Clone(blocks), Block.empty) }

func noneShown(blocks []Block) bool { return len(Shown(blocks)) == 0 }

// A Tone colours a headline. The zero value is neutral.
type Tone string

// The tones, named as the verdicts are.
const (
	Pass         Tone = "pass"
	Fail         Tone = "fail"
	Inconclusive Tone = "inconclusive"
)

// A Headline is an outcome in a word and a sentence, with what to do about it.
type Headline struct {
	Tone                Tone
	Label, Text, Remedy string
}

// A Paragraph is prose.
type Paragraph string

// A Notice is a paragraph that no reader should miss.
type Notice string

// A Footnote is a paragraph that qualifies the block before it.
type Footnote string

// A List has a sentence for each item.
type List []string

// Code is text to be copied or searched for, whose lines are kept as they are.
type Code struct{ Language, Text string }

// A Table has as many cells in each row as in its head.
type Table struct {
	Head []string
	Rows [][]string
}

// Add appends a row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, cells) }

// Columns returns a table of some of t's columns.
func (t Table) Columns(indexes ...int) Table {
	pick := func(row []string) []string { return lists.Map(indexes, func(i int) string { return row[i] }) }
	return Table{Head: pick(t.Head), Rows: lists.Map(t.Rows, pick)}
}

// Turned returns the table with its rows for columns.
func (t Table) Turned() Table {
	rows := make([][]string, len(t.Head))
	for _, row := range slices.Concat([][]string{t.Head}, t.Rows) {
		for i, cell := range row {
			rows[i] = append(rows[i], cell)
		}
	}
	return Table{Head: rows[0], Rows: rows[1:]}
}

// A Group puts a title over blocks.
type Group struct {
	Title  string
	Blocks []Block
}

// Titled returns a group.
func Titled(title string, blocks ...Block) Group { return Group{title, blocks} }

// A Topic is one named thing among several, such as a finding.
type Topic struct {
	// Number is its rank, or 0 for none.
	Number int
	// Name is set as code, with Aside after it.
	Name, Aside string
	Blocks      []Block
}

// Details are folded away behind their summary. A terminal leaves them out.
type Details struct {
	Summary string
	Blocks  []Block
}

// Columns stand side by side where a page is wide enough.
type Columns []Block

// A Figure is a chart. A page draws it, and Markdown shows File if there is one.
type Figure struct {
	chart.Chart
	File string
}

// A Widget is an interactive part of a page. Its markup, style and script are
// podstall's own, and so are not escaped. The script finds Data, which
// json.Marshal wrote, in the element whose id is Name.
type Widget struct {
	Name, Markup, Style, Script string
	Data                        json.RawMessage
}

func (h Headline) empty() bool  { return h.Label == "" }
func (p Paragraph) empty() bool { return p == "" }
func (n Notice) empty() bool    { return n == "" }
func (f Footnote) empty() bool  { return f == "" }
func (l List) empty() bool      { return len(l) == 0 }
func (c Code) empty() bool      { return c.Text == "" }
func (t Table) empty() bool     { return len(t.Rows) == 0 }
func (g Group) empty() bool     { return noneShown(g.Blocks) }
func (t Topic) empty() bool     { return t.Name == "" }
func (d Details) empty() bool   { return noneShown(d.Blocks) }
func (c Columns) empty() bool   { return noneShown(c) }
func (f Figure) empty() bool    { return f.Title == "" }
func (w Widget) empty() bool    { return len(w.Data) == 0 }
