package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

const (
	logAdvice        = "Give the kubelet's log from that node (journalctl -u kubelet). In it, "
	denialAdvice     = `"no relationship found between node" means node-authorizer-denial.`
	limiterLogAdvice = logAdvice + `"Waited for ... due to client-side throttling" or "Throttling request took" ` +
		`means kubelet-api-throttling; "Reflector ListAndWatch" for the same object again and again means ` +
		`secret-cache-relist; ` + denialAdvice
)

func (q *analysis) noteMinor(pods []*pod) {
	q.note(fmt.Sprintf("%s took up to %s to start, which no component accounts for%s",
		words.Count(len(pods), "pod"), span(longestStart(pods)),
		either(q.saturated, "; other work saturated the machine, so run again on a quiet one", "")))
}

// describeStart says what is known of a start that nothing explains.
func (q *analysis) describeStart(name string, z puzzle) {
	n, best := cmp.Or(q.nodes[name], new(node)), z.telling()
	d := q.find(unknown, name, 0)
	d.pods = z.pods
	switch {
	case best != nil:
		d.rule, d.Weight = best.rule, min(best.span(), 1)
		d.troubles = where(z.symptoms, func(t *trouble) bool { return t.rule == best.rule })
		for _, t := range d.troubles {
			if t.pod != nil && !q.timed && !slices.Contains(d.pods, t.pod) {
				d.pods = append(d.pods, t.pod)
			}
		}
		q.describeTroubles(d)
	case len(z.pods) == 0:
		d.sumUp("The kubelet's requests are slow, but the evidence cannot tell its own limiter from a slow API server.")
		d.Check = d.proxy("metrics") + " | grep '^rest_client_'"
	default:
		d.sumUp("%s %s slow to start, and the evidence does not say why.",
			words.Count(len(z.pods), "pod"), either(len(z.pods) == 1, "was", "were"))
		d.checkPod(z.pods[0].Namespace, z.pods[0].Name)
		d.describeWaits(toStart, z.pods)
	}
	for _, t := range z.symptoms {
		d.quote(t.line)
	}
	for _, p := range d.pods {
		if len(p.unmounted) > 0 {
			d.say("Still not mounted: %s.", firstFew(p.unmounted, d.name))
			break
		}
	}
	d.quote(n.lists.line)
	d.quotePods(z.pods)
	if len(z.pods) > 0 {
		q.describeMachine(d, slowest(z.pods))
	}
	// The limiter is worth a word only where something points at the kubelet's requests.
	if len(q.told(name, cacheTimeout)) > 0 || best == nil && len(z.pods) == 0 || n.slowRequests() {
		q.describeRequests(d, n)
	} else if len(d.Next) == 0 {
		d.Next = q.startAdvice(n)
	}
	if _, measured := q.queue(n); measured && len(z.pods) > 0 {
		if delay := q.limiterDelay(n, z.pods); delay < material*longestStart(z.pods) {
			d.ruleOut(throttling, "the kubelet's limiter accounts for %s of the wait", either(delay < 1, "none", "only "+span(delay)))
		}
	}
	q.ruleOutNeighbours(d, n, z.pods)
}

func (q *analysis) startAdvice(n *node) []string {
	switch {
	case q.trial != nil:
		return []string{"Read the kubelet's and the runtime's logs in the trial's folder, for the longest phase."}
	case !q.hasEvents && !q.timed:
		return []string{"Give the pod's events (kubectl describe pod), which say at which step it waits."}
	case n.lines <= excerpt:
		return []string{"Give the kubelet's log from the pod's node (journalctl -u kubelet), for the time of the wait."}
	}
	return []string{"Give the container runtime's log (journalctl -u containerd), for the time of the wait."}
}

// describeRequests says what is known of the kubelet's requests, and asks for the rest.
func (q *analysis) describeRequests(d *draft, n *node) {
	if n.slowRequests() {
		d.sayReads(n)
	} else if n.lists.count > 0 {
		d.say("The log has %s of over 10 s.", words.Count(n.lists.count, "LIST"))
	}
	objects := q.limited(n)
	switch l, _, known := n.limit(); {
	case q.streams(n):
		d.ruleOut(throttling, "this kubelet gets secrets and ConfigMaps through watches, which skip its limiter")
	case n.work != nil || objects <= oldDefault.burst:
	case known:
		d.say("By estimate, %s distinct secrets and ConfigMaps pass the limiter in %s.",
			words.Number(objects), l.sum(objects))
	default:
		d.say("By estimate, %s distinct secrets and ConfigMaps pass the default limiter in %s up to Kubernetes 1.26, "+
			"and in %s up to 1.34; from 1.35 they skip it.",
			words.Number(objects), oldDefault.sum(objects), newDefault.sum(objects))
	}
	if d.Next = nil; q.trial != nil {
		d.Next = q.startAdvice(n)
		return
	}
	switch {
	case n.lines > excerpt:
	case q.streams(n):
		d.Next = append(d.Next, logAdvice+denialAdvice)
	default:
		d.Next = append(d.Next, limiterLogAdvice)
	}
	if n.work == nil {
		d.Next = append(d.Next, "Give the kubelet's metrics: "+d.proxy("metrics"))
	}
	if q.server == nil {
		d.Next = append(d.Next, "Give the API server's metrics: kubectl get --raw /metrics")
	}
	if len(d.Next) == 0 {
		d.Next = q.startAdvice(n)
	}
}

