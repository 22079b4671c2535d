package search

import (
	"context"
	"errors"
	"fmt"
	"os/user"
	"strconv"
	"strings"
	"syscall"

	"github.com/podstall/podstall/internal/command"
	"github.com/podstall/podstall/internal/sudo"
)

// A repo is the user's git repository. It is only ever read.
type repo struct {
	// dir is the folder that the user gave, and gitDir is the one that holds the objects.
	dir, gitDir string
}

// openRepo finds the repository that dir belongs to.
func openRepo(ctx context.Context, dir string) (*repo, error) {
	gitDir, err := git(ctx, dir, "rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a git repository: %w", dir, err)
	}
	return &repo{dir, gitDir}, nil
}

// resolve returns a revision's hash. It also accepts 1.21.0 for the tag v1.21.0.
func (r *repo) resolve(ctx context.Context, revision string) (string, error) {
	for _, name := range []string{revision, "v" + revision} {
		hash, err := git(ctx, r.dir, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
		if err == nil {
			return hash, nil
		}
	}
	return "", fmt.Errorf("%s has no commit %q; give a hash, a tag or a branch, and fetch it if it is new",
		r.dir, revision)
}

// path returns the full hashes of the commits from one revision to another. With release
// branches, neither usually descends from the other. So the path goes back to their newest
// common ancestor, whose index is fork, and forward from there. It follows first
// parents, so a merged pull request is one step.
func (r *repo) path(ctx context.Context, from, to string) (commits []string, fork int, err error) {
	first, err := r.resolve(ctx, from)
	if err != nil {
		return nil, 0, err
	}
	last, err := r.resolve(ctx, to)
	if err != nil {
		return nil, 0, err
	}
	if first == last {
		return nil, 0, fmt.Errorf("%s and %s are the same commit; give two different ones", from, to)
	}
	base, err := git(ctx, r.dir, "merge-base", first, last)
	if err != nil {
		return nil, 0, fmt.Errorf("%s and %s have no history in common; "+
			"if the clone is shallow, run `git fetch --unshallow`", from, to)
	}
	back, backErr := git(ctx, r.dir, "rev-list", "--first-parent", first, "^"+base)
	on, onErr := git(ctx, r.dir, "rev-list", "--first-parent", "--reverse", last, "^"+base)
	return strings.Fields(back + " " + base + " " + on), len(strings.Fields(back)), errors.Join(backErr, onErr)
}

// describe returns a commit's subject, and whether it is a merge.
func (r *repo) describe(ctx context.Context, commit string) (subject string, merge bool, err error) {
	text, err := git(ctx, r.dir, "log", "-1", "--no-show-signature", "--format=%P:%s", commit)
	parents, subject, _ := strings.Cut(text, ":")
	return subject, strings.Contains(parents, " "), err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	out, err := runAsCaller(ctx, command.Command{Name: "git", Args: append([]string{"-C", dir}, args...)})
	return strings.TrimSpace(string(out)), err
}

// runAsCaller runs git or a build as the user who called sudo.
func runAsCaller(ctx context.Context, c command.Command) ([]byte, error) {
	// A git hook sets these, and they would point every git at the user's own work tree.
	c.Unset = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
	uid, gid, ok := sudo.Caller()
	if !ok {
		return c.Run(ctx)
	}
	c.User = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	if account, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		c.Env = append(c.Env, "HOME="+account.HomeDir, "USER="+account.Username, "LOGNAME="+account.Username)
		// A build may need a group such as docker. Without it, the build says so itself.
		groups, _ := account.GroupIds()
		for _, group := range groups {
			if id, err := strconv.ParseUint(group, 10, 32); err == nil {
				c.User.Groups = append(c.User.Groups, uint32(id))
			}
		}
	}
	return c.Run(ctx)
}
