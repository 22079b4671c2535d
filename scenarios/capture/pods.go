package capture

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/scenarios"
)

// A pod is one existing pod, or all the copies that a template will create.
type pod struct {
	traits
	copies    int
	namespace string
	// owner is the topmost controller, or the pod itself.
	owner objectKey
	uses  []use
	// ownClaims counts claims that are made for each copy.
	ownClaims int

	node    string
	created time.Time
	wait    time.Duration
}

// traits are what pods must have in common to be in one batch, besides their objects.
type traits struct {
	kind     scenarios.Kind
	schedule string
	hook     hook
	// shape is the JSON of a shape.
	shape string
	gates int
	token bool
	// csiClaims is set if a CSI driver provides any of its claims.
	csiClaims bool
	imageSize scenarios.Size
}

// An index finds workloads by their keys.
type index struct {
	// namespace is the one assumed for objects that name none.
	namespace string
	order     []objectKey
	byKey     map[objectKey]*workload
}

// index keeps the last of any object that was given twice.
func (in *Input) index() index {
	namespaces := sets.New[string]()
	for _, w := range in.workloads {
		namespaces.Insert(w.namespace)
	}
	for key := range in.payloads {
		namespaces.Insert(key.namespace)
	}
	x := index{namespace: metav1.NamespaceDefault, byKey: map[objectKey]*workload{}}
	// Charts often name the release's namespace on some objects only.
	if named := sets.List(namespaces.Delete("")); len(named) == 1 {
		x.namespace = named[0]
	}
	for _, w := range in.workloads {
		key := objectKey{w.kind, cmp.Or(w.namespace, x.namespace), w.name}
		if x.byKey[key] == nil {
			x.order = append(x.order, key)
		}
		x.byKey[key] = w
	}
	return x
}

// find looks up an object, which the input may have given with no namespace.
func find[V any](x index, objects map[objectKey]V, key objectKey) (V, bool) {
	found, ok := objects[key]
	if !ok && key.namespace == x.namespace {
		found, ok = objects[objectKey{key.kind, "", key.name}]
	}
	return found, ok
}

// lineage lists a workload and its controllers, upwards.
func (x index) lineage(key objectKey) []objectKey {
	keys := []objectKey{key}
	for w := x.byKey[key]; w != nil; w = x.byKey[key] {
		if batchKind(w.controller.kind) == scenarios.KindPod {
			break
		}
		if key = (objectKey{w.controller.kind, key.namespace, w.controller.name}); slices.Contains(keys, key) {
			break
		}
		keys = append(keys, key)
	}
	return keys
}

func batchKind(kind string) scenarios.Kind {
	switch kind {
	case "Deployment", "ReplicaSet", "ReplicationController", kindDaemonSet:
		return scenarios.KindDeployment
	case "StatefulSet", kindJob, kindCronJob:
		return scenarios.Kind(kind)
	default:
		return scenarios.KindPod
	}
}

