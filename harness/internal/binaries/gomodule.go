package binaries

import (
	"context"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/podstall/podstall/harness/internal/command"
)

// goModule compiles containerd 2, which the distributions lag behind. The go
// command checks the source against its checksum database.
type goModule struct {
	account account
	arch    string
}

const containerdModule = "github.com/containerd/containerd/v2"

func (goModule) name() string { return "go" }

func (goModule) carries(c Component) bool { return c == Containerd }

func (s goModule) usable(context.Context) error {
	_, err := s.client()
	return err
}

func (s goModule) client() (string, error) {
	path, err := s.account.find("go")
	if err != nil {
		return "", fmt.Errorf("%w; install Go", err)
	}
	return path, nil
}

func (s goModule) run(ctx context.Context, env []string, args ...string) (string, error) {
	client, err := s.client()
	if err != nil {
		return "", err
	}
	out, err := s.account.run(ctx, command.Command{Name: client, Args: args, Env: append(env, "GOFLAGS=", "GOWORK=off")})
	return strings.TrimSpace(string(out)), err
}

func (s goModule) list(ctx context.Context, _ Component) ([]string, error) {
	out, err := s.run(ctx, nil, "list", "-m", "-versions", containerdModule)
	return strings.Fields(strings.ReplaceAll(out, " v", " ")), err
}

func (s goModule) fetch(ctx context.Context, c Component, release, work string) (dir, origin string, err error) {
	modules, err := s.run(ctx, nil, "env", "GOMODCACHE")
	if err != nil {
		return "", "", err
	}
	args := []string{"install", "-tags=no_btrfs", "-ldflags=-s -w"}
	for _, program := range c.Programs() {
		args = append(args, fmt.Sprintf("%s/cmd/%s@v%s", containerdModule, program, release))
	}
	// GOBIN would be plainer than GOPATH, but go refuses it when cross-compiling.
	env := []string{"GOPATH=" + work, "GOBIN=", "GOMODCACHE=" + modules, "GOOS=linux", "GOARCH=" + s.arch, "CGO_ENABLED=0"}
	if _, err := s.run(ctx, env, args...); err != nil {
		return "", "", err
	}
	dir = filepath.Join(work, "bin")
	if runtime.GOOS != "linux" || runtime.GOARCH != s.arch {
		dir = filepath.Join(dir, "linux_"+s.arch)
	}
	return dir, fmt.Sprintf("go install %s@v%s", containerdModule, release), nil
}
