package binaries

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/textfile"
)

// versionFile states a folder's release when --version cannot: on a Mac, or for a build without a version.
const versionFile = "VERSION"

// A folder holds a user's own build of some of a component's programs.
type folder struct {
	dir      string
	programs []string
}

func (s *Store) openFolder(c Component, path string) (folder, error) {
	// No shell expands the tilde in name=~/build.
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(s.account.home, rest)
	}
	dir, err := filepath.Abs(path)
	if err != nil {
		return folder{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return folder{}, cluster.Refuse("%s is not a folder; name the one that holds %s", dir, recipes[c].programs[0])
	}
	f := folder{dir: dir}
	for _, name := range c.Programs() {
		if info, err := os.Stat(filepath.Join(dir, name)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if err := s.checkFormat(filepath.Join(dir, name)); err != nil {
			return folder{}, cluster.Refusal{Err: err}
		}
		f.programs = append(f.programs, name)
	}
	if len(f.programs) == 0 {
		return folder{}, cluster.Refuse("%s holds none of %s", dir, strings.Join(c.Programs(), ", "))
	}
	return f, nil
}

// folderVersion returns the release of a folder's programs. To ask them, it runs those in the
// folder runnable, which holds either the originals or executable copies.
func (s *Store) folderVersion(ctx context.Context, c Component, f folder, runnable string) (string, error) {
	path := filepath.Join(f.dir, versionFile)
	stated, err := os.ReadFile(path)
	if err == nil {
		stated, err = textfile.Decode(stated)
	}
	switch {
	case err == nil && ReleaseIn(string(stated)) != "":
		return ReleaseIn(string(stated)), nil
	case err == nil:
		return "", cluster.Refuse("%s names no release; write one such as 1.34.3", path)
	case !errors.Is(err, fs.ErrNotExist):
		return "", cluster.Refuse("reading %s: %w", path, err)
	}
	if !s.native() || recipes[c].versionArgs == nil {
		return "", cluster.Refuse("the programs in %s cannot be asked for their version; write it in %s", f.dir, path)
	}
	release, err := s.askVersion(ctx, c, filepath.Join(runnable, f.programs[0]))
	if err != nil {
		return "", cluster.Refusal{Err: err}
	}
	if release == "0.0.0" {
		return "", cluster.Refuse("%s was built without a version; build it with make, or write its release in %s",
			filepath.Join(f.dir, f.programs[0]), path)
	}
	return release, nil
}

// getFolder copies a folder's programs into the cache, so that rebuilding them
// during a run cannot change what is measured.
func (s *Store) getFolder(ctx context.Context, c Component, path string) (Set, error) {
	f, err := s.openFolder(c, path)
	if err != nil {
		return Set{}, err
	}
	sums, key := map[string]string{}, sha256.New()
	for _, name := range f.programs {
		if sums[name], err = copyHashed(io.Discard, filepath.Join(f.dir, name)); err != nil {
			return Set{}, err
		}
		fmt.Fprintln(key, name, sums[name])
	}
	// A missing file adds nothing to the key, and folderVersion reports any other error.
	stated, _ := os.ReadFile(filepath.Join(f.dir, versionFile))
	key.Write(stated)

	set, err := s.fill(ctx, s.setDir(c, fmt.Sprintf("sha256-%x", key.Sum(nil))), func(work string) (Set, error) {
		set, err := s.collect(f.dir, filepath.Join(work, "set"), f.programs)
		if err != nil {
			return Set{}, err
		}
		for name, file := range set.Files {
			if file.SHA256 != sums[name] {
				return Set{}, cluster.Refuse("%s changed while it was being copied; let its build finish", name)
			}
		}
		set.Version, err = s.folderVersion(ctx, c, f, set.Dir)
		return set, err
	})
	set.Source = "folder " + path
	return set, err
}
