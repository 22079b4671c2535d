package diagnose

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

const (
	// noticeable is the shortest delay that is put down to the limiter.
	noticeable = 3
	// A kubelet relists when its LISTs exceed its objects by this share and number.
	relistShare, relistCount = 0.25, 20
	// busyCores is the use of CPU at which a kubelet holds itself up. Its volume
	// loops are serial, so that comes well before the machine is full.
	busyCores = 0.5
	// liveBusyCores is higher, as one look cannot tell what the CPU was used for.
	liveBusyCores = 0.9
)

// judgeKubelet names what in one kubelet held its pods up.
func (q *inquiry) judgeKubelet(n *node) {
	pods := q.starting(n.Node)
	if q.timed && len(pods) == 0 {
		return
	}
	wait, from := longestStart(pods), len(q.drafts)
	delay := q.limiterDelay(n, pods)
	relisting := q.relisting(n, delay)
	if q.timed {
		if delay = min(delay, wait); !relisting && delay < max(noticeable, material*wait) {
			delay = 0
		}
	}
	if relisting {
		q.findRelist(n, max(wait, delay+1, 60*float64(n.lists.countSweeps())))
	}
	switch {
	case delay == 0:
		if !relisting {
			q.estimate(n, wait)
		}
	case n.boundByClaims():
		q.findClaimQueue(n, delay, relisting)
	default:
		q.findThrottling(n, delay, relisting)
	}
	// A kubelet that spins while it waits for its limiter is not bound by CPU.
	cores, known := q.cores(n, pods)
	bound := known && !relisting && delay < 0.7*wait && cores >= busyCores && (!n.live || cores >= liveBusyCores)
	if bound {
		q.findCPUBound(n, cores, min(cores, 1)*(wait-delay), delay > 0)
	}
	for _, d := range q.drafts[from:] {
		d.explain(toStart, pods)
		q.quoteTimeouts(d, n.Node)
		q.ruleOutNeighbours(d, n)
		if known && cores < busyCores {
			d.ruleOut(KubeletCPUBound, "the kubelet used %.2f of a core", cores)
		}
	}
}

// relisting reports whether the kubelet keeps abandoning LISTs and making them again.
func (q *inquiry) relisting(n *node, delay float64) bool {
	if n.lists.repeats >= relistCount && n.lists.countSweeps() >= 2 {
		return true
	}
	// Failed LISTs are made again too, and so are those for pods that came back.
	lists, counted := q.fetched(n)
	objects := float64(orZero(n.Demand).Objects)
	if !q.timed || !counted || objects == 0 || delay == 0 || !n.watches() || n.churned || n.work.Rejected > 0 {
		return false
	}
	if n.live {
		// Every object could have been listed twice over by now, and still they queue.
		l, _, _ := n.limit()
		return lists >= l.qps*n.work.At/2 && n.Demand.Settled >= 60+2*l.floor(objects+n.lookups())
	}
	return lists >= objects+max(relistCount, relistShare*objects)
}

func (q *inquiry) findRelist(n *node, weight float64) {
	d := q.find(SecretCacheRelist, "kubelet", n.Node, weight)
	const opening = "The kubelet keeps dropping secret and ConfigMap LISTs that wait in its own limiter, and queues them again: "
	lists, counted := q.fetched(n)
	objects, traces := orZero(n.Demand).Objects, n.lists
	switch {
	case counted && n.live:
		d.Summary = opening + fmt.Sprintf("%s after the last pod came, it still sends %.1f a second for %s.",
			span(n.Demand.Settled), lists/n.work.At, some(objects, "object"))
	case counted && q.timed && objects > 0 && lists > float64(objects):
		d.Summary = opening + fmt.Sprintf("it made %s for %s.", some(lists, "LIST"), some(objects, "object"))
	default:
		d.Summary = opening + fmt.Sprintf("its log has %s of over 10 s for %s.", some(traces.count, "LIST"), some(traces.distinct, "object"))
	}
	if l, _, ok := n.limit(); ok && objects > 0 {
		d.say("One LIST for each object would have passed the limiter in %s.", l.sum(float64(objects)))
	}
	if traces.repeats > 0 {
		d.say("The log shows %s that began soon after one for the same object had ended.", some(traces.repeats, "LIST"))
		d.quote(traces.example...)
	}
	if sweeps := traces.countSweeps(); sweeps > 0 {
		d.say("They were cut off in %d batches, a whole number of minutes apart: the kubelet's sweep of idle watches runs once a minute.", sweeps)
	}
	if n.Version != "" {
		d.say("The kubelet is %s. The sweep came in 1.21.0, and kubernetes/kubernetes#104604 keeps it off LISTs that have not finished.", d.name(n.Version))
	}
	d.Check = `journalctl -u kubelet | grep 'Reflector ListAndWatch' | grep -o 'object-[^ ]*' | sort | uniq -c | sort -rn | head`
}

