package measure

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// The files in which a trial keeps a kubelet's profiles.
const (
	CPUProfile  = "cpu.pprof"
	HeapProfile = "heap.pprof"
)

// A CallTree is a function, as reached by the calls above it. The root has no name.
type CallTree struct {
	// Total includes what it calls, in seconds or bytes.
	Total float64
	// Calls are keyed by the functions' whole names.
	Calls map[string]*CallTree
}

// Add sums a CPU profile's seconds, or a heap profile's bytes in use, into the tree.
func (n *CallTree) Add(p *profile.Profile) {
	wanted := func(t *profile.ValueType) bool { return t.Type == "cpu" || t.Type == "inuse_space" }
	column := slices.IndexFunc(p.SampleType, wanted)
	if column < 0 {
		return
	}
	scale := 1.0
	if p.SampleType[column].Unit == "nanoseconds" {
		scale = 1e-9
	}
	for _, s := range p.Sample {
		at, value := n, scale*float64(s.Value[column])
		if value <= 0 {
			continue
		}
		at.Total += value
		for _, location := range slices.Backward(s.Location) {
			for _, line := range slices.Backward(location.Line) {
				if line.Function != nil {
					at = at.call(line.Function.Name)
					at.Total += value
				}
			}
		}
	}
}

func (n *CallTree) call(function string) *CallTree {
	// Older releases name a dependency by the folder into which it was copied.
	function = strings.TrimPrefix(function, "k8s.io/kubernetes/vendor/")
	if n.Calls == nil {
		n.Calls = map[string]*CallTree{}
	}
	if n.Calls[function] == nil {
		n.Calls[function] = &CallTree{}
	}
	return n.Calls[function]
}

// A FunctionCost is what is charged to one function.
type FunctionCost struct {
	Function string
	Value    float64
	// Caller is the function through which most of that came, if any.
	Caller string
}

// Costs charges each sample to the innermost function of Kubernetes on its stack, and lists
// the largest costs first. "The mount table is parsed" says more than "the runtime allocates".
// A stack with no such function is charged to its outermost function.
func (n *CallTree) Costs() []FunctionCost {
	byCaller := map[string]map[string]float64{}
	var walk func(name string, at *CallTree, owner, caller string)
	walk = func(name string, at *CallTree, owner, caller string) {
		switch {
		case owner == "":
			owner = name
		case strings.HasPrefix(name, "k8s.io/") && name != owner:
			owner, caller = name, owner
		}
		own := at.Total
		for callee, below := range at.Calls {
			own -= below.Total
			walk(callee, below, owner, caller)
		}
		// Rounding errors leave a tiny remainder where the true value is zero.
		if own > at.Total*1e-9 {
			if byCaller[owner] == nil {
				byCaller[owner] = map[string]float64{}
			}
			byCaller[owner][caller] += own
		}
	}
	walk("", n, "", "")

	var costs []FunctionCost
	for function, callers := range byCaller {
		c := FunctionCost{Function: function}
		for _, caller := range slices.Sorted(maps.Keys(callers)) {
			if c.Value += callers[caller]; callers[caller] > callers[c.Caller] {
				c.Caller = caller
			}
		}
		costs = append(costs, c)
	}
	slices.SortFunc(costs, func(a, b FunctionCost) int {
		return cmp.Or(cmp.Compare(b.Value, a.Value), cmp.Compare(a.Function, b.Function))
	})
	return costs
}

// ShortName drops the folders from a function's name, and any type arguments.
func ShortName(function string) string {
	if open, end := strings.IndexByte(function, '['), strings.LastIndexByte(function, ']'); 0 <= open && open < end {
		function = function[:open] + function[end+1:]
	}
	return function[strings.LastIndexByte(function, '/')+1:]
}
