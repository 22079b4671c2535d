package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const kubeletLogAdvice = `Give the kubelet's log from that node (journalctl -u kubelet). In it, "Waited for ... due to client-side throttling" or ` +
	`"Throttling request took" means kubelet-api-throttling; "Reflector ListAndWatch" for the same object again and again means ` +
	`secret-cache-relist; "no relationship found between node" means node-authorizer-denial.`

// judgeTheRest owns up to the waits that no rule explained.
func (q *inquiry) judgeTheRest() {
	puzzling := func(p *pod, h half) bool {
		// A running pod that became ready in the end waited for its own probes or gates.
		wait, stuck := p.waitIn(h), p.stuckIn(h)
		return !p.explained[h] && (stuck && (p.overdue || p.wait() == 0) || wait >= puzzlingAfter && (stuck || h == toStart))
	}
	strongest := 0.0
	for _, d := range q.drafts {
		strongest = max(strongest, d.weight)
	}
	stages := map[string][]*pod{}
	var terminating, running, unplaced, minor []*pod
	for _, p := range q.waiting {
		switch {
		case !puzzling(p, toStart):
		case !p.stuckIn(toStart) && (q.saturated || p.waitIn(toStart) < strongest/2):
			minor = append(minor, p)
		case p.forNode > p.forStart, !q.timed && p.Node == "" && p.Reason == "Pending":
			unplaced = append(unplaced, p)
		default:
			stages[p.Node] = append(stages[p.Node], p)
		}
		switch {
		case !puzzling(p, afterStart):
		case p.Terminating:
			terminating = append(terminating, p)
		default:
			running = append(running, p)
		}
	}
	if len(minor) > 0 {
		q.note(fmt.Sprintf("%s took up to %s to start, which no component accounts for%s", some(len(minor), "pod"), span(longestStart(minor)),
			pick(q.saturated, "; other work saturated the machine, so run again on a quiet one", "")))
	}
	if !q.timed {
		q.addUntimedSuspects(stages)
	}
	for _, node := range slices.Sorted(maps.Keys(stages)) {
		q.wonderAtStart(node, stages[node])
	}
	// A pod that will not go keeps its successor from being created, so it comes first.
	q.wonderAtDeletion(terminating)
	q.wonderAtReadiness(running)
	q.wonderAtScheduling(unplaced)
}

// addUntimedSuspects adds the nodes whose evidence shows a delay, with no pod to show it on.
func (q *inquiry) addUntimedSuspects(stages map[string][]*pod) {
	accounted := func(node string) bool {
		return slices.ContainsFunc(q.drafts, func(d *draft) bool {
			return d.Component != "operator" && d.Component != "container runtime" && d.Cause != Unschedulable && (d.Node == "" || node == "" || d.Node == node)
		})
	}
	passing := 0
	for _, t := range q.complaints {
		switch {
		case t.complaint != cacheTimeout && t.complaint != mountTimeout, accounted(t.node):
		case t.lasting(lastingSeconds), t.count >= 2*undatedCount && t.span() >= 2*slowAfter:
			stages[t.node] = slices.Clip(stages[t.node])
		default:
			passing += t.count
		}
	}
	for _, n := range q.nodes {
		if (n.slowRequests() || n.lists.count >= fewRequests) && !accounted(n.Node) {
			stages[n.Node] = slices.Clip(stages[n.Node])
		}
	}
	if passing > 0 && len(stages) == 0 {
		q.note(fmt.Sprintf("%s of %s: too few or too brief to be a cause; if they recur, give more of the kubelet's log", some(passing, "message"), cacheTimeout))
	}
}

func (n *node) slowRequests() bool {
	work := orZero(n.work)
	return orZero(work.Requests).Count >= fewRequests && max(mean(*work.Requests), mean(orZero(work.Fetches))) >= slowAnswer
}

