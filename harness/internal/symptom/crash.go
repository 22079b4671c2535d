package symptom

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// topFrames is as much of a stack as a headline has room for.
const topFrames = 5

var (
	// crashStart matches how Go's runtime and klog announce a program's end.
	crashStart = regexp.MustCompile(`^(panic: |fatal error: |SIG[A-Z]+: |F\d{4} \d\d:)`)
	// A frame is a call with its arguments, and below it a file and a line.
	call  = regexp.MustCompile(`^(\S+)\(.*\)$`)
	place = regexp.MustCompile(`^\t(\S+:\d+)`)
	// reporting matches the frames that only report a failure. They are above its cause in the stack.
	reporting = regexp.MustCompile(`^(panic$|runtime\.(gopanic|sigpanic|panic\w*|goPanic\w*|throw|fatal)$)|k8s\.io/klog`)
)

// CrashOf returns the panic or fatal error of the component whose end made a
// trial invalid, or nil. Other components may have crashed only as a result.
func CrashOf(t *results.Trial) (*results.Crash, error) {
	all, err := logsOf(t)
	for _, l := range all {
		if strings.Contains(t.InvalidReason, l.Component+" on "+l.Machine+" ") {
			return l.crash()
		}
	}
	return nil, err
}

func (l componentLog) crash() (crash *results.Crash, err error) {
	var function string
	err = l.scan(func(bytes []byte) bool {
		if crash == nil && !crashStart.Match(bytes) {
			return true
		}
		line := string(bytes)
		if crash == nil {
			crash = &results.Crash{Machine: l.Machine, Component: l.Component, Message: excerpt(line, "")}
		} else if m := call.FindStringSubmatch(line); m != nil {
			function = m[1]
		} else if m := place.FindStringSubmatch(line); m != nil && reporting.MatchString(function) {
			crash.Stack = nil
		} else if m != nil && function != "" {
			crash.Stack = append(crash.Stack, fmt.Sprintf("%s (%s)", path.Base(function), path.Base(m[1])))
			function = ""
		}
		// The first goroutine is the one that failed, and an empty line ends it.
		return len(crash.Stack) == 0 || strings.TrimSpace(line) != ""
	})
	if crash != nil {
		crash.Stack = crash.Stack[:min(len(crash.Stack), topFrames)]
	}
	return crash, err
}
