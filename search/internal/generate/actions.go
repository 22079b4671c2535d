package generate

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/podstall/podstall/scenarios"
)

const (
	// nodeEventAt leaves most of a pack's pods the time to start first.
	nodeEventAt = 30 * second
	lastLaunch  = nodeEventAt - 5*second
	// poolLabel is the node label that a pack may take away from the pods that select it.
	poolLabel = "pool"
)

// nodeEvents is the table of what can happen to a pack's node. Its length shares
// no factor with the three cache strategies, so that each row meets each of them.
func nodeEvents(random *rand.Rand) [][]scenarios.Step {
	d := &draft{Rand: random}
	restart := func(do scenarios.Action, after, down scenarios.Duration) scenarios.Step {
		kill := do != scenarios.RebootNode && d.chance(0.5)
		return scenarios.Step{At: nodeEventAt + after, Do: do, Down: down, Kill: kill}
	}
	label := func(at scenarios.Duration, value *string) scenarios.Step {
		return scenarios.Step{At: at, Do: scenarios.LabelNode, Labels: map[string]*string{poolLabel: value}}
	}
	const kubelet = scenarios.RestartKubelet
	return [][]scenarios.Step{
		{restart(kubelet, 0, d.seconds(3, 8))},
		nil,
		{restart(scenarios.RebootNode, 0, d.seconds(3, 8))},
		{restart(kubelet, 0, 0), restart(kubelet, d.seconds(6, 12), 0)},
		{restart(pick(d, scenarios.RestartContainerd, scenarios.RestartAPIServer), 0, d.seconds(0, 6))},
		{label(0, new("a")), label(nodeEventAt-2*second, nil), restart(kubelet, 0, d.seconds(0, 3))},
		{restart(scenarios.RebootNode, 0, d.seconds(3, 8))},
	}
}

// launch places the pod's creation, and may disturb its start.
func (d *draft) launch() {
	labels := func(s scenarios.Step) bool { return s.Do == scenarios.LabelNode }
	if slices.ContainsFunc(d.node, labels) && d.chance(0.1) {
		d.template.Spec.WithNodeSelector(map[string]string{poolLabel: "a"})
	}
	if d.now = d.between(second, lastLaunch); d.chance(0.15) {
		d.nearNodeEvent()
	}
	d.batch.After = d.now
	if of, ok := d.anyObjects(false); ok && d.chance(0.2) {
		// An object whose first step creates it is missing until then.
		late := scenarios.Step{At: d.now + d.seconds(2, 30), Do: scenarios.CreateObjects, Batch: d.batch.Name, Of: of}
		gone := scenarios.Step{At: d.now - second, Do: scenarios.DeleteObjects, Batch: d.batch.Name, Of: of}
		d.steps = append(d.steps, pick(d, late, gone))
	} else if d.chance(0.3) {
		d.disturb(starting)
	}
	if d.chance(0.15) {
		d.origin, d.now = &scenarios.Event{Batch: d.batch.Name, Event: scenarios.EventStarted}, 0
		d.origin.Container = d.anyContainer(false)
		if d.batch.Programs[d.origin.Container].ExitAfter != nil && d.chance(0.5) {
			d.origin.Event = scenarios.EventExited
		}
	}
}

// later moves on to the time of the next action. Races are likeliest just after
// the one before, and around the moments when a component goes or comes back.
func (d *draft) later() {
	if d.origin == nil && d.chance(0.6) && d.nearNodeEvent() {
		return
	}
	d.now += pick(d, d.between(0, 2*second), d.between(2*second, 6*second), d.between(5*second, 14*second))
}

func (d *draft) nearNodeEvent() bool {
	var moments []scenarios.Duration
	for _, step := range d.node {
		back := step.At + step.Down
		moments = append(moments,
			step.At-d.between(0, 5*second), d.between(step.At, back), back+d.between(0, 12*second))
	}
	if moments = slices.DeleteFunc(moments, func(t scenarios.Duration) bool { return t < d.now }); len(moments) > 0 {
		d.now = pick(d, moments...)
	}
	return len(moments) > 0
}

func (d *draft) do(step scenarios.Step) {
	step.At, step.When, step.Batch = d.now, d.origin, d.batch.Name
	d.steps = append(d.steps, step)
}

// live adds n things that happen to a pod that is not deleted yet.
func (d *draft) live(n int) {
	for range n {
		d.later()
		do := pick(d, scenarios.UpdateObjects, scenarios.DeleteObjects, scenarios.DeleteObjects,
			scenarios.RecreateObjects)
		if of, ok := d.anyObjects(do == scenarios.DeleteObjects); ok && d.chance(0.6) {
			d.do(scenarios.Step{Do: do, Of: of})
		} else if d.chance(0.85) {
			d.disturb(running)
		} else {
			d.do(scenarios.Step{Do: scenarios.TouchPods})
		}
	}
}

