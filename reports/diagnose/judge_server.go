package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/results"
)

const (
	// slowAnswer is Kubernetes' own objective for a request about one object.
	slowAnswer = 1
	// roundTrips is about how many requests a pod's start makes one after another.
	roundTrips = 4
	// fewRequests may be slow or refused by chance.
	fewRequests = 3
)

type requestKind struct {
	name string
	results.Tally
}

// slowestRequests returns the kind of request, among those that a pod's start
// needs, that the API server took longest over.
func (q *inquiry) slowestRequests() (worst requestKind, ok bool) {
	if q.server == nil {
		return worst, false
	}
	for _, kind := range []requestKind{
		{"LISTs of secrets and ConfigMaps", q.server.Lists}, {"GETs of secrets and ConfigMaps", q.server.Gets},
		{"GETs of claims and volumes", q.server.Claims}, {"writes of pods' status", q.server.Statuses},
	} {
		if kind.Count >= fewRequests && mean(kind.Tally) >= mean(worst.Tally) {
			worst, ok = kind, true
		}
	}
	return worst, ok
}

// judgeServerTimes goes by the API server's own timings. The pods are those whose
// wait no error explained: a slow server and a slow kubelet can share one.
func (q *inquiry) judgeServerTimes(pods []*pod) {
	kind, ok := q.slowestRequests()
	// On a machine that other work saturates, everything is somewhat slow.
	if !ok || mean(kind.Tally) < slowAnswer || q.saturated && mean(kind.Tally) < slowAfter || q.found(APIServerSlow) {
		return
	}
	delay, wait := roundTrips*mean(kind.Tally), longestStart(pods)
	if q.timed && (len(pods) == 0 || delay < material*wait) {
		return
	}
	d := q.find(APIServerSlow, "kube-apiserver", "", min(delay, cmp.Or(wait, delay)))
	d.Summary = fmt.Sprintf("The API server is slow: by its own count, %s %s took %s on average.",
		whole(kind.Count), kind.name, span(mean(kind.Tally)))
	q.describeServer(d)
	d.explain(toStart, pods)
}

func (q *inquiry) found(cause Cause) bool {
	return slices.ContainsFunc(q.drafts, func(d *draft) bool { return d.Cause == cause })
}

// judgeServerAnswers goes by what kubelets got back. Their timings count only
// where the server's own are lacking, as a kubelet that is short of CPU finds
// every answer slow.
func (q *inquiry) judgeServerAnswers() {
	if q.found(APIServerSlow) {
		return
	}
	for _, n := range inOrder(q.nodes) {
		pods := q.starting(n.Node)
		if n.work == nil || n.work.Requests == nil || q.timed && len(pods) == 0 {
			continue
		}
		requests, summary := *n.work.Requests, ""
		beyond := (requests.Seconds - orZero(n.work.Limiter).Seconds) / requests.Count
		switch {
		case n.work.Rejected >= max(3*fewRequests, material*requests.Count):
			summary = fmt.Sprintf("The API server is shedding load: it turned the kubelet away %s times with 429 Too Many Requests.", whole(n.work.Rejected))
		case q.server == nil && !q.saturated && n.work.Limiter != nil && requests.Count >= fewRequests && beyond >= max(slowAnswer, material*longestStart(pods)/roundTrips):
			summary = fmt.Sprintf("The API server, or the way to it, is slow: %s took %s on average after leaving the kubelet's limiter.",
				some(requests.Count, "request"), span(beyond))
		default:
			continue
		}
		d := q.find(APIServerSlow, "kube-apiserver", n.Node, max(longestStart(pods), roundTrips*beyond))
		d.Summary = summary
		d.say("The kubelet's %s took %s on average.", some(requests.Count, "read"), span(mean(requests)))
		q.describeServer(d)
		d.explain(toStart, pods)
	}
}

func (q *inquiry) describeServer(d *draft) {
	d.Check = "kubectl get --raw /metrics | grep -E '^apiserver_(request_duration_seconds_(sum|count)|flowcontrol_rejected)'"
	if kind, ok := q.slowestRequests(); ok {
		d.say("The API server took longest over %s: %s on average, where %d s is its objective.", kind.name, span(mean(kind.Tally)), slowAnswer)
	}
	if q.server != nil && q.server.Rejected > 0 {
		d.say("It rejected %s for lack of capacity.", some(q.server.Rejected, "request"))
	}
	if q.saturated {
		d.say("Other work competed for the machine's CPUs, which may be why.")
	}
	d.ruleOut(KubeletAPIThrottling, "these requests had already left the kubelet's limiter")
}
