package existing

import (
	"errors"
	"slices"
	"strings"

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

// ignoredSettings warns of the parts of a scenario that have no effect here.
func ignoredSettings(s *scenarios.Scenario) []string {
	c := s.Cluster
	var ignored []string
	for name, set := range map[string]bool{
		"featureGates":     len(c.FeatureGates) > 0,
		"kubeletConfig":    len(c.KubeletConfig) > 0,
		"kubeletFlags":     len(c.KubeletFlags) > 0,
		"apiServerFlags":   len(c.APIServerFlags) > 0,
		"containerdConfig": len(c.ContainerdConfig) > 0,
	} {
		if set {
			ignored = append(ignored, "cluster."+name)
		}
	}
	if len(ignored) == 0 {
		return nil
	}
	slices.Sort(ignored)
	return []string{"an existing cluster keeps its own settings; ignoring " + strings.Join(ignored, ", ")}
}
