package diagnose

import (
	"fmt"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/words"
)

func (l limit) String() string { return fmt.Sprintf("%g a second", l.qps) }

func (l limit) sum(requests float64) string {
	return fmt.Sprintf("(%s - %g) / %g = %s", words.Number(requests), l.burst, l.qps, span(l.floor(requests)))
}

func (q *analysis) describeRelist(d *draft, n *node) {
	const opening = "The kubelet drops secret and ConfigMap LISTs that wait in its own limiter, and repeats them: "
	lists, counted := q.fetched(n)
	objects, traces := orZero(n.Demand).Objects, n.lists
	switch {
	case counted && n.live:
		d.sumUp(opening+"%s after the last pod came, it still sends %.1f a second for %s.",
			span(n.Demand.Settled), lists/n.work.At, words.Count(objects, "object"))
	case counted && q.timed && objects > 0 && lists > float64(objects):
		d.sumUp(opening+"it made %s for %s.", words.Count(lists, "LIST"), words.Count(objects, "object"))
	default:
		d.sumUp(opening+"its log has %s of over 10 s for %s.", words.Count(traces.count, "LIST"), words.Count(traces.distinct, "object"))
	}
	if l, _, ok := n.limit(); ok && objects > 0 {
		d.say("One LIST for each object would have passed the limiter in %s.", l.sum(float64(objects)))
	}
	if traces.repeats > 0 {
		d.say("The log shows %s that began soon after the same object's last one.", words.Count(traces.repeats, "LIST"))
		d.quote(traces.example...)
	}
	if sweeps := traces.countSweeps(); sweeps > 0 {
		d.say("They were cut off in %d batches, whole minutes apart: idle watches are stopped once a minute.", sweeps)
	}
	if n.Version != "" {
		d.say("The kubelet is %s. The sweep came in 1.21.0, and kubernetes/kubernetes#104604 keeps it off LISTs that have not finished.", d.name(n.Version))
	}
	d.Check = `journalctl -u kubelet | grep 'Reflector ListAndWatch' | grep -o 'object-[^ ]*' | sort | uniq -c | sort -rn | head`
}

func (q *analysis) describeThrottling(d *draft, n *node) {
	l, assumed, _ := n.limit()
	limiter := "its limiter" + either(assumed, "", " of "+l.String())
	if w, ok := q.queue(n); ok && w.Seconds > 0 {
		waited, noun := w.Tally, "request"
		if w.fetches != nil && w.fetches.Seconds >= w.Seconds/2 {
			waited, noun = *w.fetches, either(n.watches(), "LIST", "GET")
		}
		d.sumUp("The kubelet is throttling itself: %s waited %s on average in %s",
			words.Count(waited.Count, noun), mean(waited), limiter)
		d.Summary += either(w.answer > 0, ", and the API server answered each in "+span(w.answer)+".", ".")
		d.say("Its %s of all kinds waited %s on average%s.", words.Count(w.Count, "read"), mean(w.Tally),
			either(n.work.Limiter == nil, ": the kubelet's time for them, less the API server's", ", by its own metric"))
	} else {
		d.sumUp("The kubelet is throttling itself: requests waited up to %s in %s before they were sent.", span(n.throttled.longest), limiter)
	}
	objects := int(q.limited(n))
	if q.streams(n) {
		d.say("Its secrets and ConfigMaps use watches, which skip the limiter. Tokens, claims and statuses do not.")
	}
	if !assumed && l.floor(float64(objects)) > 0 {
		d.say("The node's pods use %s distinct secrets and ConfigMaps, which take at least %s to fetch.",
			words.Number(objects), l.sum(float64(objects)))
	}
	if claims := orZero(orZero(n.work).Claims); claims.Count > 0 && claims.Seconds >= noticeable {
		d.say("Its %s of claims and volumes stood in the same queue, one after another, for %s in all.", words.Count(claims.Count, "lookup"), span(claims.Seconds))
	}
	q.describeQueue(d, n)
	d.quote(n.throttled.line, n.lists.line)

	lists, counted := q.fetched(n)
	switch traces := n.lists; {
	case q.foundOn(n.Node, relist), q.streams(n):
	case counted && q.timed && !n.live && n.watches() && objects > 0 && lists < float64(objects)*(1+relistShare):
		d.ruleOut(relist, "%s served %s", words.Count(lists, "LIST"), words.Count(objects, "object"))
	case traces.count >= relistCount && traces.repeats < relistCount:
		d.ruleOut(relist, "the log's %s are for %s", words.Count(traces.count, "slow LIST"), words.Count(traces.distinct, "distinct object"))
	case n.watches() && q.trial == nil:
		d.ask(`To check for secret-cache-relist, give some minutes of the kubelet's "Reflector ListAndWatch" lines.`)
	}
}

