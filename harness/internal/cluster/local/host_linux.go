package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local/machine"
	"github.com/podstall/podstall/harness/results"
)

// A host is the control plane or a node.
type host struct {
	*machine.Machine
	name, scratch string
	// components are set before any of them starts.
	components map[string]component
}

// A component is a program that can be stopped and started again.
type component struct {
	machine.Process
	// serves returns nil once the program answers.
	serves func(context.Context) error
}

// accepts returns a check that something inside listens at an address.
func (h *host) accepts(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		return h.InNetwork(func() error {
			conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
			if err != nil {
				return err
			}
			return conn.Close()
		})
	}
}

// servesCRI returns a check that containerd has loaded its containers. It listens
// before that, and a kubelet that starts in between exits.
func servesCRI(socket string) func(context.Context) error {
	return func(ctx context.Context) error {
		conn, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
		if err != nil {
			return err
		}
		_, err = cri.NewRuntimeServiceClient(conn).Version(ctx, &cri.VersionRequest{})
		if status.Code(err) == codes.Unimplemented {
			err = nil // containerd 1.4 has only an older version of CRI.
		}
		return errors.Join(err, conn.Close())
	}
}

// run runs a program to its end.
func (h *host) run(ctx context.Context, p machine.Process) error {
	if err := h.Start(ctx, p); err != nil {
		return err
	}
	exit, err := h.Wait(ctx, p.Name)
	if err != nil || exit.Status == 0 {
		return err
	}
	return h.exitError(p.Name, exit)
}

// exitError quotes the line of the log that most likely says why a program exited.
func (h *host) exitError(name string, exit machine.Exit) error {
	err := fmt.Errorf("%s on %s ended (%s)", name, h.name, exit)
	if exit.Status.Signaled() {
		return err
	}
	log, readErr := os.ReadFile(machine.LogFile(h.scratch, name))
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	// A line that reports an error is better than the last, as usage text or a stack dump often follows it.
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	words := lines[len(lines)-1]
	for _, line := range slices.Backward(lines) {
		if fatalLine.MatchString(line) {
			words = line
			break
		}
	}
	return fmt.Errorf("%w: %s", err, strings.ToValidUTF8(words[:min(len(words), 500)], ""))
}

var fatalLine = regexp.MustCompile(`^([EF]\d{4} |[Ee]rror: |panic: |fatal error: |ctr: |containerd: )`)

func (h *host) saveLogs(sink cluster.Sink) error {
	entries, err := os.ReadDir(filepath.Dir(machine.LogFile(h.scratch, "")))
	for _, e := range entries {
		if name, ok := strings.CutSuffix(e.Name(), ".log"); ok && e.Type().IsRegular() {
			err = errors.Join(err, withFile(machine.LogFile(h.scratch, name), func(log io.Reader) error {
				return sink.Copy(results.LogName(h.name, name), log)
			}))
		}
	}
	return err
}

// loadImage copies the archive to the scratch folder, because the machine may not see the original.
func (h *host) loadImage(ctx context.Context, archive io.Reader) error {
	const name = "podstall-image.tar"
	copied, err := os.Create(filepath.Join(h.scratch, "lib", name))
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, archive)
	if err = errors.Join(err, copied.Close()); err == nil {
		err = h.run(ctx, importImage("/var/lib/"+name))
	}
	return errors.Join(err, os.Remove(copied.Name()))
}

func withFile(path string, use func(io.Reader) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(use(f), f.Close())
}
