package diagnose

import (
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// findRetries names a kubelet that did not try again after a container failed to start.
// Only a trial is sure to have all the events.
func findRetries(f *facts) []*claim {
	if f.Trial == nil || len(f.declaredOutages()) > 0 {
		return nil
	}
	events := map[*pod][]*problem{}
	for _, t := range f.problems {
		if t.form == read.Event && t.rule.Cause != rule.Harmless {
			events[t.pod] = append(events[t.pod], t)
		}
	}
	c := f.claim("start-not-retried", byError, "")
	for _, p := range f.waiting {
		if own := events[p]; len(own) == 1 && p.Reason == "RunContainerError" && p.stuckIn(toStart) {
			if t := own[0]; t.count == 1 && f.end.since(t.last) > 4*podRetry {
				c.on(rule.Containers, []*pod{p}).problems = append(c.problems, t)
			}
		}
	}
	return []*claim{c}
}
