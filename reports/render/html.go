package render

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"reflect"
	"strings"

	"github.com/podstall/podstall/reports/render/chart"
	"github.com/podstall/podstall/reports/render/escape"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageCSS string
)

// HTML draws a document as one page that loads nothing. Widgets are looked for
// only among a section's own blocks.
func HTML(w io.Writer, doc Document) error {
	// The policy lets the page run its widgets' scripts and nothing else.
	style, scripts := chart.CSS+pageCSS, ""
	for _, s := range doc.Sections {
		for _, b := range Shown(s.Blocks) {
			if widget, ok := b.(Widget); ok {
				digest := sha256.Sum256([]byte(widget.Script))
				style += widget.Style
				scripts += " 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'"
			}
		}
	}
	policy := "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src" + scripts

	funcs := template.FuncMap{
		"shown": Shown,
		"kind":  func(b Block) string { return reflect.TypeOf(b).Name() },
		// The template escapes markup; these keep out what would reorder or hide text.
		"line":   escape.Terminal,
		"lines":  func(s string) string { return strings.Join(escape.Lines(s), "\n") },
		"plot":   func(c chart.Chart) template.HTML { return template.HTML(c.Inline()) },
		"swatch": func(s chart.Series) template.HTML { return template.HTML(s.Swatch()) },
		"style":  func() template.CSS { return template.CSS(style) },
		"policy": func() string { return policy },
		"widget": func(w Widget) template.HTML {
			// json.Marshal has escaped every < in the data.
			return template.HTML(w.Markup + `<script type="application/json" id="` + w.Name + `">` +
				string(w.Data) + "</script>\n<script>" + w.Script + "</script>")
		},
	}
	return template.Must(template.New("page").Funcs(funcs).Parse(pageTemplate)).Execute(w, doc)
}
