package binaries

import (
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/command"
)

// goModule compiles releases of containerd 2 and runc that the distributions do not have yet. The
// go command checks the source against its checksum database.
type goModule struct{ client }

const (
	containerdModule = "github.com/containerd/containerd/v2"
	runcModule       = "github.com/opencontainers/runc"
	// oldestRunc is the oldest that is compiled. Debian has the earlier ones.
	oldestRunc = "1.2.0"
)

func (goModule) name() string { return "go" }

func (goModule) supports(c Component) bool { return c == Containerd || c == Runc }

// usable refuses a runc without seccomp, which could start no pod.
func (s goModule) usable(ctx context.Context, c Component) error {
	if c == Runc {
		_, err := command.Run(ctx, "pkg-config", "--exists", "libseccomp")
		if err != nil || s.arch != runtime.GOARCH {
			return errors.New("compiling runc needs gcc, pkg-config and libseccomp-dev for the nodes' architecture")
		}
	}
	return s.client.usable(ctx, c)
}

func (s goModule) run(ctx context.Context, env []string, args ...string) (string, error) {
	// The compiler is faster when it collects garbage less often.
	return s.call(ctx, append(env, "GOFLAGS=", "GOWORK=off", "GOGC=400"), args...)
}

func (s goModule) list(ctx context.Context, c Component) ([]string, error) {
	module := containerdModule
	if c == Runc {
		module = runcModule
	}
	out, err := s.run(ctx, nil, "list", "-m", "-versions", module)
	releases := sorted(strings.Fields(strings.ReplaceAll(out, " v", " ")))
	return slices.DeleteFunc(releases, func(r string) bool { return compare(r, oldestRunc) < 0 }), err
}

func (s goModule) fetch(ctx context.Context, c Component, release, work string) (dir, origin string, err error) {
	module, cgo := containerdModule, "0"
	targets := []string{"-tags=no_btrfs", "./cmd/containerd", "./cmd/containerd-shim-runc-v2", "./cmd/ctr"}
	if c == Runc {
		module, cgo, targets = runcModule, "1", []string{"-tags=seccomp,runc_nocriu", "."}
	}
	module += "@v" + release
	if _, err := s.run(ctx, nil, "-C", work, "mod", "download", module); err != nil {
		return "", "", err
	}
	code, err := s.run(ctx, nil, "-C", work, "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return "", "", err
	}
	// `go install PATH@VERSION` refuses a go.mod with an exclude directive, which containerd 2.0.2 to
	// 2.2.0 have. Building it as the main module works for every release.
	dir = filepath.Join(work, "bin")
	// With the flags of podstall's own build, the packages that both use are compiled once.
	args := []string{
		"-C", code, "build", "-mod=readonly", "-buildvcs=false", "-trimpath", "-gcflags=all=-dwarf=false",
		"-ldflags=-s -w", "-o", dir + "/",
	}
	_, err = s.run(ctx, []string{"GOOS=linux", "GOARCH=" + s.arch, "CGO_ENABLED=" + cgo}, append(args, targets...)...)
	return dir, "go build " + module, err
}