func (q *analysis) describeClaimQueue(d *draft, n *node) {
	l, assumed, _ := n.limit()
	d.sumUp("The kubelet looks up each claim and its volume in turn, through its own limiter%s, "+
		"and every new pod waits behind them: ", either(assumed, "", " of "+l.String()))
	switch claims := orZero(orZero(n.work).Claims); {
	case claims.Count > 0:
		d.Summary += fmt.Sprintf("%s took %s in all.", words.Count(claims.Count, "lookup"), span(claims.Seconds))
	case n.lookups() > 0:
		d.Summary += fmt.Sprintf("%s need %s.", words.Count(n.Demand.Claims, "claim"), words.Count(n.lookups(), "lookup"))
	default:
		d.Summary += fmt.Sprintf("%s of the %s in its log were theirs.", words.Number(n.throttled.claims), words.Count(n.throttled.count, "wait"))
	}
	if n.lookups() > 0 && !assumed {
		d.say("The lookups for %s take at least %s.", words.Count(n.Demand.Claims, "claim"), l.sum(n.lookups()))
		if !q.foundOn(n.Node, relist) {
			d.ruleOut(relist, "the node's pods use only %s", words.Count(n.Demand.Objects, "secret or ConfigMap object"))
		}
	}
	if w, ok := q.queue(n); ok {
		d.say("Its %s of all kinds waited %s on average in the limiter.", words.Count(w.Count, "read"), mean(w.Tally))
	}
	q.describeQueue(d, n)
	d.quote(n.throttled.claimLine)
}

func (q *analysis) describeQueue(d *draft, n *node) {
	if t := n.throttled; t.count > 0 {
		d.say("The log has %s of up to %s, which are only a sample.", words.Count(t.count, "wait"), span(t.longest))
	}
	if deepest := peak(n.Queued); deepest > 1 {
		d.say("A goroutine profile caught %s in the limiter at once.", words.Count(deepest, "request"))
	}
	d.Check = d.proxy("metrics") + " | grep -E '^rest_client_(rate_limiter|request)_duration_seconds_(sum|count)'"
	if n.work == nil {
		d.Check = "journalctl -u kubelet | grep -E 'Throttling request took|client-side throttling'"
	}
}

func (q *analysis) describeCPUBound(d *draft, n *node, cores float64) {
	d.sumUp("The kubelet is bound by its own CPU: it used %.1f cores for as long as its pods waited", cores)
	mounts := peak(n.Mounts)
	switch volumes := orZero(n.Demand).Volumes; {
	case mounts > 10*float64(volumes):
		// Each subPath is a mount too, so a count of volumes would mislead.
		d.Summary += fmt.Sprintf(", with a mount table of up to %s entries", words.Number(mounts))
	case volumes > 0:
		d.Summary += fmt.Sprintf(", with %s to mount for %s", words.Count(volumes, "volume"), words.Count(n.Demand.Pods, "pod"))
	}
	if d.Summary += "."; len(n.Hot) > 0 {
		d.Summary += fmt.Sprintf(" Its hottest function was %s, with %.0f%% of a profile.", n.Hot[0].Function, 100*n.Hot[0].Share)
	}
	d.say("The figure is CPU time that the kubelet was given, so other work on the machine cannot have raised it.")
	if mounts > 0 {
		d.say("The node's mount table grew to %s entries.", words.Number(mounts))
	}
	if len(n.Hot) > 0 {
		spots := mapped(n.Hot, func(h results.HotSpot) string { return fmt.Sprintf("%s (%.0f%%)", h.Function, 100*h.Share) })
		d.say("A CPU profile found it in %s.", strings.Join(spots, ", "))
	}
	if w, ok := q.queue(n); ok && !q.foundOn(n.Node, throttling) && !q.foundOn(n.Node, claimQueue) && measure.Mean(w.Tally) < longQueue {
		d.ruleOut(throttling, "its %s waited %s on average in the limiter", words.Count(w.Count, "read"), mean(w.Tally))
	}
	d.Check = d.proxy("debug/pprof/profile") + " > cpu.pprof && go tool pprof -top cpu.pprof"
}

func (q *analysis) describeEstimate(d *draft, n *node) {
	l, assumed, _ := n.limit()
	objects := q.limited(n)
	d.Estimate = true
	d.sumUp("By estimate, the kubelet is throttling itself: %s distinct secrets and ConfigMaps take at least %s "+
		"to pass its limiter.", words.Number(objects), l.sum(objects))
	d.say("This is (objects - burst) / QPS, not a measurement: the kubelet's metrics were not available.")
	if assumed {
		d.say("The limit of %s is the default of kubelet %s; the setting in force was not read.", l, d.name(n.Version))
	}
	d.Check = d.proxy("configz") + ` | grep -oE '"kubeAPI(QPS|Burst)":[0-9]+'`
	d.Next = append(d.Next, limiterLogAdvice)
}

// ruleOutNeighbours excludes the other causes of the same errors.
func (q *analysis) ruleOutNeighbours(d *draft, n *node, pods []*pod) {
	if kind, ok := q.slowestRequests(); ok && measure.Mean(kind.Tally) < slowAnswer && orZero(n.work).Rejected == 0 && q.beyondLimiter(n) < slowAnswer {
		d.ruleOut(slowServer, "its slowest kind of request, %s, took %s on average", kind.name, mean(kind.Tally))
	}
	if cores, ok := q.cores(n, pods); ok && cores < busyCores {
		d.ruleOut(cpuBound, "the kubelet used %.2f of a core", cores)
	}
	// A few picked lines prove nothing by what they lack.
	if n.lines <= excerpt && q.trial == nil || n.lines == 0 {
		return
	}
	if len(q.told(n.Node, missingObject)) == 0 {
		d.ruleOut(missingObject, "the log reports no secret, ConfigMap or claim as not found")
	}
	denials := 0
	for _, t := range q.told(n.Node, nodeDenial) {
		if denials += t.count; t.lasting() {
			return
		}
	}
	d.ruleOut(nodeDenial, "%s", either(denials == 0, "the log has no denial", "the log has "+words.Count(denials, "denial")+", and none lasted"))
}
