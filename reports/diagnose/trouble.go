package diagnose

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
)

// A complaint is a kind of error message.
type complaint int

const (
	noComplaint complaint = iota
	cacheTimeout
	mountTimeout
	objectMissing
	nodeDenied
	serverRefused
	noNodeFits
	pullFailed
	sandboxFailed
)

// complain tells the kind of a message from a log, an event or a status, and
// what it is about if that is not a pod. The order matters: a sandbox whose
// image cannot be pulled is a sandbox's failure, and a claim that does not
// exist is not the scheduler's.
func complain(text string) (c complaint, subject string) {
	has := func(s string) bool { return strings.Contains(text, s) }
	switch {
	case has("failed to sync secret cache"):
		return cacheTimeout, "secret"
	case has("failed to sync configmap cache"):
		return cacheTimeout, "configmap"
	case has("no relationship found between"), has("no path found to object"):
		return nodeDenied, cmp.Or(object(text, " is forbidden"), "an object")
	case has("received too many requests"), has("server-side throttling"), has("etcdserver: request timed out"),
		has("unable to return a response in the time allotted"):
		return serverRefused, "requests"
	}
	if has("not found") {
		if subject = object(text, " not found"); isMountable(subject) && !has("Unable to retrieve pull secret") {
			return objectMissing, subject
		}
	}
	switch {
	case has(" mount volumes"):
		if has("timed out waiting") || has("deadline exceeded") || has("timeout expired") {
			return mountTimeout, "volumes"
		}
	case has("references non-existent"), has("couldn't find key"):
		return objectMissing, "key " + cmp.Or(wordAfter(text, " key: "), wordAfter(text, "find key "))
	case has("nodes are available"), has("no nodes available to schedule"):
		return noNodeFits, ""
	case has("andbox") && (has("Failed to create pod sandbox") || has("Failed to create sandbox") || has("CreatePodSandboxError") || has("FailedCreatePodSandBox")):
		return sandboxFailed, ""
	case has("mage") && (has("ErrImage") || has("ImagePullBackOff") || has("InvalidImageName") || has("Failed to pull image") || has("Back-off pulling image")):
		return pullFailed, ""
	}
	return noComplaint, ""
}

