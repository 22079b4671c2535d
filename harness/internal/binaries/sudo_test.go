//go:build cluster

package binaries

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// This needs root, though no cluster.
func TestUnderSudoTheCacheAndClientsAreTheCallers(t *testing.T) {
	nobody, err := user.Lookup("nobody")
	if err != nil || os.Geteuid() != 0 {
		t.Fatalf("this test needs root and the user nobody: %v", err)
	}
	newMirror(t).publishKubernetes("1.21.2")
	t.Setenv("SUDO_UID", nobody.Uid)
	t.Setenv("SUDO_GID", nobody.Gid)
	cache := os.Getenv("PODSTALL_CACHE")
	if s := openStore(t, foreignArch); s.account.credential != nil {
		t.Error("a cache that is root's own would be given away")
	}

	t.Setenv("PODSTALL_CACHE", "")
	if dir, err := CacheDir(); dir != filepath.Join(nobody.HomeDir, ".cache", "podstall") {
		t.Errorf("the cache is %s, %v", dir, err)
	}

	home := filepath.Join(cache, "home")
	write(t, filepath.Join(home, ".local/bin/micromamba"), []byte(`#!/bin/sh
echo "{\"result\": {\"pkgs\": [{\"name\": \"etcd\", \"version\": \"1.0.$(($(/usr/bin/id -u) % 1000))\"}]}}"
`))
	uid, err := strconv.Atoi(nobody.Uid)
	if err := errors.Join(err, os.Chown(home, uid, -1), os.Chmod(cache, 0o755), os.Chmod(filepath.Dir(cache), 0o755)); err != nil {
		t.Fatal(err)
	}
	cache = filepath.Join(home, ".cache", "podstall")
	t.Setenv("PODSTALL_CACHE", cache)
	t.Setenv("PATH", t.TempDir())
	s := openStore(t, foreignArch)
	get(t, s, Kubernetes, "1.21")
	err = filepath.Walk(filepath.Dir(cache), func(path string, info fs.FileInfo, err error) error {
		if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != uid {
			t.Errorf("%s is not the caller's", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	caller := account{home: home, credential: s.account.credential}
	releases, err := conda{client{caller, foreignArch, []string{"micromamba", "mamba", "conda"}, ""}}.list(t.Context(), Etcd)
	if want := "1.0." + strconv.Itoa(uid%1000); err != nil || len(releases) != 1 || releases[0] != want {
		t.Errorf("the caller's micromamba, run as the caller, would answer %s; got %v, %v", want, releases, err)
	}
}
