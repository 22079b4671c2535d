package diagnose

import (
	"cmp"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// findErrors names the causes that say their own name in a message.
func findErrors(f *facts) []*claim {
	claims := f.claimProblems(where(f.problems, func(t *problem) bool { return t.rule.IsCause() && t.state >= ended }))
	past := map[*rule.Rule]*claim{}
	for _, t := range f.problems {
		if t.rule.IsCause() && t.state == history {
			if past[t.rule] == nil {
				past[t.rule] = &claim{rule: t.rule, past: true}
				claims = append(claims, past[t.rule])
			}
			// A status outlives the failure that it tells of.
			if !t.standing() {
				past[t.rule].see(t.end)
			}
		}
	}
	return claims
}

// claimProblems makes a claim for each rule, and for each node where the rule is about nodes.
func (f *facts) claimProblems(problems []*problem) (claims []*claim) {
	type claimed struct {
		*claim
		*pod
	}
	byKey, index := map[problemKey]*claim{}, map[claimed]int{}
	for _, t := range problems {
		key, stage := problemKey{rule: t.rule}, t.rule.Stage
		if t.rule.Scope == rule.NodeScope {
			key.node = t.node
		}
		c := byKey[key]
		if c == nil {
			c = &claim{rule: t.rule, basis: byError, node: t.node, over: true, standalone: true, sentences: "messages"}
			byKey[key], claims = c, append(claims, c)
		}
		if t.node != c.node || t.rule.Component == "workload" {
			c.node = ""
		}
		c.problems, c.over = append(c.problems, t), c.over && t.state != ongoing
		pods, lasted := f.victims(t), 0.0
		if !t.timed {
			lasted = t.span()
		}
		if t.pod != nil && (!t.timed || t.pod.timed) {
			pods = append(pods, t.pod)
		}
		c.seconds = max(c.seconds, lasted, 1)
		for _, p := range pods {
			i, known := index[claimed{c, p}]
			if !known {
				i, index[claimed{c, p}] = len(c.waits), len(c.waits)
				c.waits = append(c.waits, wait{pod: p, stage: stage})
			}
			w := &c.waits[i]
			// An error explains all that is left of a wait if the pod is still there, and else the time of its stage.
			if !p.timed || stage == rule.Anywhere || p.Stuck && p.past(stage) != now {
				w.extent = whole
			}
			if w.seconds = max(w.seconds, p.waitAt(stage), lasted); !p.timed && t.standing() {
				w.seconds = max(w.seconds, p.Age)
			}
			c.seconds = max(c.seconds, w.seconds)
		}
	}
	return claims
}

// messageFigures sums up the messages of a claim.
type messageFigures struct {
	Count                        int
	Seen, Took, Timeout, BackOff float64
	Standing, Late, Over, Timed  bool
	Lines                        []string
	// Exists is the object that is said not to, and Identity the node as which the API server saw the kubelet.
	Exists   *read.Object
	Identity string
}

func (f *facts) messageFigures(c *claim) *messageFigures {
	first := cmp.Or(c.problems...)
	if first == nil {
		return nil
	}
	m := &messageFigures{
		Timeout: first.timeout, BackOff: first.backOff, Late: first.late(), Over: c.over, Timed: first.timed,
		Lines:  mapped(few(c.problems), (*problem).quote),
		Exists: f.existingObject(first), Identity: read.Identity(first.text),
	}
	// A log and events tell of the same failures.
	byForm := map[read.Form]int{}
	for _, t := range c.problems {
		if m.Standing = m.Standing || t.standing(); !t.standing() {
			byForm[t.form] += t.count
		}
		m.Count, m.Seen, m.Took = max(m.Count, byForm[t.form]), max(m.Seen, t.seen()), max(m.Took, t.took)
	}
	return m
}
