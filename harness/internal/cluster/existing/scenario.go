package existing

import (
	"errors"
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// checkScenario refuses what would reach beyond the trial's own namespaces.
func checkScenario(s *scenarios.Scenario) error {
	const otherwise = "; use --provider local or kind"
	var errs []error
	if len(s.Images) > 0 {
		errs = append(errs, errors.New("images cannot be loaded on an existing cluster's nodes"+otherwise))
	}
	if len(s.Manifests) > 0 {
		errs = append(errs, errors.New("manifests are not applied to an existing cluster, as they may change what is not podstall's"+otherwise))
	}
	if slices.ContainsFunc(s.Steps, func(step scenarios.Step) bool { return step.Do == scenarios.RestartKubelet }) {
		errs = append(errs, errors.New("an existing cluster's kubelets cannot be restarted"+otherwise))
	}
	if len(errs) > 0 {
		return cluster.Refusal{Err: errors.Join(errs...)}
	}
	return nil
}
