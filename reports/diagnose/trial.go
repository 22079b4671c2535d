package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose/finding"
	"github.com/podstall/podstall/reports/diagnose/internal/rule"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/diagnose/read"
)

// Trial diagnoses a stored trial, node by node. An invalid trial has no findings,
// as it says nothing about the system under test.
func Trial(t *results.Trial) (Diagnosis, error) { return TrialWith(t, phase.Once(t)) }

// TrialWith is Trial for a caller that needs the phases too, and keeps them.
func TrialWith(t *results.Trial, split phase.Splitter) (Diagnosis, error) {
	return judge(t, builtIn(), split)
}

func judge(t *results.Trial, rules *rule.Set, split phase.Splitter) (Diagnosis, error) {
	if !t.Valid {
		note := "the trial is invalid, and was not diagnosed: " + t.InvalidReason
		return Diagnosis{Findings: []finding.Finding{}, Notes: []string{note}}, nil
	}
	// A healthy trial's files are not even opened.
	well := every(t.Pods, func(p results.Pod) bool { return !wasDelayed(&p) })
	if well && !orZero(t.Reproduced) && len(lateUpdates(t)) == 0 {
		return Diagnosis{Findings: []finding.Finding{}}, nil
	}
	f, err := trialFacts(t, rules, split)
	if err != nil {
		return Diagnosis{}, err
	}
	return diagnosisOf(f, analyzers())
}

// wasDelayed reports whether a pod was slow to start, stayed after its deletion, or was given stale data.
func wasDelayed(p *results.Pod) bool {
	return admission(p)+watched(p) >= slowAfter || p.Outcome == results.OutcomeTimeout ||
		p.Terminating != nil && p.Deleted == nil || len(orZero(p.Reads).Stale) > 0
}

func admission(p *results.Pod) float64 { return max(p.Created-*cmp.Or(p.Due, &p.Created), 0) }

// watched is the time from a pod's creation until it was ready, or no longer wanted.
func watched(p *results.Pod) float64 { return *cmp.Or(p.Ready, p.Terminating, &p.ObservedFor) }

func trialFacts(t *results.Trial, rules *rule.Set, split phase.Splitter) (*facts, error) {
	f := newFacts(rules)
	f.allPods, f.Trial, f.Saturated = true, t, t.Saturated
	spans, errSpans := split()
	evidence, errEvidence := t.Evidence()
	events, errEvents := t.Events()
	if err := cmp.Or(errSpans, errEvidence, unlessAbsent(errEvents)); err != nil {
		return nil, err
	}
	f.spans, f.byUID, f.pods = spans, map[string]read.Ref{}, make(map[string][]*pod, len(t.Pods))
	for _, i := range byWait(t.Pods) {
		f.addTimeline(&t.Pods[i], spans[i])
	}
	f.addEvidence(evidence)
	f.see(read.Seconds(t.LaunchedAt) + t.Seconds)
	for _, w := range evidence.Waiting {
		p := f.findPod(read.Ref{Namespace: w.Namespace, Name: w.Name})
		if p != nil && (p.Stuck || w.Terminating && w.Age >= slowAfter) {
			// The timeline is the better clock, and ends where the trial did.
			w.Running = w.Running && p.Running
			f.addWaiting(w)
			p.overdue = p.overdue || w.Terminating && (len(w.Finalizers) > 0 || orZero(t.Reproduced))
		}
	}
	f.addNodes(t)
	f.addEvents(events)
	f.addCreated(t)
	f.addStatuses()
	err := cmp.Or(f.addNodeLogs(t), f.addOperatorLogs(t))
	return f.finish(), err
}

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// byWait returns the indexes of some pods, longest wait first. The analyzers go over
// them in that order many times, which is far quicker if they were also made in it.
func byWait(pods []results.Pod) []int {
	waits, order := make([]float64, len(pods)), make([]int, len(pods))
	for i := range pods {
		waits[i], order[i] = admission(&pods[i])+watched(&pods[i]), i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(waits[b], waits[a]), a-b) })
	return order
}

// stageOf is the stage that a pod has left behind when it is in a phase.
var stageOf = map[phase.Phase]rule.Stage{
	phase.Scheduling: rule.Admission, phase.Attach: rule.Scheduling, phase.Volumes: rule.Scheduling,
	phase.Sandbox: rule.Volumes, phase.PullQueue: rule.Sandbox, phase.Pull: rule.Sandbox,
	phase.Init: rule.Sandbox, phase.Containers: rule.Sandbox,
}