func (q *inquiry) findThrottling(n *node, delay float64, relisting bool) {
	d := q.find(KubeletAPIThrottling, "kubelet", n.Node, 0.99*delay)
	l, assumed, _ := n.limit()
	limiter := "its limiter" + pick(assumed, "", " of "+l.String())
	if w, ok := q.queue(n); ok && w.Seconds > 0 {
		waited, noun := w.Tally, "request"
		if w.fetches != nil && w.fetches.Seconds >= w.Seconds/2 {
			waited, noun = *w.fetches, pick(n.watches(), "LIST", "GET")
		}
		d.Summary = fmt.Sprintf("The kubelet is throttling itself: %s waited %s on average in %s", some(waited.Count, noun), span(mean(waited)), limiter)
		d.Summary += pick(w.answer > 0, ", and the API server answered each in "+span(w.answer)+".", ".")
		d.say("Its %s of all kinds waited %s on average%s.", some(w.Count, "read"), span(mean(w.Tally)),
			pick(n.work.Limiter == nil, ": their time as the kubelet saw it, less their time as the API server saw it", ", by the kubelet's own metric of its limiter"))
	} else {
		d.Summary = fmt.Sprintf("The kubelet is throttling itself: requests waited up to %s in %s before they were sent.", span(n.throttled.longest), limiter)
	}
	objects := orZero(n.Demand).Objects
	if !assumed && l.floor(float64(objects)) > 0 {
		d.say("The node's pods use %s distinct secrets and ConfigMaps, which take at least %s to fetch.", whole(objects), l.sum(float64(objects)))
	}
	if claims := orZero(orZero(n.work).Claims); claims.Count > 0 && claims.Seconds >= noticeable {
		d.say("Its %s of claims and volumes stood in the same queue, one after another, for %s in all.", some(claims.Count, "lookup"), span(claims.Seconds))
	}
	q.describeQueue(d, n)
	d.quote(n.throttled.line, n.lists.line)

	lists, counted := q.fetched(n)
	switch traces := n.lists; {
	case relisting:
	case counted && q.timed && !n.live && n.watches() && objects > 0 && lists < float64(objects)*(1+relistShare):
		d.ruleOut(SecretCacheRelist, "%s served %s", some(lists, "LIST"), some(objects, "object"))
	case traces.count >= relistCount && traces.repeats < relistCount:
		d.ruleOut(SecretCacheRelist, "the log's %s are for %s", some(traces.count, "slow LIST"), some(traces.distinct, "distinct object"))
	case n.watches():
		d.Next = append(d.Next, `To tell whether LISTs are also dropped and repeated (secret-cache-relist), give some minutes of the kubelet's log with its "Reflector ListAndWatch" lines.`)
	}
}

func (q *inquiry) findClaimQueue(n *node, delay float64, relisting bool) {
	d := q.find(PVCLookupQueue, "kubelet", n.Node, delay)
	l, assumed, _ := n.limit()
	d.Summary = "The kubelet looks up each claim and its volume in turn, through its own limiter" + pick(assumed, "", " of "+l.String()) + ", and every new pod waits behind them: "
	switch claims := orZero(orZero(n.work).Claims); {
	case claims.Count > 0:
		d.Summary += fmt.Sprintf("%s took %s in all.", some(claims.Count, "lookup"), span(claims.Seconds))
	case n.lookups() > 0:
		d.Summary += fmt.Sprintf("%s need %s.", some(n.Demand.Claims, "claim"), some(n.lookups(), "lookup"))
	default:
		d.Summary += fmt.Sprintf("%s of the %s in its log were theirs.", whole(n.throttled.claims), some(n.throttled.count, "wait"))
	}
	if n.lookups() > 0 && !assumed {
		d.say("The lookups for %s take at least %s.", some(n.Demand.Claims, "claim"), l.sum(n.lookups()))
		if !relisting {
			d.ruleOut(SecretCacheRelist, "the node's pods use only %s", some(n.Demand.Objects, "secret or ConfigMap object"))
		}
	}
	if w, ok := q.queue(n); ok {
		d.say("Its %s of all kinds waited %s on average in the limiter.", some(w.Count, "read"), span(mean(w.Tally)))
	}
	q.describeQueue(d, n)
	d.quote(n.throttled.claimLine)
}

func (q *inquiry) describeQueue(d *draft, n *node) {
	if t := n.throttled; t.count > 0 {
		d.say("The log has %s of up to %s; the kubelet logs only a sample of them.", some(t.count, "wait"), span(t.longest))
	}
	if deepest := peak(n.Queued); deepest > 1 {
		d.say("A goroutine profile caught %s in the limiter at once.", some(deepest, "request"))
	}
	d.Check = d.proxy("metrics") + " | grep -E '^rest_client_(rate_limiter|request)_duration_seconds_(sum|count)'"
	if n.work == nil {
		d.Check = "journalctl -u kubelet | grep -E 'Throttling request took|client-side throttling'"
	}
}

