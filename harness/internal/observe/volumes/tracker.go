// Package volumes measures when the changes that steps make reach the pods. It reads the pods'
// volumes on the node, so it does not depend on what the kubelet reports.
package volumes

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/retry"
	"github.com/podstall/podstall/harness/results"
)

const (
	// shortestRest is well under the time from a mount to its container's start,
	// so that a volume's first content is seen before a sync can replace it.
	shortestRest = 40 * time.Millisecond
	// restFactor limits the reading of many thousands of files to 10% of a core. The times
	// stay precise if the files have a modification time.
	restFactor = 9
	// precision is how closely a delivery must be known to be given as one time.
	precision = 100 * time.Millisecond
)

// A Tracker is safe for concurrent use.
type Tracker struct {
	// Republished, set before use, says that inline CSI volumes are refreshed.
	Republished bool

	pods func() []observe.Live
	// nodes holds the file system of each node that can be read.
	nodes map[string]fs.FS

	mu      sync.Mutex
	changes []*change
	history map[results.Object][]*change
	readers map[types.UID]*reader
	// users lists the pods that have each object.
	users   map[results.Object][]*reader
	awaited []*delivery
}

type change struct {
	results.Change
	at         time.Time
	deliveries []*delivery
}

// A reader is a pod and its uses of objects.
type reader struct {
	observe.Live
	uses map[results.Object]use
	// left is when it was found to have ended.
	left time.Time
	// unread holds the objects that were changed before the pod was created, and whose
	// first content in the pod's volume has not been read yet.
	unread []results.Object
	reads  results.Reads
	// unreadable is set if such an object is in no volume, or was missing from its volume.
	unreadable bool
}

type delivery struct {
	change *change
	to     *reader
	never  results.Never
	// lacking is the last time that the volume was seen without the change.
	lacking, arrived time.Time
}

// NewTracker returns a tracker for pods whose specs are kept.
func NewTracker(pods func() []observe.Live, nodes map[string]fs.FS) *Tracker {
	return &Tracker{
		pods: pods, nodes: nodes, readers: map[types.UID]*reader{},
		history: map[results.Object][]*change{}, users: map[results.Object][]*reader{},
	}
}

// Wrote records that the API server accepted a write at that time.
func (t *Tracker) Wrote(write results.Change, at time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := &change{Change: write, at: at}
	t.changes, t.history[c.Object] = append(t.changes, c), append(t.history[c.Object], c)
	for _, r := range t.users[c.Object] {
		if c.Revision == nil || !r.Started || !r.left.IsZero() || t.nodes[r.Node] == nil {
			continue
		}
		d := &delivery{change: c, to: r, never: r.uses[c.Object].never, lacking: at}
		if d.never == results.NeverCSI && t.Republished {
			d.never = ""
		} else if c.Immutable {
			d.never = results.NeverImmutable
		}
		if c.deliveries = append(c.deliveries, d); d.never == "" {
			t.awaited = append(t.awaited, d)
		}
	}
}

// Follow reads the volumes until ctx ends.
func (t *Tracker) Follow(ctx context.Context) {
	for rest := shortestRest; retry.Sleep(ctx, rest) == nil; {
		begun := time.Now()
		t.Look()
		rest = max(shortestRest, restFactor*time.Since(begun))
	}
}

// AwaitDeliveries returns once every change has reached each pod that it can.
func (t *Tracker) AwaitDeliveries(ctx context.Context) error {
	return wait.PollUntilContextCancel(ctx, shortestRest, true, func(context.Context) (bool, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		return len(t.awaited) == 0, nil
	})
}

// Look reads the current state of the pods and their volumes.
func (t *Tracker) Look() {
	t.mu.Lock()
	defer t.mu.Unlock()
	live := map[types.UID]bool{}
	for _, pod := range t.pods() {
		live[pod.UID] = true
		r := t.readerOf(pod)
		r.unread = slices.DeleteFunc(r.unread, func(o results.Object) bool { return t.readFirst(r, o) })
	}
	for uid, r := range t.readers {
		if !live[uid] && r.left.IsZero() {
			r.left = time.Now()
		}
	}
	t.awaited = slices.DeleteFunc(t.awaited, func(d *delivery) bool { return t.deliver(d) || !d.to.left.IsZero() })
}

func (t *Tracker) readerOf(pod observe.Live) *reader {
	if r, known := t.readers[pod.UID]; known {
		r.Live = pod
		return r
	}
	r := &reader{Live: pod, uses: usesOf(pod)}
	for object, u := range r.uses {
		t.users[object] = append(t.users[object], r)
		switch {
		case len(t.before(object, pod.Created)) == 0:
		case u.file == "":
			r.unreadable = true
		default:
			r.unread = append(r.unread, object)
		}
	}
	t.readers[pod.UID] = r
	return r
}

