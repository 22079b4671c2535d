package volumes

import (
	"io/fs"
	"math"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios/manifests"
)

const file = "var/lib/kubelet/pods/uid/volumes/kubernetes.io~secret/v/data"

// A rig is a node with room for one pod, which mounts one secret.
type rig struct {
	*Tracker
	files fstest.MapFS
	live  []observe.Live
	start time.Time
}

func newRig(show func(fstest.MapFS) fs.FS) *rig {
	r := &rig{files: fstest.MapFS{}, start: time.Now()}
	r.Tracker = NewTracker(func() []observe.Live { return r.live }, map[string]fs.FS{"node": show(r.files)})
	return r
}

func whole(files fstest.MapFS) fs.FS { return files }

// ageless shows what files hold, and nothing else of them.
type ageless struct{ files fstest.MapFS }

func (ageless) Open(string) (fs.File, error)           { return nil, fs.ErrInvalid }
func (a ageless) ReadFile(name string) ([]byte, error) { return a.files.ReadFile(name) }

func (r *rig) startPod(revision int) {
	r.live = []observe.Live{{Ref: observe.Ref{UID: "uid"}, Node: "node", Created: time.Now(), Started: true, Spec: &corev1.PodSpec{
		Containers: []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "v"}}}},
		Volumes:    []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: "s"}}}},
	}}}
	r.mount(revision)
	r.Look()
}

func (r *rig) mount(revision int) {
	r.files[file] = &fstest.MapFile{Data: []byte(Stamp("payload", revision)), ModTime: time.Now()}
}

// write takes a second. A nil revision deletes the secret.
func (r *rig) write(revision *int) {
	secret := results.Object{Kind: manifests.Secret, Name: "s"}
	r.Wrote(results.Change{Object: secret, At: time.Since(r.start).Seconds(), Revision: revision}, time.Now())
	time.Sleep(time.Second)
}

func (r *rig) end() results.Trial {
	r.Look()
	trial := results.Trial{Pods: []results.Pod{{UID: "uid", Node: "node", Started: new(1.0)}}}
	r.Record(&trial, time.Now())
	return trial
}

func TestAPodThatStartsWithoutAFileHasNoReads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(func(fstest.MapFS) fs.FS { return fstest.MapFS{} })
		r.write(new(1))
		r.startPod(1)
		r.nodes["node"] = r.files
		if reads := r.end().Pods[0].Reads; reads != nil {
			t.Errorf("a file that came after the start counts as read: %+v", reads)
		}
	})
}

func TestDeliveries(t *testing.T) {
	for name, test := range map[string]struct {
		show func(fstest.MapFS) fs.FS
		want []results.Delivery
	}{
		"the file tells its age": {whole, []results.Delivery{{After: new(3.0), ObservedFor: 3}, {After: new(2.0), ObservedFor: 2}}},
		"only the looks tell": {func(files fstest.MapFS) fs.FS { return ageless{files} }, []results.Delivery{
			{Earliest: new(2.0), After: new(4.0), ObservedFor: 4}, {Earliest: new(1.0), After: new(3.0), ObservedFor: 3},
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(test.show)
			r.startPod(0)
			r.write(new(1))
			r.write(new(2))
			r.Look()
			// The kubelet skips the first revision, and the pod goes before the third comes.
			time.Sleep(time.Second)
			r.mount(2)
			r.write(new(3))
			r.live = nil
			r.Look()
			time.Sleep(time.Second)
			var got []results.Delivery
			for _, change := range r.end().Changes {
				got = append(got, change.Deliveries...)
			}
			want := append(test.want, results.Delivery{ObservedFor: 1, Gone: true})
			for i := range want {
				want[i].PodUID = "uid"
			}
			if diff := cmp.Diff(want, got); diff != "" || len(r.awaited) > 0 {
				t.Errorf("%s: %d still awaited; (-want +got):\n%s", name, len(r.awaited), diff)
			}
		})
	}
}

func TestStaleReads(t *testing.T) {
	for name, test := range map[string]struct {
		writes []*int
		given  int
		want   []results.StaleRead
	}{
		"the newest":              {[]*int{new(1), new(2)}, 2, nil},
		"newer than its creation": {[]*int{new(1)}, 2, nil},
		"an older one":            {[]*int{new(1), new(2)}, 1, []results.StaleRead{{Read: 1, Held: 2, Replaced: 1}}},
		"from before a recreate":  {[]*int{nil, new(1)}, 0, []results.StaleRead{{Read: 0, Held: 1, Replaced: 0}}},
		"one that was deleted":    {[]*int{new(1), nil}, 1, []results.StaleRead{{Read: 1, Held: results.Deleted, Replaced: 1}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(whole)
			for _, revision := range test.writes {
				r.write(revision)
			}
			r.startPod(test.given)
			// A later sync does not undo what the pod started with.
			r.mount(9)
			for i := range test.want {
				test.want[i].Object = results.Object{Kind: manifests.Secret, Name: "s"}
			}
			if diff := cmp.Diff(&results.Reads{Checked: 1, Stale: test.want}, r.end().Pods[0].Reads); diff != "" {
				t.Errorf("%s (-want +got):\n%s", name, diff)
			}
		})
	}
}

func TestAVariableIsNoCleanRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(whole)
		r.write(new(1))
		from := corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "s"}}}
		spec := corev1.PodSpec{Containers: []corev1.Container{{EnvFrom: []corev1.EnvFromSource{from}}}}
		r.live = []observe.Live{{Ref: observe.Ref{UID: "uid"}, Node: "node", Created: time.Now(), Started: true, Spec: &spec}}
		if reads := r.end().Pods[0].Reads; reads != nil {
			t.Errorf("got %+v, want nothing measured", reads)
		}
	})
}

func TestAStampIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payload, revision := rapid.StringMatching(`(a-0-secret-1 ){0,9}`).Draw(t, "payload"), rapid.IntRange(0, math.MaxInt32).Draw(t, "revision")
		stamped := Stamp(payload, revision)
		if got := revisionOf([]byte(stamped)); got != revision || len(payload) > 20 && len(stamped) != len(payload) {
			t.Errorf("%q reads as revision %d", stamped, got)
		}
	})
}