// estimate stands in for a measurement where the kubelet is out of reach: its
// cache times out, and its objects are too many to have been fetched by now.
func (q *inquiry) estimate(n *node, wait float64) {
	l, assumed, ok := n.limit()
	objects := float64(orZero(n.Demand).Objects)
	if _, measured := q.queue(n); measured || !ok || !q.complained(n.Node, cacheTimeout) {
		return
	}
	floor := l.floor(objects)
	if floor < max(slowAfter, material*wait) {
		return
	}
	d := q.find(KubeletAPIThrottling, "kubelet", n.Node, min(floor, max(wait, slowAfter)))
	d.Estimate = true
	d.Summary = fmt.Sprintf("By estimate, the kubelet is throttling itself: %s distinct secrets and ConfigMaps take at least %s to pass its limiter.", whole(objects), l.sum(objects))
	d.say("This is (objects - burst) / QPS, not a measurement: the kubelet's metrics were not to be had.")
	if assumed {
		d.say("The limit of %s is the default of kubelet %s; the setting in force was not read.", l, d.name(n.Version))
	}
	d.Check = d.proxy("configz") + ` | grep -oE '"kubeAPI(QPS|Burst)":[0-9]+'`
	d.Next = append(d.Next, kubeletLogAdvice)
}

// cores returns the kubelet's use of CPU while its slowest pod waited.
func (q *inquiry) cores(n *node, pods []*pod) (float64, bool) {
	if !q.timed {
		return 0, false
	}
	var used []results.Reading
	if i := slices.IndexFunc(q.processes, func(p results.Process) bool { return p.Machine == n.Node && p.Component == "kubelet" }); i >= 0 {
		used = q.processes[i].CPUSeconds
	} else {
		for _, s := range n.Samples {
			if s.CPUSeconds != nil {
				used = append(used, results.Reading{At: s.At, Value: *s.CPUSeconds})
			}
		}
	}
	if n.live {
		return rate(used, math.Inf(-1), math.Inf(1))
	}
	p := slowest(pods)
	return rate(used, p.placed, p.placed+p.forStart)
}

func (q *inquiry) findCPUBound(n *node, cores, weight float64, throttled bool) {
	d := q.find(KubeletCPUBound, "kubelet", n.Node, weight)
	d.Summary = fmt.Sprintf("The kubelet is bound by its own CPU: it used %.1f cores for as long as its pods waited", cores)
	mounts := peak(n.Mounts)
	switch volumes := orZero(n.Demand).Volumes; {
	case mounts > 10*float64(volumes):
		// Each subPath is a mount too, so a count of volumes would mislead.
		d.Summary += fmt.Sprintf(", with a mount table of up to %s entries", whole(mounts))
	case volumes > 0:
		d.Summary += fmt.Sprintf(", with %s to mount for %s", some(volumes, "volume"), some(n.Demand.Pods, "pod"))
	}
	d.Summary += "."
	d.say("The figure is CPU time that the kubelet was given, so other work on the machine cannot have raised it.")
	if mounts > 0 {
		d.say("The node's mount table grew to %s entries.", whole(mounts))
	}
	if len(n.Hot) > 0 {
		spots := mapped(n.Hot, func(h results.HotSpot) string { return fmt.Sprintf("%s (%.0f%%)", h.Function, 100*h.Share) })
		d.say("A CPU profile found it in %s.", strings.Join(spots, ", "))
	}
	if w, ok := q.queue(n); ok && !throttled && mean(w.Tally) < 1 {
		d.ruleOut(KubeletAPIThrottling, "its %s waited %s on average in the limiter", some(w.Count, "read"), span(mean(w.Tally)))
	}
	d.Check = d.proxy("debug/pprof/profile") + " > cpu.pprof && go tool pprof -top cpu.pprof"
}

func (q *inquiry) complained(node string, c complaint) bool {
	return slices.ContainsFunc(q.atNode[node], func(t *trouble) bool { return t.complaint == c })
}

// quoteTimeouts shows the errors that people search for, beside their cause.
func (q *inquiry) quoteTimeouts(d *draft, node string) {
	for _, t := range q.atNode[node] {
		if t.complaint == cacheTimeout || t.complaint == mountTimeout {
			d.quote(t.line)
		}
	}
}

// ruleOutNeighbours excludes the other causes of the same errors.
func (q *inquiry) ruleOutNeighbours(d *draft, n *node) {
	if kind, ok := q.slowestRequests(); ok && mean(kind.Tally) < slowAnswer && orZero(n.work).Rejected == 0 {
		d.ruleOut(APIServerSlow, "its slowest kind of request, %s, took %s on average", kind.name, span(mean(kind.Tally)))
	}
	if !n.logged {
		return
	}
	if !q.complained(n.Node, objectMissing) {
		d.ruleOut(MissingObject, "the log reports no secret, ConfigMap or claim as not found")
	}
	denials := 0
	for _, t := range q.atNode[n.Node] {
		if t.complaint == nodeDenied {
			if t.lasting(lastingSeconds) {
				return
			}
			denials += t.count
		}
	}
	d.ruleOut(NodeAuthorizerDenial, "%s", pick(denials == 0, "the log has no denial", "the log has "+some(denials, "denial")+", and none lasted"))
}
