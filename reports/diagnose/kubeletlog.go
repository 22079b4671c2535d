package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// addKubeletLine takes a line that may be from a kubelet's log, and reports
// whether it was. An empty node is read from the line.
func (f *facts) addKubeletLine(nodeName, line string) bool {
	h := parseHeader(line)
	if strings.HasPrefix(h.unit, "kube-") {
		return true
	}
	nodeName = cmp.Or(nodeName, h.host)
	if h.logged {
		n := f.node(nodeName)
		n.logged, n.logEnd = true, h.at
	}
	if c, subject := complain(line); c != noComplaint {
		s := sighting{troubleKey: troubleKey{c, nodeName, subject}, count: 1, first: h.at, last: h.at, line: line}
		s.namespace, s.pod = podOf(line)
		if c == mountTimeout {
			s.backoff = mountPatience
		} else {
			s.backoff, _ = duration(wordAfter(line, "durationBeforeRetry "))
		}
		f.troubles.add(s)
		return true
	}
	if wait, request, ok := parseThrottle(line); ok {
		f.node(nodeName).throttled.add(h.at, wait, request, line)
		return true
	}
	if _, trace, ok := strings.Cut(line, "Reflector ListAndWatch"); ok {
		f.node(nodeName).lists.add(h.at, trace, line)
		return true
	}
	return h.logged
}

// parseThrottle reads the line that client-go logs after a long wait in its
// limiter, in each of its three wordings.
func parseThrottle(line string) (wait float64, request string, ok bool) {
	if !strings.Contains(line, "hrottling") {
		return 0, "", false
	}
	for _, marker := range []string{"Throttling request took ", "Waited for "} {
		if _, rest, found := strings.Cut(line, marker); found {
			wait, ok = duration(firstWord(rest))
			_, request, _ = strings.Cut(rest, "request: ")
			return wait, request, ok
		}
	}
	if !strings.Contains(line, "Waited before sending request") {
		return 0, "", false
	}
	wait, ok = duration(field(line, "delay"))
	return wait, field(line, "verb") + ":" + field(line, "URL"), ok
}

// throttleLines sums up the waits that a kubelet logged. It logs only a sample
// of them, so they tell how long the queue was and not how many stood in it.
type throttleLines struct {
	count, claims   int
	longest         float64
	line, claimLine string
	// sustained is the longest time for which short waits kept coming.
	sustained float64
	bout      struct {
		count    int
		from, to float64
	}
}

// throttlePause is the longest silence of a limiter that stays full, as the
// line is logged once in 10 s.
const throttlePause = 15

func (t *throttleLines) add(at, wait float64, request, line string) {
	if !fromKubelet(request) {
		return
	}
	t.count++
	if b := &t.bout; b.count == 0 || !(math.Abs(at-b.to) <= throttlePause) {
		b.count, b.from, b.to = 1, at, at
	} else if b.count, b.to = b.count+1, at; b.count >= 2*fewRequests {
		t.sustained = max(t.sustained, b.to-b.from)
	}
	if wait > t.longest {
		t.longest, t.line = wait, clip(line)
	}
	if strings.Contains(request, "/persistentvolume") {
		if t.claims++; t.claimLine == "" {
			t.claimLine = clip(line)
		}
	}
}

// fromKubelet reports whether a request is one that a pod's start waits for.
// kubectl and every controller log the same line about their own limiters.
func fromKubelet(request string) bool {
	has := func(s string) bool { return strings.Contains(request, s) }
	switch verb, _, _ := strings.Cut(request, ":"); verb {
	case "GET":
		return has("/secrets?fieldSelector") || has("/secrets/") || has("/configmaps?fieldSelector") || has("/configmaps/") ||
			has("/persistentvolumeclaims/") || has("/persistentvolumes/") || has("/pods/")
	case "PATCH":
		return has("/pods/") && has("/status")
	case "POST":
		return has("/token")
	}
	return false
}

// listTraces sums up the traces of LISTs that took a reflector over 10 s.
type listTraces struct {
	count, distinct int
	longest         float64
	line            string
	// repeats counts LISTs that began soon after one of the same object ended,
	// and cuts counts them by the second at which that one ended.
	repeats int
	cuts    map[int64]int
	// sweeps is the most sweeps that were seen before cuts was last emptied.
	sweeps int
	// example quotes two LISTs of one object.
	example []string

	ended map[string]endedList
}

type endedList struct {
	at float64
	// line is kept for the first few objects only.
	line string
}

const (
	// relistWindow is a mount's longest back-off, with a margin.
	relistWindow = 150
	// A sweep stops at least sweepSize reflectors, within sweepSlack seconds of
	// a whole number of minutes after the last.
	sweepSize, sweepSlack = 5, 2
	quotedLists           = 200
)

func (l *listTraces) add(at float64, trace, line string) {
	_, name, ok := strings.Cut(trace, "object-")
	if !ok {
		return
	}
	name, _, _ = strings.Cut(name, " ")
	took, _ := duration(wordAfter(trace, "total time: "))
	l.count++
	if took > l.longest {
		l.longest, l.line = took, clip(line)
	}
	if l.ended == nil || len(l.ended) >= maxEntries || len(l.cuts) >= maxEntries {
		l.sweeps = l.countSweeps()
		l.ended, l.cuts = map[string]endedList{}, map[int64]int{}
	}
	previous, seen := l.ended[name]
	if !seen {
		if l.distinct++; l.distinct <= quotedLists {
			previous.line = clip(line)
		}
	} else if gap := at - took - previous.at; gap > -1 && gap < relistWindow {
		l.repeats++
		l.cuts[int64(math.Floor(previous.at))]++
		if l.example == nil && previous.line != "" {
			l.example = []string{previous.line, clip(line)}
		}
	}
	l.ended[strings.Clone(name)] = endedList{at, previous.line}
}

// countSweeps counts the moments at which many LISTs were cut off together, a
// whole number of minutes apart. Pods that come and go also make a kubelet list
// objects again, but not by the clock.
func (l *listTraces) countSweeps() int {
	var bursts []int64
	for _, second := range slices.Sorted(maps.Keys(l.cuts)) {
		// LISTs that leave the limiter end at an even rate, with no lull around them.
		size, around := l.cuts[second]+l.cuts[second+1], l.cuts[second-3]+l.cuts[second+3]
		if size >= sweepSize && size > 3*around && (len(bursts) == 0 || second > bursts[len(bursts)-1]+sweepSlack) {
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
