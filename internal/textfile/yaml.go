package textfile

import (
	"bytes"
	"fmt"
	"regexp"
)

// ExplainYAML names the likely cause of a syntax error that pasting brought
// into a file, which parsers report obscurely. It returns "" or a clause that
// starts with a semicolon.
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
