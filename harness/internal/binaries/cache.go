package binaries

import (
	"context"
	"debug/elf"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/podstall/podstall/internal/command"
)

// lock takes a file lock, which is released at the latest when this process ends.
func (a account) lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := a.mkdir(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("%w; set PODSTALL_CACHE to a folder that you can write in", err)
	}
	lock := flock.New(path, flock.SetPermissions(0o644))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return nil, err
	}
	// Unlocking closes the file, which cannot leave the lock held.
	unlock = func() { _ = lock.Unlock() }
	if err := a.own(path); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// fill returns the set that is cached in dir. If there is none, build makes it inside an empty
// folder. The set appears atomically, and is built only once even if many processes ask for it.
func (s *Store) fill(ctx context.Context, dir string, build func(work string) (Set, error)) (Set, error) {
	if set, err := readSet(dir); err == nil {
		return set, nil
	}
	unlock, err := s.account.lock(ctx, dir+".lock")
	if err != nil {
		return Set{}, err
	}
	defer unlock()
	set, err := readSet(dir)
	if err == nil {
		return set, nil
	}
	if _, statErr := os.Stat(dir); statErr == nil {
		s.note(fmt.Sprintf("replacing %s: %v", dir, err))
	}

	// The name is fixed so that the next fetch removes what a killed one left.
	work := dir + ".work"
	if err := errors.Join(os.RemoveAll(work), s.account.mkdir(work)); err != nil {
		return Set{}, err
	}
	set, err = build(work)
	if err == nil {
		err = s.commit(set, dir)
	}
	if err := errors.Join(err, os.RemoveAll(work)); err != nil {
		return Set{}, err
	}
	set.Dir = dir
	return set, nil
}

func (s *Store) commit(set Set, dir string) error {
	record, err := json.MarshalIndent(set, "", "  ")
	if err != nil {
		return err
	}
	if err := errors.Join(s.account.writeFile(set.Path(recordName), record), os.RemoveAll(dir)); err != nil {
		return err
	}
	return os.Rename(set.Dir, dir)
}

// collect copies programs into a new folder. Only these names ever enter the
// cache, whatever else a package or folder holds.
func (s *Store) collect(from, to string, programs []string) (Set, error) {
	set := Set{Dir: to, Files: map[string]File{}}
	if err := s.account.mkdir(to); err != nil {
		return Set{}, err
	}
	for _, name := range programs {
		if err := s.checkFormat(filepath.Join(from, name)); err != nil {
			return Set{}, err
		}
		file, err := copyProgram(filepath.Join(from, name), set.Path(name))
		if err := errors.Join(err, s.account.own(set.Path(name))); err != nil {
			return Set{}, err
		}
		set.Files[name] = file
	}
	return set, nil
}

func copyProgram(from, to string) (File, error) {
	f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return File{}, err
	}
	sum, err := copyHashed(f, from)
	if err := errors.Join(err, f.Chmod(0o755), f.Close()); err != nil {
		return File{}, err
	}
	info, err := os.Stat(to)
	if err != nil {
		return File{}, err
	}
	return File{SHA256: sum, Size: info.Size(), Modified: info.ModTime()}, nil
}

var machines = map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64}

// checkFormat refuses a program that was built for another system.
func (s *Store) checkFormat(path string) error {
	f, err := elf.Open(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return err
	}
	if err != nil {
		return fmt.Errorf("%s is not a Linux program; build it for linux/%s", path, s.arch)
	}
	if f.Machine != machines[s.arch] {
		err = fmt.Errorf("%s was built for %v; build it for linux/%s", path, f.Machine, s.arch)
	}
	return errors.Join(err, f.Close())
}

// native reports whether this machine can run the store's programs.
func (s *Store) native() bool { return runtime.GOOS == "linux" && runtime.GOARCH == s.arch }

// askVersion runs a program to learn its release.
func (s *Store) askVersion(ctx context.Context, c Component, program string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		out, err := s.account.run(ctx, command.Command{Name: program, Args: recipes[c].versionArgs})
		// A process forked while the program was being copied holds it open for a moment.
		if errors.Is(err, syscall.ETXTBSY) {
			time.Sleep(50 * time.Millisecond)
			continue
		}
		if err != nil {
			return "", fmt.Errorf("%s does not run on this machine: %w", filepath.Base(program), err)
		}
		if release := ReleaseIn(string(out)); release != "" {
			return release, nil
		}
		return "", fmt.Errorf("%s printed no version number: %.100q", filepath.Base(program), out)
	}
}
