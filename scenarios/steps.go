package scenarios

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Step is a timed action during a trial.
type Step struct {
	// At is the time from the trial's start, or from AfterReady or When.
	At Duration `json:"at,omitempty" class:"plain"`
	// AfterReady names a batch whose pods must be ready first.
	AfterReady string `json:"afterReady,omitempty" class:"batch"`
	// When names an event that must come first.
	When *Event `json:"when,omitempty"`
	// Do is the action, which decides the other fields that the step takes.
	Do Action `json:"do" class:"plain"`
	// Batch holds the pods or objects to act on.
	Batch string `json:"batch,omitempty" class:"batch"`
	// Pods picks pods of the batch by their numbers, from 0. The default is all.
	Pods []int `json:"pods,omitempty" class:"plain"`
	// Of is the kind of the objects to act on.
	Of ObjectKind `json:"of,omitempty" class:"plain"`
	// Objects picks among each pod's objects of that kind by their numbers, from 0. The default is all.
	Objects []int `json:"objects,omitempty" class:"plain"`
	// Force removes pods from the API at once, without waiting for their kubelet.
	Force bool `json:"force,omitempty" class:"plain"`
	// Grace replaces the pods' own grace period.
	Grace *Duration `json:"grace,omitempty" class:"plain"`
	// Node is the node to act on. The default is all.
	Node string `json:"node,omitempty" class:"node"`
	// Labels are set on the node. A null removes one.
	Labels map[string]*string `json:"labels,omitempty" class:"nodeLabels"`
	// Server is the API server that restarts, counted from 1. The default is all.
	Server int `json:"server,omitempty" class:"plain,positive"`
	// Down keeps the component stopped for this long.
	Down Duration `json:"down,omitempty" class:"plain"`
	// Kill ends the component with SIGKILL, in place of a graceful stop.
	Kill bool `json:"kill,omitempty" class:"plain"`
	// Times is how often the step is carried out; 0 is once.
	Times int `json:"times,omitempty" class:"plain,positive"`
	// Every is the time between two repeats of the step.
	Every Duration `json:"every,omitempty" class:"plain"`
}

// An Action is what a step does.
type Action string

// The actions.
const (
	DeletePods Action = "delete-pods"
	EvictPods  Action = "evict-pods"
	// TouchPods changes an annotation, so that all who watch the pods get an event.
	TouchPods         Action = "touch-pods"
	UpdateObjects     Action = "update-objects"
	DeleteObjects     Action = "delete-objects"
	RecreateObjects   Action = "recreate-objects"
	CreateObjects     Action = "create-objects"
	RestartOperator   Action = "restart-operator"
	RestartKubelet    Action = "restart-kubelet"
	RestartContainerd Action = "restart-containerd"
	RestartAPIServer  Action = "restart-apiserver"
	RebootNode        Action = "reboot-node"
	LabelNode         Action = "label-node"
	Wait              Action = "wait"
)

// stepKinds is the table of steps. Every step also takes at, afterReady, when and do.
func stepKinds() kinds[Step] {
	const repeats = " times every"
	return kinds[Step]{
		{name: string(DeletePods), needs: "batch", takes: "pods force grace" + repeats,
			meaning: "deletes pods; a controller replaces them", check: checkRemoval},
		{name: string(EvictPods), needs: "batch", takes: "pods grace" + repeats,
			meaning: "deletes pods through the Eviction API", check: checkRemoval},
		{name: string(TouchPods), needs: "batch", takes: "pods" + repeats,
			meaning: "changes an annotation, which makes the kubelet sync the pods and wakes their watchers"},
		{name: string(UpdateObjects), needs: "batch of", takes: "pods objects" + repeats,
			meaning: "gives objects new content", check: checkMutable},
		{name: string(DeleteObjects), needs: "batch of", takes: "pods objects", meaning: "deletes objects"},
		{name: string(RecreateObjects), needs: "batch of", takes: "pods objects" + repeats,
			meaning: "deletes objects, and creates them with new content"},
		{name: string(CreateObjects), needs: "batch of", takes: "pods objects",
			meaning: "creates objects that are missing, and keeps them missing until then"},
		{name: string(RestartKubelet), takes: "node down kill" + repeats, meaning: "restarts kubelets"},
		{name: string(RestartContainerd), takes: "node down kill" + repeats,
			meaning: "restarts containerd; containers keep running"},
		{name: string(RestartAPIServer), takes: "server down kill" + repeats, meaning: "restarts API servers"},
		{name: string(RestartOperator), takes: "down kill" + repeats,
			meaning: "restarts the operator, which forgets its locks", check: checkOperator},
		{name: string(RebootNode), takes: "node down" + repeats, meaning: "cuts the power of nodes, and boots them"},
		{name: string(LabelNode), needs: "labels", takes: "node", check: checkLabels,
			meaning: "sets labels on nodes; `null` removes one"},
		{name: string(Wait), meaning: "keeps the trial open until then"},
	}
}

