package rule

import (
	"bytes"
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
	ends        []int32
	tried       []*Pattern
}

// Matcher returns a new matcher.
func (s *Set) Matcher() *Matcher { return &Matcher{set: s} }

// A candidate is a pattern, and whose it is.
type candidate struct {
	rule    *Rule
	message *Message
	pattern *Pattern
}

// anchors finds the patterns that are worth trying on a text, by the last bytes of their anchors.
type anchors struct {
	// filter has a bit for the hash of each tail. It fits the CPU's first cache, which an automaton does not.
	filter [1 << filterBits / 64]uint64
	byTail map[tail][]candidate
}

// A tail holds the last bytes of a text, as many as the shortest anchor has.
type tail uint64

const filterBits = 17

func (t tail) add(c byte) tail { return (t<<8 | tail(c)) & (1<<(8*shortestAnchor) - 1) }

// hash multiplies by the golden ratio, which spreads similar tails.
func (t tail) hash() uint64 { return uint64(t) * 0x9e3779b97f4a7c15 >> (64 - filterBits) }

func tailOf(text []byte) (t tail) {
	for _, c := range text[max(len(text)-shortestAnchor, 0):] {
		t = t.add(c)
	}
	return t
}

func (s *Set) index() {
	s.anchors = anchors{byTail: map[tail][]candidate{}}
	for _, r := range s.All() {
		for i := range r.Messages {
			for _, p := range r.Messages[i].Match {
				t := tailOf(p.anchor)
				s.anchors.filter[t.hash()/64] |= 1 << (t.hash() % 64)
				s.anchors.byTail[t] = append(s.anchors.byTail[t], candidate{r, &r.Messages[i], p})
			}
		}
	}
}

// ends appends the offsets at which an anchor may end.
func (a *anchors) ends(ends []int32, text []byte) []int32 {
	var t tail
	for i, c := range text {
		if t = t.add(c); a.filter[t.hash()/64]>>(t.hash()%64)&1 != 0 {
			ends = append(ends, int32(i+1))
		}
	}
	return ends
}

// Find returns the rule that has the best claim to a message, which may have a
// second reading. An error is wrapped from the left, so where ranks do not decide,
// the first match says at which stage the pod waits, and the last of that stage why.
func (m *Matcher) Find(text, otherwise string) (Match, bool) {
	m.readings = [2][]byte{fold(m.readings[0][:0], text), fold(m.readings[1][:0], otherwise)}
	var best candidate
	bestRest := 0
	for _, text := range m.readings {
		m.tried, m.ends = m.tried[:0], m.set.anchors.ends(m.ends[:0], text)
		// Backwards, the winner tends to come first, which spares the others their exceptions.
		for _, at := range slices.Backward(m.ends) {
			for _, c := range m.set.anchors.byTail[tailOf(text[:at])] {
				if !bytes.HasSuffix(text[:at], c.pattern.anchor) || slices.Contains(m.tried, c.pattern) {
					continue
				}
				m.tried = append(m.tried, c.pattern)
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
