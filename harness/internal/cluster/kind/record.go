package kind

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/internal/sudo"
)

// A record is a cluster's folder. It is made before the first container and removed after the last.
type record struct {
	cluster.Folder
	engine engine
}

// A record's folder is named for the engine and the cluster.
var recordPattern = regexp.MustCompile(`^(docker|podman)-(podstall-[a-z2-7]{10})$`)

// recordsDir is by user, as each may have an engine of their own, and as the
// cache is the same with and without sudo.
func recordsDir() (string, error) {
	cache, err := binaries.CacheDir()
	return filepath.Join(cache, fmt.Sprint("kind-", os.Geteuid())), err
}

func recordIn(dir string, e engine, name string) *record {
	dir = filepath.Join(dir, string(e)+"-"+name)
	return &record{cluster.Folder{Name: name, Dir: dir, Lock: flock.New(dir + ".lock")}, e}
}

func newRecord(e engine) (*record, error) {
	dir, err := recordsDir()
	if err != nil {
		return nil, err
	}
	if err := sudo.MkdirAll(dir); err != nil {
		return nil, err
	}
	r := recordIn(dir, e, "podstall-"+strings.ToLower(rand.Text()[:10]))
	if err := r.Lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(r.Dir, 0o700); err != nil {
		return nil, errors.Join(err, os.Remove(r.Lock.Path()), r.Lock.Unlock())
	}
	return r, nil
}

func (r *record) kubeconfig() string { return filepath.Join(r.Dir, "kubeconfig") }

// containers lists the cluster's nodes, or the container in which an image is built.
func (r *record) containers(ctx context.Context) ([]string, error) {
	out, err := r.engine.run(ctx, "ps", "--all", "--filter", "name=^/?"+r.Name+"-", "--format", "{{.Names}}")
	return strings.Fields(out), err
}

// removeContainers is kind's Delete with a deadline, which that lacks.
func (r *record) removeContainers(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	names, err := r.containers(ctx)
	if err != nil || len(names) == 0 {
		return err
	}
	if r.engine == podman {
		// There kind gives nodes named volumes, which only it knows how to find.
		if err := r.engine.library().Delete(r.Name, r.kubeconfig()); err != nil {
			return err
		}
		if names, err = r.containers(ctx); err != nil || len(names) == 0 {
			return err
		}
	}
	_, err = r.engine.run(ctx, append([]string{"rm", "--force", "--volumes"}, names...)...)
	return err
}

// remove removes the cluster. If that fails the record stays, for Sweep.
func (r *record) remove(ctx context.Context) error {
	if err := r.removeContainers(ctx); err != nil {
		err = fmt.Errorf("removing kind cluster %s; try `podstall clean` later: %w", r.Name, err)
		return errors.Join(err, r.Lock.Unlock())
	}
	return errors.Join(os.RemoveAll(r.Dir), os.RemoveAll(r.Lock.Path()), r.Lock.Unlock())
}

// Sweep removes those of this user's leftover clusters that are chosen, and says
// which. It touches no other cluster, and needs no engine when there is nothing to remove.
func Sweep(ctx context.Context, chosen cluster.Sweep) (removed []string, err error) {
	dir, err := recordsDir()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		match := recordPattern.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		r := recordIn(dir, engine(match[1]), match[2])
		if adopted, lockErr := r.Adopt(chosen); !adopted {
			err = errors.Join(err, lockErr)
		} else if failure := r.remove(ctx); failure != nil {
			err = errors.Join(err, failure)
		} else {
			removed = append(removed, "kind cluster "+r.Name)
		}
	}
	return removed, err
}
