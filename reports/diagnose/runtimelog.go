package diagnose

import "strings"

// A runtimeLog follows pods through containerd's log.
type runtimeLog struct {
	byUID map[string]*runtimeTimes
	// owners maps the IDs of one node's sandboxes and containers to their pods.
	owners map[string]*runtimeTimes
}

// runtimeTimes are in Unix seconds, and zero if not seen.
type runtimeTimes struct {
	// asked is the first request for a sandbox, and made the first success.
	asked, made float64
	// started is when the last container first started.
	started float64
}

// milestones are runtimeTimes from a pod's creation, and nil if not seen.
type milestones struct{ asked, made, started *float64 }

func (r runtimeTimes) since(origin float64) milestones {
	shift := func(at float64) *float64 {
		if at == 0 {
			return nil
		}
		return new(at - origin)
	}
	return milestones{shift(r.asked), shift(r.made), shift(r.started)}
}

func (l *runtimeLog) add(line string) {
	head, message, ok := strings.Cut(line, ` msg="`)
	if !ok {
		return
	}
	call, _, _ := strings.Cut(message, " ")
	if call != "RunPodSandbox" && call != "RunPodsandbox" && call != "CreateContainer" && call != "StartContainer" {
		return
	}
	_, stamp, _ := strings.Cut(head, `time="`)
	at, ok := isoTime(stamp)
	if !ok {
		return
	}
	switch call {
	case "CreateContainer":
		// A restart is another attempt, and no part of the pod's start.
		id, attempt := wordAfter(message, "returns container id "), field(strings.ToLower(message), "attempt")
		if pod := l.owners[wordAfter(message, "within sandbox ")]; pod != nil && id != "" && number(attempt) == 0 {
			l.owners[strings.Clone(id)] = pod
		}
	case "StartContainer":
		if pod := l.owners[wordAfter(message, " for ")]; pod != nil && strings.Contains(message, "returns successfully") {
			pod.started = at
		}
	default:
		uid := wordAfter(message, "Uid:")
		if uid == "" {
			uid = wordAfter(message, "uid:")
		}
		if l.byUID[uid] == nil {
			l.byUID[strings.Clone(uid)] = &runtimeTimes{asked: at}
		}
		if pod, id := l.byUID[uid], wordAfter(message, "returns sandbox id "); id != "" && pod.made == 0 {
			pod.made, l.owners[strings.Clone(id)] = at, pod
		}
	}
}