func (q *inquiry) wonderAtStart(name string, pods []*pod) {
	n := cmp.Or(q.nodes[name], new(node))
	d := q.find(Unknown, "", name, 0)
	var caches []string
	for _, t := range q.atNode[name] {
		if t.complaint == cacheTimeout && !slices.Contains(caches, t.subject) {
			caches = append(caches, t.subject)
		}
		if t.complaint == mountTimeout {
			d.say("Volumes were still not mounted after %s.", atLeast(t.span()))
		}
	}
	slices.Sort(caches)
	slices.Reverse(caches)
	switch {
	case len(caches) > 0:
		d.Component = "kubelet"
		d.Summary = fmt.Sprintf("The kubelet's %s cache timed out, but the evidence is not enough to name the cause.", strings.Join(caches, " and "))
		d.say("A mount waits 1 s for its object to be listed. That fails alike when the kubelet throttles itself, when the API server is slow, and when it denies the node.")
	case q.complained(name, mountTimeout):
		d.Component, d.Summary = "kubelet", "A pod's volumes were not attached or mounted in time, but the evidence is not enough to name the cause."
	case len(pods) == 0:
		d.Summary = "The kubelet's requests are slow, but the evidence cannot tell its own limiter from a slow API server."
	default:
		d.Summary = fmt.Sprintf("%s %s slow to start, and the evidence fits no known cause.", some(len(pods), "pod"), pick(len(pods) == 1, "was", "were"))
	}
	d.explain(toStart, pods)
	q.quoteTimeouts(d, name)
	d.quote(n.lists.line)
	quotePods(d, pods)
	if n.slowRequests() {
		d.say("The kubelet's %s took %s on average.", some(n.work.Requests.Count, "read"), span(mean(*n.work.Requests)))
	}
	if _, measured := q.queue(n); measured && len(pods) > 0 {
		delay := q.limiterDelay(n, pods)
		d.ruleOut(KubeletAPIThrottling, "the kubelet's limiter accounts for %s of the wait", pick(delay < 1, "none", "only "+span(delay)))
	}
	if objects := float64(orZero(n.Demand).Objects); n.work == nil && objects > oldDefault.burst {
		if l, _, ok := n.limit(); ok {
			d.say("By estimate, %s distinct secrets and ConfigMaps pass the limiter in %s.", whole(objects), l.sum(objects))
		} else {
			d.say("By estimate, %s distinct secrets and ConfigMaps pass the default limiter in %s up to Kubernetes 1.26, and in %s since.",
				whole(objects), oldDefault.sum(objects), newDefault.sum(objects))
		}
	}
	q.ruleOutNeighbours(d, n)
	if len(pods) > 0 {
		q.describeMachine(d, n, pods)
	}

	d.Check = "journalctl -u kubelet | grep -E 'Throttling request took|client-side throttling|Reflector ListAndWatch|no relationship found'"
	if !n.logged || !q.timed {
		d.Next = append(d.Next, kubeletLogAdvice)
	} else {
		d.Next = append(d.Next, "See which phase of the wait is long in the report, then read the kubelet's and the runtime's logs for that time.")
	}
	if n.work == nil {
		d.Next = append(d.Next, "Give the kubelet's metrics: "+d.proxy("metrics"))
	}
	if q.server == nil {
		d.Next = append(d.Next, "Give the API server's metrics: kubectl get --raw /metrics")
	}
}

// describeMachine keeps a lack of CPU from being put down to the kubelet.
func (q *inquiry) describeMachine(d *draft, n *node, pods []*pod) {
	if cores, ok := q.cores(n, pods); ok && cores < busyCores {
		d.ruleOut(KubeletCPUBound, "the kubelet used %.2f of a core", cores)
	}
	var uses []string
	worst := slowest(pods)
	for _, p := range q.processes {
		if cores, ok := rate(p.CPUSeconds, worst.placed, worst.placed+worst.forStart); ok && cores >= busyCores/2 {
			uses = append(uses, fmt.Sprintf("%s on %s (%.1f cores)", p.Component, d.name(p.Machine), cores))
		}
	}
	if len(uses) > 0 {
		d.say("The busiest components were %s.", series(uses, len(uses)))
	}
	if q.saturated {
		d.say("Other work competed for the machine's CPUs, which slows every component.")
		d.Next = append(d.Next, "Run the trial again on a quiet machine.")
	}
}

