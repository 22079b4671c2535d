package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

// The rules that only this file names.
const (
	slowAdmission   = "admission-slow"
	admissionFailed = "admission-failed"
	slowAttach      = "volume-attach-slow"
	slowMount       = "volume-mount-slow"
	slowOwnership   = "volume-ownership-slow"
	slowSandbox     = "sandbox-slow"
	slowInit        = "init-containers-slow"
	slowRuntime     = "runtime-slow"
)

// A suspect is a neighbour that can hold a pod up without any error.
type suspect struct {
	rule string
	// phases are where its time goes.
	phases []phase.Phase
	// calls returns a component's own timings of the neighbour. It is nil where
	// a phase has no other owner, and so is evidence enough.
	calls func(q *analysis, node string) []results.Calls
	// repeats is set where a pod waits for many calls of a kind in a row, and not for one.
	repeats bool
	// works is set where the time is much the machine's own work, which a busy one draws out.
	works bool
}

func suspects() []suspect {
	in := func(phases ...phase.Phase) []phase.Phase { return phases }
	runtime := func(operations ...string) func(*analysis, string) []results.Calls {
		return kubeletCalls(results.CalleeRuntime, operations...)
	}
	return []suspect{
		// A controller makes its pods in groups, one after another.
		{rule: slowAdmission, phases: in(phase.Admission), calls: webhookCalls, repeats: true},
		{rule: slowAttach, phases: in(phase.Attach)},
		{rule: slowMount, phases: in(phase.Volumes, phase.Unattributed), calls: driverCalls},
		// Kubelets have had both names for the walk.
		{rule: slowOwnership, phases: in(phase.Volumes, phase.Unattributed),
			calls: kubeletCalls(results.CalleeVolume, "volume_apply_access_control", "volume_fsgroup_recursive_apply")},
		{rule: slowSandbox, phases: in(phase.Sandbox), works: true},
		{rule: slowPull, phases: in(phase.PullQueue, phase.Pull)},
		{rule: slowInit, phases: in(phase.Init)},
		// Without the runtime's log, the kubelet's timings have to do.
		{rule: slowSandbox, phases: in(phase.Unattributed), calls: runtime("run_podsandbox"), works: true},
		{rule: slowPull, phases: in(phase.Unattributed), calls: runtime("pull_image")},
		// Each kind of call counts only for the phases that it can delay: a hook, say, lies in the status lag.
		{rule: slowRuntime, phases: in(phase.Containers, phase.Unattributed), works: true,
			calls: runtime("create_container", "start_container", "image_status")},
		// The kubelet learns of a pod's state by listing, both before it begins and after.
		{rule: slowRuntime, phases: in(phase.Volumes, phase.StatusLag), works: true,
			calls: runtime("container_status", "podsandbox_status", "list_containers", "list_podsandbox")},
	}
}

func webhookCalls(q *analysis, _ string) []results.Calls {
	return orZero(q.server).Neighbours.To(results.CalleeWebhook)
}

func kubeletCalls(to results.Callee, operations ...string) func(*analysis, string) []results.Calls {
	return func(q *analysis, node string) []results.Calls {
		work := orZero(orZero(q.nodes[node]).work)
		return where(work.Neighbours.To(to), func(c results.Calls) bool { return slices.Contains(operations, c.Operation) })
	}
}

// driverCalls falls back on the CSI plugin's mounts, as kubelets before 1.20 do not time a driver.
func driverCalls(q *analysis, node string) []results.Calls {
	if calls := kubeletCalls(results.CalleeDriver, "NodeStageVolume", "NodePublishVolume")(q, node); len(calls) > 0 {
		return calls
	}
	return where(kubeletCalls(results.CalleeVolume, "volume_mount")(q, node), func(c results.Calls) bool {
		return strings.HasPrefix(c.Name, "kubernetes.io/csi")
	})
}

// A holdUp is the time that one pod lost to a suspect.
type holdUp struct {
	*pod
	seconds float64
	// inPhases is all of its time in the suspect's phases.
	inPhases float64
	// slow are the timings that show it, slowest first.
	slow []results.Calls
	// failure is an error in those phases that no finding names yet.
	failure *trouble
}

// failingWebhooks finds what keeps bare pods from being created. No controller
// stands behind them to say so in an event.
func (q *analysis) failingWebhooks() {
	pods := where(q.waiting, func(p *pod) bool {
		return !p.explained[toStart] && p.forAdmission >= max(slowAfter, material*p.wait())
	})
	rejected := where(webhookCalls(q, ""), func(c results.Calls) bool { return c.Operation == "rejected" && c.Count >= fewRequests })
	if len(pods) == 0 || len(rejected) == 0 {
		return
	}
	longest := slices.MaxFunc(pods, func(a, b *pod) int { return cmp.Compare(a.forAdmission, b.forAdmission) })
	d := q.find(admissionFailed, "", longest.forAdmission)
	d.pods = pods
	q.describeRejections(d, rejected)
	for _, p := range pods {
		p.forAdmission, p.explained[toStart] = 0, p.uid == ""
	}
}

