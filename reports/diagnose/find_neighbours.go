package diagnose

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
)

const (
	slowAdmission = "admission-slow"
	slowSandbox   = "sandbox-slow"
	slowRuntime   = "runtime-slow"
	// firstBackOff is the most that one failure of a sandbox or a pull costs a pod: the
	// kubelet's first back-off of 10 s, and up to 15 s until it next syncs the pod.
	firstBackOff = 25
)

// A suspect is a neighbour that can hold a pod up without any error.
type suspect struct {
	rule string
	// phases are where its time goes.
	phases []phase.Phase
	// calls returns a component's own timings of the neighbour. It is nil where
	// a phase has no other owner, and so is evidence enough.
	calls func(f *facts, node string) []results.Calls
	// repeats is set where a pod waits for many calls of a kind in a row, and not for one.
	repeats bool
	// works is set where the time is much the machine's own work, which a busy one draws out.
	works bool
}

func suspects() []suspect {
	in := func(phases ...phase.Phase) []phase.Phase { return phases }
	runtime := func(operations ...string) func(*facts, string) []results.Calls {
		return kubeletCalls(results.CalleeRuntime, operations...)
	}
	return []suspect{
		// A controller makes its pods in groups, one after another.
		{rule: slowAdmission, phases: in(phase.Admission), calls: webhookCalls, repeats: true},
		{rule: "volume-attach-slow", phases: in(phase.Attach)},
		{rule: "volume-mount-slow", phases: in(phase.Volumes, phase.Unattributed), calls: driverCalls},
		// Kubelets have had both names for the walk.
		{rule: "volume-ownership-slow", phases: in(phase.Volumes, phase.Unattributed),
			calls: kubeletCalls(results.CalleeVolume, "volume_apply_access_control", "volume_fsgroup_recursive_apply")},
		{rule: slowSandbox, phases: in(phase.Sandbox), works: true},
		{rule: slowPull, phases: in(phase.PullQueue, phase.Pull)},
		{rule: "init-containers-slow", phases: in(phase.Init)},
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

func webhookCalls(f *facts, _ string) []results.Calls {
	return orZero(f.Server).Neighbours.To(results.CalleeWebhook)
}

func kubeletCalls(to results.Callee, operations ...string) func(*facts, string) []results.Calls {
	return func(f *facts, node string) []results.Calls {
		calls := orZero(f.NodeNamed(node).Work).Neighbours.To(to)
		return where(calls, func(c results.Calls) bool { return slices.Contains(operations, c.Operation) })
	}
}

// driverCalls falls back on the CSI plugin's mounts, as kubelets before 1.20 do not time a driver.
func driverCalls(f *facts, node string) []results.Calls {
	if calls := kubeletCalls(results.CalleeDriver, "NodeStageVolume", "NodePublishVolume")(f, node); len(calls) > 0 {
		return calls
	}
	return where(kubeletCalls(results.CalleeVolume, "volume_mount")(f, node), func(c results.Calls) bool {
		return strings.HasPrefix(c.Name, "kubernetes.io/csi")
	})
}

// A holdUp is the time that one pod lost to a suspect.
type holdUp struct {
	wait
	// Phases holds its time in each of the suspect's, and Calls the timings that show it, slowest first.
	Phases []phase.Span
	Calls  []slowCalls
	// Failure quotes an error in those phases.
	Failure string
	Works   bool
}

// slowCalls are some calls, of which Slow took about Each.
type slowCalls struct {
	results.Calls
	Slow, Each float64
}

func (s suspect) slowCalls(f *facts, node string) (slow []slowCalls) {
	if s.calls == nil {
		return nil
	}
	for _, c := range s.calls(f, node) {
		if count, each := measure.Slowest(c); each >= slowAnswer {
			slow = append(slow, slowCalls{c, count, each})
		}
	}
	slices.SortStableFunc(slow, func(a, b slowCalls) int { return cmp.Compare(b.Each, a.Each) })
	return slow
}

// findNeighbours claims the parts of a trial's waits that a neighbour owns.
func findNeighbours(f *facts) (claims []*claim) {
	byRule := map[string][]holdUp{}
	var failures []*problem
	for _, s := range suspects() {
		for _, node := range slices.Sorted(maps.Keys(f.onNode)) {
			// Most suspects are cleared at once, which spares a look at each of many pods.
			calls := s.slowCalls(f, node)
			if s.calls != nil && calls == nil {
				continue
			}
			for _, p := range f.onNode[node] {
				switch h, failure := s.holdUp(f, p, calls); {
				case h.seconds < h.needs:
				case failure != nil && h.seconds <= 2*failure.span()+firstBackOff:
					// It may have come only once, which is too little for a cause until the phase shows what it cost.
					failures = append(failures, failure)
				default:
					byRule[s.rule] = append(byRule[s.rule], h)
				}
			}
		}
	}
	for name, held := range byRule {
		slices.SortStableFunc(held, func(a, b holdUp) int { return cmp.Compare(b.seconds, a.seconds) })
		first := held[0]
		c := f.claim(name, byPhase, first.Node).words("held up", &first)
		c.waits = mapped(held, func(h holdUp) wait { return h.wait })
		if name == slowAdmission || slices.ContainsFunc(held, func(h holdUp) bool { return h.Node != c.node }) {
			c.node = ""
		}
		claims = append(claims, c)
	}
	for _, c := range f.claimProblems(failures) {
		c.basis, c.over, c.standalone = byPhase, true, false
		claims = append(claims, c)
	}
	return append(claims, rejectedByWebhooks(f)...)
}

// holdUp also returns an error of the pod in the suspect's stage, if the phases alone are the evidence.
func (s suspect) holdUp(f *facts, p *pod, calls []slowCalls) (h holdUp, failure *problem) {
	stage := f.rules.Named(s.rule).Stage
	h = holdUp{wait: wait{pod: p, stage: stage, needs: max(slowAfter, material*p.Wait())}, Works: s.works}
	if s.works && f.Saturated {
		// A busy machine alone can draw such work out, so it must stand out.
		h.needs = max(2*slowAfter, material*f.waiting[0].Wait())
	}
	inPhases, inCalls := 0.0, 0.0
	for _, span := range p.spans {
		// What is unattributed after the start is no neighbour's doing.
		if slices.Contains(s.phases, span.Phase) {
			inPhases += max(min(span.To, p.forNode+p.forStart)-span.From, 0)
		}
	}
	for _, c := range calls {
		if s.repeats {
			c.Each = c.Seconds
		}
		inCalls += c.Each
	}
	if h.seconds = min(inPhases, cmp.Or(inCalls, inPhases)); h.seconds < h.needs {
		return h, nil
	}
	switch {
	case h.seconds < (1-material)*inPhases:
		// The phases went on for much longer, so something else ran beside the suspect.
		h.extent = shared
	case p.stuckIn(toStart) && slices.Contains(s.phases, p.spans[len(p.spans)-1].Phase):
		h.extent = whole
	}
	for _, in := range s.phases {
		if seconds := phase.Time(p.spans, in); seconds >= slowAnswer && in != phase.Unattributed {
			h.Phases = append(h.Phases, phase.Span{Phase: in, To: seconds})
		}
	}
	own := func(t *problem) bool { return t.pod == p && t.rule.IsCause() && t.rule.Stage == stage }
	if h.Calls = few(calls); s.calls == nil {
		failure = cmp.Or(where(f.atNode[p.Node], own)...)
		h.Failure = orZero(failure).line
	}
	return h, failure
}

// rejectedByWebhooks finds what keeps bare pods from being created. No controller
// stands behind them to say so in an event.
func rejectedByWebhooks(f *facts) []*claim {
	rejected := where(webhookCalls(f, ""), func(c results.Calls) bool {
		return c.Operation == "rejected" && c.Count >= fewRequests
	})
	if len(rejected) == 0 {
		return nil
	}
	c := f.claim("admission-failed", byRefusal, "").words("rejected", few(rejected))
	for _, p := range f.waiting {
		w := wait{pod: p, stage: rule.Admission, seconds: p.forAdmission, needs: max(slowAfter, material*p.Wait())}
		if p.uid == "" {
			w.extent = whole
		}
		c.waits = append(c.waits, w)
	}
	return []*claim{c}
}
