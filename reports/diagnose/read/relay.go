package read

import "github.com/podstall/podstall/reports/diagnose/internal/rule"

// A relay hands messages from the goroutine that parses them to the one that judges them. Each is about
// half of the work on a large log.
type relay struct {
	batch      []Message
	full, free chan []Message
	// behind is the size of the lines since the last batch, which its messages keep in memory.
	behind  int
	matcher *rule.Matcher
}

const batchSize, batchBytes, batches = 1024, 256 << 10, 4

func newRelay(matcher *rule.Matcher) *relay {
	r := &relay{full: make(chan []Message, batches), free: make(chan []Message, batches), matcher: matcher}
	for range batches - 1 {
		r.free <- nil
	}
	return r
}

func (r *relay) add(m *Message) {
	if r.batch = append(r.batch, *m); len(r.batch) == batchSize || r.behind > batchBytes {
		// Rather than wait for a visitor that has fallen behind, the parser does some of its work.
		for i := 0; i < len(r.batch) && r.matcher != nil && len(r.free) == 0; i++ {
			r.batch[i].Match(r.matcher)
		}
		r.full <- r.batch
		r.batch, r.behind = <-r.free, 0
	}
}

// run visits all that parse adds, in order. It reports whether any of it shows how pods fare.
func (r *relay) run(visit func(*Message) bool, parse func()) (evidence bool) {
	go func() {
		parse()
		r.full <- r.batch
		close(r.full)
	}()
	for batch := range r.full {
		for i := range batch {
			evidence = visit(&batch[i]) || batch[i].Form != Bare || evidence
		}
		r.free <- batch[:0]
	}
	return evidence
}
