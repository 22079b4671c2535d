package cause

import (
	"fmt"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/internal/words"
)

func (q *analysis) describeServerTimes(d *draft, kind requestKind) {
	d.Summary = fmt.Sprintf("The API server is slow: by its own count, %s %s took %s on average.",
		words.Number(kind.Count), kind.name, span(measure.Mean(kind.Tally)))
	q.describeServer(d)
}

func (q *analysis) describeShedding(d *draft, n *node) {
	d.Summary = fmt.Sprintf("The API server is shedding load: it turned the kubelet away %s times with 429 Too Many Requests.", words.Number(n.work.Rejected))
	d.say("The kubelet's %s took %s on average.", words.Count(n.work.Requests.Count, "read"), span(measure.Mean(*n.work.Requests)))
	q.describeServer(d)
}

func (q *analysis) describeTheWay(d *draft, n *node, beyond float64) {
	d.Summary = fmt.Sprintf("The API server, or the way to it, is slow: the kubelet's requests took up to %s each after leaving its limiter.", span(beyond))
	if kind, _ := q.slowestRequests(); q.server != nil && measure.Mean(kind.Tally) < material*beyond {
		d.say("The server's own timings lack that time, so it is lost on the way: in a proxy, a load balancer or the network.")
	}
	d.say("The kubelet's %s took %s on average.", words.Count(n.work.Requests.Count, "read"), span(measure.Mean(*n.work.Requests)))
	q.describeServer(d)
}

func (q *analysis) describeServer(d *draft) {
	d.Check = "kubectl get --raw /metrics | grep -E '^apiserver_(request_duration_seconds_(sum|count)|flowcontrol_rejected)'"
	if kind, ok := q.slowestRequests(); ok {
		d.say("The API server took longest over %s: %s on average, where %d s is its objective.", kind.name, span(measure.Mean(kind.Tally)), slowAnswer)
	}
	if q.server != nil && q.server.Rejected > 0 {
		d.say("It rejected %s for lack of capacity.", words.Count(q.server.Rejected, "request"))
	}
	if q.saturated {
		d.say("Other work competed for the machine's CPUs, which may be why.")
	}
	d.ruleOut(throttling, "these requests had already left the kubelet's limiter")
}
