package diagnose

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// A moment places a message: by its time where two have one clock, and else by
// its place in the input. The zero moment is never.
type moment struct {
	at    float64
	order int
}

// now is the moment of a status, which is later than all that led to it.
var now = moment{math.Inf(1), math.MaxInt}

// otherClock is a distance that only two kinds of clock have between them: ages
// count back from zero, and klog's times have no year.
const otherClock = 5 * 365 * 86400

// since returns how long after another a moment came, if their clocks can tell.
func (m moment) since(other moment) (seconds float64, ok bool) {
	seconds = m.at - other.at
	return seconds, m.order > 0 && other.order > 0 && math.Abs(seconds) < otherClock
}

func (m moment) after(other moment) bool {
	if seconds, ok := m.since(other); ok && seconds != 0 {
		return seconds > 0
	}
	return m.order > other.order
}

// A story is how far a pod got, and when.
type story struct {
	// cleared is the last stage that its state shows it to be beyond. passed holds
	// when messages last said so of each, and is nil for the many pods that have none.
	cleared rule.Stage
	passed  *[rule.Termination + 1]moment
	// well is set when its state shows it ready or done.
	well bool
	// unmounted are the volumes that it last gave up waiting for, at a moment.
	// listed are those that the same message names besides.
	unmounted, listed []string
	gaveUp            moment
	// stopped is when the kubelet last began to stop it for good.
	stopped moment
}

// pass records that the pod was beyond a stage, and so beyond those before it.
func (s *story) pass(stage rule.Stage, at moment) {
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
func (s *story) past(stage rule.Stage) moment {
	switch {
	case stage != rule.Anywhere && stage <= s.cleared:
		return now
	case s.passed == nil:
		return moment{}
	}
	return s.passed[stage]
}

// beyond is the stage that each of a pod's steps leaves behind.
var beyond = map[read.Step]rule.Stage{
	read.Admitted: rule.Admission, read.Provisioned: rule.Scheduling, read.Scheduled: rule.Scheduling, read.Attached: rule.Attach,
	read.Networked: rule.Sandbox, read.Pulling: rule.Sandbox, read.Pulled: rule.Pull, read.Started: rule.Containers,
}

// storyOf returns the pod that a message is about, or nil if there is none, or no room for it.
func (f *facts) storyOf(ref read.Ref, form read.Form) *pod {
	if p := f.findPod(ref); p != nil || ref.Name == "" || form == read.Log && (f.timed || len(f.pods) >= maxEntries) || len(f.pods) >= maxStories {
		return p
	}
	return f.pod(ref)
}

// maxStories keeps a table of events of any length within some tens of megabytes.
const maxStories = 50_000

// addProgress takes a message that may tell of a step, and reports whether it did.
func (f *facts) addProgress(m *read.Message) bool {
	progress, at := m.Progress(), moment{m.Last, f.messages}
	switch progress.Step {
	case read.NoStep:
		return false
	case read.NodeReady:
		f.node(m.Node).ready = at
		return true
	}
	about := m.About()
	f.pulls.add(m, about, progress, at)
	if progress.Step == read.Started && m.Form == read.Log {
		f.node(m.Node).started = at
	}
	f.doubtful = f.doubtful || progress.Step == read.Killed || progress.Start >= puzzlingAfter
	if p := f.storyOf(about, m.Form); p != nil {
		p.pass(beyond[progress.Step], at)
		replace(&p.Node, m.Node)
		if progress.Step == read.Killed && m.Count == 1 && strings.Contains(m.Text, "Stopping container") {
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
	if !strings.Contains(m.Text, "nmounted volumes=") {
		return
	}
	at := moment{m.Last, f.messages}
	if p := f.storyOf(about, m.Form); p != nil && at.after(p.gaveUp) {
		p.unmounted, p.listed = m.Unmounted()
		p.gaveUp = at
	}
}

// followStories lets errors tell of progress too: a pod that fails to pull has
// its sandbox. Beyond that its containers go their own ways.
func (f *facts) followStories(all []*trouble) {
	for _, t := range all {
		t.pod = cmp.Or(f.formerly[t.object.Name], f.findPod(t.object))
		if t.pod == nil && t.object.Name != "" {
			t.pod = f.pod(t.object)
		}
		if t.pod == nil {
			continue
		}
		if t.node == "" && t.rule.Stage > rule.Scheduling {
			t.node = t.pod.Node
		}
		// Probes that go on failing long after a pod was told to stop show that it has not.
		if p := t.pod; !f.timed && !p.well && t.rule.Stage == rule.Readiness && p.stopped.after(p.past(rule.Containers)) {
			if after, known := t.end.since(p.stopped); known && after > 2*agesStep {
				p.stuck, p.Terminating = true, true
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

// over reports whether the story goes on past a trouble, and from which moment.
func (f *facts) over(t *trouble) (moment, bool) {
	stage, p := t.rule.Stage, t.pod
	if n := f.nodes[t.node]; n != nil && t.rule.Scope == rule.NodeScope && stage != rule.Anywhere && n.ready.after(t.end) {
		return n.ready, true
	}
	if t.rule.Name == unknown {
		stage = rule.Containers
	}
	switch {
	case p == nil || stage == rule.Anywhere || t.standing():
		return moment{}, false
	case p.past(stage).after(t.end):
		return p.past(stage), true
	case stage != rule.Volumes || len(p.unmounted) == 0 || len(t.volumes) == 0 || len(t.volumes) > maxVolumes:
		return moment{}, false
	}
	// A claim's errors name its volume otherwise than the pod does, so the list
	// speaks only of a name that it has, or that is known to be the pod's.
	podsName := slices.Contains([]string{cacheTimeout, missingObject, staleNotFound, nodeDenial}, t.rule.Name)
	waits := slices.ContainsFunc(t.volumes, func(v string) bool {
		return slices.Contains(p.unmounted, v) || !slices.Contains(p.listed, v) && !podsName
	})
	return t.end, !waits && !t.end.after(p.gaveUp)
}

// eclipsed reports whether a trouble was brief beside the time since it ended, in
// which its pod was not seen to start.
func (t *trouble) eclipsed() bool {
	since, known := moment{0, 1}.since(t.end)
	return known && t.pod.past(rule.Containers).order == 0 && t.span()+agesStep < material*since
}

// late reports whether a trouble began only once its pod ran, so that it held no start up.
func (t *trouble) late() bool {
	if t.pod == nil || t.rule.Stage == rule.Anywhere || t.rule.Stage > rule.Volumes || t.pod.stuckIn(toStart) {
		return false
	}
	started := t.pod.past(rule.Containers)
	return started.order > 0 && !started.after(moment{t.first, t.end.order})
}
