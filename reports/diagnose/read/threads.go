package read

import "strings"

// A Thread is one of the pool's, from a dump by py-spy or faulthandler.
type Thread struct {
	// Frames are the innermost few, each as "function (file)".
	Frames []string
	// InPool is set once the pool's own frame was seen.
	InPool bool
}

// kopf's pool has 32 threads by default, and a handler's own call is among the innermost frames.
const (
	maxThreads = 1000
	maxFrames  = 8
)

// Free reports whether the thread waits for work.
func (t Thread) Free() bool { return strings.HasPrefix(t.Frames[0], "_worker ") }

// A threadReader follows a dump from line to line.
type threadReader struct{ inside bool }

// add takes a line that may be from a thread dump, and reports whether it was.
func (r *threadReader) add(threads *[]Thread, line string) bool {
	if matches(line, "Process d") {
		// Of several dumps, the last one counts.
		*threads = nil
		return true
	}
	if strings.HasPrefix(line, "Thread ") && matches(line, "?????? d") || strings.HasPrefix(line, "Current thread 0x") {
		if r.inside = len(*threads) < maxThreads; r.inside {
			*threads = append(*threads, Thread{})
		}
		return true
	}
	if line == "" || !r.inside || len(*threads) == 0 {
		return false
	}
	frame := line
	if file, ok := strings.CutPrefix(line, `File "`); ok {
		file, _, _ = strings.Cut(file, `"`)
		_, file = cutLast(file, "/")
		_, function := cutLast(line, " in ")
		frame = function + " (" + file + ")"
	}
	function, place, _ := strings.Cut(frame, " ")
	if r.inside = strings.HasPrefix(place, "(") && strings.HasSuffix(place, ")"); !r.inside {
		return false
	}
	t := &(*threads)[len(*threads)-1]
	t.InPool = t.InPool || function == "_worker"
	if len(t.Frames) < maxFrames {
		t.Frames = append(t.Frames, Quote(frame))
	}
	return true
}
