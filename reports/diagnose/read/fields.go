package read

import (
	"slices"
	"strconv"
	"strings"
	"time"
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
	i := strings.LastIndex(s, sep)
	if i < 0 {
		return "", s
	}
	return s[:i], s[i+len(sep):]
}

// duration reads a Go duration, or one of kubectl's ages such as 2d3h.
func duration(s string) (float64, bool) {
	var total float64
	for _, unit := range []struct {
		suffix  string
		seconds float64
	}{{"y", 365 * 86400}, {"d", 86400}} {
		if n, rest, ok := strings.Cut(s, unit.suffix); ok {
			count, err := strconv.ParseUint(n, 10, 16)
			if err != nil {
				return 0, false
			}
			if total, s = total+float64(count)*unit.seconds, rest; s == "" {
				return total, true
			}
		}
	}
	d, err := time.ParseDuration(s)
	return total + d.Seconds(), err == nil && d >= 0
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
	line = strings.TrimSpace(line)
	if len(line) > size {
		return strings.ToValidUTF8(line[:size/2]+" … "+line[len(line)-size/2:], "")
	}
	return strings.Clone(strings.ToValidUTF8(line, ""))
}

// BreaksOff reports whether a message ends before what it began has been said.
func BreaksOff(text string) bool {
	end := strings.TrimRight(text, ` .…>\`)
	return strings.HasSuffix(end, ":") || strings.Count(end, `"`)%2 == 1 || strings.LastIndexByte(end, '(') > strings.LastIndexByte(end, ')')
}
