package binaries

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func (s *Store) setDir(c Component, key string) string { return filepath.Join(s.dir, string(c), key) }

// buildDir is where a source's build of a release is cached. Each source has its own, because their builds differ.
func (s *Store) buildDir(src source, c Component, release string) string {
	return s.setDir(c, release+"+"+src.name())
}

// holds reports whether a source's build of a release is cached.
func (s *Store) holds(src source, c Component, release string) bool {
	_, err := os.Stat(filepath.Join(s.buildDir(src, c, release), recordName))
	return err == nil
}

// sourceOrder returns the sources to try for a release. Unless the user has chosen the order, a
// source whose build is cached comes first, so that the network is not needed.
func (s *Store) sourceOrder(c Component, release string) []source {
	sources := s.sourcesOf(c)
	if i := slices.IndexFunc(sources, func(src source) bool { return s.holds(src, c, release) }); i > 0 && !s.ordered {
		return slices.Concat(sources[i:i+1], sources[:i], sources[i+1:])
	}
	return sources
}

// comesFromCache reports whether Get would fetch nothing for a release.
func (s *Store) comesFromCache(ctx context.Context, c Component, release string) bool {
	order := s.sourceOrder(c, release)
	i := slices.IndexFunc(order, func(src source) bool { return s.holds(src, c, release) })
	return i >= 0 && !slices.ContainsFunc(order[:i], func(src source) bool {
		has, _ := s.offers(ctx, src, c, release) // A source that does not answer is skipped.
		return has
	})
}

// Holds reports whether a release is cached. It asks no source.
func (s *Store) Holds(c Component, release string) bool {
	return slices.ContainsFunc(s.sourcesOf(c), func(src source) bool { return s.holds(src, c, release) })
}

// cached returns the releases of which a chosen source's build is cached, oldest first.
func (s *Store) cached(c Component) []string {
	// An unreadable cache counts as empty. Fetching will report the error.
	entries, _ := os.ReadDir(s.setDir(c, ""))
	var releases []string
	for _, entry := range entries {
		release, _, _ := strings.Cut(entry.Name(), "+")
		releases = append(releases, release)
	}
	return slices.DeleteFunc(sorted(releases), func(release string) bool { return !s.Holds(c, release) })
}
