package scenarios

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

const maxSteps = 1000

// A Step is a timed action during a trial.
type Step struct {
	// At is the time from the trial's start, or from AfterReady.
	At Duration `json:"at,omitempty"`
	// AfterReady names a batch whose pods must be ready first.
	AfterReady string `json:"afterReady,omitempty"`
	// Do is delete-pods, touch-pods, restart-operator or restart-kubelet.
	Do Action `json:"do"`
	// Batch holds the pods to delete or touch.
	Batch string `json:"batch,omitempty"`
	// Pods are ordinals within the batch; none means all.
	Pods []int `json:"pods,omitempty"`
	// Node is the node whose kubelet restarts; none means all.
	Node string `json:"node,omitempty"`
}

// An Action is what a step does.
type Action string

// The actions.
const (
	DeletePods Action = "delete-pods"
	// TouchPods changes an annotation, so that all who watch the pods get an event.
	TouchPods       Action = "touch-pods"
	RestartOperator Action = "restart-operator"
	RestartKubelet  Action = "restart-kubelet"
)

func (Action) choices() []string {
	return spell(DeletePods, TouchPods, RestartOperator, RestartKubelet)
}

func (s *Scenario) validateSteps() field.ErrorList {
	path := field.NewPath("steps")
	if len(s.Steps) > maxSteps {
		return field.ErrorList{field.TooMany(path, len(s.Steps), maxSteps)}
	}
	var errs field.ErrorList
	for i, step := range s.Steps {
		errs = append(errs, s.validateStep(path.Index(i), step)...)
	}
	return errs
}

func (s *Scenario) validateStep(path *field.Path, step Step) field.ErrorList {
	var errs field.ErrorList
	if step.At < 0 {
		errs = append(errs, field.Invalid(path.Child("at"), step.At.String(), "must not be negative"))
	}
	if step.AfterReady != "" {
		if _, err := s.referredBatch(path.Child("afterReady"), step.AfterReady); err != nil {
			errs = append(errs, err)
		}
	}
	if actions := step.Do.choices(); !slices.Contains(actions, string(step.Do)) {
		return append(errs, field.NotSupported(path.Child("do"), string(step.Do), actions))
	}
	if step.Do == DeletePods || step.Do == TouchPods {
		errs = append(errs, s.validateStepPods(path, step)...)
	} else if step.Batch != "" || len(step.Pods) > 0 {
		errs = append(errs, field.Invalid(path.Child("do"), string(step.Do), "takes no batch or pods; to wait for a batch, use afterReady"))
	}
	if step.Do != RestartKubelet && step.Node != "" {
		errs = append(errs, field.Invalid(path.Child("node"), step.Node, "only restart-kubelet takes a node"))
	}
	if step.Do == RestartOperator && s.Operator == nil {
		errs = append(errs, field.Invalid(path.Child("do"), string(step.Do), "the scenario has no operator"))
	}
	return errs
}

func (s *Scenario) validateStepPods(path *field.Path, step Step) field.ErrorList {
	if step.Batch == "" {
		return field.ErrorList{field.Required(path.Child("batch"), "name the batch that holds the pods")}
	}
	b, err := s.referredBatch(path.Child("batch"), step.Batch)
	if err != nil {
		return field.ErrorList{err}
	}
	var errs field.ErrorList
	seen := map[int]bool{}
	for i, ordinal := range step.Pods {
		switch at := path.Child("pods").Index(i); {
		case ordinal < 0 || ordinal >= b.Pods:
			errs = append(errs, field.Invalid(at, ordinal, fmt.Sprintf("the pods of %s are numbered 0 to %d", b.Name, b.Pods-1)))
		case seen[ordinal]:
			errs = append(errs, field.Duplicate(at, ordinal))
		}
		seen[ordinal] = true
	}
	return errs
}
