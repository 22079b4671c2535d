package existing

import (
	"errors"
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/sleeper"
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
	if len(errs) > 0 {
		return cluster.Refusal{Err: errors.Join(errs...)}
	}
	return nil
}

// checkPrograms refuses programs, which only podstall's own image can play.
func (s site) checkPrograms(batches []scenarios.Batch) error {
	if i := slices.IndexFunc(batches, func(b scenarios.Batch) bool { return len(b.Programs) > 0 }); i >= 0 && s.image != sleeper.Image {
		return cluster.Refuse("batch %s has programs, which need podstall's own image; use --provider local or kind, or delete them and the probes in its podTemplate", batches[i].Name)
	}
	return nil
}
