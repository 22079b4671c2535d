package diagnose

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// Trial diagnoses a stored trial, node by node. An invalid trial has no
// findings, as it says nothing about the system under test.
func Trial(t *results.Trial) (Diagnosis, error) {
	drafts, notes, err := judgeTrial(t)
	return rank(drafts, notes), err
}

// Run diagnoses each trial of a run. Trials of one variant that show the same
// cause on the same node share a finding, with the figures of the worst.
func Run(run *results.Run) (Diagnosis, error) {
	type key struct {
		variant, node string
		cause         Cause
		// nth tells apart findings of one trial that agree in the rest.
		nth int
	}
	var merged []*draft
	var notes []string
	byKey := map[key]*draft{}
	for i := range run.Trials {
		t := &run.Trials[i]
		drafts, trialNotes, err := judgeTrial(t)
		if err != nil {
			return Diagnosis{}, err
		}
		for _, note := range trialNotes {
			notes = append(notes, fmt.Sprintf("%s, round %d: %s", t.Variant, t.Round, note))
		}
		seen := map[key]int{}
		for _, d := range drafts {
			k := key{variant: t.Variant, node: d.Node, cause: d.Cause}
			seen[k]++
			k.nth = seen[k]
			first := byKey[k]
			if first == nil {
				first, byKey[k], merged = d, d, append(merged, d)
			}
			rounds := append(first.Rounds, t.Round)
			if d.weight > first.weight {
				*first = *d
			}
			first.Variant, first.Rounds = t.Variant, rounds
		}
	}
	if !slices.ContainsFunc(run.Trials, func(t results.Trial) bool { return t.Valid }) {
		return Diagnosis{}, ErrNoValidTrial
	}
	return rank(merged, notes), nil
}

// ErrNoValidTrial means that a run has nothing to judge, which is not the same
// as finding nothing wrong.
var ErrNoValidTrial = errors.New("the run has no valid trial to diagnose; `podstall report` shows why")

func judgeTrial(t *results.Trial) ([]*draft, []string, error) {
	if !t.Valid {
		return nil, []string{"the trial is invalid, and was not diagnosed: " + t.InvalidReason}, nil
	}
	f := &facts{timed: true, saturated: t.Saturated}
	for i := range t.Pods {
		f.addTimeline(&t.Pods[i])
	}
	// A healthy trial's files are not even opened.
	if len(f.pods) > 0 {
		if err := f.addFiles(t); err != nil {
			return nil, nil, err
		}
	}
	drafts := judge(f)
	return drafts, f.notes, nil
}

func (f *facts) addTimeline(t *results.Pod) {
	if t.Node != "" && (t.Terminating != nil || t.Deleted != nil) {
		f.node(t.Node).churned = true
	}
	end := *cmp.Or(t.Ready, &t.ObservedFor)
	if t.Ready == nil && t.Terminating != nil {
		end = *t.Terminating
	}
	scheduled := min(*cmp.Or(t.Scheduled, &end), end)
	started := max(min(*cmp.Or(t.Started, &end), end), scheduled)
	p := pod{
		WaitingPod: results.WaitingPod{Namespace: t.Namespace, Name: t.Name, Node: t.Node, Running: t.Started != nil, Reason: t.Reason, Message: clip(t.Message)},
		uid:        t.UID, placed: t.Created + scheduled,
		forNode: scheduled, forStart: started - scheduled, forReady: end - started,
		overdue: t.Outcome == results.OutcomeTimeout,
	}
	p.stuck = p.overdue || t.Outcome == results.OutcomeStopped
	for _, gate := range t.Gates {
		if gate.Opened == nil {
			p.Gates = append(p.Gates, gate.Type)
		}
	}
	if end < slowAfter && !p.overdue {
		// A pod that will not go is judged by the state in which it was left.
		if t.Terminating == nil || t.Deleted != nil {
			return
		}
		p.forNode, p.forStart, p.forReady = 0, 0, 0
	}
	// Of two pods with one name, the one that fared worse stands for both.
	if known := f.pod(t.Name); !known.stuck && (p.stuck || p.wait() >= known.wait()) {
		*known = p
	}
}

func (f *facts) addFiles(t *results.Trial) error {
	evidence, err := t.Evidence()
	if err != nil {
		return err
	}
	f.addEvidence(evidence)
	f.operator.see(seconds(t.LaunchedAt) + t.Seconds)
	for _, w := range evidence.Waiting {
		if p := f.pods[w.Name]; p != nil && (p.stuck || w.Terminating && w.Age >= slowAfter) {
			// The timeline is the better clock, and ends where the trial did.
			w.Running = w.Running && p.Running
			f.addWaiting(w)
			p.overdue = p.overdue || w.Terminating && len(w.Finalizers) > 0
		}
	}
	f.addNodes(t)

	events, err := t.Events()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.addEventObjects(events)

	delayed := map[string]bool{}
	for _, p := range f.pods {
		delayed[p.Node] = delayed[p.Node] || p.forStart >= slowAfter
	}
	for _, n := range inOrder(f.nodes) {
		if !delayed[n.Node] {
			continue
		}
		if err := readLines(t, results.LogName(n.Node, "kubelet"), func(line string) { f.addKubeletLine(n.Node, line) }); err != nil {
			return err
		}
	}
	var threads threadReader
	return errors.Join(
		readLines(t, results.LogName("host", "operator"), func(line string) { f.operator.addLine(line) }),
		readLines(t, results.OperatorThreads, func(line string) { threads.add(&f.operator, strings.TrimSpace(line)) }),
	)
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
		if name == "" {
			continue
		}
		// Pods that finished are missing from the demand, and their objects too.
		if n := f.node(name); orZero(n.Demand).Pods < count {
			n.churned = true
		}
	}
}

// readLines reads a trial's file, if it has one of that name.
func readLines(t *results.Trial, name string, visit func(string)) error {
	r, err := t.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	if err := eachLine(r, visit); err != nil {
		return fmt.Errorf("%s of %s, round %d, is damaged; restore it from the original run: %w", name, t.Variant, t.Round, err)
	}
	return nil
}
