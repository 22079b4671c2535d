package kind

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/podstall/podstall/internal/command"
)

// An engine is the name of a container engine's client.
type engine string

const (
	docker engine = "docker"
	podman engine = "podman"
)

// engineVariable is how kind itself is told which engine to use.
const engineVariable = "KIND_EXPERIMENTAL_PROVIDER"

func (e engine) run(ctx context.Context, args ...string) (string, error) {
	out, err := command.Run(ctx, string(e), args...)
	return strings.TrimSpace(string(out)), err
}

// pipe runs the client with its input, its output or both connected.
func (e engine) pipe(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	_, err := command.Command{Name: string(e), Args: args, Stdin: in, Stdout: out}.Run(ctx)
	return err
}

// stream runs the client and returns its output as it comes.
func (e engine) stream(ctx context.Context, args ...string) io.ReadCloser {
	r, w := io.Pipe()
	go func() { w.CloseWithError(e.pipe(ctx, nil, w, args...)) }()
	return r
}

func (e engine) library() *kindcluster.Provider {
	option := kindcluster.ProviderWithDocker()
	if e == podman {
		option = kindcluster.ProviderWithPodman()
	}
	return kindcluster.NewProvider(option)
}

// A host is the Linux machine on which an engine runs containers. On a Mac it
// is a virtual one, with its own architecture, memory and limits.
type host struct {
	engine   engine
	version  string
	os, arch string
	memory   int64
	cgroupV2 bool
	rootless bool
	// undelegated is set if a rootless engine may not limit memory, processes or CPU.
	undelegated bool
}

// findHost returns the host of the first engine that answers.
func findHost(ctx context.Context) (host, error) {
	candidates := []engine{docker, podman}
	switch chosen := engine(os.Getenv(engineVariable)); chosen {
	case "":
	case docker, podman:
		candidates = []engine{chosen}
	default:
		return host{}, fmt.Errorf("%s is %q; set it to docker or podman, or unset it", engineVariable, chosen)
	}
	var failures []error
	for _, e := range candidates {
		if _, err := exec.LookPath(string(e)); err != nil {
			failures = append(failures, fmt.Errorf("%s is not on PATH", e))
			continue
		}
		h, err := e.describe(ctx)
		if err == nil {
			return h, nil
		}
		failures = append(failures, fmt.Errorf("%s: %w", e, err))
	}
	return host{}, errors.Join(failures...)
}

func (e engine) describe(ctx context.Context) (host, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("no answer in a minute"))
	defer cancel()
	out, err := e.run(ctx, "info", "--format", "{{json .}}")
	h, parseErr := parseInfo(e, []byte(out))
	if parseErr == nil {
		return h, err
	}
	// If the engine is stopped, the client prints many empty fields, and then the reason.
	if failure, ok := errors.AsType[*command.Error](err); ok {
		lines := strings.Split(failure.Output, "\n")
		return host{}, errors.New(cmp.Or(lines[len(lines)-1], failure.Err.Error()))
	}
	return host{}, parseErr
}

// parseInfo reads the output of `docker info` or `podman info`.
func parseInfo(e engine, data []byte) (host, error) {
	type resources struct {
		MemTotal      int64
		CgroupVersion string
	}
	var info struct {
		// Docker's fields.
		resources
		ServerVersion, OSType, Architecture string
		ServerErrors, SecurityOptions       []string
		MemoryLimit, PidsLimit, CPUShares   bool
		// Podman's.
		Host struct {
			resources
			OS, Arch          string
			Security          struct{ Rootless bool }
			CgroupControllers []string
		}
		Version struct{ Version string }
	}
	if err := json.Unmarshal(data, &info); err != nil {
		return host{}, fmt.Errorf("reading the output of its info command: %w", err)
	}
	h := host{engine: e, version: info.ServerVersion, os: info.OSType, arch: info.Architecture}
	h.rootless = slices.Contains(info.SecurityOptions, "name=rootless") || info.Host.Security.Rootless
	delegated := info.MemoryLimit && info.PidsLimit && info.CPUShares
	if e == podman {
		// Before version 4, Podman does not list them, and kind too assumes the best.
		listed := info.Host.CgroupControllers
		delegated = listed == nil || sets.New(listed...).HasAll("memory", "pids", "cpu")
		h.version, h.os, h.arch = info.Version.Version, info.Host.OS, info.Host.Arch
		info.resources = info.Host.resources
	}
	if h.arch == "" || info.MemTotal <= 0 {
		// This also skips a podman that is installed under the name docker.
		return host{}, errors.New(cmp.Or(strings.Join(info.ServerErrors, "; "), "its info command reports no host"))
	}
	h.arch = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(h.arch)
	h.memory, h.cgroupV2 = info.MemTotal, strings.HasSuffix(info.CgroupVersion, "2")
	h.undelegated = h.rootless && !delegated
	return h, nil
}