// pods counts each pod once: as itself if it is in the input, and otherwise
// through the template of its topmost controller.
func (in *Input) pods(x index, n *notes) []*pod {
	current := x.currentPods(n)
	existing := map[objectKey]int{}
	for key := range current {
		lineage := x.lineage(key)
		top := lineage[len(lineage)-1]
		existing[top]++
		// The input may lack the ReplicaSet that links the pod to its Deployment, but the names match.
		if top.kind == "ReplicaSet" {
			existing[objectKey{"Deployment", top.namespace, templateHash.ReplaceAllString(top.name, "")}]++
		}
	}

	now := cmp.Or(in.Now, in.latest)
	var pods []*pod
	for _, key := range x.order {
		w, lineage := x.byKey[key], x.lineage(key)
		top := lineage[len(lineage)-1]
		isTemplate := w.kind != kindPod && !w.idle && existing[top] == 0 && (top == key || x.byKey[top] == nil)
		if existing[key] > 0 && !w.idle {
			n.count("pods that a controller wants but has not created", w.replicas-existing[key])
		}
		if !current[key] && !isTemplate || w.replicas < 1 {
			continue
		}
		owner := cmp.Or(x.byKey[top], w)
		if !owner.installed {
			n.count("Helm hooks that do not run on install or upgrade", 1)
			continue
		}
		p := &pod{
			traits: traits{kind: batchKind(top.kind), schedule: frequentSchedule(owner.schedule, n), hook: owner.hook},
			copies: w.replicas, namespace: key.namespace, owner: top,
		}
		s := w.spec
		if w.kind == kindPod && !w.created.IsZero() {
			p.created, p.wait = w.created, w.progress.wait(w.created, now, n)
		} else {
			a, _ := find(x, in.accounts, objectKey{kindAccount, key.namespace, s.account})
			s = s.admit(a)
		}
		if scale, ok := find(x, in.autoscaled, key); ok {
			n.add("autoscaling: a workload starts with its autoscaler's minReplicas, if that is more than its replicas")
			p.copies = min(max(p.copies, scale.least, 1), max(scale.most, 1))
		}
		if w.kind == kindDaemonSet {
			p.copies = max(1, len(in.nodes))
		}
		if top.kind == kindDaemonSet {
			n.add("a DaemonSet's placement of one pod on each node: it became a Deployment")
		}
		if owner.ordered && owner.replicas > 1 {
			n.add("the order of a StatefulSet's pods: here a pod does not wait for the one before")
		}
		in.fill(p, s, n)
		pods = append(pods, p)
	}
	return pods
}

var templateHash = regexp.MustCompile(`-[a-z0-9]+$`)

// currentPods leaves out the pods that a controller has replaced.
func (x index) currentPods(n *notes) map[objectKey]bool {
	current, lastRun := map[objectKey]bool{}, map[objectKey]*workload{}
	pods := slices.DeleteFunc(slices.Clone(x.order), func(key objectKey) bool { return key.kind != kindPod })
	for _, key := range pods {
		if lineage := x.lineage(key); len(lineage) == 3 && lineage[2].kind == kindCronJob {
			if job, last := x.byKey[lineage[1]], lastRun[lineage[2]]; last == nil || job.created.After(last.created) {
				lastRun[lineage[2]] = job
			}
		}
	}
	for _, key := range pods {
		lineage := x.lineage(key)
		last := lastRun[lineage[len(lineage)-1]]
		if len(lineage) > 1 && x.byKey[key].ended || len(lineage) == 3 && last != nil && last != x.byKey[lineage[1]] {
			n.count("controllers' pods that failed, are being deleted or belong to an earlier run", 1)
		} else {
			current[key] = true
		}
	}
	return current
}

var everyFewMinutes = regexp.MustCompile(`^\*(/[1-5])? \* \* \* \*$`)

// frequentSchedule drops a schedule that would make a trial wait for more than five minutes.
func frequentSchedule(schedule string, n *notes) string {
	if schedule == "" || everyFewMinutes.MatchString(schedule) {
		return schedule
	}
	n.add("a CronJob's schedule: it runs every minute here")
	return ""
}

// fill gives a pod what its spec says, and notes what is left out of it.
func (in *Input) fill(p *pod, s spec, n *notes) {
	p.shape, p.token, p.imageSize = s.shape, s.tokens > 0, in.imageSize(s.images)
	p.ownClaims, p.node, p.gates = s.ownClaims, s.node, s.gates
	p.uses = make([]use, len(s.references))
	for i, r := range s.references {
		p.uses[i] = use{object: objectKey{r.kind, p.namespace, r.name}, style: r.style}
		p.csiClaims = p.csiClaims || in.csiClaims[p.uses[i].object]
	}
	for _, note := range s.dropped {
		n.count(note, p.copies)
	}
	n.count("token volumes beyond one for a pod", (s.tokens-1)*p.copies)
	n.add("your programs: containers sleep, init containers end at once, and probes are exec probes that pass")
	if len(p.uses) > 0 {
		n.add("which container uses which secret, ConfigMap or claim: the first container uses all")
	}
	if p.gates > 0 {
		n.add("whatever opens the readiness gates: podstall opens them at once, unless you add an `operator`")
	}
	if s.fsGroup && p.csiClaims {
		n.add("the number of files whose group the kubelet must change for an fsGroup: set pvcs.files")
	}
}
