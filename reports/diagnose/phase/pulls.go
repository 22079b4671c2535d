package phase

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/podstall/podstall/reports/diagnose/read"
)

const (
	// pullToCreate is the most that a kubelet takes from a pull to its container.
	// The log does not say whose a pull is, so where no event does, this ties the two.
	pullToCreate = 2
	// handOver is the most that it takes from one pull to the next in its queue.
	handOver = 0.5
)

// pulls are one node's, in the order of their ends. Those without one come last.
type pulls []read.Pull

func newPulls(logged []*read.Pull) (all pulls) {
	for _, p := range logged {
		all = append(all, read.Pull{Image: p.Image, From: p.From, To: cmp.Or(p.To, math.Inf(1)), Failed: p.Failed})
	}
	slices.SortStableFunc(all, func(a, b read.Pull) int { return cmp.Compare(a.To, b.To) })
	return all
}

func (all pulls) ending(from, to float64) pulls {
	after := func(at float64) int { return sort.Search(len(all), func(i int) bool { return all[i].To > at }) }
	return all[after(from):after(max(from, to))]
}

// containersOf returns a pod's containers in the order of their starts. One that
// still waits for its image is among them, and is never asked for.
func (s *start) containersOf(all pulls) (containers []container) {
	free := s.calls.Made
	for _, c := range s.calls.Containers {
		awaited := s.pullBetween(all, free, c.Asked)
		containers = append(containers, container{c.Asked - s.origin, s.since(c.Started), awaited})
		free = cmp.Or(c.Started, c.Asked)
	}
	if never := math.Inf(1); s.Started == nil && s.events.lastWord == Pull && free != 0 {
		waiting := s.pullBetween(all, free, never)
		if waiting == nil && len(all) > 0 && all[len(all)-1].To == never {
			waiting = &pull{wanted: free - s.origin, began: never, over: never}
		}
		if waiting != nil {
			containers = append(containers, container{asked: never, pull: waiting})
		}
	}
	return containers
}

// pullBetween returns the pull that a container waited for, from its first try.
func (s *start) pullBetween(all pulls, free, asked float64) *pull {
	candidates := all.ending(free, asked)
	for _, last := range slices.Backward(candidates) {
		wanted, ours := s.wanted(last.Image)
		if s.events.pulling == nil {
			wanted, ours = last.From, asked-last.To <= pullToCreate
		}
		if !ours || last.From < free || last.Failed && !math.IsInf(asked, 1) {
			continue
		}
		began := last.From
		for _, try := range candidates {
			if try.Failed && try.Image == last.Image && try.From >= free {
				began = min(began, try.From)
			}
		}
		if len(all.ending(max(free, began-handOver), began)) == 0 {
			// It waited for no other, so all since the kubelet asked is its own time.
			began = min(began, max(wanted, free))
		} else if s.events.pulling == nil {
			wanted = free
		}
		if math.IsInf(asked, 1) {
			last.To = asked
		}
		return &pull{wanted: min(wanted, began) - s.origin, began: began - s.origin, over: last.To - s.origin}
	}
	return nil
}

// wanted returns about when the kubelet asked for an image, whose tag it may have left out.
func (s *start) wanted(image string) (at float64, ok bool) {
	if at, ok = s.events.pulling[image]; !ok {
		at, ok = s.events.pulling[strings.TrimSuffix(image, ":latest")]
	}
	return at + eventStep/2.0, ok
}
