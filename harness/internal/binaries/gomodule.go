package binaries

import (
	"context"
	"path/filepath"
	"strings"
)

// goModule compiles containerd 2, which the distributions lag behind. The go
// command checks the source against its checksum database.
type goModule struct{ client }

const containerdModule = "github.com/containerd/containerd/v2"

func (goModule) name() string { return "go" }

func (goModule) carries(c Component) bool { return c == Containerd }

func (s goModule) run(ctx context.Context, env []string, args ...string) (string, error) {
	return s.call(ctx, append(env, "GOFLAGS=", "GOWORK=off"), args...)
}

func (s goModule) list(ctx context.Context, _ Component) ([]string, error) {
	out, err := s.run(ctx, nil, "list", "-m", "-versions", containerdModule)
	return strings.Fields(strings.ReplaceAll(out, " v", " ")), err
}

func (s goModule) fetch(ctx context.Context, c Component, release, work string) (dir, origin string, err error) {
	module := containerdModule + "@v" + release
	if _, err := s.run(ctx, nil, "-C", work, "mod", "download", module); err != nil {
		return "", "", err
	}
	code, err := s.run(ctx, nil, "-C", work, "list", "-m", "-f", "{{.Dir}}", module)
	if err != nil {
		return "", "", err
	}
	// `go install PATH@VERSION` refuses a go.mod with an exclude directive, as those
	// of 2.0.2 to 2.2.0 have. Built as the main module, every release will do.
	dir = filepath.Join(work, "bin")
	args := []string{"-C", code, "build", "-mod=readonly", "-buildvcs=false", "-tags=no_btrfs", "-ldflags=-s -w"}
	args = append(args, "-o", dir+"/")
	for _, program := range c.Programs() {
		args = append(args, "./cmd/"+program)
	}
	_, err = s.run(ctx, []string{"GOOS=linux", "GOARCH=" + s.arch, "CGO_ENABLED=0"}, args...)
	return dir, "go build " + module, err
}
