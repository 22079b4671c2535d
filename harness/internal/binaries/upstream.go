package binaries

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/scenarios/manifests"
)

// upstream fetches the projects' own release downloads, and checks them
// against the checksums that are published beside them.
type upstream struct {
	web  web
	arch string
}

const kubernetesReleases = "dl.k8s.io/release"

// repositories are where on GitHub the other components are released.
var repositories = map[Component]string{
	Containerd: "containerd/containerd",
	Etcd:       "etcd-io/etcd",
	Runc:       "opencontainers/runc",
	CNI:        "containernetworking/plugins",
}

// An asset is one download: a program, or else a gzipped tar of several.
type asset struct {
	address, checksums string
	program            string
}

// firstStatic is the first containerd with a published static build. The usual build needs a newer
// C library than older node images and hosts have.
const firstStatic = "1.7.0"

// find returns a release's downloads. It asks for a checksum: unlike a listing,
// that needs no API with a rate limit, and works on a mirror of a few files.
func (s upstream) find(ctx context.Context, c Component, release string) ([]asset, error) {
	// Busybox is pulled from a registry, unless a mirror is set. A mirror holds it as a plain file.
	if c == Busybox && s.web.mirror == nil {
		return nil, nil
	}
	if c == Containerd && compare(release, firstStatic) >= 0 {
		static := s.containerdAssets("containerd-static", release)
		if _, err := s.web.read(ctx, static[0].checksums); !errors.Is(err, errNotFound) {
			return static, err
		}
	}
	assets := s.assets(c, release)
	_, err := s.web.read(ctx, assets[0].checksums)
	return assets, err
}

func releaseFolder(c Component, release string) string {
	return fmt.Sprintf("github.com/%s/releases/download/v%s/", repositories[c], release)
}

func (s upstream) containerdAssets(build, release string) []asset {
	file := fmt.Sprintf("%s%s-%s-linux-%s.tar.gz", releaseFolder(Containerd, release), build, release, s.arch)
	return []asset{{address: file, checksums: file + ".sha256sum"}}
}

func (s upstream) assets(c Component, release string) []asset {
	base := releaseFolder(c, release)
	switch c {
	case Containerd:
		return s.containerdAssets("containerd", release)
	case Etcd:
		file := fmt.Sprintf("%setcd-v%s-linux-%s.tar.gz", base, release, s.arch)
		return []asset{{address: file, checksums: base + "SHA256SUMS"}}
	case Runc:
		return []asset{{address: base + "runc." + s.arch, checksums: base + "runc.sha256sum", program: "runc"}}
	case CNI:
		file := fmt.Sprintf("%scni-plugins-linux-%s-v%s.tgz", base, s.arch, release)
		return []asset{{address: file, checksums: file + ".sha256"}}
	case Busybox:
		file := path.Join(strings.Replace(manifests.Busybox, ":", "/", 1), s.arch, "busybox")
		return []asset{{address: file, checksums: file + ".sha256", program: "busybox"}}
	}
	var assets []asset
	for _, program := range c.Programs() {
		file := fmt.Sprintf("%s/v%s/bin/linux/%s/%s", kubernetesReleases, release, s.arch, program)
		assets = append(assets, asset{address: file, checksums: file + ".sha256", program: program})
	}
	return assets
}

func (upstream) name() string { return "upstream" }

func (upstream) supports(Component) bool { return true }

func (upstream) usable(context.Context, Component) error { return nil }

func (s upstream) list(ctx context.Context, c Component) (releases []string, err error) {
	if repository, ok := repositories[c]; ok {
		releases, err = s.listTags(ctx, repository)
	} else if c == Kubernetes {
		releases, err = s.listKubernetes(ctx)
	}
	// A mirror need not hold the listings.
	if errors.Is(err, errNotFound) {
		err = unusableError{fmt.Errorf("%w, so only exact releases can be fetched from there", err)}
	}
	return releases, err
}

func (s upstream) listTags(ctx context.Context, repository string) ([]string, error) {
	data, err := s.web.read(ctx, "api.github.com/repos/"+repository+"/git/matching-refs/tags/v")
	if err != nil {
		return nil, err
	}
	var tags []struct{ Ref string }
	if err := json.Unmarshal(data, &tags); err != nil {
		return nil, fmt.Errorf("reading the tags of %s: %w", repository, err)
	}
	releases := make([]string, len(tags))
	for i, tag := range tags {
		releases[i] = strings.TrimPrefix(tag.Ref, "refs/tags/v")
	}
	return releases, nil
}

// listKubernetes lists every patch of each minor version, from 0 to the newest.
func (s upstream) listKubernetes(ctx context.Context) ([]string, error) {
	newest, err := s.marker(ctx, "stable.txt")
	if err != nil {
		return nil, err
	}
	var releases []string
	for minor := uint(release.OldestMinor); minor <= newest.Minor(); minor++ {
		last, err := s.marker(ctx, fmt.Sprintf("stable-1.%d.txt", minor))
		if errors.Is(err, errNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for patch := range last.Patch() + 1 {
			releases = append(releases, fmt.Sprintf("1.%d.%d", minor, patch))
		}
	}
	return releases, nil
}

// marker reads one of the files that name Kubernetes' newest releases.
func (s upstream) marker(ctx context.Context, name string) (*version.Version, error) {
	data, err := s.web.read(ctx, kubernetesReleases+"/"+name)
	if err != nil {
		return nil, err
	}
	release := strings.TrimPrefix(strings.TrimSpace(string(data)), "v")
	if !releasePattern.MatchString(release) {
		return nil, fmt.Errorf("%s holds %.40q, not a release", name, data)
	}
	return version.ParseGeneric(release)
}

func (s upstream) fetch(ctx context.Context, c Component, release, dir string) (_, origin string, err error) {
	assets, err := s.find(ctx, c, release)
	if err != nil {
		return "", "", err
	}
	if len(assets) == 0 {
		return dir, manifests.Busybox, pullBusybox(ctx, manifests.Busybox, s.arch, dir)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, a := range assets {
		group.Go(func() error {
			file := filepath.Join(dir, cmp.Or(a.program, path.Base(a.address)))
			if err := s.web.download(ctx, a, file); err != nil || a.program != "" {
				return err
			}
			archive, err := os.Open(file)
			if err != nil {
				return err
			}
			if err := errors.Join(unpack(archive, dir, c.Programs()), archive.Close()); err != nil {
				return fmt.Errorf("unpacking %s: %w", path.Base(a.address), err)
			}
			return nil
		})
	}
	return dir, s.web.displayURL(path.Dir(assets[0].address)), group.Wait()
}
