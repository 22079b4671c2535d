package rule

import (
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
	tried       []int
}

// Matcher returns a new matcher.
func (s *Set) Matcher() *Matcher { return &Matcher{set: s} }

// A candidate is a pattern, and whose it is.
type candidate struct {
	rule    *Rule
	message *Message
	pattern *Pattern
}

// Find returns the rule that has the best claim to a message, which may have a
// second reading. An error is wrapped from the left, so where ranks do not decide,
// the first match says at which stage the pod waits, and the last of that stage why.
func (m *Matcher) Find(text, otherwise string) (Match, bool) {
	m.readings = [2][]byte{fold(m.readings[0][:0], text), fold(m.readings[1][:0], otherwise)}
	var best candidate
	bestRest := 0
	for _, text := range m.readings {
		m.tried = m.tried[:0]
		// Backwards, the winner tends to come first, which spares the others their exceptions.
		for _, hit := range slices.Backward(m.set.anchors.FindAllOverlapping(text)) {
			if slices.Contains(m.tried, hit.PatternID) {
				continue
			}
			m.tried = append(m.tried, hit.PatternID)
			for _, c := range m.set.candidates[hit.PatternID] {
				if best.rule != nil && best.rule != c.rule && best.rule.Beats(c.rule) {
					continue
				}
				var end int
				end, m.words = c.pattern.find(text, m.words[:0])
				rest := len(text) - end
				wins := best.rule == nil || c.rule.Beats(best.rule) || winsByPlace(c.rule, best.rule, rest, bestRest) ||
					// A message that says what it is about is worth more than one that does not.
					c.rule == best.rule && len(m.best) == 0 && len(m.words) > 0
				if end >= 0 && wins && took(m.words) >= c.message.AtLeast &&
					!slices.ContainsFunc(m.readings[:], c.message.Unless.in) {
					best, bestRest, m.best, m.words = c, rest, m.words, m.best
				}
			}
		}
	}
	if best.rule == nil {
		return Match{}, false
	}
	return Match{best.rule, best.message, subject(best.message.Subject, m.best), took(m.best)}, true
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
