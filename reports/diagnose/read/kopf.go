package read

import (
	"math"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// An OperatorLine is what a kopf operator said in its log, an event or a record.
type OperatorLine struct {
	// Logged is set when it is from the log, and At is then in Unix seconds.
	Logged bool
	At     float64
	// Pod is the one whose handler spoke, if that is known.
	Pod string
	// Returned is set when a handler came back, well or not.
	Returned bool
	// Start is the operator's own, Exception a handler's, and Retry a call that a
	// handler makes again by itself. PatchWarning is about a pod's dropped fields.
	Start, Exception, Retry, PatchWarning bool
	// Busy is set when the handler lost to a lock.
	Busy *Busy
	// Record is the handler's progress, if the text quotes it.
	Record results.HandlerProgress
}

// Busy is a report that a lock is taken.
type Busy struct {
	Lock, Owner string
	// Since is when it was taken, in Unix seconds. Operators up to 8.0.32 do not say.
	Since float64
}

// Operator reads a message that may be from a kopf operator, or returns nil.
func (m *Message) Operator() *OperatorLine {
	text := m.Text
	if m.Form == Log && m.Reason != "" {
		return nil
	}
	head := text[:min(len(text), headerRoom)]
	has := func(s string) bool { return strings.Contains(text, s) }
	asJSON := strings.HasPrefix(text, `{"message"`) && has(`"severity"`)
	l := &OperatorLine{Logged: asJSON || find(head, "[dddd-dd-dd dd:dd:dd") >= 0 && (has("kopf") || has("] ["))}
	switch {
	case asJSON:
		_, ref, _ := strings.Cut(text, `"object":`)
		l.At, l.Pod = isoTime(field(text, `"timestamp`)), field(ref, `"name`)
	case l.Logged:
		// `kopf run` puts [namespace/name] after the level.
		_, l.Pod, _ = strings.Cut(strings.TrimSuffix(wordAfter(head, "] ["), "]"), "/")
		l.At = isoTime(head)
	case m.Reason == "Logging" || has("lock_owner="):
		l.At, l.Pod = Undated(), m.Object.Name
	default:
		return nil
	}
	l.Returned = has("Handler '") && (has("' failed") || has("' succeeded"))
	l.Start, l.Exception = has("Initial authentication has been initiated"), has("failed with an exception")
	l.Retry, l.PatchWarning = has("retrying after") && !has("lock_owner="), has("Patching failed with inconsistencies")
	if l.Busy = BusyIn(text); l.Busy != nil && has("retries") {
		l.Record.Started, l.Record.Delayed = Quote(field(text, "started")), Quote(field(text, "delayed"))
		l.Record.Retries = number(field(text, "retries"))
	}
	return l
}

// BusyIn reads "NAME busy. lock_owner=POD lock_created_at=TIME", or returns nil.
func BusyIn(text string) *Busy {
	before, rest, _ := strings.Cut(text, " busy.")
	b := Busy{Lock: before[strings.LastIndexAny(before, ` "':`)+1:], Owner: field(rest, "lock_owner")}
	if strings.Contains(rest, "lock_created_at") {
		b.Since = isoTime(field(rest, "lock_created_at"))
	}
	if b.Owner == "" || math.IsNaN(b.Since) {
		return nil
	}
	return &b
}

// Schedule returns when a handler's next try is due, and the mean time between tries.
func Schedule(r results.HandlerProgress) (due, interval float64, ok bool) {
	started, due := isoTime(r.Started), isoTime(r.Delayed)
	return due, (due - started) / float64(max(r.Retries, 1)), due >= started
}
