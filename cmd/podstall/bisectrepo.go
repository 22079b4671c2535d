package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/podstall/podstall/internal/checkout"
	"github.com/podstall/podstall/search"
)

func (f *bisectFlags) bisectCommits(cmd *cobra.Command, folder *searchFolder, q search.Bisection) (*search.Flip, error) {
	ctx := cmd.Context()
	repo, err := checkout.Open(ctx, f.repo)
	if err != nil {
		return nil, err
	}
	commits, fork, err := repo.Path(ctx, q.Good, q.Bad)
	if err != nil {
		return nil, err
	}
	builder, err := repo.Builder(f.build, filepath.Join(folder.options.Out, "builds"))
	if err != nil {
		return nil, err
	}
	build := func(ctx context.Context, commit string) (string, error) {
		if !builder.Has(commit) {
			folder.display.Note(fmt.Sprintf("building %.12s", commit))
		}
		dir, err := builder.Build(ctx, commit)
		if errors.Is(err, checkout.ErrBuildFailed) {
			return "", fmt.Errorf("%w: %w", search.ErrCannotRun, err)
		}
		return dir, harnessError(err)
	}
	if !cmd.Flags().Changed("component") {
		dir, err := build(ctx, commits[len(commits)-1])
		if err != nil {
			return nil, fmt.Errorf("the bad commit %s: %w", q.Bad, err)
		}
		if q.Component = componentIn(dir); cmd.Flags().Changed(string(q.Component)) {
			return nil, fmt.Errorf("the builds set the version of %[1]s; leave out --%[1]s, or vary another --component", q.Component)
		}
	}
	q.History = &search.History{Commits: commits, Fork: fork, Build: build}
	flip, err := folder.lab.Bisect(ctx, q)
	if err != nil {
		return nil, err
	}
	subject, merge, err := repo.Describe(ctx, flip.After)
	if flip.Subject = subject; merge {
		good, bad := "^1", "^2"
		if flip.Direction == search.Fixed {
			good, bad = bad, good
		}
		flip.Warnings = append(flip.Warnings, fmt.Sprintf("%.12[1]s is a merge; to search the commits that it brought, use --good %.12[1]s%[2]s --bad %.12[1]s%[3]s", flip.After, good, bad))
	}
	return flip, err
}

// componentIn tells from a build's programs what it is a build of.
func componentIn(dir string) search.Component {
	has := func(program string) bool {
		_, err := os.Stat(filepath.Join(dir, program))
		return err == nil
	}
	switch {
	case has("kube-apiserver"):
		return search.Kubernetes
	case has("containerd") && !has("kubelet"):
		return search.Containerd
	}
	return search.Kubelet
}
