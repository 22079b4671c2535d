package trial

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/internal/step"
	"github.com/podstall/podstall/harness/internal/workload"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios"
)

// patience says how long pods that are ready must still be watched.
func (r *run) patience(now time.Time) observe.Patience {
	gates, symptom := r.Scenario.AllGates(), r.Scenario.Symptom
	switch {
	case slices.ContainsFunc(gates, func(g scenarios.Gate) bool { return needsTime(g.Metric) }),
		symptom != nil && needsTime(symptom.Metric) && !r.settled(now):
		return observe.Thorough
	case len(gates) > 0 || step.Restarts(r.Scenario):
		// Every gate asks whether the pods fared worse, whatever its metric.
		return observe.Brief
	}
	return observe.Impatient
}

// needsTime reports whether a metric counts what happens to pods after they are ready.
func needsTime(m quantity.Name) bool {
	return m == quantity.Restarts || m == quantity.ReadyFlips
}

// programsOf says what the containers of a batch do, as far as the scenario tells.
func programsOf(s *scenarios.Scenario, batch string) observe.Programs {
	b := &s.Batches[slices.IndexFunc(s.Batches, func(b scenarios.Batch) bool { return b.Name == batch })]
	programs := observe.Programs{Known: b.Programs, MayHang: workload.HasFault(s, scenarios.TargetRuntime)}
	var template corev1.PodTemplateSpec
	unreadable := len(b.PodTemplate) > 0 && json.Unmarshal(b.PodTemplate, &template) != nil
	foreign := func(c corev1.Container) bool { return c.Image != "" || len(c.Command)+len(c.Args) > 0 }
	containers := slices.Concat(template.Spec.InitContainers, template.Spec.Containers)
	if b.Selector != "" || unreadable || slices.ContainsFunc(containers, foreign) {
		programs.Unknown = s.Timeout.Std()
	}
	return programs
}
