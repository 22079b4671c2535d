package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// Evidence is that from outside a run: pasted files, a look at a live namespace, or both.
type Evidence struct{ facts *facts }

// NewEvidence returns empty evidence. The built-in rules judge it, with those in rulesDir if that is set.
func NewEvidence(rulesDir string) (*Evidence, error) {
	rules, err := loadRules(rulesDir)
	if err != nil {
		return nil, err
	}
	return &Evidence{newFacts(rules)}, nil
}

// Read adds a file of any size, which may be gzipped and may mix kinds of
// evidence with prose. The name is for messages.
func (e *Evidence) Read(name string, r io.Reader) error { return e.facts.input.Read(name, r) }

// ReadPath adds a file, an archive, or a folder with all that is in it.
func (e *Evidence) ReadPath(path string) error { return e.facts.input.ReadPath(path) }

// Look adds a look at a live namespace. Call it before any Read.
func (e *Evidence) Look(look *results.Look) {
	f := e.facts
	f.input.Given, f.allPods, f.input.Notes = true, true, slices.Clone(look.Notes)
	f.addEvidence(&look.Evidence)
	for _, n := range f.nodes {
		n.Live = n.Work != nil
	}
	for _, w := range look.Waiting {
		if w.Age < slowAfter {
			continue
		}
		p := f.addWaiting(w)
		switch p.timed = true; {
		case w.Terminating:
		case w.Node == "":
			p.forNode = w.Age
		case !w.Running:
			p.forStart = w.Age
			p.pass(rule.Scheduling, now)
		default:
			p.forReady = w.Age
			p.pass(rule.Pull, now)
		}
	}
	f.addEvents(look.Events)
	f.addStatuses()
}

// addEvents takes the API's events, but for those of pods that did not wait.
func (f *facts) addEvents(events []corev1.Event) {
	var messages []read.Message
	for i := range events {
		about := events[i].InvolvedObject
		p := f.findPod(read.Ref{Namespace: about.Namespace, Name: about.Name})
		if about.Kind == "Pod" && (p == nil || !agree(p.uid, string(about.UID))) {
			continue
		}
		m := read.FromEvent(&events[i])
		if about.Kind == "Pod" {
			m.Node, p.lostNode = p.Node, p.lostNode || events[i].Reason == "NodeNotReady"
		}
		messages = append(messages, m)
	}
	slices.SortStableFunc(messages, func(a, b read.Message) int { return cmp.Compare(a.Last, b.Last) })
	for i := range messages {
		f.addMessage(&messages[i])
	}
}

// errNoEvidence is not the same as finding nothing wrong.
var errNoEvidence = errors.New("found nothing to diagnose; give a kubelet's or kopf operator's log, a metrics dump, " +
	"a thread dump, or the output of kubectl get or describe for pods or events")

// Diagnose judges all that was added. Add nothing after it.
func (e *Evidence) Diagnose() (Diagnosis, error) {
	if !e.facts.input.Given {
		return Diagnosis{}, errNoEvidence
	}
	return diagnosisOf(e.finish(), analyzers())
}

func (e *Evidence) finish() *facts {
	f, in := e.facts, &e.facts.input
	f.Operator.Threads = in.Threads
	f.addNodeStates(in.Nodes)
	f.addPodStates(in.Pods)
	if in.Config != nil {
		f.node("").Config = in.Config
	}
	f.addDumps(&in.Dumps)
	for name, census := range in.Censuses {
		if n := f.node(name); n.Demand == nil {
			n.Demand = census.Demand(time.Time{})
		}
	}
	if f.secrets > 0 && len(in.Censuses) == 0 {
		f.node("").Demand = &results.Demand{Objects: f.secrets}
	}
	f.mergeNodes()
	for _, n := range f.nodes {
		n.Version = cmp.Or(n.Version, soleRelease(in.Versions))
	}
	return f.finish()
}

