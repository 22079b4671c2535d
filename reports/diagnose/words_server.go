package diagnose

import (
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/internal/words"
)

const busyMachine = "Other work competed for the machine's CPUs, which may be why."

func (d *draft) sayReads(n *node) {
	d.say("The kubelet's %s took %s on average.", words.Count(n.work.Requests.Count, "read"), mean(*n.work.Requests))
}

func (q *analysis) describeServerTimes(d *draft, kind requestKind) {
	d.sumUp("The API server is slow: by its own count, %s %s took %s on average.",
		words.Number(kind.Count), kind.name, mean(kind.Tally))
	q.describeServer(d)
}

func (q *analysis) describeShedding(d *draft, n *node) {
	d.sumUp("The API server is shedding load: it refused the kubelet %s times with 429.", words.Number(n.work.Rejected))
	d.sayReads(n)
	q.describeServer(d)
}

func (q *analysis) describeTheWay(d *draft, n *node, beyond float64) {
	d.sumUp("The API server, or the way to it, is slow: requests took up to %s each after the limiter.", span(beyond))
	if kind, _ := q.slowestRequests(); q.server != nil && measure.Mean(kind.Tally) < material*beyond {
		d.say("The server's own timings lack that time, so it is lost in a proxy, a load balancer or the network.")
	}
	d.sayReads(n)
	q.describeServer(d)
}

func (q *analysis) describeServer(d *draft) {
	d.Check = "kubectl get --raw /metrics | grep -E '^apiserver_(request_duration_seconds_(sum|count)|flowcontrol_rejected)'"
	if kind, ok := q.slowestRequests(); ok {
		d.say("The API server was slowest at %s: %s on average, against an objective of %d s.",
			kind.name, mean(kind.Tally), slowAnswer)
	}
	if q.server != nil && q.server.Rejected > 0 {
		d.say("It rejected %s for lack of capacity.", words.Count(q.server.Rejected, "request"))
	}
	if q.saturated {
		d.say(busyMachine)
	}
	d.ruleOut(throttling, "these requests had already left the kubelet's limiter")
}
