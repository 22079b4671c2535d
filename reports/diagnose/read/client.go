package read

import "strings"

// A Throttle is a wait in client-go's own limiter.
type Throttle struct {
	Wait float64
	// Request is VERB:URL.
	Request string
}

// Throttle reads the line that client-go logs after a long wait in its limiter,
// in each of its three wordings.
func (m *Message) Throttle() (t Throttle, ok bool) {
	line := m.Body()
	if m.Unbroken != "" {
		line = m.Unbroken
	}
	has := func(s string) bool { return strings.Contains(line, s) }
	if told := has("Throttling") || has("Waited") && has("throttling"); !told || has("server-side") {
		return t, false
	}
	for _, marker := range []string{"Throttling request took ", "Waited for "} {
		if _, rest, found := strings.Cut(line, marker); found {
			t.Wait, ok = duration(firstWord(rest))
			_, t.Request, _ = strings.Cut(rest, "request:")
			t.Request = strings.TrimLeft(t.Request, " ")
			return t, ok
		}
	}
	if !has("Waited before sending request") {
		return t, false
	}
	t.Wait, ok = duration(field(line, "delay"))
	t.Request = field(line, "verb") + ":" + field(line, "URL")
	return t, ok
}

// A Trace is a reflector's first fetch of a secret or a ConfigMap, which is
// logged if it took over 10 s.
type Trace struct {
	Object string
	Took   float64
	// Streamed is set when the object came through a watch, and not a LIST.
	Streamed bool
}

// Trace reads a reflector's trace.
func (m *Message) Trace() (t Trace, ok bool) {
	_, rest, ok := strings.Cut(m.Body(), "Reflector ")
	t.Streamed = strings.HasPrefix(rest, "WatchList")
	if !ok || !t.Streamed && !strings.HasPrefix(rest, "ListAndWatch") {
		return t, false
	}
	_, t.Object, ok = strings.Cut(rest, "object-")
	t.Object, _, _ = strings.Cut(t.Object, " ")
	t.Took, _ = duration(wordAfter(rest, "total time: "))
	return t, ok
}
