package search

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/scenarios"
)

// A History is the commits of a repository that a bisection searches.
type History struct {
	// Commits are whole hashes, from the good commit to the bad one. They go back
	// in time as far as the index Fork, and forward from there.
	Commits []string
	Fork    int
	// Build returns the folder of a commit's programs. It is called for one commit
	// at a time, and never while a trial runs. The search steps round a commit
	// whose error wraps ErrCannotRun.
	Build func(ctx context.Context, commit string) (dir string, err error)
}

// buildCost takes a build to cost as much as half a trial, so that a commit
// that is built is tried again before a neighbour that would tell little more.
const buildCost = 0.5

func (h *History) route() (route, error) {
	if len(h.Commits) < 2 {
		return route{}, errors.New("a history needs a good commit and a bad one")
	}
	// A commit's release is not known before it is built, so the scenario's own control plane stays.
	r := route{noun: "commit", versions: h.Commits, oldest: h.Fork, newest: version.MustParseSemantic("0.0.0")}
	for _, commit := range h.Commits {
		r.names = append(r.names, fmt.Sprintf("%.12s", commit))
	}
	r.obtain = func(ctx context.Context, i int) (scenarios.Version, error) {
		dir, err := h.Build(ctx, h.Commits[i])
		return scenarios.Version(r.names[i] + "=" + dir), err
	}
	r.between = func(older, newer int) []string {
		commits := append([]string{}, h.Commits[min(older, newer)+1:max(older, newer)]...)
		if newer < older {
			slices.Reverse(commits)
		}
		return commits
	}
	return r, nil
}
