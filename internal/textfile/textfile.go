// Package textfile reads text files in the encodings and line ends that editors and shells use.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read reads all of r. It stops with an error as soon as there are more than limit bytes.
func Read(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err == nil && len(data) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// NewReader returns r's text as UTF-8. A byte-order mark says how the text is
// encoded, and is dropped. Without one the bytes pass unchanged, so a reader of
// logs can skip a damaged line.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode returns a whole file as valid UTF-8 with Unix line ends.
func Decode(data []byte) ([]byte, error) {
	text := bytes.NewBuffer(make([]byte, 0, len(data)+bytes.MinRead))
	if _, err := text.ReadFrom(NewReader(bytes.NewReader(data))); err != nil {
		return nil, err
	}
	data = text.Bytes()
	if bytes.ContainsRune(data, '\r') {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	number := 0
	for line := range bytes.Lines(data) {
		number++
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8, or UTF-16 with a byte-order mark; save the file as UTF-8",
				number)
		}
	}
	return data, nil
}

// ExplainYAML looks for mistakes that come from pasting, for which parsers give unclear
// errors. It returns "" or a clause that starts with a semicolon.
func ExplainYAML(text []byte) string {
	for _, cause := range []struct{ pattern, advice string }{
		{"^```", "is a Markdown fence; remove it"},
		{`^ *\t`, "is indented with a tab, and YAML takes only spaces"},
		{`^[^#\n]*\x{a0}`, "has a no-break space; replace it with a plain one"},
		{`^[^#"'\n]*\{\{`, "is part of a template; render it first, as with `helm template`"},
	} {
		if at := regexp.MustCompile("(?m)" + cause.pattern).FindIndex(text); at != nil {
			return fmt.Sprintf("; line %d %s", 1+bytes.Count(text[:at[0]], []byte("\n")), cause.advice)
		}
	}
	return ""
}
