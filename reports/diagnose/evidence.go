package diagnose

import (
	"cmp"
	"errors"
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
type Evidence struct {
	facts *facts
	input read.Input
	given bool
}

// NewEvidence returns empty evidence. The built-in rules judge it, with those in rulesDir if that is set.
func NewEvidence(rulesDir string) (*Evidence, error) {
	rules, err := loadRules(rulesDir)
	if err != nil {
		return nil, err
	}
	return &Evidence{facts: newFacts(rules)}, nil
}

// Read adds a file of any size, which may be gzipped and may mix kinds of
// evidence with prose. The name is for messages.
func (e *Evidence) Read(name string, r io.Reader) error {
	given, err := e.input.Read(name, r, e.facts.addMessage)
	e.given = e.given || given
	return err
}

// Look adds a look at a live namespace. Call it before any Read.
func (e *Evidence) Look(look *results.Look) {
	f := e.facts
	e.given, f.timed = true, true
	f.notes = append(f.notes, look.Notes...)
	f.addEvidence(&look.Evidence)
	for _, n := range f.nodes {
		n.live = n.work != nil
	}
	for _, w := range look.Waiting {
		if w.Age < slowAfter {
			continue
		}
		switch p := f.addWaiting(w); {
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
			m.Node = p.Node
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
	if !e.given {
		return Diagnosis{}, errNoEvidence
	}
	f, in := e.facts, &e.input
	f.notes, f.existing, f.versions, f.operator.threads = append(f.notes, in.Notes...), in.Objects, in.Versions, in.Threads
	f.doubtful = f.doubtful || in.Unwell
	// Of several rows for one pod, as from `get pods --watch`, the last one counts.
	for _, state := range in.Pods {
		ref := read.Ref{Namespace: state.Namespace, Name: state.Name}
		if p := f.pod(ref); state.Well {
			p.stuck, p.well, p.Age = false, true, 0
		} else if p.well = false; f.addWaiting(state.WaitingPod) == p && state.Row != "" {
			p.line = state.Row
		}
	}
	for _, p := range f.everyPod {
		switch {
		case p.well:
			p.pass(rule.Readiness, now)
		case p.stuck && p.Running:
			p.pass(rule.Pull, now)
		case p.stuck && (p.Reason == "ContainerCreating" || p.Reason == "PodInitializing"):
			// Only a kubelet says these.
			p.pass(rule.Scheduling, now)
		}
	}
	if in.Config != nil {
		f.node("").Config = in.Config
	}
	f.addDumps(&in.Dumps)
	for name, census := range in.Censuses {
		if n := f.node(name); n.Demand == nil {
			n.Demand = census.Demand(time.Time{})
		}
	}
	f.mergeNodes()
	if release := soleRelease(in.Versions); release != "" {
		for _, n := range f.nodes {
			n.Version = cmp.Or(n.Version, release)
		}
	}
	return analyze(f).result(), nil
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
		if !n.live && (n.work == nil || k.Born > 0 || orZero(work.Requests).Seconds > orZero(n.work.Requests).Seconds) {
			n.Samples, n.work = append(n.Samples, k.KubeletSample), &work
		}
	}
	if servers := dumps.Servers; len(servers) > 0 && f.server == nil {
		f.server = &servers[len(servers)-1]
	}
}
