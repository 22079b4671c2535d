package binaries

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/podstall/podstall/internal/command"
	"github.com/podstall/podstall/internal/sudo"
)

// An account is the user who asked for the binaries. Under sudo, podstall runs as root but uses
// that user's cache and package managers, and the fetched files must belong to that user.
type account struct {
	home string
	// credential is nil unless podstall runs under sudo.
	credential *syscall.Credential
}

func callingAccount() account {
	if uid, gid, ok := sudo.Caller(); ok && uid != 0 {
		if home := homeOf(uid); home != "" {
			return account{home: home, credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}
		}
	}
	return account{home: os.Getenv("HOME")}
}

func homeOf(uid int) string {
	if u, err := user.LookupId(strconv.Itoa(uid)); err == nil {
		return u.HomeDir
	}
	// A static program reads only /etc/passwd, so it does not see users from LDAP and the like.
	entry, _ := command.Run(context.Background(), "getent", "passwd", strconv.Itoa(uid))
	if fields := strings.Split(string(entry), ":"); len(fields) == 7 {
		return fields[5]
	}
	return ""
}

// CacheDir returns the folder of podstall's cache, which may not exist yet. It
// is the same with and without sudo.
func CacheDir() (string, error) {
	if dir := os.Getenv("PODSTALL_CACHE"); dir != "" {
		return filepath.Abs(dir)
	}
	// XDG_CACHE_HOME is not followed: sudo drops it, which would split the cache.
	home := callingAccount().home
	if home == "" {
		return "", errors.New("there is no home folder for the cache: set HOME or PODSTALL_CACHE")
	}
	return filepath.Join(home, ".cache", "podstall"), nil
}

// mayOwn reports whether the account may write in dir, or create it. A cache that belongs to root stays root's.
func (a account) mayOwn(dir string) bool {
	info, err := os.Stat(nearestExisting(dir))
	return err == nil && (info.Mode().Perm()&0o002 != 0 || info.Sys().(*syscall.Stat_t).Uid == a.credential.Uid)
}

// nearestExisting returns dir or, if that does not exist yet, its closest parent that does.
func nearestExisting(dir string) string {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return nearestExisting(filepath.Dir(dir))
	}
	return dir
}

// own makes the account the owner of a file.
func (a account) own(path string) error {
	if a.credential == nil {
		return nil
	}
	return os.Lchown(path, int(a.credential.Uid), int(a.credential.Gid))
}

// mkdir makes dir and its missing parents, for the account.
func (a account) mkdir(dir string) error {
	if a.credential == nil {
		return os.MkdirAll(dir, 0o755)
	}
	return sudo.MkdirAll(dir)
}

// writeFile replaces a file atomically, and makes its folder if needed. Both belong to the account.
func (a account) writeFile(path string, data []byte) error {
	if err := a.mkdir(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".write-")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Chmod(0o644), f.Close(), a.own(f.Name())); err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return os.Rename(f.Name(), path)
}

// run runs a command as the account.
func (a account) run(ctx context.Context, c command.Command) ([]byte, error) {
	if c.User = a.credential; c.User != nil {
		c.Env = append(c.Env, "HOME="+a.home)
	}
	// The account may have no access to the working folder, or that folder may hold a go.mod.
	c.Dir = cmp.Or(c.Dir, "/")
	return c.Run(ctx)
}
