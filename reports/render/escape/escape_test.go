package escape

import (
	"encoding/json"
	"html"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"
)

// FuzzTextStaysText has an independent reader of each format give the text back.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"1.21.2", "1. one", "12)", "- a", "---", "# a", "a|b", "<b>&amp;", "![a](b)", "a@example.com", "https://example.com",
		"~~a~~ $x$", "```\n````", `a\`, "\x1b[0m\u009b\u202e\x7f", "\xff",
	} {
		f.Add(seed)
	}
	github := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
	f.Fuzz(func(t *testing.T, s string) {
		line := Terminal(s)
		if strings.ContainsFunc(line, steers) || !utf8.ValidString(line) {
			t.Errorf("Terminal gave %q", line)
		}

		var page strings.Builder
		if err := github.Convert([]byte(Markdown(s)+"\n\n"+Fence("", s)), &page); err != nil {
			t.Fatal(err)
		}
		paragraph, code, _ := strings.Cut(page.String(), "<pre><code>")
		paragraph = strings.TrimSuffix(strings.TrimPrefix(paragraph, "<p>"), "</p>\n")
		visible := strings.NewReplacer("\u2060", "").Replace
		if strings.Contains(paragraph, "<") || visible(html.UnescapeString(paragraph)) != visible(strings.TrimSpace(line)) ||
			strings.Count(code, "<") != strings.Count("</code></pre>", "<") {
			t.Errorf("%q was rendered as %q", s, &page)
		}

		var encoded strings.Builder
		var decoded string
		if json.NewEncoder(JSON(&encoded)).Encode(s) != nil || json.Unmarshal([]byte(encoded.String()), &decoded) != nil || utf8.ValidString(s) && decoded != s {
			t.Errorf("%q was encoded as %s", s, &encoded)
		}
	})
}
