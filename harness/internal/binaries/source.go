package binaries

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A source is a place that releases come from.
type source interface {
	name() string
	// supports reports whether the source has any release of the component.
	supports(c Component) bool
	// usable says, without the network, what this machine lacks to use the source.
	usable(ctx context.Context, c Component) error
	list(ctx context.Context, c Component) ([]string, error)
	// fetch downloads a release into the empty folder work. It returns the folder that holds the
	// programs, and their exact origin.
	fetch(ctx context.Context, c Component, release, work string) (dir, origin string, err error)
}

// offers reports whether a source has a release.
func (s *Store) offers(ctx context.Context, src source, c Component, release string) (bool, error) {
	// upstream can be asked about one release without listing all.
	if u, ok := src.(upstream); ok {
		_, err := u.find(ctx, c, release)
		if err == nil || errors.Is(err, errNotFound) {
			return err == nil, nil
		}
		return false, fmt.Errorf("%s: %w", src.name(), err)
	}
	releases, err := s.listing(ctx, src, c)
	return slices.Contains(releases, release), err
}

// chooseSources picks the sources that a PODSTALL_SOURCES setting names, in its order.
func chooseSources(setting string, all []source) ([]source, error) {
	names := strings.FieldsFunc(strings.ToLower(setting), func(r rune) bool { return r == ',' || r == ' ' })
	if len(names) == 0 {
		return all, nil
	}
	var chosen []source
	for _, name := range names {
		named := func(s source) bool { return s.name() == name }
		i := slices.IndexFunc(all, named)
		if i < 0 {
			return nil, fmt.Errorf("PODSTALL_SOURCES names %q; the sources are conda, apt, upstream and go", name)
		}
		if !slices.ContainsFunc(chosen, named) {
			chosen = append(chosen, all[i])
		}
	}
	return chosen, nil
}

// An unusableError means that a source can never work on this machine. Other errors may be temporary.
type unusableError struct{ error }

// listingTTL is how long a source's list of releases is cached.
const listingTTL = 24 * time.Hour

// listingsDir gets a new name when podstall adds releases to a source, so that older cached lists are ignored.
const listingsDir = "listings-2"

func isRecent(listing string) bool {
	info, err := os.Stat(listing)
	return err == nil && time.Since(info.ModTime()) < listingTTL
}

// listing returns the releases that a source has. It asks the source only if
// the answer on disk is older than listingTTL.
func (s *Store) listing(ctx context.Context, src source, c Component) ([]string, error) {
	if err := src.usable(ctx, c); err != nil {
		return nil, fmt.Errorf("%s: %w", src.name(), unusableError{err})
	}
	path := filepath.Join(s.dir, listingsDir, fmt.Sprintf("%s-%s.json", src.name(), c))
	if isRecent(path) {
		var releases []string
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &releases) == nil {
			return sorted(releases), nil
		}
	}

	releases, err := src.list(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", src.name(), err)
	}
	releases = sorted(releases)
	data, err := json.Marshal(releases)
	if err := errors.Join(err, s.account.writeFile(path, data)); err != nil {
		s.note(fmt.Sprintf("the list of %s releases could not be cached: %v", c, err))
	}
	return releases, nil
}

// sourcesOf returns the chosen sources that carry a component, in order.
func (s *Store) sourcesOf(c Component) []source {
	return slices.DeleteFunc(slices.Clone(s.sources), func(src source) bool { return !src.supports(c) })
}
