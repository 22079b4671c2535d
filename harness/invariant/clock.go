package invariant

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// The deadlines, in seconds in which the promise could be kept. Kubernetes documents none.
const (
	signalDeadline = 10.0
	usualDeadline  = 30.0
	// mountDeadline allows for attaching a volume, which waits for the node's next status report.
	mountDeadline = 40.0
)

const (
	// A kubelet syncs a pod again retryPause after a failure. Other back-offs double up to longestBackOff.
	retryPause     = 10.0
	longestBackOff = 300.0
	// slowCall is how long a runtime that is not starved takes to create or start a container, at most.
	slowCall = 2.0
	// A kubelet handles runtime events and status updates one after another. Each takes it this long, at most.
	eventCost = 0.25
	// Beyond manyVolumes on a node, each mount slows all others, and the whole kubelet.
	manyVolumes = 300
	// Only a container's first runs in a sandbox keep a trial open, or a crash loop would never end.
	awaitedRuns = 3
	// A trial waits for a promise that will be due within lookAhead.
	lookAhead = 60.0
)

// never is the time of what did not happen. It is a variable only because infinity is no constant.
var never = math.Inf(1)

func orNever(t *float64) float64 { return *cmp.Or(t, &never) }

func seconds[D scenarios.Duration | scenarios.DurationOrNever](d D) float64 {
	if d == D(scenarios.Never) {
		return never
	}
	return time.Duration(d).Seconds()
}

type span struct{ from, to float64 }

func (s span) within(o span) span   { return span{max(s.from, o.from), min(s.to, o.to)} }
func (s span) overlaps(o span) bool { return s.from < o.to && o.from < s.to }

