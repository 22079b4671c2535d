package existing

import (
	"errors"
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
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

func hasPrograms(b scenarios.Batch) bool { return len(b.Programs) > 0 }

// checkPrograms refuses programs if --image names an image that cannot play them.
func (s site) checkPrograms(batches []scenarios.Batch) error {
	if i := slices.IndexFunc(batches, hasPrograms); i >= 0 && !manifests.IsBusybox(s.image) {
		return cluster.Refuse("batch %s has programs, which need busybox; drop --image, or name a copy of %s",
			batches[i].Name, manifests.Busybox)
	}
	return nil
}
