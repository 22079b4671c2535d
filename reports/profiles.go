package reports

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/reports/render/escape"
)

// A profiled variant holds the sum of its kubelets' profiles.
type profiled struct {
	name      string
	cpu, heap measure.CallTree
	// trials counts those that have a CPU profile, and heaps those with one of the heap.
	trials, heaps int
	// covered is the seconds that the profiles span, of those for which the kubelets were watched.
	covered, watched float64
	// whole is set if all were profiled throughout. Otherwise they hold a few seconds of a stall.
	whole bool
}

// A kubeletProfile is one of a trial's files.
type kubeletProfile struct {
	node, file string
	*profile.Profile
}

// profiles reads a trial's. Under redaction they keep only public names.
func (v *view) profiles(t *trial) (all []kubeletProfile) {
	for i, node := range t.stored.Nodes {
		for _, file := range []string{measure.CPUProfile, measure.HeapProfile} {
			r, err := t.stored.Open(results.ProfileName(node.Name, file))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			var p *profile.Profile
			if err == nil {
				p, err = profile.Parse(r)
				err = errors.Join(err, r.Close())
			}
			if err != nil {
				t.unread = append(t.unread,
					v.redactor.Text("a profile could not be read, and is left out: "+err.Error()))
				continue
			}
			all = append(all, kubeletProfile{t.Nodes[i].Name, file, v.redactor.Profile(p)})
		}
	}
	return all
}

// sumProfiles returns the variants that have any.
func (v *view) sumProfiles() (all []*profiled) {
	for _, vr := range v.variants {
		sum := &profiled{name: vr.Name, whole: true}
		for _, t := range vr.valid {
			has := map[string]int{}
			for _, p := range v.profiles(t) {
				if has[p.file] = 1; p.file == measure.HeapProfile {
					sum.heap.Add(p.Profile)
					continue
				}
				sum.cpu.Add(p.Profile)
				sum.whole = sum.whole && t.Profiled
				sum.covered, sum.watched = sum.covered+time.Duration(p.DurationNanos).Seconds(), sum.watched+t.Seconds
			}
			sum.trials, sum.heaps = sum.trials+has[measure.CPUProfile], sum.heaps+has[measure.HeapProfile]
		}
		if sum.cpu.Total > 0 {
			all = append(all, sum)
		}
	}
	return all
}

// hotFunctions lists where each variant's kubelets spent their CPU, and what
// grew or shrank most against the first variant.
func (v *view) hotFunctions() blocks {
	all := v.profiled()
	if len(all) == 0 {
		return nil
	}
	// Many variants get fewer rows each.
	const rows, mostEach = 12, 5
	shown := min(max(1, rows/len(all)), mostEach)
	top := newTable("Variant", "Kubelet's CPU", "A trial", "Function")
	changes := newTable("Variant", "CPU against the first", "Function")
	var first map[string]float64
	for i, p := range all {
		costs, perTrial := p.cpu.Costs(), map[string]float64{}
		for rank, c := range costs {
			perTrial[c.Function] = c.Value / float64(p.trials)
			if rank < shown {
				top.Add(p.name, fmt.Sprintf("%.0f%%", 100*c.Value/p.cpu.Total),
					seconds(perTrial[c.Function]), calledFrom(c))
			}
		}
		// A sample of a stall covers only part of a trial, so it cannot be compared.
		if i == 0 && p.whole && p.name == v.variants[0].Name {
			first = perTrial
		} else if p.whole && first != nil {
			function, by := largestChange(first, perTrial)
			changes.Add(p.name, fmt.Sprintf("%+.2f s", by), measure.ShortName(function))
		}
	}
	return blocks{top, render.Footnote(coverage(all)), changes}
}

// closure matches what Go appends to the name of a function for one inside it.
var closure = regexp.MustCompile(`(\.(func|gowrap)?\d+)+$`)

// calledFrom names a function, and its caller without package or type.
func calledFrom(c measure.FunctionCost) string {
	if c.Caller == "" {
		return measure.ShortName(c.Function)
	}
	caller := closure.ReplaceAllString(measure.ShortName(c.Caller), "")
	return measure.ShortName(c.Function) + ", from " + caller[strings.LastIndexByte(caller, '.')+1:]
}

func largestChange(before, after map[string]float64) (function string, by float64) {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after))) {
		if change := after[name] - before[name]; math.Abs(change) > math.Abs(by) {
			function, by = name, change
		}
	}
	return function, by
}

func coverage(all []*profiled) string {
	const charged = "A function's time includes its calls to code outside Kubernetes. "
	least := 1.0
	for _, p := range all {
		if !p.whole {
			return charged + "These are samples of a few seconds of a stall; run with --profile for whole trials."
		}
		least = min(least, p.covered/p.watched)
	}
	// The pieces of a profile have gaps between them, and the last outlasts the trial.
	return charged + fmt.Sprintf("Each variant's profiles span at least %.0f%% as long as its trials.", 100*least)
}

// A frame is a box of the flame graph, with its value in a mean trial of each variant.
type frame struct {
	Name   string    `json:"n"`
	Values []float64 `json:"v"`
	Calls  []frame   `json:"c,omitempty"`
}

func (v *view) flameGraph() blocks {
	all := v.profiled()
	if len(all) == 0 {
		return nil
	}
	graph := func(root func(*profiled) (*measure.CallTree, int)) frame {
		roots := make([]*measure.CallTree, len(all))
		scales, floors := make([]float64, len(all)), make([]float64, len(all))
		for i, p := range all {
			node, trials := root(p)
			// A box of this share is about two pixels wide.
			const visible = 0.002
			roots[i], scales[i], floors[i] = node, 1/float64(max(trials, 1)), visible*node.Total
		}
		return newFrame("all", roots, scales, floors)
	}
	return widget("flame", "frames", struct {
		Variants   []string `json:"variants"`
		Comparable []bool   `json:"comparable"`
		CPU        frame    `json:"cpu"`
		Heap       frame    `json:"heap"`
	}{
		lists.Map(all, func(p *profiled) string { return escape.Terminal(p.name) }),
		lists.Map(all, func(p *profiled) bool { return p.whole }),
		graph(func(p *profiled) (*measure.CallTree, int) { return &p.cpu, p.trials }),
		graph(func(p *profiled) (*measure.CallTree, int) { return &p.heap, p.heaps }),
	})
}

// newFrame joins the variants' nodes for one function, of which some may be empty.
// It keeps the calls that pass the floor of any variant.
func newFrame(function string, nodes []*measure.CallTree, scales, floors []float64) frame {
	f := frame{Name: escape.Terminal(measure.ShortName(function)), Values: make([]float64, len(nodes))}
	visible := map[string]bool{}
	for i, n := range nodes {
		f.Values[i] = math.Round(n.Total*scales[i]*1000) / 1000
		for name, call := range n.Calls {
			if call.Total >= floors[i] {
				visible[name] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(visible)) {
		f.Calls = append(f.Calls, newFrame(name, lists.Map(nodes, func(n *measure.CallTree) *measure.CallTree {
			return cmp.Or(n.Calls[name], &measure.CallTree{})
		}), scales, floors))
	}
	return f
}

// hot returns the costliest functions, for programs.
func (p *profiled) hot() []results.HotSpot {
	const most = 20
	costs := p.cpu.Costs()
	return lists.Map(costs[:min(len(costs), most)], func(c measure.FunctionCost) results.HotSpot {
		return results.HotSpot{Function: c.Function, Share: rounded(c.Value / p.cpu.Total)}
	})
}