// describeMachine says where a pod waited, and keeps a lack of CPU from being put down to the kubelet.
func (q *analysis) describeMachine(d *draft, worst *pod) {
	if longest, seconds := phase.Longest(worst.spans); seconds > 0 && longest != phase.Unattributed {
		d.say("The longest phase of %s was %s, with %s.", d.podNames([]*pod{worst}), longest, span(seconds))
	}
	var uses []string
	for _, p := range q.processes {
		used := measure.NewSeries(q.declaredOutages(), p.Machine, p.Component).AddAll(p.CPUSeconds)
		if cores, ok := rate(used, worst.placed, worst.placed+worst.forStart); ok && cores >= busyCores/2 {
			uses = append(uses, fmt.Sprintf("%s on %s (%.1f cores)", p.Component, d.name(p.Machine), cores))
		}
	}
	if len(uses) > 0 {
		d.say("The busiest components were %s.", firstFew(uses, strings.Clone))
	}
	if q.saturated {
		d.say("Other work competed for the CPUs, which slows every component. Run the trial again on a quiet machine.")
	}
}

// unknownWait begins a finding about some pods, or returns nil if there are none.
func (q *analysis) unknownWait(h half, pods []*pod, predicate string) *draft {
	if len(pods) == 0 {
		return nil
	}
	d := q.find(unknown, "", 0)
	d.sumUp("%s %s, and the evidence does not say why.", words.Count(len(pods), "pod"), predicate)
	d.explain(h, pods)
	d.quotePods(pods)
	for _, t := range q.all {
		if t.pod == pods[0] && t.rule.Cause != rule.Harmless {
			d.quote(t.line)
		}
	}
	d.checkPod(pods[0].Namespace, pods[0].Name)
	return d
}

func (q *analysis) describeScheduling(pods []*pod) {
	if d := q.unknownWait(toStart, pods, "waited to be created or to get a node"); d != nil {
		d.Next = []string{either(q.timed || q.hasEvents, "", "Give the events of the pods and of their controller (kubectl get events). ") +
			"If no event tells of them, see whether the scheduler and the controller manager run."}
	}
}

func (q *analysis) describeReadiness(pods []*pod) {
	d := q.unknownWait(afterStart, pods, "started but did not become ready")
	if d == nil {
		return
	}
	if p := pods[0]; p.Gates == nil && p.Progress == nil {
		d.ask("See the containers' readiness probes and logs: kubectl logs %s", d.podArg(p.Namespace, p.Name))
		return
	}
	d.Component = "operator"
	if busy := len(q.operator.pool().busy); busy > 0 {
		d.sumUp("%s started but did not become ready, and the operator has %s inside a handler: "+
			"that suggests a call which never returns. No other pod is seen to wait for a lock or a thread.",
			words.Count(len(pods), "pod"), words.Count(busy, "thread"))
	}
	d.say("A readiness gate is shut, and it takes a controller to open one, not the kubelet.")
	q.describeHandlers(d, pods[0])
}

// describeSymptom keeps a symptom that was reproduced from standing beside no finding.
func (q *analysis) describeSymptom() {
	d := q.find(unknown, "", 0)
	d.Summary = "The symptom showed, and the evidence fits no known cause."
	d.Check = "podstall report RUN"
	if m := q.trial.Matched; m != nil {
		d.say("A line of the %s's log matched it.", d.name(m.Component))
		d.quote(m.Line)
	}
	for _, o := range q.trial.Outages {
		if o.To != nil {
			d.say("The %s on %s was down for %s.", d.name(o.Component), d.name(o.Machine), span(*o.To-o.From))
		}
	}
	if len(q.waiting) == 0 {
		d.say("No pod took %d s or more to become ready.", slowAfter)
	} else {
		longer := toStart
		if q.waiting[0].forReady > q.waiting[0].forStart {
			longer = afterStart
		}
		d.describeWaits(longer, q.waiting)
		q.describeMachine(d, q.waiting[0])
	}
	d.Next = []string{"Compare the variant with its control in the report: what differs between them is the lead."}
}
