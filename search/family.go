package search

import (
	"fmt"
	"reflect"
	"slices"
	"sort"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/fieldclass"
)

// A family is a scenario and all smaller versions of it. A point picks one of them, and lists:
//   - the number of nodes;
//   - for each batch, 1 if it is kept, then its pods and its other counts;
//   - for each part (a step, a fault, a container or a field), 1 if it is kept.
type family struct {
	original scenarios.Scenario
	parts    []scenarios.Part
	// start holds each batch's first index in a point, and then that of the parts.
	start []int
}

func newFamily(s scenarios.Scenario, parts []scenarios.Part) (family, point) {
	f := family{original: s, parts: parts}
	p := point{s.Cluster.Nodes}
	for i := range s.Batches {
		f.start = append(f.start, len(p))
		p = append(p, 1)
		for _, n := range fieldclass.Counts(&s.Batches[i]) {
			p = append(p, *n)
		}
	}
	f.start = append(f.start, len(p))
	return f, append(p, slices.Repeat(point{1}, len(parts))...)
}

func (f family) firstPart() int { return f.start[len(f.start)-1] }

// batchAt returns the batch whose first index is i, or -1.
func (f family) batchAt(i int) int { return slices.Index(f.start[:len(f.start)-1], i) }

func (f family) batch(p point, i int) point { return p[f.start[i]:f.start[i+1]] }

func (f family) with(p point, i, value int) point {
	p = slices.Clone(p)
	p[i] = value
	if batch := f.batchAt(i); batch >= 0 && value == 0 {
		clear(f.batch(p, batch))
	}
	return p
}

// floor returns the lowest value for p[i]. It uses the scenario's validation, which knows
// that a step or a symptom may need a batch or a certain pod.
func (f family) floor(p point, i int) int {
	least := 0
	if batch := f.batchAt(i - 1); batch >= 0 && f.original.Batches[batch].Selector != "" {
		// The trial only waits for these pods, so a lower count would remove none.
		return p[i]
	} else if i == 0 || batch >= 0 {
		// 0 nodes or 0 pods would become the default.
		least = min(1, p[i])
	} else if i >= f.firstPart() && reflect.DeepEqual(f.scenario(p), f.scenario(f.with(p, i, 0))) {
		// The part was already removed with its batch or container, or it is a default.
		return p[i]
	}
	return least + sort.Search(p[i]-least, func(n int) bool {
		_, err := f.cut(f.with(p, i, least+n)).Plan()
		return err == nil
	})
}

// size counts a node, a step or a fault as ten pods, and a pod as ten fields or references to objects.
func (f family) size(p point) int {
	size := 100 * p[0]
	for i, kept := range p[f.firstPart():] {
		if size += kept; f.parts[i].IsAction() {
			size += 99 * kept
		}
	}
	for i := range f.original.Batches {
		counts := f.batch(p, i)
		perPod := 10
		for _, n := range counts[2:] {
			perPod += n
		}
		size += counts[1] * perPod
	}
	return size
}

// scenario returns the member of the family at p, with defaults in place of the fields that it lacks.
func (f family) scenario(p point) scenarios.Scenario {
	s := f.cut(p)
	if plan, err := s.Plan(); err == nil {
		return plan.Cases[0].Scenario
	}
	return *s
}

func (f family) cut(p point) *scenarios.Scenario {
	s := fields.Copy(f.original)
	// A search judges only the symptom, and a gate would prevent the removal of its batch.
	s.Gate, s.Gates, s.Cluster.Nodes = nil, nil, p[0]
	for i := range s.Batches {
		for j, n := range fieldclass.Counts(&s.Batches[i]) {
			*n = f.batch(p, i)[1+j]
		}
	}
	var gone []scenarios.Part
	for i, kept := range p[f.firstPart():] {
		if kept == 0 {
			gone = append(gone, f.parts[i])
		}
	}
	s = s.Without(gone)
	for i := range slices.Backward(f.original.Batches) {
		if tidy(&s.Batches[i]); f.batch(p, i)[0] == 0 {
			dropBatch(&s, i)
		}
	}
	return &s
}

// tidy removes the settings of objects that are gone.
func tidy(b *scenarios.Batch) {
	b.Namespaces = min(b.Namespaces, b.Pods)
	for _, r := range []*scenarios.References{&b.PullSecrets, &b.PVCs} {
		if r.Count == 0 {
			*r = scenarios.References{}
		}
	}
	for _, objects := range []*scenarios.Objects{&b.Secrets, &b.ConfigMaps} {
		groups := objects.Groups()
		*objects = scenarios.Objects{}
		if len(groups) > 0 {
			*objects = groups[0]
			objects.Also = append(objects.Also, groups[1:]...)
		}
	}
}

// dropBatch removes a batch, with its steps and faults. A batch or step that waited
// for it takes over its afterReady, and adds its delay.
func dropBatch(s *scenarios.Scenario, i int) {
	gone := s.Batches[i]
	s.Batches = slices.Delete(s.Batches, i, i+1)
	for j := range s.Batches {
		if b := &s.Batches[j]; b.AfterReady == gone.Name {
			b.AfterReady, b.After = gone.AfterReady, gone.After+b.After
		}
	}
	s.Steps = slices.DeleteFunc(s.Steps, func(step scenarios.Step) bool { return step.Batch == gone.Name })
	s.Faults = slices.DeleteFunc(s.Faults, func(f scenarios.Injection) bool { return f.Match.Batch == gone.Name })
	for j := range s.Steps {
		if step := &s.Steps[j]; step.AfterReady == gone.Name {
			step.AfterReady, step.At = gone.AfterReady, gone.After+step.At
		}
	}
	if o := s.Operator; o != nil {
		o.Manages = slices.DeleteFunc(o.Manages, func(name string) bool { return name == gone.Name })
	}
}

// describe lists what a scenario creates, as in "2 pods, 600 secrets".
func describe(s *scenarios.Scenario) string {
	counts := s.Counts()
	if counts.Namespaces == 1 {
		counts.Namespaces = 0
	}
	text := counts.String()
	if len(s.Batches) > 1 {
		text += fmt.Sprintf(", %d batches", len(s.Batches))
	}
	if s.Cluster.Nodes > 1 {
		text += fmt.Sprintf(", %d nodes", s.Cluster.Nodes)
	}
	settings := len(slices.DeleteFunc(s.Parts(), scenarios.Part.IsAction))
	for i, n := range []int{settings, len(s.Steps), len(s.Faults)} {
		if n > 0 {
			text += ", " + words.Count(n, []string{"setting", "step", "fault"}[i])
		}
	}
	return text
}
