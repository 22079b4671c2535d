package binaries

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/internal/command"
)

func TestMachineWithoutClients(t *testing.T) {
	newMirror(t).publishKubernetes("1.21.2")
	t.Setenv("PATH", t.TempDir())

	t.Setenv("PODSTALL_SOURCES", "conda, APT,go")
	s := openStore(t, foreignArch)
	_, err := s.Get(t.Context(), Kubernetes, "1.21.2")
	wantError(t, err, true, "install micromamba", "add upstream to PODSTALL_SOURCES")
	_, err = s.Get(t.Context(), Containerd, "")
	wantError(t, err, true, "works only on Debian", "install Go")
	if check := Doctor(t.Context())[1]; !strings.Contains(check.Fix, "install micromamba") {
		t.Errorf("doctor says %+v", check)
	}

	t.Setenv("PODSTALL_SOURCES", "")
	if set := get(t, openStore(t, foreignArch), Kubernetes, "1.21.2"); !strings.Contains(set.Source, "dl.k8s.io") {
		t.Errorf("it came from %s", set.Source)
	}
}

func TestFailingSourceFallsToTheNext(t *testing.T) {
	newMirror(t).publishKubernetes("1.21.2")
	bin := t.TempDir()
	write(t, filepath.Join(bin, "conda"), []byte(`#!/bin/sh
[ "$1" = search ] || { echo "the channel is down" >&2; exit 1; }
echo '{"kubernetes-server": [{"name": "kubernetes-server", "version": "1.21.2"}]}'
`))
	t.Setenv("PATH", bin)

	t.Setenv("PODSTALL_SOURCES", "conda")
	_, err := openStore(t, foreignArch).Get(t.Context(), Kubernetes, "1.21.2")
	wantError(t, err, false, "kubernetes-server==1.21.2", "the channel is down")

	t.Setenv("PODSTALL_SOURCES", "conda,upstream")
	s := openStore(t, foreignArch)
	get(t, s, Kubernetes, "1.21.2")
	want := Release{Version: "1.21.2", Sources: []string{"conda", "upstream"}, Cached: true}
	if got := s.Available(t.Context(), Kubernetes).Releases[2]; got.Version != want.Version || !got.Cached || !slices.Equal(got.Sources, want.Sources) {
		t.Errorf("listed as %+v, want %+v", got, want)
	}
}

func TestUnknownSourceIsRefused(t *testing.T) {
	t.Setenv("PODSTALL_SOURCES", "conda,pip")
	_, err := Open(Options{})
	wantError(t, err, true, `"pip"`, "conda, apt, upstream and go")
}

const (
	mambaSearch = `{"query": {}, "result": {"msg": "", "pkgs": [{"name": "etcd", "version": "3.4.16"}, {"name": "etcdctl", "version": "9.9.9"}]}}`
	madison     = `      runc | 1.1.15+ds1-2+b4 | http://mirror.example/debian trixie/main amd64 Packages
      runc | 1.1.5+ds1-1+deb12u1 | http://mirror.example/debian bookworm/main amd64 Packages
      runc | 1.1.5+ds1-1 | http://mirror.example/debian bookworm/main amd64 Packages
      runc | 1.0.0~rc93+ds1-5 | http://mirror.example/debian bullseye/main amd64 Packages
`
)

func TestClientsAnswersAreRead(t *testing.T) {
	if got, err := parseCondaSearch([]byte(mambaSearch), "etcd"); err != nil || !slices.Equal(got, []string{"3.4.16"}) {
		t.Errorf("conda: got %v, %v", got, err)
	}
	if got, err := parseCondaSearch([]byte(`{"error": "no channel"}`), "etcd"); err == nil {
		t.Errorf("conda: an error was read as the releases %v", got)
	}
	want := map[string]string{"1.1.15": "1.1.15+ds1-2+b4", "1.1.5": "1.1.5+ds1-1+deb12u1"}
	if got := parseMadison(madison); !maps.Equal(got, want) {
		t.Errorf("apt: got %v, want %v", got, want)
	}
}

func TestSuiteThatLeftTheMirrorIsTolerated(t *testing.T) {
	const gone = "E: The repository 'http://mirror.example/debian bullseye Release' does not have a Release file.\n"
	const down = "E: Failed to fetch http://mirror.example/debian/dists/trixie/InRelease  Connection refused\n"
	for output, want := range map[string]bool{"Hit:1\n" + gone: true, down + gone: false, gone + down: false, "Hit:1\n": false} {
		if got := onlySuitesLost(&command.Error{Output: output}); got != want {
			t.Errorf("got %v for %q", got, output)
		}
	}
}

func FuzzClientsAnswers(f *testing.F) {
	f.Add(mambaSearch)
	f.Add(madison)
	f.Fuzz(func(t *testing.T, out string) {
		fromConda, _ := parseCondaSearch([]byte(out), "etcd")
		for _, release := range sorted(slices.AppendSeq(fromConda, maps.Keys(parseMadison(out)))) {
			if strings.Trim(release, "0123456789.-alphbetrc") != "" || ReleaseIn(release) != release {
				t.Errorf("%q would become a path", release)
			}
		}
	})
}

func TestNearestSurroundsTheWantedRelease(t *testing.T) {
	release := rapid.StringMatching(`1\.(2|9|10|21)\.(0|2|10)`)
	rapid.Check(t, func(t *rapid.T) {
		releases, want := sorted(rapid.SliceOf(release).Draw(t, "releases")), release.Draw(t, "want")
		near := nearest(releases, want)
		below := slices.DeleteFunc(slices.Clone(releases), func(r string) bool { return compare(r, want) >= 0 })
		above := slices.DeleteFunc(slices.Clone(releases), func(r string) bool { return compare(r, want) <= 0 })
		if expected := slices.Concat(below[max(0, len(below)-2):], above[:min(2, len(above))]); !slices.Equal(near, expected) {
			t.Fatalf("got %v, want %v", near, expected)
		}
	})
}
