package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// hostileOutputs returns the report and the comparison of a run full of hostile text.
func hostileOutputs(t *testing.T, format Format) []string {
	v := hostileView(t)
	var comparison bytes.Buffer
	check(t, WriteComparison(&comparison, v.comparison(), format, Options{}))
	return []string{drawn(t, v, format), comparison.String()}
}

func TestNoFormatSteersATerminal(t *testing.T) {
	for _, format := range Formats() {
		for _, text := range hostileOutputs(t, format) {
			i := strings.IndexFunc(text, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) })
			if i >= 0 || !utf8.ValidString(text) {
				t.Errorf("%s: not plain text at %q", format, text[max(0, i-40):i+9])
			}
		}
	}
}

func TestXMLHasOnlyItsOwnElements(t *testing.T) {
	for format, own := range map[Format]string{
		"junit": "testsuites testsuite testcase failure error system-out",
		"svg":   "svg title desc style rect text line path g",
	} {
		for _, text := range hostileOutputs(t, format) {
			for d := xml.NewDecoder(strings.NewReader(text)); ; {
				token, err := d.Token()
				if errors.Is(err, io.EOF) {
					break
				}
				check(t, err)
				if e, ok := token.(xml.StartElement); ok && !slices.Contains(strings.Fields(own), e.Name.Local) {
					t.Errorf("%s has the element %s", format, e.Name.Local)
				}
			}
		}
	}
}

func TestCSVHasNoFormulas(t *testing.T) {
	for _, text := range hostileOutputs(t, "csv") {
		rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
		check(t, err)
		for _, cell := range slices.Concat(rows...) {
			if cell != strings.TrimLeft(cell, "=+-@") {
				t.Errorf("%q is a formula", cell)
			}
		}
	}
}

// tags counts the elements of a page, and its event handlers as "on".
func tags(t *testing.T, page string) map[string]int {
	root, err := html.Parse(strings.NewReader(page))
	check(t, err)
	counts := map[string]int{}
	for n := range root.Descendants() {
		if n.Type == html.ElementNode {
			counts[n.Data]++
		}
		if slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return strings.HasPrefix(a.Key, "on") }) {
			counts["on"]++
		}
	}
	return counts
}

func TestHTMLHasOnlyItsOwnElements(t *testing.T) {
	for i, page := range hostileOutputs(t, "html") {
		// The report has its data and its script; the comparison has neither.
		if got := tags(t, page); got["script"] != 2*(1-i) || got["img"]+got["on"] > 0 {
			t.Errorf("the page has %v", got)
		}
	}
}

func TestMarkdownRendersAsText(t *testing.T) {
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	for _, text := range hostileOutputs(t, "markdown") {
		var page strings.Builder
		check(t, github.Convert([]byte(text), &page))
		got := tags(t, page.String())
		if got["script"]+got["img"]+got["a"]+got["em"]+got["h1"]+got["on"] > 0 || got["table"] != strings.Count(text, "\n|---") {
			t.Errorf("the page has %v", got)
		}
		if !strings.Contains(page.String(), "*bold* `code` @\u2060someone #\u20601") {
			t.Errorf("the text was lost, or would notify someone:\n%s", &page)
		}
	}
}
