package binaries

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// Resolve returns the release that Get would return, and whether it is cached. A cached release needs no network.
// For a minor version such as 1.21, the sources are asked once a day. If they do not answer, the cache is used.
func (s *Store) Resolve(ctx context.Context, c Component, v scenarios.Version) (string, bool, error) {
	if _, path, ok := v.Folder(); ok {
		f, err := s.openFolder(c, path)
		if err != nil {
			return "", false, err
		}
		release, err := s.folderVersion(ctx, c, f, f.dir)
		return release, true, err
	}
	want := strings.TrimPrefix(cmp.Or(s.kept[request{c, v}], string(v)), "v")
	var release string
	var err error
	switch {
	case want == "" && recipes[c].defaults != nil:
		release, err = s.resolveDefault(ctx, c, recipes[c].defaults)
	case releasePattern.MatchString(want):
		release, err = s.resolveRelease(ctx, c, want)
	case minorPattern.MatchString(want):
		release, err = s.resolveMinor(ctx, c, want)
	default:
		err = cluster.Refuse("%q is not a version of %s; write one such as 1.21.2, 1.35.0-rc.1, 1.21 or NAME=./folder",
			v, c)
	}
	return release, err == nil && s.comesFromCache(ctx, c, release), err
}

func (s *Store) resolveRelease(ctx context.Context, c Component, want string) (string, error) {
	if s.Holds(c, want) {
		return want, nil
	}
	var catalog Catalog
	for _, src := range s.sourcesOf(c) {
		has, err := s.offers(ctx, src, c, want)
		if has {
			return want, nil
		}
		catalog.warn(err)
	}
	catalog.Releases = s.Available(ctx, c).Releases
	return "", s.missing(ctx, c, want, catalog)
}

func (s *Store) resolveMinor(ctx context.Context, c Component, want string) (string, error) {
	catalog := s.Available(ctx, c)
	patches := slices.DeleteFunc(catalog.Versions(), func(r string) bool { return !strings.HasPrefix(r, want+".") })
	if len(patches) == 0 || ctx.Err() != nil {
		return "", s.missing(ctx, c, want, catalog)
	}
	release := patches[len(patches)-1]
	if catalog.failed {
		s.note(fmt.Sprintf("using %s %s for %s; a source that did not answer may have a newer one", c, release, want))
	}
	return release, nil
}

// missing explains that a version was not found. It is a refusal only if every usable source answered.
func (s *Store) missing(ctx context.Context, c Component, want string, catalog Catalog) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	text := fmt.Sprintf("%s %s is not available for linux/%s", c, want, s.arch)
	if catalog.failed {
		text = fmt.Sprintf("%s %s is not cached, and a source that may have it did not answer", c, want)
	}
	if near := nearest(catalog.Versions(), want); len(near) > 0 {
		text += "; the nearest are " + strings.Join(near, ", ")
	}
	for _, warning := range catalog.Warnings {
		text += "\n  " + warning
	}
	if !slices.ContainsFunc(s.sources, func(src source) bool { return src.name() == "upstream" }) {
		text += "\n  add upstream to PODSTALL_SOURCES for the projects' own downloads, which have every release"
	}
	if catalog.failed {
		return errors.New(text)
	}
	return cluster.Refusal{Err: errors.New(text)}
}

// A Catalog lists the releases of a component that are available.
type Catalog struct {
	Component string `json:"component"`
	// Releases are in order, oldest first.
	Releases []Release `json:"releases"`
	// Warnings name the sources that could not be asked, and say why.
	Warnings []string `json:"warnings,omitempty"`
	// failed is set if a source that this machine can use gave no answer.
	failed bool
}

// A Release is one entry of a Catalog.
type Release struct {
	Version string `json:"version"`
	// Sources have the release, and are in the order in which they are tried.
	Sources []string `json:"sources"`
	Cached  bool     `json:"cached"`
}

// Versions returns the releases' numbers.
func (c Catalog) Versions() []string {
	versions := make([]string, len(c.Releases))
	for i, r := range c.Releases {
		versions[i] = r.Version
	}
	return versions
}

// warn records why a source could not be asked, if it could not.
func (c *Catalog) warn(err error) {
	if err != nil {
		c.Warnings = append(c.Warnings, err.Error())
		c.failed = c.failed || !errors.As(err, new(unusableError))
	}
}

// Available lists what the cache and the sources have of a component. It leaves
// out pre-releases, so that one is run only when it is named.
func (s *Store) Available(ctx context.Context, c Component) Catalog {
	catalog := Catalog{Component: string(c), Releases: []Release{}}
	sources := map[string][]string{}
	for _, src := range s.sourcesOf(c) {
		releases, err := s.listing(ctx, src, c)
		catalog.warn(err)
		for _, release := range releases {
			sources[release] = append(sources[release], src.name())
		}
	}
	cached := s.cached(c)
	for _, v := range sorted(slices.AppendSeq(slices.Clone(cached), maps.Keys(sources))) {
		if preRelease := strings.Contains(v, "-"); !preRelease {
			release := Release{v, append([]string{}, sources[v]...), slices.Contains(cached, v)}
			catalog.Releases = append(catalog.Releases, release)
		}
	}
	return catalog
}