// Choices lists the allowed values.
func (Action) Choices() []string { return stepKinds().names() }

func (s *Scenario) validateStep(at place, step Step) {
	row := stepKinds().validateFields(at, "do", string(step.Do), step, "at afterReady when")
	if at.failed() {
		return
	}
	s.referredBatch(at.child("afterReady"), step.AfterReady)
	s.validateEvent(at.child("when"), step.When)
	at.child("when").refuseIf(step.When != nil && step.AfterReady != "", "give either when or afterReady, not both")
	// The batch's own validation reports a wrong number of pods.
	if b := s.referredBatch(at.child("batch"), step.Batch); b != nil && b.Pods > 0 {
		step.validateTargets(at.enter(at.path), b)
	}
	at.child("at").notNegative(step.At)
	at.child("down").wait(step.Down, maxRunWait)
	at.child("every").wait(step.Every, maxRunWait)
	at.child("times").count(step.Times, 0, maxRepeats)
	at.child("times").refuseIf(step.Times > 1 && step.Every == 0, "needs every as well, such as `every: 20s`")
	at.child("every").refuseIf(step.Times == 0 && step.Every != 0, "needs times as well, such as `times: 3`")
	s.Cluster.validateServer(at.child("server"), step.Server)
	// A kind config sets its own number of nodes.
	if step.Node != "" && s.Cluster.KindConfig == "" {
		n, _ := strconv.Atoi(strings.TrimPrefix(step.Node, "node-"))
		at.child("node").invalidIf(n < 1 || n > s.Cluster.Nodes || step.Node != "node-"+strconv.Itoa(n), step.Node,
			"the nodes are node-1 to node-%d", s.Cluster.Nodes)
	}
	if !at.failed() && row.check != nil {
		row.check(s, at, step)
	}
}

// validateTargets checks the pods and objects that the step picks from its batch.
func (step Step) validateTargets(at place, b *Batch) {
	of := at.child("of")
	of.choice(step.Of)
	validateOrdinals(at.child("pods"), step.Pods, b.Pods, "the pods of "+b.Name)
	count := 0
	for _, g := range b.Groups() {
		if g.Kind == step.Of {
			count += g.Count
		}
	}
	switch {
	case step.Of == "" || at.failed():
	case of.invalidIf(step.Of == Claims && step.Do != DeleteObjects, step.Of,
		"claims have no content to change, so only delete-objects works on them"):
	case of.invalidIf(count == 0, step.Of, "batch %s has none; add them to the batch", b.Name):
	default:
		validateOrdinals(at.child("objects"), step.Objects, count, "the "+string(step.Of)+" of each pod of "+b.Name)
	}
}

func validateOrdinals(at place, ordinals []int, count int, what string) {
	seen := map[int]bool{}
	for i, n := range ordinals {
		if !at.index(i).invalidIf(n < 0 || n >= count, n, "%s are numbered 0 to %d", what, count-1) {
			at.index(i).duplicateIf(seen[n], n)
		}
		seen[n] = true
	}
}

func (c Cluster) validateServer(at place, server int) {
	servers := max(1, c.APIServers)
	at.invalidIf(server < 0 || server > servers, server, "must be from 1 to cluster.apiServers, which is %d", servers)
}

func checkMutable(s *Scenario, at place, step Step) {
	picked := slices.ContainsFunc(s.Batch(step.Batch).Groups(), func(g Group) bool {
		inGroup := func(n int) bool { return g.First <= n && n < g.First+g.Count }
		return g.Kind == step.Of && g.Immutable && g.Count > 0 &&
			(len(step.Objects) == 0 || slices.ContainsFunc(step.Objects, inGroup))
	})
	at.child("do").invalidIf(picked, step.Do,
		"cannot change immutable %s; use recreate-objects, or pick the mutable ones with `objects`", step.Of)
}

func checkRemoval(s *Scenario, at place, step Step) {
	if grace := step.Grace; grace != nil {
		at.child("grace").wait(*grace, maxRunWait)
		at.child("grace").refuseIf(grace.Std()%time.Second != 0, "must be whole seconds")
		at.child("grace").refuseIf(step.Force, "force means a grace period of 0, so give only one of them")
	}
	static := s.Batch(step.Batch).Kind == KindStaticPod
	at.refuseIf(static && (step.Do == EvictPods || step.Force || step.Grace != nil),
		"the API cannot stop a static pod; use delete-pods without force or grace, which removes its file")
}

func checkLabels(_ *Scenario, at place, step Step) {
	labels := map[string]string{}
	for key, value := range step.Labels {
		labels[key] = *cmp.Or(value, new(""))
	}
	at.child("labels").labels(labels)
}

func checkOperator(s *Scenario, at place, step Step) {
	at.child("do").invalidIf(s.Operator == nil && len(s.Manifests) == 0, step.Do,
		"the scenario has no operator to restart; add `operator`, or `manifests` that install one")
}
