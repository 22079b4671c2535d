// Package binaries finds, fetches, checks and caches the Linux programs that
// clusters are made of.
package binaries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// Options configure a Store.
type Options struct {
	// Arch is amd64 or arm64. Empty is this machine's.
	Arch string
	// Note is told about slow steps and about problems that were worked around. It may be nil.
	Note func(string)
	// Compared are the clusters whose results will be compared with each other.
	Compared []scenarios.Cluster
	// Earlier are the variants of stored runs. A version that is unset or has no patch number resolves as it did there.
	Earlier []results.Variant
}

// A Store is the cache with the sources behind it. Any number of goroutines
// and processes may use one cache at once.
type Store struct {
	dir     string
	arch    string
	account account
	sources []source
	// ordered is set if the user chose the sources. Their order then applies even if a later one's build is cached.
	ordered  bool
	note     func(string)
	compared []scenarios.Cluster
	kept     map[request]string
}

// Open returns the store that PODSTALL_CACHE, PODSTALL_SOURCES and
// PODSTALL_MIRROR describe. It touches neither the cache nor the network.
func Open(o Options) (*Store, error) {
	s := &Store{arch: cmp.Or(o.Arch, runtime.GOARCH), account: callingAccount(), note: o.Note}
	s.compared, s.kept = o.Compared, releasesOf(o.Earlier)
	if s.note == nil {
		s.note = func(string) {}
	}
	if _, ok := machines[s.arch]; !ok {
		return nil, cluster.Refuse("there are no binaries for %q, only for amd64 and arm64", s.arch)
	}
	cache, err := CacheDir()
	if err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	if s.account.credential != nil && !s.account.mayOwn(cache) {
		s.account = account{home: os.Getenv("HOME")}
	}
	s.dir = filepath.Join(cache, "binaries", "linux-"+s.arch)
	web, mirrorErr := newWeb(os.Getenv("PODSTALL_MIRROR"))
	s.ordered = strings.TrimSpace(os.Getenv("PODSTALL_SOURCES")) != ""
	aptState := filepath.Join(s.dir, listingsDir, "apt")
	s.sources, err = chooseSources(os.Getenv("PODSTALL_SOURCES"), []source{
		conda{client{s.account, s.arch, []string{"micromamba", "mamba", "conda"}, "install micromamba"}},
		apt{client{s.account, s.arch, []string{"apt-get"}, "this source works only on Debian"}, aptState},
		upstream{web, s.arch},
		goModule{client{s.account, s.arch, []string{"go"}, "install Go"}},
	})
	if err := cmp.Or(mirrorErr, err); err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	return s, nil
}

// Get returns a version of a component. If it is not cached, each source that has
// it is tried in order. The empty version is the component's default. A version
// that is not available is a cluster.Refusal.
func (s *Store) Get(ctx context.Context, c Component, v scenarios.Version) (Set, error) {
	if _, path, ok := v.Folder(); ok {
		return s.getFolder(ctx, c, path)
	}
	release, _, err := s.Resolve(ctx, c, v)
	if err != nil {
		return Set{}, err
	}
	failures := []error{fmt.Errorf("%s %s could not be fetched", c, release)}
	sources := s.sourceOrder(c, release)
	for i, src := range sources {
		dir := s.buildDir(src, c, release)
		if set, err := readSet(dir); err == nil {
			return set, nil
		}
		has, err := s.offers(ctx, src, c, release)
		if has {
			var set Set
			fetch := func(work string) (Set, error) { return s.fetch(ctx, src, c, release, work) }
			if set, err = s.fill(ctx, dir, fetch); err == nil {
				return set, nil
			}
			err = fmt.Errorf("%s: %w", src.name(), err)
		}
		if ctx.Err() != nil {
			return Set{}, context.Cause(ctx)
		}
		if has && i+1 < len(sources) {
			s.note(fmt.Sprintf("trying the next source of %s %s, after %v", c, release, err))
		}
		failures = append(failures, err)
	}
	// A mirror may list releases that it does not hold.
	if near := nearest(s.Available(ctx, c).Versions(), release); len(near) > 0 {
		failures = append(failures, fmt.Errorf("the nearest other releases are %s", strings.Join(near, ", ")))
	}
	return Set{}, errors.Join(failures...)
}

// fetch gets a release from one source, and checks that it is what it claims to be.
func (s *Store) fetch(ctx context.Context, src source, c Component, release, work string) (Set, error) {
	s.note(fmt.Sprintf("fetching %s %s (%s)", c, release, src.name()))
	dir, origin, err := src.fetch(ctx, c, release, work)
	if err != nil {
		return Set{}, err
	}
	set, err := s.collect(dir, filepath.Join(work, "set"), c.Programs())
	if err != nil {
		return Set{}, err
	}
	set.Version, set.Source = release, origin
	if !s.native() || recipes[c].versionArgs == nil {
		return set, nil
	}
	reported, err := s.askVersion(ctx, c, set.Path(recipes[c].programs[0]))
	if err == nil && reported != release {
		err = fmt.Errorf("%s says that it is version %s", origin, reported)
	}
	return set, err
}
