package search

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/internal/command"
)

func shell(t *testing.T, dir, script string) string {
	t.Helper()
	out, err := runAsCaller(t.Context(), command.Command{Name: "/bin/sh", Args: []string{"-ec", script}, Dir: dir})
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// newRepo has a-b-c-m-d on its main branch, where m merges x, and r on a release branch from b.
func newRepo(t *testing.T) (*repo, string) {
	t.Setenv("SUDO_UID", "")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	dir := t.TempDir()
	shell(t, dir, `git init -q -b main; git config user.name test; git config user.email test@example.invalid
		commit() { echo $1 > ${2:-name}; git add .; git commit -qm $1; git tag $1; }
		commit a; commit b; git checkout -qb release; commit r; git tag v1.0.1
		git checkout -qb topic b; commit x other; git checkout -q main; commit c
		git merge -q --no-ff -m m topic; git tag m; commit d
		echo edited > name; echo mine > untracked`)
	repo, err := openRepo(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return repo, dir
}

func TestPath(t *testing.T) {
	repo, _ := newRepo(t)
	for ends, want := range map[string]string{
		"a d": "[a] b c m+ d", "d b": "d m+ c [b]", "1.0.1 HEAD": "r [b] c m+ d", "m^1 m^2": "c [b] x",
		"a a": "the same commit", "a nowhere": `no commit "nowhere"`, "--all d": `no commit "--all"`,
	} {
		from, to, _ := strings.Cut(ends, " ")
		commits, fork, err := repo.path(t.Context(), from, to)
		for i, hash := range commits {
			subject, merge, _ := repo.describe(t.Context(), hash)
			if commits[i] = subject; merge {
				commits[i] += "+"
			}
			if i == fork {
				commits[i] = "[" + commits[i] + "]"
			}
		}
		if got := strings.Join(commits, " "); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %q, %v; want %q", ends, got, err, want)
		}
	}
}

func TestACommitWithoutASubject(t *testing.T) {
	repo, dir := newRepo(t)
	shell(t, dir, "git commit -q --allow-empty --allow-empty-message -m ''")
	if subject, merge, err := repo.describe(t.Context(), "HEAD"); subject != "" || merge || err != nil {
		t.Errorf("got %q, %t, %v", subject, merge, err)
	}
}

func TestBuildsAreKeptAndTheRepositoryIsLeftAlone(t *testing.T) {
	repo, dir := newRepo(t)
	const state = "find . -type f | sort | xargs cksum"
	before, out := shell(t, dir, state), t.TempDir()
	commits, _, err := repo.path(t.Context(), "a", "c")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GIT_DIR", filepath.Join(dir, ".git"))
	t.Setenv("GIT_WORK_TREE", dir)
	t.Setenv("COUNT", filepath.Join(out, "count"))
	lab := Lab{options: harness.Options{Out: out}}
	builder, err := lab.newBuilder(repo, `printf . >> "$COUNT"; test ! -e litter && touch litter && cp name "$PODSTALL_OUT" && echo "the last line" && ! grep -q b name`)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		for i, want := range []string{"a\n", "", "c\n"} {
			built, err := builder.build(t.Context(), commits[i])
			if got, _ := os.ReadFile(filepath.Join(built, "name")); string(got) != want || (want == "") != errors.Is(err, errCannotRun) {
				t.Fatalf("commit %d: got %q, %v", i, got, err)
			}
			if err != nil && !strings.HasSuffix(err.Error(), "the last line") {
				t.Errorf("the error lacks the build's last words: %v", err)
			}
		}
	}
	if count, _ := os.ReadFile(os.Getenv("COUNT")); len(count) != 4 {
		t.Errorf("the command ran %d times, want once for each commit and again for the one that failed", len(count))
	}
	if after := shell(t, dir, state); after != before {
		t.Errorf("the repository changed from\n%s\nto\n%s", before, after)
	}
	if _, err := lab.newBuilder(repo, "make"); err == nil || !strings.Contains(err.Error(), "another command") {
		t.Errorf("builds of two commands would be mixed: %v", err)
	}
}