func (f *facts) addTimeline(t *results.Pod, spans []phase.Span) {
	if t.Node != "" && (t.Terminating != nil || t.Deleted != nil) {
		f.node(t.Node).churned = true
	}
	reproduced := f.reproduced()
	if !wasDelayed(t) && !reproduced {
		return
	}
	end := watched(t)
	scheduled := min(*cmp.Or(t.Scheduled, &end), end)
	started := max(min(*cmp.Or(t.Started, &end), end), scheduled)
	p := &pod{
		WaitingPod: results.WaitingPod{
			Namespace: t.Namespace, Name: t.Name, Node: t.Node, Running: t.Started != nil,
			Reason: t.Reason, Message: read.Shorten(t.Message, maxText),
		},
		timed: true, stated: true, uid: t.UID, placed: t.Created + scheduled, spans: spans,
		forAdmission: admission(t), forNode: scheduled, forStart: started - scheduled, forReady: end - started,
		overdue: t.Outcome == results.OutcomeTimeout,
	}
	if t.UID == "" && t.Scheduled == nil {
		p.forAdmission, p.forNode = p.forAdmission+p.forNode, 0
	}
	p.Stuck = p.overdue || t.Outcome == results.OutcomeStopped
	if p.Running {
		p.pass(rule.Pull, now)
	} else {
		for _, s := range spans {
			p.pass(stageOf[s.Phase], now)
		}
	}
	for _, gate := range t.Gates {
		if gate.Opened == nil {
			p.Gates = append(p.Gates, gate.Type)
		}
	}
	if p.Wait() < slowAfter && !p.overdue {
		// A pod that will not go is judged by the state in which it was left.
		p.forAdmission, p.forNode, p.forStart, p.forReady = 0, 0, 0, 0
	}
	p.unsteady = reproduced && orZero(t.Restarts)+orZero(t.ReadyFlips) > 0
	if t.Terminating != nil && reproduced {
		if going := *cmp.Or(t.Deleted, &t.ObservedFor) - *t.Terminating; going >= max(slowAfter, p.Wait()) {
			p.Terminating, p.Age, p.Stuck, p.overdue = true, going, t.Deleted == nil, t.Deleted == nil
		}
	}
	if t.UID != "" && (p.Stuck || t.Terminating != nil) {
		f.byUID[t.UID] = p.ref()
	}
	// Of two pods with one name in one namespace, the one that fared worse stands for both.
	if known := f.findPod(p.ref()); known == nil {
		f.addPod(p)
	} else if !known.Stuck && (p.Stuck || p.Wait() >= known.Wait()) {
		*known = *p
	}
}

func (f *facts) addNodes(t *results.Trial) {
	pods := map[string]int{}
	for i := range t.Pods {
		pods[t.Pods[i].Node]++
	}
	for _, n := range t.Nodes {
		if pods[n.Name] > 0 {
			f.node(n.Name).Version = n.Kubelet
		}
	}
	for name, count := range pods {
		// Pods that finished are missing from the demand, and their objects too.
		if name != "" && orZero(f.node(name).Demand).Pods < count {
			f.node(name).churned = true
		}
	}
}

// addCreated takes an object as existing if a step wrote it, and events went on
// calling it not found for longer than any cache should lag.
func (f *facts) addCreated(t *results.Trial) {
	const lag = 10
	last := map[read.Object]results.Change{}
	for _, c := range t.Changes {
		last[read.Object{Kind: strings.ToLower(c.Kind), Ref: read.Ref{Namespace: c.Namespace, Name: c.Name}}] = c
	}
	for _, told := range f.table.sorted() {
		kind, name, _ := strings.Cut(told.subject, " ")
		o := read.Object{Kind: kind, Ref: read.Ref{Namespace: told.object.Namespace, Name: name}}
		if last[o].Revision != nil && told.form == read.Event && told.last > read.Seconds(t.LaunchedAt)+last[o].At+lag {
			f.input.Objects = append(f.input.Objects, o)
		}
	}
}

// addOutages keeps the time for which a step took a component away from being put
// down to anything else. That is no finding, as the scenario asked for it.
func (f *facts) addOutages() {
	for _, o := range f.declaredOutages() {
		longest := 0.0
		for _, p := range f.waiting {
			overlap := min(*cmp.Or(o.To, &f.Trial.Seconds), p.placed+p.forStart) - max(o.From, p.placed)
			if overlap > p.inOutage && (f.nodes[o.Machine] == nil || o.Machine == p.Node) {
				p.inOutage, longest = overlap, max(longest, overlap)
			}
		}
		if longest >= slowAfter {
			f.input.Note(fmt.Sprintf("up to %s of the pods' starts fell in the declared outage of the %s, "+
				"and is not attributed to any cause", span(longest), plain(o.Component)))
		}
	}
}

// addNodeLogs reads the logs of the nodes that were slow.
func (f *facts) addNodeLogs(t *results.Trial) (err error) {
	delayed := map[string]bool{}
	for _, p := range f.everyPod {
		delayed[p.Node] = delayed[p.Node] || p.forStart >= slowAfter || p.Stuck
	}
	var m read.Message
	for _, n := range where(inOrder(f.nodes), func(n *node) bool { return delayed[n.Node] || f.reproduced() }) {
		kubelet := func(line string) {
			m = read.LogLine(n.Node, line)
			f.addMessage(&m)
		}
		// Only the runtime knows at which step a request for a sandbox was when the kubelet gave up.
		runtime := func(line string) {
			if _, uid, ok := strings.Cut(line, ",Uid:"); ok && strings.Contains(line, "level=error") {
				uid, _, _ = strings.Cut(uid, ",")
				m = read.LogLine(n.Node, line)
				m.Object = f.byUID[uid]
				f.addMessage(&m)
			}
		}
		err = cmp.Or(err, read.TrialLines(t, results.LogName(n.Node, results.ComponentKubelet), kubelet),
			read.TrialLines(t, results.LogName(n.Node, results.ComponentContainerd), runtime))
	}
	return err
}

func (f *facts) addOperatorLogs(t *results.Trial) error {
	files, errFiles := t.Files()
	threads, err := read.TrialThreads(t)
	f.Operator.Threads = threads
	for _, name := range files {
		// An operator in the cluster has a log for each of its containers.
		if name == results.LogName("host", "operator") || path.Dir(name) == path.Dir(results.LogName("operator", "")) {
			err = cmp.Or(err, read.TrialLines(t, name, func(line string) {
				if said := new(read.Message{Text: line}).Operator(); said != nil {
					f.Operator.add(said, line)
				}
			}))
		}
	}
	return cmp.Or(unlessAbsent(errFiles), err)
}