// before returns the changes to an object that were made before a moment.
func (t *Tracker) before(o results.Object, moment time.Time) []*change {
	history := t.history[o]
	if i := slices.IndexFunc(history, func(c *change) bool { return !c.at.Before(moment) }); i >= 0 {
		return history[:i]
	}
	return history
}

// read fails until the kubelet has set the volume up.
func (t *Tracker) read(r *reader, o results.Object) (revision int, ok bool) {
	if t.nodes[r.Node] == nil {
		return 0, false
	}
	content, err := fs.ReadFile(t.nodes[r.Node], r.uses[o].file)
	return revisionOf(content), err == nil
}

// readFirst reports whether the volume has shown its first content.
func (t *Tracker) readFirst(r *reader, o results.Object) bool {
	got, ok := t.read(r, o)
	if !ok {
		// The pod began without the file, as with an optional object, so it has no first content.
		r.unreadable = r.unreadable || r.Started
		return r.Started
	}
	r.reads.Checked++
	earlier := t.before(o, r.Created)
	// What replaced the content is the change after the one that wrote it.
	wrote := slices.IndexFunc(t.history[o], func(c *change) bool { return c.Revision != nil && *c.Revision == got })
	if next := wrote + 1; next < len(earlier) && (wrote >= 0 || got == 0) {
		last := earlier[len(earlier)-1]
		r.reads.Stale = append(r.reads.Stale, results.StaleRead{
			Object: o, Read: got, Held: *cmp.Or(last.Revision, new(results.Deleted)),
			Replaced: earlier[next].At, Immutable: last.Immutable,
		})
	}
	return true
}

// deliver reports whether the volume shows the change, or a later one.
func (t *Tracker) deliver(d *delivery) bool {
	asked := time.Now()
	got, ok := t.read(d.to, d.change.Object)
	if !ok {
		return false
	} else if got < *d.change.Revision {
		d.lacking = asked
		return false
	}
	d.arrived = time.Now()
	// The modification time is more precise than the polling. The polls still bound it, in case the clock was set.
	if info, err := fs.Stat(t.nodes[d.to.Node], d.to.uses[d.change.Object].file); err == nil {
		d.arrived = d.arrived.Add(-min(max(d.arrived.Sub(info.ModTime()), 0), d.arrived.Sub(d.lacking)))
		d.lacking = d.arrived
	}
	return true
}

// Record adds the changes, and what each pod read, to a trial that ended at end.
func (t *Tracker) Record(trial *results.Trial, end time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, c := range t.changes {
		stored := c.Change
		for _, d := range c.deliveries {
			stored.Deliveries = append(stored.Deliveries, d.result(end))
		}
		trial.Changes = append(trial.Changes, stored)
	}
	for i := range trial.Pods {
		pod := &trial.Pods[i]
		r := t.readers[types.UID(pod.UID)]
		if r == nil || pod.Started == nil || t.nodes[pod.Node] == nil {
			continue
		}
		// A count that leaves an object out could hide a stale read.
		if complete := len(r.unread) == 0 && !r.unreadable; complete || len(r.reads.Stale) > 0 {
			pod.Reads = &results.Reads{Checked: r.reads.Checked, Stale: slices.Clone(r.reads.Stale), More: !complete}
		}
	}
}

func (d *delivery) result(end time.Time) results.Delivery {
	stored := results.Delivery{Pod: d.to.Name, PodUID: string(d.to.UID), Batch: d.to.Batch, Never: d.never}
	if d.never != "" {
		return stored
	}
	if !d.arrived.IsZero() && !d.arrived.After(end) {
		end, stored.After = d.arrived, new(d.arrived.Sub(d.change.at).Seconds())
		if d.arrived.Sub(d.lacking) > precision {
			stored.Earliest = new(d.lacking.Sub(d.change.at).Seconds())
		}
	} else if left := d.to.left; !left.IsZero() && left.Before(end) {
		end, stored.Gone = left, true
	}
	stored.ObservedFor = max(0, end.Sub(d.change.at).Seconds())
	return stored
}

const (
	// Key is the first key of each generated object.
	Key         = "data"
	stampFormat = "revision %d\n"
)

// Stamp writes a revision over the start of a payload, which keeps its size if
// there is room. Revision 0 is the payload itself.
func Stamp(payload string, revision int) string {
	if revision == 0 {
		return payload
	}
	stamp := fmt.Sprintf(stampFormat, revision)
	return stamp + payload[min(len(stamp), len(payload)):]
}

func revisionOf(content []byte) (revision int) {
	// Without a stamp it is revision 0.
	_, _ = fmt.Fscanf(bytes.NewReader(content), stampFormat, &revision)
	return revision
}
