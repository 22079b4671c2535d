package rule

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// anchors finds the patterns that are worth trying on a text. Each is filed under the hash of its key, a few bytes
// of its anchor. No lookup waits for the one before it, so this is several times as fast as an automaton.
type anchors struct {
	buckets map[uint32][]candidate
	// used has a bit for each bucket, and is small enough for the CPU's first cache.
	used [1 << (hashBits - 6)]uint64
}

// A key is read as part of a word of eight bytes. Each anchor has two that lie side by side, so that only every
// second offset of a text needs a look.
const (
	keySize  = shortestAnchor - 1
	overhang = 8 - keySize
	hashBits = 17
)

// slot hashes the key that a word begins with, by Knuth's multiplication.
func slot(word []byte) uint32 {
	return uint32(binary.LittleEndian.Uint64(word) << (8 * overhang) * 0x9e3779b97f4a7c15 >> (64 - hashBits))
}

// index gives each pattern the key whose letters the others have least, as logs will have that least too.
func (s *Set) index() {
	const gram = 3
	var all []candidate
	uses := map[string]int{}
	for _, r := range s.All() {
		for i := range r.Messages {
			for _, p := range r.Messages[i].Match {
				all = append(all, candidate{rule: r, message: &r.Messages[i], pattern: p})
				for at := range len(p.anchor) - gram + 1 {
					uses[string(p.anchor[at:at+gram])]++
				}
			}
		}
	}
	a := &anchors{buckets: map[uint32][]candidate{}}
	for _, c := range all {
		anchor := slices.Concat(c.pattern.anchor, make([]byte, overhang))
		cost := func(at int) int { return uses[string(anchor[at:at+gram])] * uses[string(anchor[at+gram:at+2*gram])] }
		for at := range len(c.pattern.anchor) - shortestAnchor + 1 {
			if cost(at) < cost(c.offset) {
				c.offset = at
			}
		}
		for range 2 {
			hash := slot(anchor[c.offset:])
			a.buckets[hash] = append(a.buckets[hash], c)
			a.used[hash/64] |= 1 << (hash % 64)
			c.offset++
		}
	}
	s.anchors = a
}

// A hit is a candidate whose anchor is in a text, and where that first begins.
type hit struct {
	*candidate
	at int
}

// anchorsIn returns the hits in folded text, in about the order of their places.
func (m *Matcher) anchorsIn(text []byte) []hit {
	a, hits := m.set.anchors, m.hits[:0]
	padded := slices.Grow(text, overhang)[:len(text)+overhang]
	m.starts = slices.Grow(m.starts[:0], len(text))
	for _, start := range a.keysIn(padded, m.starts[:len(text)]) {
		bucket := a.buckets[slot(padded[start:])]
		for i := range bucket {
			c := &bucket[i]
			at, again := int(start)-c.offset, func(h hit) bool { return h.pattern == c.pattern }
			if at >= 0 && bytes.HasPrefix(text[at:], c.pattern.anchor) && !slices.ContainsFunc(hits, again) {
				hits = append(hits, hit{c, at})
			}
		}
	}
	m.hits = hits
	return hits
}

// keysIn fills starts with the offsets at which a key may begin. The loop has no branch to mispredict.
func (a *anchors) keysIn(padded []byte, starts []int32) []int32 {
	found := 0
	for at := 0; at+8 <= len(padded); at += 2 {
		starts[found] = int32(at)
		hash := slot(padded[at : at+8 : at+8])
		found += int(a.used[hash/64] >> (hash % 64) & 1)
	}
	return starts[:found]
}