// object returns "secret db" from `secret "db" not found`, however often the
// quotes were escaped.
func object(text, verdict string) string {
	before, _, ok := strings.Cut(text, `"`+verdict)
	if !ok {
		return ""
	}
	before = strings.TrimRight(before, `\`)
	open := strings.LastIndexByte(before, '"')
	if open < 0 {
		return ""
	}
	kind := strings.TrimRight(before[:open], `\ `)
	kind = kind[len(strings.TrimRight(kind, "abcdefghijklmnopqrstuvwxyz")):]
	return strings.TrimSuffix(kind, "s") + " " + before[open+1:]
}

func isMountable(object string) bool {
	kind, _, _ := strings.Cut(object, " ")
	return kind == "secret" || kind == "configmap" || kind == "persistentvolumeclaim" || kind == "persistentvolume"
}

// A trouble is one complaint about one thing, however often it was made.
type trouble struct {
	troubleKey
	count       int
	first, last float64
	// backoff is a duration that the message itself proves.
	backoff float64
	// standing is set when a pod's status has the complaint now. open is set
	// when events have it, and none of them says that the pod got further.
	standing, open bool
	line           string
	// pods maps those that it befell to their namespaces.
	pods map[string]string
}

type troubleKey struct {
	complaint     complaint
	node, subject string
}

// undated stands for the time of a message that has none.
var undated = math.NaN()

// A sighting is one message, or one event that stands for several.
type sighting struct {
	troubleKey
	namespace, pod string
	count          int
	// first and last are in seconds on the source's own clock, or NaN.
	first, last    float64
	backoff        float64
	standing, open bool
	line           string
}

const (
	// An error that recurs this often over this long is no longer a passing one.
	lastingCount, lastingSeconds = 4, 30
	// undatedCount stands in for both where the lines carry no times.
	undatedCount = 10
	// mountPatience is how long a pod waits for its volumes before it says so.
	mountPatience = 123
)

func (t *trouble) span() float64 {
	if math.IsNaN(t.first) {
		return t.backoff
	}
	return max(t.last-t.first, t.backoff)
}

// lasting reports whether the trouble is more than a few passing errors, given
// for how many seconds it must have gone on.
func (t *trouble) lasting(seconds float64) bool {
	switch {
	case t.standing, t.backoff >= lastingSeconds && t.complaint != nodeDenied:
		return true
	case t.open && t.count >= t.complaint.patience():
		return true
	case math.IsNaN(t.first):
		return t.count >= undatedCount
	}
	return t.count >= lastingCount && t.span() >= seconds
}

// patience is how many events it takes to believe a complaint that nothing
// has followed. Some are made once or twice on the way to a healthy start.
func (c complaint) patience() int {
	switch c {
	case noNodeFits, pullFailed, mountTimeout:
		return 1
	case sandboxFailed, cacheTimeout:
		return 2
	case objectMissing:
		return 3
	}
	return 5
}

// pause is the longest silence within one bout: a little over the longest
// back-off of whoever complains.
func (c complaint) pause() float64 {
	if c == nodeDenied || c == serverRefused {
		return 65
	}
	return 330
}

type troubles struct {
	byKey map[troubleKey]*trouble
	// byPod lists the open troubles that each pod's progress would close.
	byPod map[string][]*trouble
	// ignored counts sightings down to the next try at making room.
	ignored int
}

func (ts *troubles) add(s sighting) {
	if s.subject == "" {
		s.subject = s.pod
	}
	t := ts.byKey[s.troubleKey]
	if t == nil {
		if !ts.hasRoom() {
			return
		}
		key := troubleKey{s.complaint, strings.Clone(s.node), strings.Clone(s.subject)}
		t = &trouble{troubleKey: key, first: s.first, last: s.last, pods: map[string]string{}}
		ts.byKey[key] = t
	}
	switch {
	case math.IsNaN(s.first):
	case math.IsNaN(t.first):
		t.first, t.last = s.first, s.last
	case max(s.first-t.last, t.first-s.last) <= s.complaint.pause():
		t.first, t.last = min(t.first, s.first), max(t.last, s.last)
	case t.count >= lastingCount && t.span() >= lastingSeconds:
		// Another bout, or another clock. The one that counts is kept.
		s.count = 0
	default:
		t.count, t.first, t.last = 0, s.first, s.last
	}
	t.count += s.count
	t.backoff = max(t.backoff, s.backoff)
	t.standing = t.standing || s.standing
	if len(t.line) < min(len(s.line), maxQuote/2) {
		t.line = clip(s.line)
	}
	if _, known := t.pods[s.pod]; !known && s.pod != "" && (s.open || s.standing || len(t.pods) < maxPodsOfLine) {
		t.pods[strings.Clone(s.pod)] = strings.Clone(s.namespace)
	}
	if s.open && len(ts.byPod) < maxPods && !slices.Contains(ts.byPod[s.pod], t) {
		ts.byPod[strings.Clone(s.pod)] = append(ts.byPod[s.pod], t)
	}
	t.open = t.open || s.open
}

// maxPodsOfLine bounds the pods that are remembered from a log for one trouble.
const maxPodsOfLine = 16

// hasRoom forgets passing troubles when the table is full, so that one which
// begins late in a long log is still seen.
func (ts *troubles) hasRoom() bool {
	if ts.byKey == nil {
		ts.byKey, ts.byPod = map[troubleKey]*trouble{}, map[string][]*trouble{}
	}
	if len(ts.byKey) < maxEntries {
		return true
	}
	if ts.ignored--; ts.ignored < 0 {
		maps.DeleteFunc(ts.byKey, func(_ troubleKey, t *trouble) bool { return !t.lasting(lastingSeconds) })
		ts.ignored = len(ts.byKey)
	}
	return len(ts.byKey) < maxEntries
}

// progressed closes the troubles that a pod has now left behind.
func (ts *troubles) progressed(pod string) {
	for _, t := range ts.byPod[pod] {
		t.open = false
	}
	delete(ts.byPod, pod)
}

// sorted returns the troubles, longest first.
func (ts *troubles) sorted() []*trouble {
	return slices.SortedFunc(maps.Values(ts.byKey), func(a, b *trouble) int {
		return cmp.Or(cmp.Compare(b.span(), a.span()), b.count-a.count,
			cmp.Compare(a.node, b.node), cmp.Compare(a.subject, b.subject), cmp.Compare(a.complaint, b.complaint))
	})
}
