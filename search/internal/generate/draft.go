package generate

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios"
)

const (
	second = scenarios.Duration(time.Second)
	// tick is the step in which times are drawn, so that they are easy to read.
	tick = second / 10
)

// A draft is a case while it is being written.
type draft struct {
	*rand.Rand
	// minor is the kubelet's minor release, or 0 for a build of unknown age.
	minor uint
	// node holds the pack's own steps.
	node []scenarios.Step

	batch    scenarios.Batch
	template corev1.PodTemplateSpecApplyConfiguration
	steps    []scenarios.Step
	faults   []scenarios.Injection
	// now is the time of the latest action, from origin, or from the launch if that is nil.
	now    scenarios.Duration
	origin *scenarios.Event
}

func newDraft(random *rand.Rand, name string, minor uint, node []scenarios.Step) *draft {
	d := &draft{Rand: random, minor: minor, node: node}
	d.batch = scenarios.Batch{Name: name, Programs: map[string]scenarios.Program{}}
	d.template.Spec = corev1.PodSpec()
	return d
}

// addTo returns a pack with the case in it.
func (d *draft) addTo(pack scenarios.Scenario) scenarios.Scenario {
	b := d.batch
	if patch := patchOf(d.template); string(patch) != `{"spec":{}}` {
		b.PodTemplate = patch
	}
	pack.Batches = slices.Concat(pack.Batches, []scenarios.Batch{b})
	pack.Steps, pack.Faults = slices.Concat(pack.Steps, d.steps), slices.Concat(pack.Faults, d.faults)
	return pack
}

// copyShape begins with one pod like a batch's. Few objects of each group will do.
func (d *draft) copyShape(b scenarios.Batch) {
	const most = 3
	b = fields.Copy(b)
	b.Name, b.Pods, b.Namespaces, b.Rate, b.Churn, b.Schedule = d.batch.Name, 1, 1, 0, nil, ""
	if b.Kind == scenarios.KindCronJob {
		b.Kind = scenarios.KindJob
	}
	references := []*scenarios.References{&b.PullSecrets, &b.PVCs}
	for _, o := range []*scenarios.Objects{&b.Secrets, &b.ConfigMaps} {
		o.Also, references = o.Also[:min(len(o.Also), most)], append(references, &o.References)
		for i := range o.Also {
			references = append(references, &o.Also[i].References)
		}
	}
	for _, r := range references {
		r.Count, r.Pool, r.Files = min(r.Count, most), "", min(r.Files, 100)
	}
	if b.Image != nil {
		b.Image.Size = min(b.Image.Size, 4<<20)
	}
	_ = json.Unmarshal(b.PodTemplate, &d.template) // It is valid, or empty.
	maps.Copy(d.batch.Programs, b.Programs)
	b.Programs, b.PodTemplate = d.batch.Programs, nil
	d.batch = b
}

// copyCase begins with the only batch of a scenario and what happens to it, at slightly different times.
func (d *draft) copyCase(s scenarios.Scenario) {
	rename(&s, d.batch.Name)
	// Copies that launch together would overload the node. An earlier one waits
	// longer for its steps, and a later one takes them along.
	launch := d.between(0, max(s.Batches[0].After, lastLaunch))
	delay := max(0, launch-s.Batches[0].After)
	for _, t := range launchTimes(&s) {
		*t += delay
	}
	d.copyShape(s.Batches[0])
	nearby := func(t scenarios.Duration) scenarios.Duration { return max(0, t+d.between(-2*second, 2*second)) }
	d.batch.After = pick(d, nearby(d.batch.After), launch, launch)
	d.now = d.batch.After
	for _, step := range s.Steps {
		if step.Batch != "" && d.chance(0.85) {
			step.At = nearby(step.At)
			d.steps, d.now, d.origin = append(d.steps, step), step.At, step.When
		}
	}
	for _, f := range s.Faults {
		if f.Match.Batch != "" && d.chance(0.85) {
			f.At = nearby(f.At)
			d.faults = append(d.faults, f)
		}
	}
}

// An option is one row of a table.
type option struct {
	// weight is how often it is drawn, beside the other rows.
	weight int
	change func(d *draft)
}

// apply draws n rows of a table.
func (d *draft) apply(table []option, n int) {
	var lots []option
	for _, o := range table {
		lots = append(lots, slices.Repeat([]option{o}, o.weight)...)
	}
	for range n {
		pick(d, lots...).change(d)
	}
}

func pick[T any](d *draft, values ...T) T { return values[d.IntN(len(values))] }

func (d *draft) chance(p float64) bool { return d.Float64() < p }

func (d *draft) between(from, to scenarios.Duration) scenarios.Duration {
	return from + tick*scenarios.Duration(d.Int64N(int64((to-from)/tick)+1))
}

// seconds draws a whole number of seconds.
func (d *draft) seconds(from, to int) scenarios.Duration {
	return second * scenarios.Duration(from+d.IntN(to-from+1))
}

// wait draws how long a program takes over something, which may be for ever.
func (d *draft) wait(from, to int) scenarios.DurationOrNever {
	finite := scenarios.DurationOrNever(d.seconds(from, to))
	return pick(d, finite, finite, scenarios.Never)
}

// has reports whether the release has a feature that came with a minor release.
func (d *draft) has(minor uint) bool { return d.minor == 0 || d.minor >= minor }

// container returns the patch of a container, and adds the container if it is new.
func (d *draft) container(name string) *corev1.ContainerApplyConfiguration {
	spec := d.template.Spec
	for _, list := range [][]corev1.ContainerApplyConfiguration{spec.InitContainers, spec.Containers} {
		for i := range list {
			if *list[i].Name == name {
				return &list[i]
			}
		}
	}
	spec.WithContainers(corev1.Container().WithName(name))
	return &spec.Containers[len(spec.Containers)-1]
}

// anyContainer names one of the pod's containers. With lasting, it is one that may have probes and hooks.
func (d *draft) anyContainer(lasting bool) string {
	names := slices.Sorted(maps.Keys(d.batch.Programs))
	for _, c := range d.template.Spec.InitContainers {
		if lasting && c.RestartPolicy == nil {
			names = slices.DeleteFunc(names, func(name string) bool { return name == *c.Name })
		}
	}
	if !slices.Contains(names, scenarios.MainContainer) {
		names = append(names, scenarios.MainContainer)
	}
	return pick(d, names...)
}

// program changes what a container does.
func (d *draft) program(name string, change func(*scenarios.Program)) {
	p := d.batch.Programs[name]
	change(&p)
	d.batch.Programs[name] = p
}

// bare reports whether no controller restricts the pod's fields.
func (d *draft) bare() bool {
	kind := cmp.Or(d.batch.Kind, scenarios.KindPod)
	return kind == scenarios.KindPod || kind == scenarios.KindStaticPod
}
