package diagnose

import (
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// operatorFacts come from a kopf operator's log, its records on pods, and a
// dump of its threads. Times are Unix seconds.
type operatorFacts struct {
	// logged is set when its log was read.
	logged bool
	// now is the latest time in the evidence, and handled the last time at which
	// a handler was seen to return.
	now, handled float64
	handledLine  string
	restarted    float64
	tenures      map[tenureKey]*tenure
	// retrying is about calls that failed, and that a handler tries again by itself.
	retrying recurrence
	// crashing is about handlers that ended in an exception.
	crashing recurrence
	// patchWarnings counts a warning that worries people and means nothing.
	patchWarnings int
	threads       []thread
}

// A tenure is one pod's hold on a lock, as those who lost to it report it.
type tenure struct {
	tenureKey
	// since is when it began, and until when it was last reported.
	since, until float64
	// inferred is set when until comes from a record, which only says when the
	// next try is due.
	inferred bool
	reports  int
	// retries is the highest count in a waiter's record, and interval the
	// seconds between that waiter's tries.
	retries  int
	interval float64
	// first is the earliest record that was seen of one waiter. Once there is a
	// later one, the interval leaves out that waiter's tries before this tenure.
	first    results.HandlerProgress
	measured bool
	// gap is the time between the last two failures of handlers.
	gap, lastFailure float64
	waiters          []string
	// selfReport quotes the owner, if it lost to itself.
	selfReport string
	line       string
}

type tenureKey struct{ lock, owner, created string }

func (t *tenure) age() float64 { return max(t.until-t.since, 0) }

type recurrence struct {
	count int
	last  float64
	line  string
}

func (r *recurrence) add(at float64, line string) {
	if r.count++; r.line == "" {
		r.line = clip(line)
	}
	r.last = later(r.last, at)
}

// later is max, but for times that may be NaN.
func later(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}

func (o *operatorFacts) see(at float64) { o.now = later(o.now, at) }

// addLine takes a line that may be from the operator, and reports whether it was.
func (o *operatorFacts) addLine(line string) bool {
	head := line[:min(len(line), headerRoom)]
	formatted := find(head, "[dddd-dd-dd dd:dd:dd") >= 0 || strings.HasPrefix(line, `{"message"`)
	if !formatted && !strings.Contains(line, "lock_owner=") {
		return false
	}
	at, pod := undated, ""
	if formatted {
		stamp := head
		if line[0] == '{' {
			stamp = field(line, `"timestamp`)
			_, ref, _ := strings.Cut(line, `"object":`)
			pod = field(ref, `"name`)
		} else if _, rest, ok := strings.Cut(head, "] ["); ok {
			// `kopf run` puts [namespace/name] after the level.
			ref, _, _ := strings.Cut(rest, "]")
			_, pod, _ = strings.Cut(ref, "/")
		}
		if t, ok := isoTime(stamp); ok {
			at = t
		}
		o.logged = true
	}
	o.see(at)
	o.addMessage(pod, line, line, at)
	return true
}

// addMessage takes a message from the log or an event. The pod may be empty.
func (o *operatorFacts) addMessage(pod, message, line string, at float64) {
	has := func(s string) bool { return strings.Contains(message, s) }
	returned := has("Handler '") && (has("' failed") || has("' succeeded"))
	if returned && at >= o.handled {
		o.handled, o.handledLine = at, clip(line)
	}
	switch {
	case has("Initial authentication has been initiated"):
		o.restarted = later(o.restarted, at)
	case has("failed with an exception"):
		o.crashing.add(at, line)
	case has("retrying after") && !has("lock_owner="):
		o.retrying.add(at, line)
	case has("Patching failed with inconsistencies"):
		o.patchWarnings++
	}
	t := o.tenureIn(message, pod, line)
	if t == nil {
		return
	}
	if has("retries") {
		// The record is quoted: in the patch warning, or in pasted YAML.
		t.addRecord(results.HandlerProgress{
			Started: field(message, "started"), Delayed: field(message, "delayed"), Retries: number(field(message, "retries")),
		})
	}
	if math.IsNaN(at) {
		return
	}
	t.until, t.inferred = max(at, t.reported()), false
	if returned {
		if t.reports++; t.lastFailure > 0 {
			t.gap = at - t.lastFailure
		}
		t.lastFailure, t.line = at, clip(line)
	}
}

func (t *tenure) reported() float64 {
	if t.inferred {
		return 0
	}
	return t.until
}

// tenureIn returns the tenure that a "busy" message reports, or nil.
func (o *operatorFacts) tenureIn(message, pod, line string) *tenure {
	before, rest, ok := strings.Cut(message, " busy.")
	if !ok {
		return nil
	}
	key := tenureKey{before[strings.LastIndexAny(before, ` "':`)+1:], field(rest, "lock_owner"), field(rest, "lock_created_at")}
	key.created = strings.TrimRight(key.created, ":.")
	since, ok := isoTime(key.created)
	if !ok || key.owner == "" {
		return nil
	}
	t := o.tenures[key]
	if t == nil {
		if o.tenures == nil || len(o.tenures) >= maxEntries {
			o.keepLongest()
		}
		key = tenureKey{strings.Clone(key.lock), strings.Clone(key.owner), strings.Clone(key.created)}
		t = &tenure{tenureKey: key, since: since, line: clip(line)}
		o.tenures[key] = t
	}
	if pod == t.owner && t.selfReport == "" {
		t.selfReport = clip(line)
	} else if pod != "" && pod != t.owner && len(t.waiters) < maxPodsOfLine && !slices.Contains(t.waiters, pod) {
		t.waiters = append(t.waiters, strings.Clone(pod))
	}
	return t
}

func (o *operatorFacts) keepLongest() {
	longest := o.longestFirst()
	o.tenures = map[tenureKey]*tenure{}
	for _, t := range longest[:len(longest)/10] {
		o.tenures[t.tenureKey] = t
	}
}

func (t *tenure) addRecord(r results.HandlerProgress) {
	due, interval, ok := schedule(r)
	if !ok {
		return
	}
	firstDue, _, _ := schedule(t.first)
	switch tries := r.Retries - t.first.Retries; {
	case t.first.Started == "":
		t.first = results.HandlerProgress{Started: strings.Clone(r.Started), Delayed: strings.Clone(r.Delayed), Retries: r.Retries}
	case r.Started == t.first.Started && tries > 0 && due > firstDue:
		t.interval, t.measured = (due-firstDue)/float64(tries), true
	}
	if r.Retries > t.retries && !t.measured {
		t.interval = interval
	}
	t.retries = max(t.retries, r.Retries)
	if tried := due - interval; t.until == 0 || tried > t.until+10*interval {
		t.until, t.inferred = tried, true
	}
}

// schedule returns when a handler's next try is due, and the mean time between tries.
func schedule(r results.HandlerProgress) (due, interval float64, ok bool) {
	started, startedOK := isoTime(r.Started)
	due, dueOK := isoTime(r.Delayed)
	return due, (due - started) / float64(max(r.Retries, 1)), startedOK && dueOK && due >= started
}

// A thread is one of the pool's, from a dump by py-spy or faulthandler.
type thread struct {
	// frames are the innermost few, each as "function (file)".
	frames []string
	// inPool is set once the pool's own frame was seen.
	inPool bool
}

const (
	maxThreads = 1000
	maxFrames  = 8
)

// free reports whether the thread waits for work.
func (t thread) free() bool { return strings.HasPrefix(t.frames[0], "_worker ") }

// A threadReader follows a dump from line to line.
type threadReader struct{ inside bool }

// add takes a line that may be from a thread dump, and reports whether it was.
func (r *threadReader) add(o *operatorFacts, line string) bool {
	if strings.HasPrefix(line, "Process ") && len(line) > 8 && isDigit(line[8]) {
		// Of several dumps, the last one counts.
		o.threads = nil
		return true
	}
	if strings.HasPrefix(line, "Thread ") && len(line) > 7 && isDigit(line[7]) || strings.HasPrefix(line, "Current thread 0x") {
		if r.inside = len(o.threads) < maxThreads; r.inside {
			o.threads = append(o.threads, thread{})
		}
		return true
	}
	if line == "" || !r.inside || len(o.threads) == 0 {
		return false
	}
	frame := line
	if file, ok := strings.CutPrefix(line, `File "`); ok {
		file, _, _ = strings.Cut(file, `"`)
		_, file, _ = cutLast(file, "/")
		_, function, _ := cutLast(line, " in ")
		frame = function + " (" + file + ")"
	}
	function, place, _ := strings.Cut(frame, " ")
	if r.inside = strings.HasPrefix(place, "(") && strings.HasSuffix(place, ")"); !r.inside {
		return false
	}
	t := &o.threads[len(o.threads)-1]
	t.inPool = t.inPool || function == "_worker"
	if len(t.frames) < maxFrames {
		t.frames = append(t.frames, clip(frame))
	}
	return true
}
