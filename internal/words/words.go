// Package words writes the counts, lists and suggestions that messages are made of.
package words

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

type number interface {
	~int | ~int32 | ~int64 | ~uint64 | ~float64
}

// Number rounds n to a whole number, with thousands separators: "1,200".
func Number[N number](n N) string { return humanize.Comma(int64(math.Round(float64(n)))) }

// Count writes n and a noun that agrees with it: "1 pod", "1,200 watches".
func Count[N number](n N, noun string) string {
	return english.Plural(int(math.Round(float64(n))), noun, "")
}

// Bytes writes a size in powers of two: "1.5 GiB".
func Bytes[N number](n N) string { return humanize.IBytes(uint64(max(n, 0))) }

// And joins items as "a, b and c".
func And(items []string) string { return english.WordSeries(items, "and") }

// Or joins items as "a, b or c".
func Or(items []string) string { return english.WordSeries(items, "or") }

// namedAtMost is how many things a sentence can name and still be read at a glance.
const namedAtMost = 3

// Some names the first few of total things and counts the rest: "a, b, c and 9 more".
func Some(first []string, total int) string {
	first = first[:min(len(first), namedAtMost)]
	if rest := total - len(first); rest > 0 {
		first = append(slices.Clip(first), Number(rest)+" more")
	}
	return And(first)
}

// Nearest returns the candidate that word is most likely a misspelling of, if any.
func Nearest(word string, candidates []string) (string, bool) {
	word = strings.ToLower(word)
	// Allow one typo, and one more for every four letters. With more than three, it is another word.
	best, limit := "", min(1+len(word)/4, 3)
	for _, candidate := range candidates {
		if max(len(word)-len(candidate), len(candidate)-len(word)) > limit {
			continue
		}
		if n := typos(word, strings.ToLower(candidate)); n <= limit {
			best, limit = candidate, n-1
		}
	}
	return best, best != ""
}

// typos is the edit distance, except that two letters typed in the wrong order are one typo.
func typos(a, b string) int {
	distance := levenshtein.ComputeDistance(a, b)
	if distance == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b)))) {
		return 1
	}
	return distance
}

// Suggest asks whether the nearest candidate was meant, or else lists them all.
func Suggest(word string, candidates []string) string {
	if len(candidates) == 0 {
		return "there are none to choose from"
	}
	if best, ok := Nearest(word, candidates); ok {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "choose from " + strings.Join(candidates, ", ")
}
