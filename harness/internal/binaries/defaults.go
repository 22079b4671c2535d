package binaries

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// A request is a version as a scenario gives it, which may be empty or lack a patch number.
type request struct {
	component Component
	version   scenarios.Version
}

// releasesOf returns the release that each request was resolved to in stored runs. The last variant wins.
func releasesOf(variants []results.Variant) map[request]string {
	releases := map[request]string{}
	for _, v := range variants {
		c := v.Scenario.Cluster
		requests := map[string]request{
			"kube-apiserver": {Kubernetes, c.Kubernetes}, "kubelet": {Kubernetes, c.KubeletVersion()},
			"containerd": {Containerd, c.Containerd}, "etcd": {Etcd, c.Etcd}, "runc": {Runc, c.Runc},
			"bridge": {CNI, ""}, "busybox": {Busybox, ""},
		}
		for _, b := range v.Binaries {
			releases[requests[b.Name]] = b.Version
		}
	}
	return releases
}

// ContainerdFor returns the containerd that a local cluster runs. All compared clusters that do
// not set cluster.containerd get the same one.
func (s *Store) ContainerdFor(ctx context.Context, c scenarios.Cluster) (scenarios.Version, error) {
	if c.Containerd != "" || s.kept[request{Containerd, ""}] != "" {
		return c.Containerd, nil
	}
	var minors []uint
	for _, other := range append(slices.Clip(s.compared), c) {
		if other.Containerd != "" {
			continue
		}
		kubelet := string(other.KubeletVersion())
		if _, _, ok := other.KubeletVersion().Folder(); ok {
			var err error
			if kubelet, _, err = s.Resolve(ctx, Kubernetes, other.KubeletVersion()); err != nil {
				return "", err
			}
		}
		minors = append(minors, release.TraitsOf(kubelet).Minor)
	}
	chosen, err := s.resolveDefault(ctx, Containerd, release.ContainerdFor(slices.Min(minors), slices.Max(minors)))
	return scenarios.Version(chosen), err
}

// resolveDefault returns the first of the defaults that is cached or can be downloaded.
// If there is none, it returns the preferred one, which may then be compiled.
func (s *Store) resolveDefault(ctx context.Context, c Component, defaults []string) (string, error) {
	// Behind a firewall each request waits for a timeout, so a marker file records that there is no download.
	marker := filepath.Join(s.dir, listingsDir, fmt.Sprintf("no-%s-%s-in", c, defaults[0]))
	for _, src := range s.sourcesOf(c) {
		marker += "-" + src.name()
	}
	known := isRecent(marker)
	for i, want := range defaults {
		if !s.Holds(c, want) && (i == 0 && known || !s.downloadable(ctx, c, want)) {
			continue
		}
		if i > 0 && !known && ctx.Err() == nil {
			s.note(fmt.Sprintf("no source has a download of %s %s, so %s is the default", c, defaults[0], want))
			// If this fails, the sources are only asked again.
			_ = s.account.writeFile(marker, nil)
		}
		return want, nil
	}
	return s.resolveRelease(ctx, c, defaults[0])
}

func (s *Store) downloadable(ctx context.Context, c Component, release string) bool {
	return slices.ContainsFunc(s.sourcesOf(c), func(src source) bool {
		if _, compiles := src.(goModule); compiles {
			return false
		}
		has, _ := s.offers(ctx, src, c, release) // A source that does not answer is skipped.
		return has
	})
}