func quotePods(d *draft, pods []*pod) {
	for _, p := range pods[:min(len(pods), namedAtMost)] {
		if p.line == "" && p.Reason+p.Message != "" {
			d.quote(strings.TrimSuffix(p.Name+": "+p.Reason+": "+p.Message, ": "))
		}
		d.quote(p.line)
	}
}

// wonder begins a finding about some pods, or returns nil if there are none.
func (q *inquiry) wonder(h half, pods []*pod, predicate string) *draft {
	if len(pods) == 0 {
		return nil
	}
	d := q.find(Unknown, "", "", 0)
	d.Summary = fmt.Sprintf("%s %s, and the evidence does not say why.", some(len(pods), "pod"), predicate)
	d.explain(h, pods)
	quotePods(d, pods)
	d.Check = "kubectl describe pod " + d.podArg(pods[0].Namespace, pods[0].Name)
	return d
}

func (q *inquiry) wonderAtScheduling(pods []*pod) {
	if d := q.wonder(toStart, pods, "waited to be created or to get a node"); d != nil {
		d.Next = []string{"Give the events of the pods and of their controller (kubectl get events). If there are none, see whether the scheduler and the controller manager run."}
	}
}

func (q *inquiry) wonderAtReadiness(pods []*pod) {
	d := q.wonder(afterStart, pods, "started but did not become ready")
	if d == nil {
		return
	}
	if p := pods[0]; p.Gates == nil && p.Progress == nil {
		d.Next = []string{"See the containers' readiness probes and logs: kubectl logs " + d.podArg(p.Namespace, p.Name)}
		return
	}
	d.Component = "operator"
	if busy := len(q.operator.pool().busy); busy > 0 {
		d.Summary = fmt.Sprintf("%s started but did not become ready, and the operator has %s inside a handler: that suggests a call which never returns. No other pod is seen to wait for a lock or a thread.",
			some(len(pods), "pod"), some(busy, "thread"))
	}
	d.say("A readiness gate is shut, and it takes a controller to open one, not the kubelet.")
	q.describeHandlers(d, pods[0])
}

func (q *inquiry) wonderAtDeletion(pods []*pod) {
	d := q.wonder(afterStart, pods, "did not finish terminating")
	if d == nil {
		return
	}
	if p := pods[0]; len(p.Finalizers) > 0 {
		d.Component = "operator"
		d.Summary = fmt.Sprintf("%s did not finish terminating, as a controller has not removed its finalizer.", some(len(pods), "pod"))
		d.say("%s still has the finalizers %s, which their controllers must remove.", d.name(p.Name), d.names(p.Finalizers))
		q.describeHandlers(d, p)
		return
	}
	d.Next = []string{"Give the pod's YAML, for its finalizers, and the kubelet's log."}
}

func (q *inquiry) describeHandlers(d *draft, p *pod) {
	o := &q.operator
	for _, handler := range slices.Sorted(maps.Keys(p.Progress)) {
		d.say("Its handler %s is unfinished after %s.", d.name(handler), some(p.Progress[handler].Retries, "attempt"))
		d.quote(clip(p.Progress[handler].Message))
	}
	if o.crashing.count > 0 {
		d.say("The operator logged %s in handlers.", some(o.crashing.count, "exception"))
		d.quote(o.crashing.line)
	}
	o.pool().describe(d)
	if !o.logged {
		d.Next = append(d.Next, `Give the log of the controller, and the pod's YAML. With a kopf operator, "busy. lock_owner=" in either means that a lock is held.`)
	}
	if len(o.threads) == 0 {
		d.Next = append(d.Next, "If the operator is written in Python, give a dump of its threads: "+threadDumpCommand)
	} else {
		d.Next = append(d.Next, "Read the operator's code for the handler or call that is named above.")
	}
}
