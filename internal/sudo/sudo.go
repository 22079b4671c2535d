// Package sudo makes the user who ran sudo the owner of the files that podstall writes as root.
package sudo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// Caller returns the user who ran sudo, if this process was started that way.
func Caller() (uid, gid int, ok bool) {
	uid, uidErr := strconv.Atoi(os.Getenv("SUDO_UID"))
	gid, gidErr := strconv.Atoi(os.Getenv("SUDO_GID"))
	return uid, gid, os.Geteuid() == 0 && uidErr == nil && gidErr == nil
}

// MkdirAll is like os.MkdirAll, and makes the caller the owner of the new folders.
func MkdirAll(dir string) error {
	dir = filepath.Clean(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := MkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if uid, gid, ok := Caller(); ok {
		return os.Lchown(dir, uid, gid)
	}
	return nil
}

// GiveContents makes the caller the owner of everything in a folder. It follows no link.
func GiveContents(dir string) error {
	uid, gid, ok := Caller()
	if !ok {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	err = fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && name != "." {
			err = root.Lchown(name, uid, gid)
		}
		// Another trial may be renaming its draft meanwhile.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return errors.Join(err, root.Close())
}
