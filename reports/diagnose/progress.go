package diagnose

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A progress is how far a pod got, and when.
type progress struct {
	// cleared is the last stage that its state shows it to be beyond. passed holds
	// when messages last said so of each, and is nil for the many pods that have none.
	cleared rule.Stage
	passed  *[rule.Termination + 1]moment
	// Unmounted are the volumes that it last gave up waiting for, at a moment.
	// listed are those that the same message names besides.
	Unmounted, listed []string
	gaveUp            moment
	// stopped is when the kubelet last began to stop it for good.
	stopped moment
}

// pass records that the pod was beyond a stage, and so beyond those before it.
func (s *progress) pass(stage rule.Stage, at moment) {
	if at == now {
		s.cleared = max(s.cleared, stage)
		return
	}
	if s.passed == nil {
		s.passed = new([rule.Termination + 1]moment)
	}
	for ; stage > rule.Anywhere; stage-- {
		if at.after(s.passed[stage]) {
			s.passed[stage] = at
		}
	}
}

// past returns the last moment at which the pod was beyond a stage.
func (s *progress) past(stage rule.Stage) moment {
	switch {
	case stage != rule.Anywhere && stage <= s.cleared:
		return now
	case s.passed == nil:
		return moment{}
	}
	return s.passed[stage]
}

// podOf returns the pod that a message is about, or nil if there is none, or no room for it.
func (f *facts) podOf(ref read.Ref, form read.Form) *pod {
	full := len(f.pods) >= maxPods || form == read.Log && (f.allPods || len(f.pods) >= maxEntries)
	if p := f.findPod(ref); p != nil || ref.Name == "" || full {
		return p
	}
	return f.pod(ref)
}

// maxPods keeps a table of events of any length within some tens of megabytes.
const maxPods = 50_000

// addProgress takes a message that may tell of a step, and reports whether it did.
func (f *facts) addProgress(m *read.Message) bool {
	step, at := m.Progress(), moment{m.Last, f.messages}
	switch step.Step {
	case "":
		return false
	case read.NodeReady:
		f.node(m.Node).ready = at
		return true
	}
	about := m.About()
	f.pulls.add(m, about, step, at)
	if step.Step == read.Started && m.Form == read.Log && at.after(f.node(m.Node).started) {
		f.node(m.Node).started = at
	}
	f.doubtful = f.doubtful || step.Step == read.Killed || step.Start >= reportAfter
	if p := f.podOf(about, m.Form); p != nil {
		p.pass(step.Beyond, at)
		replace(&p.Node, m.Node)
		if step.Step == read.Killed && m.Count == 1 && strings.Contains(m.Text, "Stopping container") {
			p.stopped = at
		}
		if m.Formerly.Name != "" {
			f.formerly[m.Formerly.Name] = p
		}
	}
	return true
}

// addVolumes notes which volumes a pod says that it still lacks.
func (f *facts) addVolumes(m *read.Message, about read.Ref) {
	// A search is quickest for text that begins with a rare byte.
	if !strings.Contains(m.Body(), "=[") || !strings.Contains(m.Text, "nmounted volumes=") {
		return
	}
	at := moment{m.Last, f.messages}
	if p := f.podOf(about, m.Form); p != nil && at.after(p.gaveUp) {
		p.Unmounted, p.listed = m.Unmounted()
		p.gaveUp = at
	}
}

// attachProblems gives each problem its pod and node. Errors tell of progress too: a pod
// that fails to pull has its sandbox. Beyond that its containers go their own ways.
func (f *facts) attachProblems() {
	for _, t := range f.problems {
		t.pod = cmp.Or(f.formerly[t.object.Name], f.findPod(t.object))
		if t.pod == nil && t.object.Name != "" {
			t.pod = f.pod(t.object)
		}
		if t.pod != nil && t.node == "" && t.rule.Stage > rule.Scheduling {
			t.node = t.pod.Node
		}
		if f.atNode[t.node] = append(f.atNode[t.node], t); t.pod == nil {
			continue
		}
		// Probes that go on failing long after a pod was told to stop show that it has not.
		p := t.pod
		if !f.allPods && !p.well && t.rule.Stage == rule.Readiness && p.stopped.after(p.past(rule.Containers)) {
			if after, known := t.end.since(p.stopped); known && after > 2*agesStep {
				p.Stuck, p.Terminating = true, true
			}
		}
		switch stage := t.rule.Stage; {
		case t.rule.Cause == rule.Harmless, stage <= rule.Scheduling, stage == rule.Termination:
		case stage <= rule.Volumes, t.rule.Scope == rule.NodeScope:
			t.pod.pass(rule.Scheduling, t.end)
		default:
			t.pod.pass(min(stage-1, rule.Sandbox), t.end)
		}
	}
}

// over reports whether a pod or a node got past a problem, and from which moment.
func (f *facts) over(t *problem) (moment, bool) {
	stage, p := t.rule.Stage, t.pod
	switch n := f.nodes[t.node]; {
	case n == nil || t.rule.Scope != rule.NodeScope:
	// A Ready node may still be slow to fetch its pods' volumes, and its state may be older than its log.
	case stage != rule.Anywhere && n.ready.after(t.end), n.well && stage != rule.Volumes && t.form == read.Event:
		return n.ready, true
	}
	if t.rule.Name == unknown {
		stage = rule.Containers
	}
	switch {
	case p == nil || stage == rule.Anywhere || t.standing():
		return moment{}, false
	case t.form == read.Event && !math.IsNaN(t.last) && f.end.since(t.end.at) < t.rule.Recurs.Seconds():
		return moment{}, false
	case p.past(stage).after(t.end):
		return p.past(stage), true
	case !f.focused && !p.Stuck && stage != rule.Termination && p.stopped.after(t.end):
		return p.stopped, true
	case stage != rule.Volumes || len(p.Unmounted) == 0 || len(t.volumes) == 0 || len(t.volumes) > maxVolumes:
		return moment{}, false
	}
	// A claim's errors name its volume otherwise than the pod does, so the list
	// speaks only of a name that it has, or that is known to be the pod's.
	podsName := slices.Contains([]string{cacheTimeout, missingObject, staleNotFound, nodeDenial}, t.rule.Name)
	waits := slices.ContainsFunc(t.volumes, func(v string) bool {
		return slices.Contains(p.Unmounted, v) || !slices.Contains(p.listed, v) && !podsName
	})
	return t.end, !waits && !t.end.after(p.gaveUp)
}

// longPast reports whether a problem was brief beside the time since it ended, in
// which its pod was not seen to start.
func (t *problem) longPast() bool {
	since, known := moment{0, 1}.since(t.end)
	return known && t.pod.past(rule.Containers).order == 0 && t.span()+agesStep < material*since
}

// late reports whether a problem began only once its pod ran, so that it held no start up.
func (t *problem) late() bool {
	if t.pod == nil || t.rule.Stage == rule.Anywhere || t.rule.Stage > rule.Volumes || t.pod.stuckIn(toStart) {
		return false
	}
	// A log and events may be on different clocks, so a wait that was timed counts for more.
	if t.pod.timed && t.pod.waitAt(t.rule.Stage) >= slowAfter {
		return false
	}
	started := t.pod.past(rule.Containers)
	return started.order > 0 && !started.after(moment{t.first, t.end.order})
}