// end deletes the pod, at times twice, and may disturb its end.
func (d *draft) end() {
	if d.later(); d.chance(0.35) {
		d.disturb(stopping)
	}
	gentle, force := scenarios.Step{Do: scenarios.DeletePods}, scenarios.Step{Do: scenarios.DeletePods, Force: true}
	brief := scenarios.Step{Do: scenarios.DeletePods, Grace: new(d.seconds(1, 3))}
	evict := scenarios.Step{Do: scenarios.EvictPods}
	d.do(pick(d, gentle, gentle, gentle, gentle, gentle, force, force, force, brief, evict))
	if d.chance(0.1) {
		d.later()
		d.do(pick(d, force, brief))
	}
}

// mayClash reports whether a step might find an object missing that it must change, or present
// that it must create. That would end the whole pack, and late steps can change their order.
func (d *draft) mayClash() bool {
	for i, a := range d.steps {
		for j, b := range d.steps {
			if i != j && a.Of == b.Of && (a.Do == scenarios.CreateObjects || a.Do == scenarios.DeleteObjects) {
				return true
			}
		}
	}
	return false
}

// anyObjects names one of the kinds of object that the pod uses.
func (d *draft) anyObjects(claimsToo bool) (scenarios.ObjectKind, bool) {
	var kinds []scenarios.ObjectKind
	add := func(kind scenarios.ObjectKind, used bool) {
		if used {
			kinds = append(kinds, kind)
		}
	}
	add(scenarios.Secrets, d.batch.Secrets.Count > 0)
	add(scenarios.ConfigMaps, d.batch.ConfigMaps.Count > 0)
	add(scenarios.PullSecrets, d.batch.PullSecrets.Count > 0)
	add(scenarios.Claims, d.batch.PVCs.Count > 0 && claimsToo && d.chance(0.3))
	if len(kinds) == 0 {
		return "", false
	}
	return pick(d, kinds...), true
}

// A stage is a part of a pod's life.
type stage int

const (
	starting stage = iota
	running
	stopping
)

// A neighbour is a target of faults, with the calls that it gets about a pod at each stage.
type neighbour struct {
	target scenarios.Target
	used   bool
	// serial calls are made for one pod after another, so a slow one would hold up every case.
	serial bool
	calls  [stopping + 1]string
}

func (d *draft) neighbours() []neighbour {
	b := &d.batch
	probed := slices.ContainsFunc(slices.Collect(maps.Values(b.Programs)), func(p scenarios.Program) bool {
		return p.Probe != ""
	})
	always := func(calls string) [3]string { return [3]string{calls, calls, ""} }
	return []neighbour{
		{scenarios.TargetRuntime, true, false, [3]string{"RunPodSandbox CreateContainer", "", "StopPodSandbox"}},
		{scenarios.TargetRuntime, true, false, [3]string{"StartContainer", "", "StopContainer"}},
		{scenarios.TargetRuntime, true, true, [3]string{
			"ContainerStatus PodSandboxStatus", "", "ContainerStatus PodSandboxStatus RemoveContainer",
		}},
		{scenarios.TargetRuntime, probed, false, [3]string{"", "ExecSync", ""}},
		{scenarios.TargetCNI, true, false, [3]string{"ADD", "", "DEL"}},
		{scenarios.TargetRegistry, true, false, [3]string{"manifest", "", ""}},
		// The images share their first layer, which the runtime unpacks for one pull at a time.
		{scenarios.TargetRegistry, true, true, [3]string{"blob", "", ""}},
		{scenarios.TargetAPI, true, true, [3]string{"pods/status", "pods/status", "pods/status pods"}},
		{scenarios.TargetAPI, b.Secrets.Count > 0, true, always("secrets")},
		{scenarios.TargetAPI, b.ConfigMaps.Count > 0, true, always("configmaps")},
		{scenarios.TargetAPI, b.PVCs.Count > 0, true, always("persistentvolumeclaims persistentvolumes")},
		{scenarios.TargetCSI, b.UsesCSI(), false, [3]string{
			"NodeStageVolume NodePublishVolume", "NodePublishVolume", "NodeUnpublishVolume NodeUnstageVolume",
		}},
	}
}

// disturb makes one of the calls that the pod causes about now fail or be slow, for a while.
func (d *draft) disturb(at stage) {
	near := slices.DeleteFunc(d.neighbours(), func(n neighbour) bool { return !n.used || n.calls[at] == "" })
	// The rows at the end apply to few pods, and would be tried too seldom without a second lot.
	n := pick(d, append(near, near[len(near)-1])...)
	f := scenarios.Injection{Target: n.target, When: d.origin, At: max(0, d.now-5*tick)}
	f.Match.Batch, f.Match.Call = d.batch.Name, pick(d, strings.Fields(n.calls[at])...)
	if f.For = pick(d, d.seconds(2, 6), d.seconds(6, 25)); n.serial || d.chance(0.45) {
		f.Error = "injected failure"
	} else {
		f.Delay = pick(d, d.seconds(2, 12), d.seconds(15, 60))
	}
	switch n.target {
	case scenarios.TargetAPI:
		f.Match.Client, f.Match.Resource, f.Match.Call = "kubelet", f.Match.Call, ""
	case scenarios.TargetRegistry:
		d.pullImage()
	}
	d.faults = append(d.faults, f)
}
