package rule

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A Pattern is literal text with ... for any text and {name} for one word.
// Regular expressions would make a large log take several times as long.
type Pattern struct {
	// segments are what stands between the dots.
	segments [][]part
	// anchor is the literal that is searched for first.
	anchor []byte
	line   int
}

// A part is a word, if it has a name, and then a literal.
type part struct {
	name    string
	literal []byte
	// rare is where the literal's rarest byte is. A search is far quicker from there.
	rare int
}

// common has the bytes that logs have most, rarest first.
const common = `wyvbgh.="/f-:m_cupld0snoirate `

// A capture is a word that a pattern found.
type capture struct {
	name string
	word []byte
}

// shortestAnchor keeps a pattern from being tried on every line.
const shortestAnchor = 6

var placeholder = regexp.MustCompile(`\{([a-z]+)\}`)

// UnmarshalYAML compiles a pattern.
func (p *Pattern) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: a pattern is one string; put it in single quotes if it has a colon or {", n.Line)
	}
	p.line = n.Line
	for text := range strings.SplitSeq(n.Value, "...") {
		text = strings.TrimSpace(text)
		if text == "" {
			continue
		}
		var segment []part
		names := placeholder.FindAllStringSubmatch(text, -1)
		for i, literal := range placeholder.Split(text, -1) {
			next := part{literal: fold(nil, literal)}
			for at, c := range next.literal {
				if strings.IndexByte(common, c) < strings.IndexByte(common, next.literal[next.rare]) {
					next.rare = at
				}
			}
			if i > 0 {
				next.name = names[i-1][1]
			}
			if literal == "" && i < len(names) {
				if i > 0 {
					return fmt.Errorf("line %d: two placeholders need some text between them", n.Line)
				}
				continue
			}
			if segment = append(segment, next); len(next.literal) > len(p.anchor) {
				p.anchor = next.literal
			}
		}
		p.segments = append(p.segments, segment)
	}
	if len(p.anchor) == 0 {
		return fmt.Errorf("line %d: the pattern %q has no literal text", n.Line, n.Value)
	}
	return nil
}

func (p *Pattern) captures(name string) bool {
	return slices.ContainsFunc(slices.Concat(p.segments...), func(part part) bool { return part.name == name })
}

// find returns where the pattern first ends in folded text, or -1. Its anchor is
// known not to come before an offset. It appends what it captures to words.
func (p *Pattern) find(text []byte, anchorAt int, words []capture) (int, []capture) {
	end := 0
	if len(p.segments[0][0].literal) == len(p.anchor) {
		end = anchorAt
	}
	for _, segment := range p.segments {
		first := &segment[0]
		for from, kept := end, len(words); ; from++ {
			at := bytes.Index(text[min(from+first.rare, len(text)):], first.literal[first.rare:])
			if at < 0 || from >= len(text) {
				return -1, words
			}
			if from += at; !bytes.HasPrefix(text[from:], first.literal) {
				continue
			}
			if end, words = follow(segment, text, from, words[:kept]); end >= 0 {
				break
			}
		}
	}
	return end, words
}

// follow matches the rest of a segment whose first literal stands at an offset.
func follow(segment []part, text []byte, at int, words []capture) (int, []capture) {
	if first := segment[0]; first.name != "" {
		start := at
		for start > 0 && !endsWord[text[start-1]] {
			start--
		}
		if start == at {
			return -1, words
		}
		words = append(words, capture{first.name, text[start:at]})
	}
	at += len(segment[0].literal)
	for _, next := range segment[1:] {
		end, quoted := at, at > 0 && text[at-1] == '"' && bytes.HasPrefix(next.literal, []byte(`"`))
		for end < len(text) && (!endsWord[text[end]] || quoted && text[end] != ' ' && text[end] != '"') &&
			(end == at || len(next.literal) == 0 || !bytes.HasPrefix(text[end:], next.literal)) {
			end++
		}
		if end == at || !bytes.HasPrefix(text[end:], next.literal) {
			return -1, words
		}
		words, at = append(words, capture{next.name, text[at:end]}), end+len(next.literal)
	}
	return at, words
}

var endsWord = [256]bool{
	' ': true, '"': true, ',': true, ';': true, '(': true, ')': true, '[': true, ']': true, '{': true, '}': true,
}

// Patterns match where any of them does.
type Patterns []*Pattern

// In reports whether any pattern is in the text.
func (ps Patterns) In(text string) bool { return ps.in(fold(nil, text)) }

func (ps Patterns) in(folded []byte) bool {
	return len(folded) > 0 && slices.ContainsFunc(ps, func(p *Pattern) bool {
		end, _ := p.find(folded, 0, nil)
		return end >= 0
	})
}

// folding maps each byte to its plain form, or to zero if it is dropped.
var folding = func() (table [256]byte) {
	for c := range table {
		switch table[c] = byte(c); {
		case 'A' <= c && c <= 'Z':
			table[c] += 'a' - 'A'
		case c == '\'' || c == '`':
			table[c] = '"'
		case c == '\t' || c == '\n':
			table[c] = ' '
		case c == '\\' || c == '*':
			table[c] = 0
		}
	}
	return table
}()

var curlyQuotes = strings.NewReplacer("“", `"`, "”", `"`, "‘", `"`, "’", `"`)

// fold appends text without what logging, exporting and pasting do to it: case,
// escapes, emphasis, the kind and doubling of quotes, and the width of blanks.
func fold(to []byte, text string) []byte {
	if strings.IndexByte(text, "“"[0]) >= 0 {
		text = curlyQuotes.Replace(text)
	}
	n := len(to)
	to = slices.Grow(to, len(text)+overhang)[:n+len(text)]
	// single is the last byte, if it is one that does not come twice.
	var single byte
	for i := range len(text) {
		if c := folding[text[i]]; c != 0 && c != single {
			to[n], single = c, singles[c]
			n++
		}
	}
	return to[:n]
}

var singles = [256]byte{' ': ' ', '"': '"'}
