package search

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/scenarios"
)

func (l Lab) bisectCommits(ctx context.Context, b Bisection) (*Flip, error) {
	repo, err := openRepo(ctx, b.Repo)
	if err != nil {
		return nil, err
	}
	commits, fork, err := repo.path(ctx, b.Good, b.Bad)
	if err != nil {
		return nil, err
	}
	builder, err := l.newBuilder(repo, b.Build)
	if err != nil {
		return nil, err
	}
	if b.Component == "" {
		dir, err := builder.build(ctx, commits[len(commits)-1])
		if err != nil {
			return nil, fmt.Errorf("the bad commit %s: %w", b.Bad, err)
		}
		b.Component = componentIn(dir)
		if err := b.checkComponent(); err != nil {
			return nil, err
		}
	}
	flip, err := l.bisect(ctx, b, commitRoute(commits, fork, builder.build))
	if err != nil {
		return nil, err
	}
	subject, merge, err := repo.describe(ctx, flip.After)
	if flip.Subject = subject; merge {
		good, bad := "^1", "^2"
		if flip.Direction == Fixed {
			good, bad = bad, good
		}
		flip.Warnings = append(flip.Warnings, fmt.Sprintf("%.12[1]s is a merge; to search the commits that it "+
			"brought, use --good %.12[1]s%[2]s --bad %.12[1]s%[3]s", flip.After, good, bad))
	}
	return flip, err
}

// commitRoute takes what repo.path returns, and a function that returns the folder of a commit's programs.
func commitRoute(commits []string, fork int, build func(context.Context, string) (string, error)) route {
	// A commit's release is not known before it is built, so the scenario's own control plane stays.
	r := route{noun: "commit", versions: commits, oldest: fork, newest: version.MustParseSemantic("0.0.0")}
	for _, commit := range commits {
		r.names = append(r.names, fmt.Sprintf("%.12s", commit))
	}
	// A build is assumed to cost half a trial. So the search prefers to repeat a commit that
	// is already built, if a neighbour would give only a little more information.
	r.untriedCost = 0.5
	r.obtain = func(ctx context.Context, i int) (scenarios.Version, error) {
		dir, err := build(ctx, commits[i])
		return scenarios.Version(r.names[i] + "=" + dir), err
	}
	r.between = func(older, newer int) []string {
		between := append([]string{}, commits[min(older, newer)+1:max(older, newer)]...)
		if newer < older {
			slices.Reverse(between)
		}
		return between
	}
	return r
}

// componentIn returns the component that a build's programs belong to.
func componentIn(dir string) Component {
	has := func(program string) bool {
		_, err := os.Stat(filepath.Join(dir, program))
		return err == nil
	}
	switch {
	case has("kube-apiserver"):
		return Kubernetes
	case has("containerd") && !has("kubelet"):
		return Containerd
	}
	return Kubelet
}
