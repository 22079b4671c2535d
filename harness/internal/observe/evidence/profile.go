package evidence

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"time"

	"github.com/google/pprof/profile"

	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
)

const (
	stallProfileSeconds = 3
	// pieceSeconds is much longer than the gap between two pieces, and short enough to wait for at the end.
	pieceSeconds = 5
	// leastProfiled is the least CPU time in a useful profile. That of a nearly idle kubelet is noise.
	leastProfiled = 300 * time.Millisecond
	hotSpots      = 3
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

// readQueue records how many of a kubelet's goroutines wait in its rate limiter.
// It returns the stacks, grouped and without their arguments, or nil.
func (r *Recorder) readQueue(ctx context.Context, node string) []byte {
	stacks := r.profile(ctx, node, "goroutine", "debug", 1)
	if stacks != nil {
		r.update(node, func(k *results.Kubelet) { k.Queued = append(k.Queued, r.reading(queued(stacks))) })
	}
	return stacks
}

// queued counts the goroutines that wait in a client's rate limiter.
func queued(stacks []byte) (n int) {
	for group := range bytes.SplitSeq(stacks, []byte("\n\n")) {
		if !bytes.Contains(group, []byte("rest.(*Request).tryThrottle")) {
			continue
		}
		// A group begins "590 @ 0x43a0c5 ...", and the first group has a title line above that.
		head, _, _ := bytes.Cut(group, []byte(" @ "))
		if count, err := strconv.Atoi(string(head[bytes.LastIndexByte(head, '\n')+1:])); err == nil {
			n += count
		}
	}
	return n
}

// hot names the functions that took most of a CPU profile.
func hot(p *profile.Profile) (spots []results.HotSpot) {
	var tree measure.CallTree
	if tree.Add(p); tree.Total < leastProfiled.Seconds() {
		return nil
	}
	costs := tree.Costs()
	for _, c := range costs[:min(len(costs), hotSpots)] {
		spots = append(spots, results.HotSpot{Function: measure.ShortName(c.Function), Share: c.Value / tree.Total})
	}
	return spots
}

// profileThroughout profiles a kubelet until ctx ends. A kubelet returns nothing for a profile
// that is cancelled, so this asks for one piece after another, and lets the last piece finish.
func (r *Recorder) profileThroughout(ctx context.Context, node string) {
	for ctx.Err() == nil {
		if !r.profileCPU(context.WithoutCancel(ctx), node, pieceSeconds) {
			// A step may have stopped the kubelet.
			_ = retry.Sleep(ctx, shortestRest)
		}
	}
}

func (r *Recorder) profileCPU(ctx context.Context, node string, seconds int) bool {
	piece := r.profile(ctx, node, "profile", "seconds", seconds)
	if piece != nil {
		r.guard.Lock()
		defer r.guard.Unlock()
		r.cpuPieces[node] = append(r.cpuPieces[node], piece)
	}
	return piece != nil
}

// storeProfiles does the parsing and writing that was put off while pods were timed.
func (r *Recorder) storeProfiles(ctx context.Context, e *results.Evidence) (err error) {
	r.profiling.Wait()
	for i := range e.Kubelets {
		k := &e.Kubelets[i]
		if r.trial.Profile {
			if heap := r.profile(ctx, k.Node, "heap", "gc", 1); heap != nil {
				r.profiles[results.ProfileName(k.Node, measure.HeapProfile)] = heap
			}
		}
		if len(r.cpuPieces[k.Node]) == 0 {
			continue
		}
		var whole bytes.Buffer
		cpu, bad := join(r.cpuPieces[k.Node])
		if bad == nil {
			bad = cpu.Write(&whole)
		}
		if r.check("kubelet profiles", bad) {
			k.Hot, r.profiles[results.ProfileName(k.Node, measure.CPUProfile)] = hot(cpu), whole.Bytes()
		}
	}
	for name, data := range r.profiles {
		err = errors.Join(err, r.trial.Files.Copy(name, bytes.NewReader(data)))
	}
	return err
}

func join(pieces [][]byte) (_ *profile.Profile, err error) {
	parsed := make([]*profile.Profile, len(pieces))
	for i, piece := range pieces {
		if parsed[i], err = profile.ParseData(piece); err != nil {
			return nil, err
		}
	}
	return profile.Merge(parsed)
}
