package kind

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
)

// An image is a node image. Its id and inotify limits are known only after inspect.
type image struct {
	ref   string
	holds results.Versions
	// stock is set for one of the kind project's images that podstall chose.
	stock bool
	id    string
	// inotify holds the limits that the image's containers get from their host.
	inotify inotifyLimits
}

func (e engine) has(ctx context.Context, ref string) bool {
	_, err := e.run(ctx, "image", "inspect", "--format", "{{.Id}}", ref)
	return err == nil
}

// inspect looks inside an image that the engine has.
func (h host) inspect(ctx context.Context, ref string) (image, error) {
	out, err := h.engine.run(ctx, "image", "inspect", "--format", "{{.Architecture}} {{.Id}}", ref)
	if err != nil {
		return image{}, err
	}
	arch, id, _ := strings.Cut(out, " ")
	if arch != h.arch {
		return image{}, cluster.Refuse("the node image %s is for %s, so this %s engine would emulate it, "+
			"and the measured times would be wrong; name another with --image", ref, arch, h.arch)
	}
	const script = `echo $(cat /kind/version); kubelet --version; containerd --version
		cd /proc/sys/fs/inotify; cat max_user_instances max_user_watches`
	out, err = h.engine.runIn(ctx, ref, "sh", "-ec", script)
	if ctx.Err() != nil {
		return image{}, context.Cause(ctx)
	}
	i, parseErr := parseImage(out)
	if err := cmp.Or(err, parseErr); err != nil {
		return image{}, cluster.Refuse("%s does not work as a kind node image: %w", ref, err)
	}
	i.ref, i.id = ref, strings.TrimPrefix(id, "sha256:")
	return i, nil
}

func parseImage(text string) (image, error) {
	var i image
	lines := strings.SplitN(text, "\n", 4)
	if len(lines) < 4 {
		return i, fmt.Errorf("it reports its versions as %q", text)
	}
	for n, release := range []*string{&i.holds.Kubernetes, &i.holds.Kubelet, &i.holds.Containerd} {
		if *release = binaries.ReleaseIn(lines[n]); *release == "" {
			return i, fmt.Errorf("%q names no version", lines[n])
		}
	}
	_, err := fmt.Sscan(lines[3], &i.inotify.instances, &i.inotify.watches)
	return i, err
}

// runIn runs a program of an image, with no privilege and no network.
func (e engine) runIn(ctx context.Context, ref, program string, args ...string) (string, error) {
	run := []string{"run", "--rm", "--pull=never", "--network=none", "--entrypoint", program, ref}
	return e.run(ctx, append(run, args...)...)
}

// A stalled kubelet logs faster than journald allows by default, and the lines
// that it would drop are the evidence.
const (
	journalFile   = "/etc/systemd/journald.conf.d/podstall.conf"
	journalConfig = "[Journal]\nRateLimitIntervalSec=0\nStorage=persistent\n"
)

// derive returns base with the programs added. It builds that image unless the engine has it from an earlier
// run. The programs are not mounted, because a Mac would then page them in through a slow file share.
func (e engine) derive(ctx context.Context, base image, programs []program) (ref string, err error) {
	key := sha256.New()
	fmt.Fprint(key, base.id, journalConfig)
	for _, p := range programs {
		fmt.Fprintln(key, p.destination, p.SHA256)
	}
	ref = fmt.Sprintf("localhost/podstall/node:%.8x", key.Sum(nil))
	if !e.has(ctx, ref) {
		if err := e.build(ctx, base, programs, ref); err != nil {
			return "", fmt.Errorf("adding to the node image: %w", err)
		}
	}
	for _, p := range programs {
		if p.Name != kubelet && p.Name != containerd {
			continue
		}
		if _, err := e.runIn(ctx, ref, p.destination, "--version"); ctx.Err() != nil {
			return "", err
		} else if err != nil {
			return "", cluster.Refuse("%s from %s does not run in %s; choose another source with PODSTALL_SOURCES, "+
				"or another --image: %w", p.Name, p.Source, base.ref, err)
		}
	}
	return ref, nil
}

// build uses create, cp and commit, because not every engine has an image builder.
func (e engine) build(ctx context.Context, base image, programs []program, ref string) (err error) {
	r, err := newRecord(e)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.remove(context.WithoutCancel(ctx))) }()
	if _, err := e.run(ctx, "create", "--name", r.Name+"-build", base.id); err != nil {
		return err
	}
	archive, w := io.Pipe()
	go func() { w.CloseWithError(writeAdditions(w, programs)) }()
	if err := errors.Join(e.pipe(ctx, archive, nil, "cp", "-", r.Name+"-build:/"), archive.Close()); err != nil {
		return err
	}
	_, err = e.run(ctx, "commit", r.Name+"-build", ref)
	return err
}

func writeAdditions(w io.Writer, programs []program) error {
	archive := tar.NewWriter(w)
	add := func(name string, mode int64, content []byte) error {
		err := archive.WriteHeader(&tar.Header{Name: name[1:], Mode: mode, Size: int64(len(content))})
		_, writeErr := archive.Write(content)
		return cmp.Or(err, writeErr)
	}
	for _, p := range programs {
		content, err := os.ReadFile(p.file)
		if err := cmp.Or(err, add(p.destination, 0o755, content)); err != nil {
			return err
		}
	}
	return cmp.Or(add(journalFile, 0o644, []byte(journalConfig)), archive.Close())
}
