package diagnose

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

// describeHoldUp gives the figures of the pod that a suspect held up longest.
func (q *analysis) describeHoldUp(d *draft, s suspect, h holdUp) {
	q.useWording(d)
	var parts []string
	for _, p := range s.phases {
		if seconds := phase.Time(h.spans, p); seconds >= slowAnswer && p != phase.Unattributed {
			parts = append(parts, fmt.Sprintf("%s in the phase %q", span(seconds), p))
		}
	}
	if len(parts) > 0 {
		d.say("%s spent %s%s.", d.podNames([]*pod{h.pod}), words.And(parts), either(h.stuckIn(toStart), ", and was not seen to start", ""))
	}
	if h.failure != nil {
		d.say("Part of that was a failure and its back-off, which are too short for all of it.")
		d.quote(h.failure.line)
		d.RuledOut = nil
	}
	for _, c := range few(h.slow) {
		count, seconds := measure.Slowest(c)
		whose := either(c.To == results.CalleeWebhook, "API server's", "kubelet's")
		d.say("By the %s own count, %s of %s took about %s%s.",
			whose, words.Number(count), d.nameCalls(c), span(seconds), either(count > 1, " each", ""))
	}
	if others := q.alongside(h, phase.Sandbox); s.rule == slowSandbox && others > 0 {
		d.say("The node made %s at the same time.", words.Count(others, "other sandbox"))
	}
	if q.saturated && s.works && !slices.Contains(d.Evidence, busyMachine) {
		d.say(busyMachine)
	}
}

func (d *draft) nameCalls(c results.Calls) string {
	calls := words.Count(c.Count, "call")
	switch c.To {
	case results.CalleeWebhook:
		return calls + " to the webhook " + d.name(c.Name)
	case results.CalleeDriver:
		return calls + " of " + plain(c.Operation) + " to the driver " + d.name(c.Name)
	}
	return calls + " of " + plain(c.Operation)
}

// alongside counts the node's other pods that were in a phase while this one was.
func (q *analysis) alongside(h holdUp, in phase.Phase) (count int) {
	during := func(p *pod) (from, to float64) {
		for _, s := range p.spans {
			if created := p.placed - p.forNode; s.Phase == in {
				return created + s.From, created + s.To
			}
		}
		return 0, 0
	}
	from, to := during(h.pod)
	for _, other := range q.onNode[h.Node] {
		if began, ended := during(other); other != h.pod && began < to && ended > from {
			count++
		}
	}
	return count
}

func (q *analysis) describeRejections(d *draft, rejected []results.Calls) {
	q.useWording(d)
	d.Component = "admission webhook"
	d.Check = "kubectl get --raw /metrics | grep ^apiserver_admission_webhook_rejection_count"
	for _, c := range few(rejected) {
		d.say("By the API server's own count, %s failed or were denied.", d.nameCalls(c))
	}
}
