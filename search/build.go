package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/podstall/podstall/internal/command"
	"github.com/podstall/podstall/internal/sudo"
)

// A builder builds commits one at a time in its own clone, and keeps the programs of each.
type builder struct {
	lab          Lab
	repo         *repo
	command, dir string
}

// newBuilder takes a shell command that runs at the top of the work tree, and
// leaves the programs in $PODSTALL_OUT.
func (l Lab) newBuilder(r *repo, command string) (*builder, error) {
	dir, err := filepath.Abs(filepath.Join(l.options.Out, "builds"))
	if err != nil {
		return nil, err
	}
	b := &builder{l, r, command, dir}
	// The command is recorded only after its first good build, so the user can correct a wrong one.
	if earlier, err := os.ReadFile(b.commandFile()); err == nil && string(earlier) != command {
		return nil, fmt.Errorf("the builds in %s were made by another command, %q; "+
			"use that command again, or name another folder with --out", dir, earlier)
	}
	return b, nil
}

func (b *builder) commandFile() string { return filepath.Join(b.dir, "command") }

// build returns the folder of a commit's programs, and builds them if they are
// not there. If the command fails, the error wraps errCannotRun.
func (b *builder) build(ctx context.Context, commit string) (string, error) {
	done := filepath.Join(b.dir, commit)
	if _, err := os.Stat(done); err == nil {
		return done, nil
	}
	b.lab.notef("building %.12s", commit)
	err := b.buildInto(ctx, done, commit)
	if errors.Is(err, errCannotRun) {
		return "", err
	}
	return done, harnessError(err)
}

func (b *builder) buildInto(ctx context.Context, done, commit string) error {
	tree, err := b.checkOut(ctx, commit)
	if err != nil {
		return fmt.Errorf("checking out %.12s: %w", commit, err)
	}
	// Only a finished build gets the commit's name.
	draft := filepath.Join(b.dir, "unfinished")
	if err := errors.Join(os.RemoveAll(draft), sudo.MkdirAll(draft)); err != nil {
		return err
	}
	log, err := create(done + ".log")
	if err != nil {
		return err
	}
	_, runErr := runAsCaller(ctx, command.Command{
		Name: "/bin/sh", Args: []string{"-c", b.command}, Dir: tree,
		Env: []string{"PWD=" + tree, "PODSTALL_OUT=" + draft}, Stdout: log, Stderr: log,
	})
	if err := errors.Join(log.Close(), ctx.Err()); err != nil {
		return err
	}
	if left, _ := os.ReadDir(draft); runErr != nil || len(left) == 0 {
		why := cmp.Or(errors.Unwrap(runErr), errors.New("it left nothing in $PODSTALL_OUT"))
		return fmt.Errorf("%w: the build failed (%w); its output is in %s%s",
			errCannotRun, why, log.Name(), lastLine(log.Name()))
	}
	record, err := create(b.commandFile())
	if err != nil {
		return err
	}
	_, err = record.WriteString(b.command)
	return errors.Join(err, record.Close(), os.Rename(draft, done))
}

// checkOut leaves the work tree with nothing but the commit's files. It is a
// clone that borrows the objects, as `git worktree` would write in the repository.
func (b *builder) checkOut(ctx context.Context, commit string) (tree string, err error) {
	tree = filepath.Join(b.dir, "source")
	if _, err := os.Stat(tree); err != nil {
		draft := tree + ".unfinished"
		if err := errors.Join(os.RemoveAll(draft), sudo.MkdirAll(draft)); err != nil {
			return "", err
		}
		_, err := git(ctx, draft, "clone", "--quiet", "--shared", "--no-checkout", "--", b.repo.gitDir, ".")
		if err != nil {
			return "", err
		}
		if err := os.Rename(draft, tree); err != nil {
			return "", err
		}
	}
	// With these explicit, git never searches parent folders and finds the user's repository.
	own := []string{"--git-dir=.git", "--work-tree=."}
	// An interrupted checkout leaves its lock. No other process uses this clone, so it is safe to remove.
	if err := os.RemoveAll(filepath.Join(tree, ".git", "index.lock")); err != nil {
		return "", err
	}
	if _, err := git(ctx, tree, append(own, "checkout", "--quiet", "--force", "--detach", commit)...); err != nil {
		return "", err
	}
	_, err = git(ctx, tree, append(own, "clean", "--quiet", "-ffdx")...)
	return tree, err
}

// create replaces a file with an empty one that the sudo caller owns. It follows no link,
// because the caller can write in the folder.
func create(path string) (*os.File, error) {
	if err := os.RemoveAll(path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if uid, gid, ok := sudo.Caller(); ok && err == nil {
		if err := file.Chown(uid, gid); err != nil {
			return nil, errors.Join(err, file.Close())
		}
	}
	return file, err
}

// lastLine returns the end of a log, where a build usually says what is wrong.
func lastLine(path string) string {
	data, _ := os.ReadFile(path) // The message also works without it.
	text := strings.TrimSpace(string(data))
	if text == "" {
		return ""
	}
	return fmt.Sprintf(":\n%.300s", text[strings.LastIndex(text, "\n")+1:])
}
