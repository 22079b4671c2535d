package evidence

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/podstall/podstall/harness/results"
)

const (
	cpuProfileSeconds = 3
	// minProfileSamples keeps a nearly idle kubelet's noise out of the evidence.
	minProfileSamples = 30
	hotSpots          = 3
)

// profile returns a kubelet's profile, or nil.
func (r *reader) profile(ctx context.Context, node, name, param string, value int) (data []byte) {
	request := r.proxy(node, "debug/pprof/"+name).Param(param, strconv.Itoa(value))
	if !r.get(ctx, "kubelet profiles", request, func(body io.Reader) (err error) {
		data, err = io.ReadAll(body)
		return err
	}) {
		return nil
	}
	return data
}

// goroutines returns the stacks, grouped and without their arguments.
func (r *reader) goroutines(ctx context.Context, node string) []byte {
	return r.profile(ctx, node, "goroutine", "debug", 1)
}

// queued counts the goroutines that wait in a client's rate limiter.
func queued(stacks []byte) (n int) {
	for group := range bytes.SplitSeq(stacks, []byte("\n\n")) {
		if !bytes.Contains(group, []byte("rest.(*Request).tryThrottle")) {
			continue
		}
		// A group begins "590 @ 0x43a0c5 ...", the first one below a title.
		head, _, _ := bytes.Cut(group, []byte(" @ "))
		if count, err := strconv.Atoi(string(head[bytes.LastIndexByte(head, '\n')+1:])); err == nil {
			n += count
		}
	}
	return n
}

// hot charges each sample to the innermost function of Kubernetes on its stack:
// "the runtime allocates" says little, "the mount table is parsed" a lot.
func hot(data []byte) ([]results.HotSpot, error) {
	p, err := profile.ParseData(data)
	if err != nil || len(p.SampleType) == 0 {
		return nil, err
	}
	var total int64
	counts := map[string]int64{}
	for _, s := range p.Sample {
		total += s.Value[0]
		counts[owner(s)] += s.Value[0]
	}
	if total < minProfileSamples {
		return nil, nil
	}
	names := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var spots []results.HotSpot
	for _, name := range names[:min(len(names), hotSpots)] {
		spots = append(spots, results.HotSpot{Function: name, Share: float64(counts[name]) / float64(total)})
	}
	return spots, nil
}

func owner(s *profile.Sample) (name string) {
	for _, location := range s.Location {
		for _, line := range location.Line {
			if line.Function == nil {
				continue
			}
			if name = line.Function.Name; strings.HasPrefix(name, "k8s.io/") {
				return name[strings.LastIndexByte(name, '/')+1:]
			}
		}
	}
	return name
}
