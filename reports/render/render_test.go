package render

import (
	"io"
	"strings"
	"testing"

	"github.com/podstall/podstall/reports/render/section"
)

func TestEveryFormatDrawsEveryBlock(t *testing.T) {
	doc := section.Of(
		section.Headline{Tone: section.Fail, Label: "Fail", Text: "w1", Remedy: "w2"},
		section.Paragraph("w3"), section.Notice("w4"), section.Footnote("w5"), section.List{"w6"},
		section.Columns{section.Titled("w7", section.Table{Head: []string{"w8"}, Rows: [][]string{{"w9"}}})},
		section.Topic{Number: 1, Name: "wa", Aside: "wb", Blocks: []section.Block{section.Code{Text: "wc"}}},
		section.Titled("hollow", section.Table{Head: []string{"hollow"}}, section.List{}),
	)
	doc.Sections = append(doc.Sections, section.Section{Title: "hollow", Blocks: []section.Block{section.Paragraph("")}})
	for name, draw := range map[string]func(io.Writer, section.Document) error{"text": Text, "markdown": Markdown, "html": HTML} {
		var out strings.Builder
		if err := draw(&out, doc); err != nil {
			t.Fatal(err)
		}
		_, body, _ := strings.Cut(out.String(), "</style>")
		if name != "html" {
			body = out.String()
		}
		for word := range strings.FieldsSeq("w1 w2 w3 w4 w5 w6 w7 w8 w9 wa wb wc") {
			if !strings.Contains(body, word) {
				t.Errorf("%s lacks %s:\n%s", name, word, body)
			}
		}
		if strings.Contains(body, "hollow") {
			t.Errorf("%s draws what is empty:\n%s", name, body)
		}
	}
}