func (f *facts) addNodeStates(states []read.Node) {
	for _, state := range states {
		n, problems := f.node(state.Name), state.Problems()
		n.Version, n.well, n.Unwell = cmp.Or(n.Version, state.Version), len(problems) == 0, len(problems) > 0
		for _, c := range state.Conditions {
			f.end.see(max(read.Seconds(c.LastHeartbeatTime.Time), 0))
		}
	}
}

// A listing of this many pods is a whole cluster's if it has kube-system or several namespaces.
const clusterPods = 5

func (f *facts) addPodStates(states []read.Pod) {
	for _, state := range states {
		f.listed[state.Namespace] = true
		f.end.see(max(state.Created, state.Changed, state.Crashed))
	}
	f.allPods = f.allPods || len(states) >= clusterPods && (len(f.listed) > 1 || f.listed["kube-system"])
	// Of several rows for one pod, as from `get pods --watch`, the last one counts.
	for _, state := range states {
		p := f.pod(read.Ref{Namespace: state.Namespace, Name: state.Name})
		if f.allPods || len(states) >= clusterPods && state.Created > 0 {
			f.judgeState(&state)
		}
		if p.stated, p.well, p.probing = true, state.Well, state.Probing; state.Well {
			p.Stuck, p.Age = false, 0
		} else {
			f.addWaiting(state.WaitingPod).line = cmp.Or(state.Row, p.line)
		}
	}
	for _, p := range f.everyPod {
		switch {
		case p.well:
			p.pass(rule.Readiness, now)
		case p.Stuck && p.Running:
			p.pass(rule.Pull, now)
		case p.Stuck && (p.Reason == "ContainerCreating" || p.Reason == "PodInitializing"):
			// Only a kubelet says these.
			p.pass(rule.Scheduling, now)
		}
	}
}

// judgeState compares a pod's times with the end of a bundle or a listing, which is about when that was taken.
func (f *facts) judgeState(s *read.Pod) {
	// A container that has crashed this often, and has not yet run for long since its back-off, only happens to be up.
	const crashes = 5
	since := s.Created
	if s.Running || s.Terminating || s.Failed {
		since = cmp.Or(s.Deadline, s.Changed, since)
	}
	switch {
	case s.Failed && !s.Terminating && max(f.end.since(since), s.Age) > recent:
		s.Well = true
	case s.Well && s.Restarts >= crashes && s.Crashed > 0 && f.end.since(s.Crashed) < podPause+2*agesStep:
		s.Well, s.Running = false, true
		f.addMessage(new(read.Says(&s.WaitingPod, "Terminated", fmt.Sprint("restart count ", s.Restarts))))
	// Pods alone show only that it was taken after their last change.
	case since > 0 && (f.HasEvents() || len(f.input.Nodes) > 0 || f.end.since(since) >= reportAfter):
		s.Age = max(f.end.since(since), 1)
	}
}

// soleRelease returns the release that a text names, unless it names several minor ones.
func soleRelease(versions []string) (release string) {
	for _, v := range versions {
		if release != "" && minor(v) != minor(release) {
			return ""
		} else if strings.Count(v, ".") > strings.Count(release, ".") {
			release = v
		}
	}
	return release
}

// addDumps takes two dumps of one process as before and after, and one alone as
// all that happened since its start.
func (f *facts) addDumps(dumps *measure.Dumps) {
	for _, k := range dumps.Kubelets {
		n := f.node(k.Node)
		work := k.KubeletSample
		if len(n.Samples) > 0 && k.Born > 0 && orZero(k.Requests).Count > orZero(n.Samples[0].Requests).Count {
			work = measure.KubeletChange([]results.KubeletSample{n.Samples[0], k.KubeletSample})
		}
		if !n.Live && (n.Work == nil || k.Born > 0 || orZero(work.Requests).Seconds > orZero(n.Work.Requests).Seconds) {
			n.Samples, n.Work = append(n.Samples, k.KubeletSample), &work
		}
	}
	if servers := dumps.Servers; len(servers) > 0 && f.Server == nil {
		f.Server = &servers[len(servers)-1]
	}
}
