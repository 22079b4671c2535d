package diagnose

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/read"
)

// requestsOf returns the node whose request a message tells of.
func (f *facts) requestsOf(m *read.Message) *node {
	n := f.node(m.Node)
	if at := (moment{m.Last, f.messages}); at.after(n.queued) {
		n.queued = at
	}
	return n
}

// throttleLines sums up the waits that a kubelet logged. It logs only a sample
// of them, so they tell how long the queue was and not how many stood in it.
type throttleLines struct {
	Count, Claims   int
	Longest         float64
	Line, ClaimLine string
	// sustained is the longest time for which short waits kept coming.
	sustained float64
	// inRow counts the last lines that came with no pause, from one time to another.
	inRow    int
	from, to float64
}

// throttlePause is the longest silence of a limiter that stays full, as the
// line is logged once in 10 s.
const throttlePause = 15

func (t *throttleLines) add(m *read.Message, throttle read.Throttle) {
	at, wait, request, line := m.Last, throttle.Wait, throttle.Request, m.Text
	// Drivers ask for tokens too, and a bare line does not say whose it is.
	if !fromKubelet(request) || m.Form != read.Log && strings.HasPrefix(request, "POST") {
		return
	}
	t.Count++
	if !m.Dated() && t.Count >= fewRequests {
		// Whoever pastes several such lines without their times has seen many.
		t.sustained = max(t.sustained, slowAfter)
	}
	if t.inRow == 0 || !(math.Abs(at-t.to) <= throttlePause) {
		t.inRow, t.from, t.to = 1, at, at
	} else if t.inRow, t.to = t.inRow+1, at; t.inRow >= 2*fewRequests {
		t.sustained = max(t.sustained, t.to-t.from)
	}
	if wait > t.Longest {
		t.Longest, t.Line = wait, read.Quote(line)
	}
	if strings.Contains(request, "/persistentvolume") {
		if t.Claims++; t.ClaimLine == "" {
			t.ClaimLine = read.Quote(line)
		}
	}
}

var kubeletReads = []string{
	"/secrets?fieldSelector", "/secrets/", "/configmaps?fieldSelector", "/configmaps/",
	"/persistentvolumeclaims/", "/persistentvolumes/", "/pods/",
}

// fromKubelet reports whether a request is one that a pod's start waits for.
// kubectl and every controller log the same line about their own limiters.
func fromKubelet(request string) bool {
	has := func(s string) bool { return strings.Contains(request, s) }
	verb, _, _ := strings.Cut(request, ":")
	return verb == "GET" && slices.ContainsFunc(kubeletReads, has) || verb == "POST" && has("/token") ||
		verb == "PATCH" && has("/pods/") && has("/status")
}

// listTraces sums up the traces of LISTs that took a reflector over 10 s.
type listTraces struct {
	Count, Distinct int
	Longest         float64
	Line            string
	// streamed is set when a trace is of a watch that took the place of a LIST.
	streamed bool
	// Repeats counts LISTs that began soon after one of the same object ended,
	// and cuts counts them by the second at which that one ended.
	Repeats int
	cuts    map[int64]int
	// sweeps is the most sweeps that were seen before cuts was last emptied.
	sweeps int
	// Example quotes the first two repeats of one object.
	Example   []string
	exampleOf string
	// ended holds when each object's last LIST did.
	ended map[string]float64
}

const (
	// relistWindow is a mount's longest back-off, with a margin.
	relistWindow = 150
	// A sweep stops at least sweepSize reflectors, within sweepSlack seconds of
	// a whole number of minutes after the last.
	sweepSize, sweepSlack = 5, 2
	// sweepContrast is how many times more LISTs end with a sweep than just beside it.
	sweepContrast = 3
)

func (l *listTraces) add(m *read.Message, trace read.Trace) {
	if l.streamed = l.streamed || trace.Streamed; trace.Streamed {
		return
	}
	at, name, took, line := m.Last, trace.Object, trace.Took, m.Text
	l.Count++
	if took > l.Longest {
		l.Longest, l.Line = took, read.Quote(line)
	}
	if l.ended == nil || len(l.ended) >= maxEntries || len(l.cuts) >= maxEntries {
		l.sweeps = l.Sweeps()
		l.ended, l.cuts = map[string]float64{}, map[int64]int{}
	}
	if previous, seen := l.ended[name]; !seen {
		l.Distinct++
	} else if gap := at - took - previous; gap > -1 && gap < relistWindow {
		l.Repeats++
		l.cuts[int64(math.Floor(previous))]++
		if l.Example == nil || len(l.Example) == 1 && name == l.exampleOf {
			l.Example, l.exampleOf = append(l.Example, read.Quote(line)), strings.Clone(name)
		}
	}
	l.ended[strings.Clone(name)] = at
}

// Sweeps counts the moments at which many LISTs were cut off together, a
// whole number of minutes apart. Pods that come and go also make a kubelet list
// objects again, but not by the clock.
func (l listTraces) Sweeps() int {
	var bursts []int64
	for _, second := range slices.Sorted(maps.Keys(l.cuts)) {
		// LISTs that leave the limiter end at an even rate, with no lull around them.
		size, around := l.cuts[second]+l.cuts[second+1], l.cuts[second-3]+l.cuts[second+3]
		apart := len(bursts) == 0 || second > bursts[len(bursts)-1]+sweepSlack
		if size >= sweepSize && size > sweepContrast*around && apart {
			bursts = append(bursts, second)
		}
	}
	onTheMinute := 0
	for i := 1; i < len(bursts); i++ {
		if gap := bursts[i] - bursts[i-1]; gap >= 60-sweepSlack && (gap+sweepSlack)%60 <= 2*sweepSlack {
			onTheMinute++
		}
	}
	if onTheMinute == 0 || 2*onTheMinute < len(bursts)-1 {
		return l.sweeps
	}
	return max(l.sweeps, onTheMinute+1)
}