// slowNeighbours names the parts of a trial's waits that a neighbour owns.
func (q *analysis) slowNeighbours() {
	if q.trial == nil || len(q.waiting) == 0 {
		return
	}
	present := map[phase.Phase]bool{}
	for _, spans := range q.spans {
		for _, s := range spans {
			present[s.Phase] = true
		}
	}
	for _, s := range suspects() {
		// Most suspects are cleared at once, which spares a look at each of many pods.
		occurs := slices.ContainsFunc(s.phases, func(p phase.Phase) bool { return present[p] })
		if !occurs || s.calls != nil && !q.hasSlowCalls(s) {
			continue
		}
		least := float64(slowAfter)
		if s.works && q.saturated {
			// A busy machine alone can draw such work out, so it must stand out.
			least = max(2*slowAfter, material*q.waiting[0].wait())
		}
		var held []holdUp
		var failures []*trouble
		for _, p := range q.waiting {
			if h := q.holdUp(s, p); h.seconds < max(least, material*p.wait()) {
				continue
			} else if h.failure != nil && h.seconds <= 2*h.failure.span()+firstBackOff {
				// It may have come only once, which is too little for a cause until the phase shows what it cost.
				failures = append(failures, h.failure)
			} else {
				held = append(held, h)
			}
		}
		q.blameBackOffs(failures)
		q.blameHoldUps(s, held)
	}
	q.failingWebhooks()
}

func (q *analysis) blameHoldUps(s suspect, held []holdUp) {
	if len(held) == 0 {
		return
	}
	slices.SortStableFunc(held, func(a, b holdUp) int { return cmp.Compare(b.seconds, a.seconds) })
	node := held[0].Node
	if s.rule == slowAdmission || slices.ContainsFunc(held, func(h holdUp) bool { return h.Node != node }) {
		node = ""
	}
	// Suspects of one rule share a finding.
	d := cmp.Or(where(q.drafts, func(d *draft) bool { return d.rule.Name == s.rule && len(d.troubles) == 0 && d.Node == plain(node) })...)
	if d == nil {
		d = q.find(s.rule, node, 0)
	}
	blamed := map[*pod]bool{}
	for _, p := range d.pods {
		blamed[p] = true
	}
	if blamed[held[0].pod] {
		d.Weight += held[0].seconds
	}
	d.Weight = max(d.Weight, held[0].seconds)
	for _, h := range held {
		if !blamed[h.pod] {
			d.pods = append(d.pods, h.pod)
		}
		h.account(s)
	}
	q.describeHoldUp(d, s, held[0])
}

// firstBackOff is the most that one failure of a sandbox or a pull costs a pod: the
// kubelet's first back-off of 10 s, and up to 15 s until it next syncs the pod.
const firstBackOff = 25

func (q *analysis) blameBackOffs(failures []*trouble) {
	for _, r := range q.rules.All() {
		if group := where(failures, func(t *trouble) bool { return t.rule == r }); len(group) > 0 {
			d := q.blame(group)
			d.over = true
			q.describeTroubles(d)
		}
	}
}

func (q *analysis) holdUp(s suspect, p *pod) holdUp {
	// What is unattributed after the start is no neighbour's doing.
	h := holdUp{pod: p}
	for _, span := range p.spans {
		if slices.Contains(s.phases, span.Phase) {
			h.inPhases += max(min(span.To, p.forNode+p.forStart)-span.From, 0)
		}
	}
	stage := q.rules.Named(s.rule).Stage
	// An error says more than the time that its retries took.
	if p.explained[toStart] || q.has(func(d *draft) bool {
		return len(d.troubles) > 0 && d.rule.Stage == stage && slices.Contains(d.pods, p)
	}) {
		return h
	}
	open := p.owed()
	if stage == rule.Admission {
		open = p.forAdmission
	}
	if h.seconds = min(h.inPhases, open); h.seconds == 0 {
		return h
	}
	if s.calls == nil {
		h.failure = cmp.Or(where(q.atNode[p.Node], func(t *trouble) bool { return t.pod == p && t.rule.IsCause() && t.rule.Stage == stage })...)
		return h
	}
	most, slowest := 0.0, func(c results.Calls) float64 { _, seconds := measure.Slowest(c); return seconds }
	h.slow = where(s.calls(q, p.Node), func(c results.Calls) bool { return slowest(c) >= slowAnswer })
	slices.SortStableFunc(h.slow, func(a, b results.Calls) int { return cmp.Compare(slowest(b), slowest(a)) })
	for _, c := range h.slow {
		if s.repeats {
			most += c.Seconds
		} else {
			most += slowest(c)
		}
	}
	h.seconds = min(h.seconds, most)
	return h
}

// account takes the time off what later analyzers have to explain. Where the phases
// went on for much longer, something else ran beside the suspect, and gets all of it.
func (h holdUp) account(s suspect) {
	switch last := h.spans[len(h.spans)-1]; {
	case h.seconds < (1-material)*h.inPhases:
	case h.stuckIn(toStart) && slices.Contains(s.phases, last.Phase):
		h.explained[toStart] = true
	case s.rule == slowAdmission:
		h.forAdmission = 0
	default:
		h.accounted += h.seconds
	}
}

// hasSlowCalls reports whether any node with a waiting pod timed a slow call to a suspect.
func (q *analysis) hasSlowCalls(s suspect) bool {
	for node := range q.onNode {
		for _, c := range s.calls(q, node) {
			if _, seconds := measure.Slowest(c); seconds >= slowAnswer {
				return true
			}
		}
	}
	return false
}
