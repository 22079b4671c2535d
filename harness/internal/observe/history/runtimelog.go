package history

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/podstall/podstall/harness/results"
)

// What containerd logs at its default level. Releases differ in how they print a message's fields.
var (
	runtimeLine = regexp.MustCompile(`^time="([^"]+)" level=\w+ msg="((?i:RunPodSandbox)|StopPodSandbox|` +
		`(?:Create|Start|Stop)Container|PullImage|Stop container|Kill container|shim disconnected|starting containerd|` +
		`received (?:container )?exit event)`)
	callEnd    = regexp.MustCompile(` returns | failed(, error)?" error=`)
	anyID      = regexp.MustCompile(`\b[0-9a-f]{64}\b`)
	podUID     = regexp.MustCompile(`\b[Uu]id:\s*(?:\\")?([\w-]+)`)
	ownName    = regexp.MustCompile(`\b[Nn]ame:\s*(?:\\")?([\w-]+)`)
	firstQuote = regexp.MustCompile(`\\"(.*?)\\"`)
)

// A runtimeLog is what a node's containerd has said so far.
type runtimeLog struct {
	boots []float64
	pulls []*results.RuntimeCall
	// runs and calls are by the pod's UID.
	runs  map[string][]*run
	calls map[string][]*results.RuntimeCall
	byID  map[string]*run
	// open holds the calls that have not returned, oldest first, by name and subject.
	open map[string][]*results.RuntimeCall
}

type run struct {
	results.ContainerRun
	pod string
	// settled is set once containerd's file on it has nothing more to tell.
	settled bool
}

func newRuntimeLog() runtimeLog {
	return runtimeLog{
		runs: map[string][]*run{}, calls: map[string][]*results.RuntimeCall{},
		byID: map[string]*run{}, open: map[string][]*results.RuntimeCall{},
	}
}

func (l *runtimeLog) read(text []byte, launch time.Time) {
	m := runtimeLine.FindSubmatch(text)
	if m == nil {
		return
	}
	stamp, err := time.Parse(time.RFC3339Nano, string(m[1]))
	if err != nil {
		return
	}
	at, what := stamp.Sub(launch).Seconds(), strings.Replace(string(m[2]), "sandbox", "Sandbox", 1)
	// An error's text may hold anything.
	message, _, _ := bytes.Cut(text, []byte(" error="))
	line, ended := string(message), callEnd.Match(text)
	succeeded, ids := ended && len(message) == len(text), anyID.FindAllString(line, 2)
	var r *run
	if len(ids) > 0 {
		r = l.byID[ids[0]]
	}
	switch {
	case what == "starting containerd":
		l.boot(at)
	case what == "PullImage":
		if call := l.call(what, group(firstQuote, line), at, ended); call != nil {
			l.pulls = append(l.pulls, call)
		}
	case what == "RunPodSandbox":
		uid := group(podUID, line)
		l.podCall(uid, what, uid, at, ended)
		if succeeded && len(ids) > 0 {
			l.add(uid, results.ContainerRun{ID: ids[len(ids)-1], Created: at, Started: &at})
		}
	case r == nil:
	case what == "Stop container":
		keepFirst(&r.Signalled, at)
	case what == "Kill container":
		keepFirst(&r.Killed, at)
	case what == "shim disconnected":
		keepFirst(&r.Exited, at)
	case strings.HasSuffix(what, "exit event"):
		// containerd 2 stays connected to the shim until the sandbox ends. The second ID is that of the process.
		if len(ids) == 2 && ids[1] == r.ID {
			keepFirst(&r.Exited, at)
		}
	default:
		l.podCall(r.pod, what, r.ID, at, ended)
		switch {
		case ended && !succeeded && what == "StartContainer":
			keepFirst(&r.Exited, at)
		case !succeeded:
		case what == "CreateContainer" && len(ids) == 2:
			l.add(r.pod, results.ContainerRun{ID: ids[1], Container: group(ownName, line), Sandbox: r.ID, Created: at})
		case what == "StartContainer":
			keepFirst(&r.Started, at)
		case what != "CreateContainer":
			keepFirst(&r.Exited, at)
		}
	}
}

// boot ends the calls that the last containerd never answered.
func (l *runtimeLog) boot(at float64) {
	l.boots = append(l.boots, at)
	for _, calls := range l.open {
		for _, call := range calls {
			call.To = &at
		}
	}
	clear(l.open)
}

func (l *runtimeLog) add(pod string, stored results.ContainerRun) {
	r := &run{ContainerRun: stored, pod: pod}
	l.byID[r.ID], l.runs[pod] = r, append(l.runs[pod], r)
}

// call returns the call that begins, or ends one.
func (l *runtimeLog) call(name, subject string, at float64, ended bool) *results.RuntimeCall {
	key := name + " " + subject
	if !ended {
		call := &results.RuntimeCall{Name: name, Subject: subject, From: at}
		l.open[key] = append(l.open[key], call)
		return call
	}
	if open := l.open[key]; len(open) > 0 {
		open[0].To, l.open[key] = &at, open[1:]
	}
	return nil
}

func (l *runtimeLog) podCall(pod, name, subject string, at float64, ended bool) {
	if call := l.call(name, subject, at, ended); call != nil {
		l.calls[pod] = append(l.calls[pod], call)
	}
}

func keepFirst(field **float64, at float64) {
	if *field == nil || at < **field {
		*field = &at
	}
}

func group(pattern *regexp.Regexp, line string) string {
	if m := pattern.FindStringSubmatch(line); m != nil {
		return m[1]
	}
	return ""
}
