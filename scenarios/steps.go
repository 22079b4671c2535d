package scenarios

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	maxSteps   = 1000
	maxRepeats = 1000
)

// A Step is a timed action during a trial.
type Step struct {
	// At is the time from the trial's start, or from AfterReady.
	At Duration `json:"at,omitempty" class:"plain"`
	// AfterReady names a batch whose pods must be ready first.
	AfterReady string `json:"afterReady,omitempty" class:"batch"`
	// Do is the action, which decides the other fields that the step takes.
	Do Action `json:"do" class:"plain"`
	// Batch holds the pods or objects to act on.
	Batch string `json:"batch,omitempty" class:"batch"`
	// Pods are ordinals within the batch; none means all.
	Pods []int `json:"pods,omitempty" class:"plain"`
	// Of is the kind of the objects to act on.
	Of ObjectKind `json:"of,omitempty" class:"plain"`
	// Objects are ordinals among each pod's objects of that kind; none means all.
	Objects []int `json:"objects,omitempty" class:"plain"`
	// Node is the node whose component restarts; none means all.
	Node string `json:"node,omitempty" class:"node"`
	// Server is the API server that restarts, counted from 1; none means all.
	Server int `json:"server,omitempty" class:"plain,positive"`
	// Down keeps the component stopped for this long.
	Down Duration `json:"down,omitempty" class:"plain"`
	// Kill ends it with SIGKILL, in place of a graceful stop.
	Kill bool `json:"kill,omitempty" class:"plain"`
	// Times is how often the step is carried out; 0 is once.
	Times int `json:"times,omitempty" class:"plain,positive"`
	// Every is the time from one of those to the next.
	Every Duration `json:"every,omitempty" class:"plain"`
}

// An Action is what a step does.
type Action string

// The actions.
const (
	DeletePods Action = "delete-pods"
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
	Wait              Action = "wait"
)

// stepKinds is the table of steps. Every step also takes at, afterReady and do.
func stepKinds() kinds[Step] {
	const repeats = " times every"
	return kinds[Step]{
		{name: string(DeletePods), needs: "batch", takes: "pods" + repeats,
			meaning: "deletes pods; a controller replaces them"},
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
		{name: string(Wait), meaning: "keeps the trial open until then"},
	}
}

func (Action) Choices() []string { return stepKinds().names() }

func (s *Scenario) validateStep(at *field.Path, step Step) field.ErrorList {
	if errs := stepKinds().validateFields(at, "do", string(step.Do), step, "at afterReady"); errs != nil {
		return errs
	}
	_, unknown := s.referredBatch(at.Child("afterReady"), step.AfterReady)
	errs := slices.Concat(unknown, s.validateStepBatch(at, step),
		refuseIf(step.At < 0, at.Child("at"), "must not be negative"),
		validateWait(at.Child("down"), step.Down, maxRunWait), validateWait(at.Child("every"), step.Every, maxRunWait),
		validateCount(at.Child("times"), step.Times, 0, maxRepeats),
		refuseIf(step.Times > 1 && step.Every == 0, at.Child("times"), "needs every, such as every: 20s"),
		refuseIf(step.Times == 0 && step.Every != 0, at.Child("every"), "needs times, such as times: 3"),
		s.Cluster.validateServer(at.Child("server"), step.Server), s.Cluster.validateNode(at.Child("node"), step.Node),
	)
	if errs != nil {
		return errs
	}
	return stepKinds().check(s, at, string(step.Do), step)
}

func (s *Scenario) validateStepBatch(at *field.Path, step Step) field.ErrorList {
	b, errs := s.referredBatch(at.Child("batch"), step.Batch)
	if b == nil {
		return errs
	}
	errs = slices.Concat(validateChoice(at.Child("of"), step.Of),
		validateOrdinals(at.Child("pods"), step.Pods, b.Pods, "the pods of "+b.Name))
	if step.Of == "" || errs != nil {
		return errs
	}
	if step.Of == Claims && step.Do != DeleteObjects {
		return field.ErrorList{field.Invalid(at.Child("of"), step.Of,
			"claims have no content, so only delete-objects takes them")}
	}
	count := 0
	for _, u := range b.uses() {
		if u.kind == step.Of {
			count += u.Count
		}
	}
	if count == 0 {
		return field.ErrorList{field.Invalid(at.Child("of"), step.Of, fmt.Sprintf("batch %s has none", b.Name))}
	}
	return validateOrdinals(at.Child("objects"), step.Objects, count,
		fmt.Sprintf("the %s of each pod of %s", step.Of, b.Name))
}

func validateOrdinals(at *field.Path, ordinals []int, count int, what string) field.ErrorList {
	var errs field.ErrorList
	seen := map[int]bool{}
	for i, ordinal := range ordinals {
		switch {
		case ordinal < 0 || ordinal >= count:
			errs = append(errs, field.Invalid(at.Index(i), ordinal,
				fmt.Sprintf("%s are numbered 0 to %d", what, count-1)))
		case seen[ordinal]:
			errs = append(errs, field.Duplicate(at.Index(i), ordinal))
		}
		seen[ordinal] = true
	}
	return errs
}

func (c Cluster) validateServer(at *field.Path, server int) field.ErrorList {
	servers := max(1, c.APIServers)
	return invalidIf(server < 0 || server > servers, at, server,
		fmt.Sprintf("the API servers are numbered 1 to %d; cluster.apiServers adds more", servers))
}

func (c Cluster) validateNode(at *field.Path, node string) field.ErrorList {
	// A kind config brings its own number of nodes.
	if node == "" || c.KindConfig != "" {
		return nil
	}
	n, _ := strconv.Atoi(strings.TrimPrefix(node, "node-"))
	return invalidIf(n < 1 || n > c.Nodes || node != "node-"+strconv.Itoa(n), at, node,
		fmt.Sprintf("the nodes are node-1 to node-%d", c.Nodes))
}

func checkMutable(s *Scenario, at *field.Path, step Step) field.ErrorList {
	b, _ := s.referredBatch(at, step.Batch)
	first := 0
	for _, u := range b.uses() {
		if u.kind != step.Of {
			continue
		}
		inGroup := func(ordinal int) bool { return first <= ordinal && ordinal < first+u.Count }
		if u.Immutable && u.Count > 0 && (len(step.Objects) == 0 || slices.ContainsFunc(step.Objects, inGroup)) {
			return field.ErrorList{field.Invalid(at.Child("do"), step.Do,
				"cannot change immutable "+string(step.Of)+"; use recreate-objects, or pick others with objects")}
		}
		first += u.Count
	}
	return nil
}

func checkOperator(s *Scenario, at *field.Path, step Step) field.ErrorList {
	return invalidIf(s.Operator == nil && len(s.Manifests) == 0, at.Child("do"), step.Do,
		"the scenario has no operator, and no manifests that could bring one")
}
