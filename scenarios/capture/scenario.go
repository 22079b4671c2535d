// Package capture makes a scenario with the shape of a user's workload. Input's
// Read and Add keep what matters of each object. Its Scenario method lists the
// pods, groups them into batches, and gives those their pace, images and names.
//
// The scenario is built from counts, sizes and times alone, so it is safe to
// publish. No text may pass from the input to the output, unless it matches a
// fixed pattern (a version, a schedule, a word in podFields) or Input.KeepNames is set.
package capture

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/scenarios"
)

// A Result is a scenario, with what it leaves out.
type Result struct {
	Scenario scenarios.Scenario
	// Notes say what could not be carried over. They are safe to publish.
	Notes []string
	// CustomKinds are the kinds of the custom resources that Notes counts. They
	// are the user's own words, so YAML leaves them out.
	CustomKinds []string
	// Origins say what each batch stands for. They too are left out.
	Origins []Origin
}

// Scenario builds a scenario from the objects seen so far.
func (in *Input) Scenario() (*Result, error) {
	var n notes
	x := in.index()
	pods := in.pods(x, &n)
	customKinds := slices.Sorted(maps.Keys(in.custom))
	switch {
	case len(pods) == 0 && len(customKinds) > 0:
		return nil, fmt.Errorf("found no pods, only custom resources (%+q) whose operator may create some; "+
			"capture the live namespace once they exist, with --namespace", customKinds)
	case len(pods) == 0:
		return nil, errors.New("found no pods, and no Deployment, StatefulSet, DaemonSet, Job or CronJob " +
			"that would create any")
	}
	for _, kind := range customKinds {
		n.count("custom resources, and any pods that their operator will create; "+
			"capture the live namespace once those exist", in.custom[kind])
	}
	n.count("objects of other kinds, such as Services and roles", in.otherKinds)
	n.count("documents that are not Kubernetes objects", in.foreign)

	in.measure(x, pods, &n)
	batches := group(pods, &n)
	cluster := in.cluster(pods, &n)
	schedule(batches, &n)
	setImages(batches, &n)
	origins := in.name(batches)
	chain(batches)
	fitResources(batches, &n)
	s := scenarios.Scenario{APIVersion: scenarios.APIVersion, Name: "captured", Cluster: cluster}
	for _, b := range batches {
		b.PodTemplate, b.Programs = b.shape.template(), b.shape.Programs
		s.Batches = append(s.Batches, b.Batch)
	}
	if in.webhooks > 0 {
		s.Faults = []scenarios.Injection{{Target: scenarios.TargetWebhook}}
		n.count("what admission webhooks do to pods, and how long they take: podstall's own admits every pod at once, "+
			"on the local provider; add a `delay` under `faults`", in.webhooks)
	}
	setSymptomOrGates(&s, batches)
	r := &Result{Scenario: s, Notes: append(n.lines(), in.Unread...), CustomKinds: customKinds, Origins: origins}
	// Parsing the file also checks the limits on its size.
	text, err := r.YAML()
	if err != nil {
		return nil, err
	}
	plan, err := scenarios.Parse("the capture", text)
	if err != nil {
		return nil, fmt.Errorf("the workload does not fit in a scenario; capture a part of it: %w", err)
	}
	r.Scenario.Description = "A captured workload of " + plan.Cases[0].Scenario.Counts().String() + "."
	return r, nil
}

const gateComment = `
# No pod was seen stuck, so this scenario has gates and no symptom.
#   podstall run FILE               passes if the pods get ready within the gates' max
#   podstall upgrade OLD NEW FILE   also fails if they start more slowly on NEW
`

// YAML returns the scenario file, with the notes as a comment.
func (r *Result) YAML() ([]byte, error) {
	text, err := r.Scenario.YAML()
	if r.Scenario.Symptom == nil {
		text = append(text, gateComment...)
	}
	text = append(text, "\n# Not carried over:\n"...)
	for _, note := range r.Notes {
		text = fmt.Appendf(text, "# - %s\n", strings.Join(strings.Fields(note), " "))
	}
	return text, err
}

// notes lists what the scenario leaves out. No text in it may come from the input.
type notes struct {
	order  []string
	counts map[string]int
}

func (n *notes) add(text string) {
	if !slices.Contains(n.order, text) {
		n.order = append(n.order, text)
	}
}

// count adds to the number that follows a note.
func (n *notes) count(text string, amount int) {
	if amount > 0 {
		n.add(text)
		set(&n.counts, text, n.counts[text]+amount)
	}
}

func (n *notes) lines() []string {
	lines := slices.Clone(n.order)
	for i, text := range lines {
		if count := n.counts[text]; count > 0 {
			lines[i] = fmt.Sprintf("%s (%d)", text, count)
		}
	}
	return lines
}
