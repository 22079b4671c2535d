package binaries

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/podstall/podstall/internal/command"
	"github.com/podstall/podstall/scenarios"
)

func buildFolder(t *testing.T, files map[string][]byte) string {
	dir := t.TempDir()
	for name, data := range files {
		write(t, filepath.Join(dir, name), data)
	}
	return dir
}

func TestFoldersOfOneVersionAreToldApart(t *testing.T) {
	newMirror(t)
	s := openStore(t, foreignArch)
	base, fix := program(foreignArch, "base"), program(foreignArch, "fix")
	dir := buildFolder(t, map[string][]byte{"kubelet": base, versionFile: []byte("\xef\xbb\xbfv1.34.3-dirty\r\n")})
	before := get(t, s, Kubernetes, "base="+dir)
	write(t, filepath.Join(dir, "kubelet"), fix)
	after := get(t, s, Kubernetes, "fix="+dir)

	for want, set := range map[string]Set{sum(base): before, sum(fix): after} {
		b, err := set.Binary("kubelet")
		if err != nil || b.SHA256 != want || b.Version != "1.34.3" || b.Source != "folder "+dir {
			t.Errorf("got %+v, %v", b, err)
		}
		if data, err := os.ReadFile(set.Path("kubelet")); err != nil || sum(data) != want {
			t.Errorf("the cached copy is not what was recorded: %v", err)
		}
	}
	_, err := after.Binary("kube-apiserver")
	wantError(t, err, true, "has no kube-apiserver")
	if releases := s.cached(Kubernetes); len(releases) > 0 {
		t.Errorf("a folder passes for the releases %v", releases)
	}
}

func TestUnusableFoldersAreRefused(t *testing.T) {
	newMirror(t)
	s := openStore(t, foreignArch)
	kubelet := program(foreignArch, "")
	for want, dir := range map[string]string{
		"is not a folder":        filepath.Join(t.TempDir(), "missing"),
		"holds none of kubelet":  buildFolder(t, map[string][]byte{"README": nil}),
		"is not a Linux program": buildFolder(t, map[string][]byte{"kubelet": []byte("#!/bin/sh\n")}),
		"was built for EM_":      buildFolder(t, map[string][]byte{"kubelet": program(runtime.GOARCH, "")}),
		"cannot be asked":        buildFolder(t, map[string][]byte{"kubelet": kubelet}),
		"names no release":       buildFolder(t, map[string][]byte{"kubelet": kubelet, versionFile: []byte("master")}),
	} {
		_, _, err := s.Resolve(t.Context(), Kubernetes, scenarios.Version("x="+dir))
		wantError(t, err, true, want)
		_, err = s.Get(t.Context(), Kubernetes, scenarios.Version("x="+dir))
		wantError(t, err, true, want)
	}
}

// bash stands in for a component: it is a Linux program that answers --version.
func TestProgramsAreAskedTheirVersion(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the host's bash is not a Linux program")
	}
	m := newMirror(t)
	s := openStore(t, "")
	bash, err := os.ReadFile("/bin/bash")
	if err != nil {
		t.Fatal(err)
	}
	out, err := command.Run(t.Context(), "/bin/bash", "-c", `printf %s.%s.%s "${BASH_VERSINFO[@]:0:3}"`)
	if err != nil {
		t.Fatal(err)
	}
	if set := get(t, s, Runc, "mine="+buildFolder(t, map[string][]byte{"runc": bash})); set.Version != string(out) {
		t.Errorf("the folder's version is %s, want %s", set.Version, out)
	}

	const release = "github.com/opencontainers/runc/releases/download/v1.1.5/runc."
	m.put(release+runtime.GOARCH, bash)
	m.put(release+"sha256sum", []byte(sum(bash)))
	_, err = s.Get(t.Context(), Runc, "1.1.5")
	wantError(t, err, false, "says that it is version "+string(out))
}
