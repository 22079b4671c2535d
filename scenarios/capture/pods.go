package capture

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podstall/podstall/scenarios"
)

// A pod is one that exists, or all those that a template will make.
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
	kind       scenarios.Kind
	schedule   string
	hook       hook
	containers int
	gates      int
}

// An index finds workloads by their keys.
type index struct {
	// namespace is where objects without one are taken to go.
	namespace string
	order     []objectKey
	byKey     map[objectKey]*workload
}

// index keeps the last of any object that was given twice.
func (in *Input) index() index {
	namespaces := map[string]bool{}
	for _, w := range in.workloads {
		namespaces[w.meta.Namespace] = true
	}
	for key := range in.payloads {
		namespaces[key.namespace] = true
	}
	delete(namespaces, "")
	x := index{namespace: metav1.NamespaceDefault, byKey: map[objectKey]*workload{}}
	// Charts often name the release's namespace on some objects only.
	if len(namespaces) == 1 {
		for only := range namespaces {
			x.namespace = only
		}
	}
	for i, w := range in.workloads {
		key := objectKey{w.kind, cmp.Or(w.meta.Namespace, x.namespace), w.meta.Name}
		if x.byKey[key] == nil {
			x.order = append(x.order, key)
		}
		x.byKey[key] = &in.workloads[i]
	}
	return x
}

// lineage lists a workload and its controllers, upwards.
func (x index) lineage(key objectKey) []objectKey {
	keys := []objectKey{key}
	for w := x.byKey[key]; w != nil; w = x.byKey[key] {
		owner := metav1.GetControllerOf(&w.meta)
		if owner == nil && len(w.meta.OwnerReferences) > 0 {
			owner = &w.meta.OwnerReferences[0]
		}
		if owner == nil || batchKind(owner.Kind) == scenarios.KindPod {
			break
		}
		if key = (objectKey{owner.Kind, key.namespace, owner.Name}); slices.Contains(keys, key) {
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
func (in *Input) pods(n *notes) []*pod {
	x := in.index()
	current := x.currentPods(n)
	existing := map[objectKey]int{}
	for key := range current {
		lineage := x.lineage(key)
		top := lineage[len(lineage)-1]
		existing[top]++
		// Its ReplicaSet may be missing from the input, but is named after it.
		if top.kind == "ReplicaSet" {
			existing[objectKey{"Deployment", top.namespace, templateHash.ReplaceAllString(top.name, "")}]++
		}
	}

	now := cmp.Or(in.Now, in.latestTime())
	var pods []*pod
	for _, key := range x.order {
		w, lineage := x.byKey[key], x.lineage(key)
		top := lineage[len(lineage)-1]
		isTemplate := w.kind != kindPod && !w.idle && existing[top] == 0 && (top == key || x.byKey[top] == nil)
		if existing[key] > 0 && !w.idle {
			n.count("pods that a controller wants but has not created", max(0, w.replicas-existing[key]))
		}
		if !current[key] && !isTemplate || w.replicas < 1 {
			continue
		}
		owner := cmp.Or(x.byKey[top], w)
		hook, installed := hookOf(owner.meta)
		if !installed {
			n.count("Helm hooks that do not run on install or upgrade", 1)
			continue
		}
		p := &pod{
			traits: traits{
				kind: batchKind(top.kind), schedule: frequentSchedule(owner.schedule, n), hook: hook,
				containers: max(1, len(w.spec.Containers)), gates: len(w.spec.ReadinessGates),
			},
			copies: w.replicas, namespace: key.namespace, owner: top, ownClaims: w.claims, node: w.spec.NodeName,
		}
		if w.kind == kindPod && !w.meta.CreationTimestamp.IsZero() {
			p.created, p.wait = w.meta.CreationTimestamp.Time, waitOf(w, now, n)
		}
		if w.kind == kindDaemonSet {
			p.copies = max(1, len(in.nodes))
		}
		if top.kind == kindDaemonSet {
			n.add("a DaemonSet's tie to the nodes: it became a Deployment")
		}
		if owner.ordered && owner.replicas > 1 {
			n.add("the order of a StatefulSet's pods: each no longer waits for the one before")
		}
		p.addUses(&w.spec, n)
		noteContainers(&w.spec, p.copies, n)
		pods = append(pods, p)
	}
	return pods
}

var templateHash = regexp.MustCompile(`-[a-z0-9]+$`)

// currentPods leaves out the pods that a controller has replaced.
func (x index) currentPods(n *notes) map[objectKey]bool {
	current := map[objectKey]bool{}
	lastRun := map[objectKey]*workload{}
	for _, key := range x.order {
		if lineage := x.lineage(key); key.kind == kindPod && len(lineage) == 3 && lineage[2].kind == kindCronJob {
			job, last := x.byKey[lineage[1]], lastRun[lineage[2]]
			if last == nil || job.meta.CreationTimestamp.After(last.meta.CreationTimestamp.Time) {
				lastRun[lineage[2]] = job
			}
		}
	}
	for _, key := range x.order {
		if key.kind != kindPod {
			continue
		}
		w, lineage := x.byKey[key], x.lineage(key)
		ended := w.meta.DeletionTimestamp != nil || w.status.Phase == corev1.PodFailed
		earlierRun := len(lineage) == 3 && lineage[2].kind == kindCronJob && lastRun[lineage[2]] != x.byKey[lineage[1]]
		if len(lineage) > 1 && ended || earlierRun {
			n.count("controllers' pods that failed, are being deleted or belong to an earlier run", 1)
			continue
		}
		current[key] = true
	}
	return current
}

var everyFewMinutes = regexp.MustCompile(`^\*(/[1-5])? \* \* \* \*$`)

// frequentSchedule keeps a trial from waiting until three in the morning.
func frequentSchedule(schedule string, n *notes) string {
	if schedule == "" || everyFewMinutes.MatchString(schedule) {
		return schedule
	}
	n.add("a CronJob's schedule: it runs every minute here")
	return ""
}

func noteContainers(spec *corev1.PodSpec, copies int, n *notes) {
	n.add("images, commands, probes, resources and scheduling rules: every container only sleeps")
	n.count("init containers", len(spec.InitContainers)*copies)
	if len(spec.ReadinessGates) > 0 {
		n.add("whatever opens the readiness gates: podstall opens them at once, unless you add an `operator`")
	}
}
