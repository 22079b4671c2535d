package binaries

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
)

// A Set is one version of a component, in the cache.
type Set struct {
	// Dir directly contains the programs.
	Dir string `json:"-"`
	// Version has no prefix and no builder's suffix: 1.21.2 or 1.35.0-rc.1.
	Version string `json:"version"`
	Source  string `json:"source"`
	// Files describe the programs as they were when they entered the cache.
	Files map[string]File `json:"files"`
}

// A File is a program's fingerprint.
type File struct {
	SHA256   string    `json:"sha256"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// recordName is the file in a Set's folder that describes it.
const recordName = "set.json"

// Path returns the path of one of the set's programs.
func (s Set) Path(name string) string { return filepath.Join(s.Dir, name) }

// Binary identifies one of the set's programs, for the results. It refuses if
// the set came from a folder that lacks the program.
func (s Set) Binary(name string) (results.Binary, error) {
	file, ok := s.Files[name]
	if !ok {
		return results.Binary{}, cluster.Refuse("%s has no %s; add it, or use the folder "+
			"only for the programs that it has (--kubelet needs just kubelet)", s.Source, name)
	}
	return results.Binary{Name: name, Version: s.Version, Source: s.Source, SHA256: file.SHA256}, nil
}

// Image returns the archive of cluster.Image, made from a set of Busybox.
func (s Set) Image(arch string) ([]byte, error) {
	busybox, err := os.ReadFile(s.Path("busybox"))
	if err != nil {
		return nil, err
	}
	return cluster.ImageArchive(cluster.Image, arch, busybox)
}

// readSet opens a cached set, and checks that its programs are unchanged.
func readSet(dir string) (Set, error) {
	data, err := os.ReadFile(filepath.Join(dir, recordName))
	if err != nil {
		return Set{}, err
	}
	set := Set{Dir: dir}
	if err := json.Unmarshal(data, &set); err != nil {
		return Set{}, err
	}
	if len(set.Files) == 0 || !releasePattern.MatchString(set.Version) {
		return Set{}, fmt.Errorf("%s is incomplete", recordName)
	}
	for name, file := range set.Files {
		info, err := os.Stat(set.Path(name))
		if err != nil {
			return Set{}, err
		}
		// Hashing half a gigabyte at every start would cost seconds.
		if info.Size() == file.Size && info.ModTime().Equal(file.Modified) {
			continue
		}
		if sum, err := copyHashed(io.Discard, set.Path(name)); err != nil || sum != file.SHA256 {
			return Set{}, errors.Join(fmt.Errorf("%s has changed since it was fetched", name), err)
		}
	}
	return set, nil
}

// copyHashed writes a file's content to w and returns its SHA-256.
func copyHashed(w io.Writer, path string) (sum string, err error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(w, hash), f)
	return hex.EncodeToString(hash.Sum(nil)), errors.Join(err, f.Close())
}
