package rule

import (
	"hash/maphash"
	"slices"
	"strings"
	"time"
)

// A Match is a rule's message in some text.
type Match struct {
	Rule    *Rule
	Message *Message
	// Subject is in lower case.
	Subject string
	// Took is the duration that the text itself gives, or zero.
	Took time.Duration
}

// A Matcher finds a set's messages, for one goroutine at a time.
type Matcher struct {
	set *Set
	// readings are folded, and words and best are what the last pattern and the best one captured.
	readings    [2][]byte
	words, best []capture
	starts      []int32
	hits        []hit
	// recent holds the last answers by the hash of their text, as a large log mostly repeats itself.
	recent [256]answer
	seed   maphash.Seed
}

type answer struct {
	hash uint64
	Match
}

// Matcher returns a new matcher.
func (s *Set) Matcher() *Matcher { return &Matcher{set: s, seed: maphash.MakeSeed()} }

// A candidate is a pattern, and whose it is.
type candidate struct {
	rule    *Rule
	message *Message
	pattern *Pattern
	// offset is where in its anchor the key begins.
	offset int
}

// Find returns the rule that has the best claim to a message, which may have a
// second reading. An error is wrapped from the left, so where ranks do not decide,
// the first match says at which stage the pod waits, and the last of that stage why.
func (m *Matcher) Find(text, otherwise string) (Match, bool) {
	hash := maphash.Comparable(m.seed, [2]string{text, otherwise})
	a := &m.recent[hash%uint64(len(m.recent))]
	if a.hash != hash {
		*a = answer{hash, m.search(text, otherwise)}
	}
	return a.Match, a.Rule != nil
}

func (m *Matcher) search(text, otherwise string) Match {
	m.readings = [2][]byte{fold(m.readings[0][:0], text), fold(m.readings[1][:0], otherwise)}
	var best candidate
	bestRest := 0
	for _, text := range m.readings {
		if len(text) == 0 {
			continue
		}
		// Backwards, the winner tends to come first, which spares the others their exceptions.
		for _, c := range slices.Backward(m.anchorsIn(text)) {
			if best.rule != nil && best.rule != c.rule && best.rule.Beats(c.rule) {
				continue
			}
			var end int
			end, m.words = c.pattern.find(text, c.at, m.words[:0])
			rest := len(text) - end
			wins := best.rule == nil || c.rule.Beats(best.rule) || winsByPlace(c.rule, best.rule, rest, bestRest) ||
				// A message that says what it is about is worth more than one that does not.
				c.rule == best.rule && len(m.best) == 0 && len(m.words) > 0
			if end >= 0 && wins && took(m.words) >= c.message.AtLeast &&
				!slices.ContainsFunc(m.readings[:], c.message.Unless.in) {
				best, bestRest, m.best, m.words = *c.candidate, rest, m.words, m.best
			}
		}
	}
	if best.rule == nil {
		return Match{}
	}
	return Match{best.rule, best.message, subject(best.message.Subject, m.best), took(m.best)}
}

// winsByPlace compares two rules' matches by how much text is left after each.
func winsByPlace(a, b *Rule, afterA, afterB int) bool {
	if a.IsCause() && b.IsCause() && !a.Stage.Alike(b.Stage) {
		return afterA > afterB
	}
	return afterA < afterB
}

func (c capture) String() string { return strings.TrimRight(string(c.word), ".:") }

func took(words []capture) (d time.Duration) {
	if i := slices.IndexFunc(words, func(c capture) bool { return c.name == "took" }); i >= 0 {
		d, _ = time.ParseDuration(words[i].String())
	}
	return d
}

// subject fills in a template. It is empty if the pattern lacks a word that
// another of its message has.
func subject(template string, words []capture) (filled string) {
	for {
		before, rest, found := strings.Cut(template, "{")
		if !found {
			return filled + before
		}
		var name string
		name, template, _ = strings.Cut(rest, "}")
		i := slices.IndexFunc(words, func(c capture) bool { return c.name == name })
		if i < 0 {
			return ""
		}
		filled += before + words[i].String()
	}
}
