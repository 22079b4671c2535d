package render

import (
	"io"
	"strings"
	"testing"
)

func TestEveryFormatDrawsEveryBlock(t *testing.T) {
	doc := Of(
		Headline{Tone: Fail, Label: "Fail", Text: "w1", Remedy: "w2"},
		Paragraph("w3"), Notice("w4"), Footnote("w5"), List{"w6"},
		Columns{Titled("w7", Table{Head: []string{"w8"}, Rows: [][]string{{"w9"}}})},
		Topic{Number: 1, Name: "wa", Aside: "wb", Blocks: []Block{Code{Text: "wc"}}},
		Titled("hollow", Table{Head: []string{"hollow"}}, List{}),
	)
	doc.Sections = append(doc.Sections, Section{Title: "hollow", Blocks: []Block{Paragraph("")}})
	for name, draw := range map[string]func(io.Writer, Document) error{"text": Text, "markdown": Markdown, "html": HTML} {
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
