package read

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// field returns the first word of a key's value, in klog's text or in JSON.
func field(line, key string) string {
	for rest := line; rest != ""; {
		_, rest, _ = strings.Cut(rest, key)
		if value := strings.TrimLeft(rest, `\"'`); value != "" && (value[0] == '=' || value[0] == ':') {
			return firstWord(value[1:])
		}
	}
	return ""
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

// submatch spares most lines the regular expression, as it can only fit those that have one of some texts.
func submatch(pattern *regexp.Regexp, line string, texts ...string) []string {
	if !containsAny(line, texts...) {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

func wordAfter(line, marker string) string {
	_, rest, _ := strings.Cut(line, marker)
	return firstWord(rest)
}

// The functions of package strings build such sets on each call, which takes longer than a short search.
var (
	blanks     = setOf(" \t")
	padding    = setOf(" \t`\x00")
	beforeWord = setOf(` \"'`)
	afterWord  = setOf(" \\\"',()}\t\n")
)

type byteSet [256]bool

func setOf(chars string) *byteSet {
	var set byteSet
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return &set
}

// skip returns s from its first byte that is not in the set.
func (set *byteSet) skip(s string) string {
	for s != "" && set[s[0]] {
		s = s[1:]
	}
	return s
}

func firstWord(s string) string {
	s = beforeWord.skip(s)
	for end := range len(s) {
		if afterWord[s[end]] {
			return s[:end]
		}
	}
	return s
}

func cutLast(s, sep string) (before, after string) {
	if i := strings.LastIndex(s, sep); i >= 0 {
		return s[:i], s[i+len(sep):]
	}
	return "", s
}

// duration reads a Go duration, or one of kubectl's ages such as 2d3h.
func duration(s string) (float64, bool) {
	if s == "" || !isDigit(s[0]) {
		return 0, false
	} else if d, err := time.ParseDuration(s); err == nil {
		return d.Seconds(), true
	}
	d, err := model.ParseDuration(s)
	return time.Duration(d).Seconds(), err == nil
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// number reads the digits that s begins with.
func number(s string) (n int) {
	for i := 0; i < min(len(s), 9) && isDigit(s[i]); i++ {
		n = n*10 + int(s[i]-'0')
	}
	return n
}

// maxQuote is about four lines of a terminal.
const maxQuote = 400

// Quote shortens a line for quoting, and copies it.
func Quote(line string) string { return Shorten(line, maxQuote) }

// Shorten copies a line, cut to about a size. It keeps both ends, as the reason comes last.
func Shorten(line string, size int) string {
	if line = strings.TrimSpace(line); len(line) > size {
		line = line[:size/2] + " … " + line[len(line)-size/2:]
	}
	return strings.Clone(strings.ToValidUTF8(line, ""))
}

// BreaksOff reports whether a message ends before what it began has been said.
func BreaksOff(text string) bool {
	end := strings.TrimRight(text, ` .…>\`)
	return strings.HasSuffix(end, ":") || strings.Count(end, `"`)%2 == 1 ||
		strings.LastIndexByte(end, '(') > strings.LastIndexByte(end, ')')
}