// merged returns the union of spans, in order.
func merged(lists ...[]span) (union []span) {
	all := slices.Concat(lists...)
	slices.SortFunc(all, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	for _, s := range all {
		if last := len(union) - 1; last >= 0 && s.from <= union[last].to {
			union[last].to = max(union[last].to, s.to)
		} else if s.from < s.to {
			union = append(union, s)
		}
	}
	return union
}

// A wait is the time from when a promise became due until it was kept, or ceased to apply.
type wait struct {
	span
	deadline float64
	// The clock stands still in pauses, and starts again from zero after hindrances. Both add to the pod's own.
	pauses, hindrances []span
	// nth counts the earlier runs of the container that it is about.
	nth int
}

// due returns when a wait's deadline passes.
func (p *pod) due(w wait) float64 {
	pauses := merged(p.node.busy, w.pauses)
	countFrom := func(from float64) float64 {
		due := from + w.deadline + p.slack
		for _, pause := range pauses {
			if pause.from < due && pause.to > from {
				due += pause.to - max(pause.from, from)
			}
		}
		return due
	}
	due := countFrom(w.from)
	for _, h := range merged(p.hindrances, w.hindrances) {
		if h.from < due && h.to > w.from {
			due = countFrom(h.to)
		}
	}
	return due
}

// overdue returns when a wait's deadline passed, if it did. It notes a wait that the trial has cut short.
func (p *pod) overdue(w wait) (at float64, late bool) {
	if p.node == nil || w.from >= w.to || w.to <= p.end && w.to-w.from <= w.deadline {
		return 0, false
	}
	if w.from > p.end {
		p.await(w.from, w.nth)
		return 0, false
	}
	at = p.due(w)
	if late = at < min(w.to, p.end); !late && w.to > p.end && w.nth < awaitedRuns {
		p.unchecked, p.pending = true, p.pending || at != never
	}
	return at, late
}

// expect breaks a clause if a wait is overdue.
func (p *pod) expect(clause string, w wait, evidence ...event) {
	if at, late := p.overdue(w); late {
		p.broke(clause, at, append(evidence, happened(at, "the deadline passed"))...)
	}
}

// await keeps the trial open for something that a container's nth run is soon to do.
func (p *pod) await(at float64, nth int) {
	p.pending = p.pending || p.node != nil && nth < awaitedRuns && at > p.end && at < p.end+lookAhead
}

// withBackOff adds the time for which Kubernetes may go on waiting after a failure has ended.
// A back-off doubles, with jitter, so the last wait is about as long as all before it.
func (p *pod) withBackOff(s span) span {
	lasted := s.to - max(s.from, p.created)
	if lasted < 0 {
		return span{s.from, s.to + retryPause}
	}
	return span{s.from, s.to + retryPause + min(1.5*lasted, longestBackOff)}
}

// A node holds what slows all of its pods.
type node struct {
	*results.NodeHistory
	minor uint
	// syncPeriod is the kubelet's syncFrequency, and perRequest the pace that its rate limiter allows.
	syncPeriod, perRequest float64
	volumes                int
	busy                   []span
}

// perVolume is the most time that the kubelet needs for one volume.
func (n *node) perVolume() float64 { return 0.1 + 3*n.perRequest }

func newNode(s *scenarios.Scenario, h *results.NodeHistory, kubelet string, pods []*pod) *node {
	n := &node{NodeHistory: h, minor: release.TraitsOf(kubelet).Minor}
	config := struct {
		SyncFrequency metav1.Duration
		KubeAPIQPS    float64
	}{}
	// The scenario was validated, and a setting that is absent has its default.
	_ = json.Unmarshal(s.Cluster.KubeletConfig, &config)
	_ = json.Unmarshal([]byte(s.Cluster.KubeletFlags["kube-api-qps"]), &config.KubeAPIQPS)
	flagged, _ := time.ParseDuration(s.Cluster.KubeletFlags["sync-frequency"])
	n.syncPeriod = cmp.Or(flagged, config.SyncFrequency.Duration, time.Minute).Seconds()
	defaultQPS := 5.0
	if n.minor >= release.RaisedLimitMinor {
		defaultQPS = 50
	}
	n.perRequest = 1 / cmp.Or(config.KubeAPIQPS, defaultQPS)
	for _, p := range pods {
		n.volumes += p.Shape.Volumes
	}
	return n
}

// findBusyTimes works out when a node was slow to answer, throttled, or still making progress with a queue.
func (n *node) findBusyTimes(pods []*pod) {
	for _, r := range slices.Concat(n.Unresponsive, n.Throttled) {
		n.busy = append(n.busy, span{r.Low, r.High})
	}
	var queued, prompt []span
	for _, p := range pods {
		for _, state := range p.States {
			queued = append(queued, span{state.At - eventCost - 4*n.perRequest, state.At})
		}
		for i, call := range p.Calls {
			queued = append(queued, span{call.From - eventCost, call.From})
			if i == 0 && n.volumes > manyVolumes {
				n.busy = append(n.busy, span{call.From - float64(p.Shape.Volumes)*n.perVolume(), call.From})
			} else if i == 0 {
				queued = append(queued, span{call.From - float64(p.Shape.Volumes)*n.perVolume(), call.From})
			}
			to := orNever(call.To)
			if (call.Name == "CreateContainer" || call.Name == "StartContainer") && to-call.From > slowCall {
				n.busy = append(n.busy, span{call.From, min(to, n.Until)})
			}
		}
		prompt = append(prompt, p.promptReports()...)
	}
	prompt = merged(prompt)
	n.busy = merged(n.busy, slices.DeleteFunc(queued, func(s span) bool {
		return slices.ContainsFunc(prompt, func(o span) bool { return s.within(o) == s })
	}))
}

// promptReports returns the times around each start or exit that the API soon showed. Such news passes
// through all of the kubelet's queues, so none of them was long.
func (p *pod) promptReports() (spans []span) {
	for _, r := range p.runs {
		ended := p.firstShown(r, func(c corev1.ContainerStatus) bool { return c.State.Terminated != nil })
		for _, s := range []span{{r.started, p.firstShown(r, running)}, {r.exited, ended}} {
			if s.to-s.from < slowCall {
				spans = append(spans, span{s.from - slowCall, s.to + slowCall})
			}
		}
	}
	return spans
}

// addHindrances finds the outages and faults that can hold the pod up.
func (p *pod) addHindrances() {
	for _, o := range p.outages() {
		p.hindrances = append(p.hindrances, p.withBackOff(span{o.From, orNever(o.To)}))
	}
	for _, window := range p.trial.Faults {
		if window.Index < 0 || window.Index >= len(p.scenario.Faults) {
			continue
		}
		f, open := p.scenario.Faults[window.Index], span{window.From, orNever(window.To)}
		if window.To == nil && f.For > 0 {
			// The trial has not seen its end yet, and must not take it for endless.
			open.to = open.from + f.For.Seconds()
		}
		// A call that a fault delays at its last moment still waits for the whole delay.
		during := span{open.from, p.withBackOff(open).to + f.Delay.Seconds()}
		among := func(calls string) bool { return slices.Contains(strings.Fields(calls), f.Match.Call) }
		// A slow call holds up all pods if the kubelet makes such calls one after another.
		alone := f.Target == scenarios.TargetCNI || f.Target == scenarios.TargetCSI && !among("Register") ||
			among("RunPodSandbox StopPodSandbox CreateContainer StartContainer StopContainer")
		slow := f.Delay > 0 || f.Mute || f.Error == "429"
		// A call that is only late does not fail, so no back-off follows it.
		onlyLate := alone && f.Error == "" && f.Delay.Std() < time.Minute
		ours := f.Match.Batch == "" || f.Match.Batch == p.Batch
		p.faulted = p.faulted || f.Target == scenarios.TargetRuntime && ours
		if ours && during.to != never {
			p.recovered = max(p.recovered, during.to)
		}
		switch {
		case !f.HasEffect(), f.Target == scenarios.TargetCSI && !p.batch.UsesCSI():
		case f.Target == scenarios.TargetRegistry, among("PullImage"):
			if p.pullsImages() {
				p.startHindrances = append(p.startHindrances, during)
			}
		case !ours && (alone || !slow || among("ExecSync")):
		case onlyLate && open.to-open.from < usualDeadline:
			p.hindrances = append(p.hindrances, span{open.from, open.to + f.Delay.Seconds()})
		case onlyLate:
			p.slack += f.Delay.Seconds() * float64(1+len(p.Shape.Containers))
		case !slow && among("NodePublishVolume NodeStageVolume CreateContainer StartContainer"):
			p.startHindrances = append(p.startHindrances, during)
		default:
			p.hindrances = append(p.hindrances, during)
		}
	}
}

// recovering reports whether the pod waits for a call, a pull or a retry, and a fault that ends may be
// the reason. No deadline runs meanwhile, but any promise can be broken afterwards.
func (p *pod) recovering() bool {
	if p.node == nil || p.end >= p.recovered {
		return false
	}
	endless := func(s span) bool { return s.to == never }
	return slices.ContainsFunc(p.Calls, func(c results.RuntimeCall) bool { return c.To == nil }) ||
		slices.ContainsFunc(p.pulls(true), endless) || p.gone == never && slices.ContainsFunc(p.failing(), endless)
}

// outages returns those of the pod's node and of the API servers.
func (p *pod) outages() []results.Outage {
	return slices.DeleteFunc(slices.Clone(p.trial.Outages), func(o results.Outage) bool {
		return o.Machine != p.Node && !strings.HasPrefix(o.Component, results.ComponentAPIServer)
	})
}

func (p *pod) inOutage(s span) bool {
	return slices.ContainsFunc(p.outages(), func(o results.Outage) bool { return s.overlaps(span{o.From, orNever(o.To)}) })
}

// hindered reports whether an outage or a fault may explain what happened in a span.
func (p *pod) hindered(s span) bool { return slices.ContainsFunc(p.hindrances, s.overlaps) }

// missingObjects returns the times in which an object of the pod did not exist.
func (p *pod) missingObjects() (missing []span) {
	for _, o := range p.Shape.Needs {
		since := never
		for i, change := range p.changes[o] {
			if i == 0 && change.Do == string(scenarios.CreateObjects) {
				since = p.created
			}
			if change.Revision == nil {
				since = min(since, change.At)
			} else if since != never {
				missing, since = append(missing, p.withBackOff(span{since, change.At})), never
			}
		}
		if len(p.changes[o]) == 0 && p.firstOmitted(scenarios.CreateObjects) != never {
			since = p.created
		}
		missing = append(missing, span{since, never})
	}
	return missing
}

// firstOmitted returns the earliest time at which a step that has not finished may have acted on the pod.
func (p *pod) firstOmitted(do scenarios.Action) float64 {
	first := never
	for _, o := range p.trial.Omissions {
		if o.Kind != results.StepNotRun || o.Index < 0 || o.Index >= len(p.scenario.Steps) {
			continue
		}
		// Batches may share objects.
		if step := p.scenario.Steps[o.Index]; step.Do == do && (step.Batch == p.Batch || step.Of != "") {
			first = min(first, step.At.Seconds())
		}
	}
	return first
}
