package binaries

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func get(t *testing.T, s *Store, c Component, version string) Set {
	t.Helper()
	set, err := s.Get(t.Context(), c, scenarios.Version(version))
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// ageListings makes the lists of releases too old to be believed.
func ageListings(t *testing.T, s *Store) {
	t.Helper()
	dir, then := filepath.Join(s.dir, listingsDir), time.Now().Add(-2*listingTTL)
	for _, name := range filesBelow(t, dir) {
		if err := os.Chtimes(filepath.Join(dir, name), then, then); err != nil {
			t.Fatal(err)
		}
	}
}

func TestMinorIsTheNewestPatch(t *testing.T) {
	m := newMirror(t)
	m.publishKubernetes("1.20.9", "1.20.10", "1.21.2")
	s := openStore(t, foreignArch)
	if release, cached, err := s.Resolve(t.Context(), Kubernetes, "1.20"); release != "1.20.10" || cached || err != nil {
		t.Errorf("1.20 is %q, cached %v, %v", release, cached, err)
	}
	if m.asked(kubernetesAddress("1.20.10", "kubelet")) > 0 {
		t.Error("Resolve fetched")
	}
	get(t, s, Kubernetes, "1.20")

	m.publishKubernetes("1.20.11")
	ageListings(t, s)
	if set := get(t, s, Kubernetes, "1.20"); set.Version != "1.20.11" {
		t.Errorf("a day later 1.20 is %s, though 1.20.11 is out", set.Version)
	}
}

func TestMissingVersionListsTheNearest(t *testing.T) {
	newMirror(t).publishKubernetes("1.20.3", "1.22.1")
	s := openStore(t, foreignArch)
	for version, want := range map[scenarios.Version]string{
		"1.21.5": "the nearest are 1.20.2, 1.20.3, 1.22.0, 1.22.1",
		"1.2":    "the nearest are 1.20.0, 1.20.1",
		"1.20.2": "the nearest are 1.20.0, 1.20.1, 1.20.3, 1.22.0",
	} {
		_, err := s.Get(t.Context(), Kubernetes, version)
		wantError(t, err, true, want)
	}
}

func TestVersionsCannotSteerAPath(t *testing.T) {
	newMirror(t)
	s := openStore(t, foreignArch)
	for _, version := range []scenarios.Version{"", "latest", "../1.21.2", "1.21.2/..", "--yes", "1.21.2 x", "1.21.2\n", "1.021.2", "1.21.*"} {
		_, err := s.Get(t.Context(), Kubernetes, version)
		wantError(t, err, true, "is not a version of kubernetes")
	}
}

func TestWarmCacheWorksOffline(t *testing.T) {
	m := newMirror(t)
	m.publishKubernetes("1.21.2")
	s := openStore(t, foreignArch)
	get(t, s, Kubernetes, "1.21")
	m.Close()
	ageListings(t, s)

	for _, version := range []string{"1.21.2", "1.21"} {
		if set := get(t, s, Kubernetes, version); set.Version != "1.21.2" {
			t.Errorf("%s is %s", version, set.Version)
		}
	}
	catalog := s.Available(t.Context(), Kubernetes)
	if !slices.Equal(catalog.Versions(), []string{"1.21.2"}) || !catalog.Releases[0].Cached || len(catalog.Warnings) != 1 {
		t.Errorf("the catalog is %+v", catalog)
	}
	// Being offline is not the user's asking for the wrong thing.
	_, err := s.Get(t.Context(), Kubernetes, "1.21.1")
	wantError(t, err, false, "did not answer", "upstream: ")
}

func TestConcurrentFetchesDownloadOnce(t *testing.T) {
	m := newMirror(t)
	m.publishKubernetes("1.21.2")
	var group sync.WaitGroup
	for range 8 {
		s := openStore(t, foreignArch)
		group.Go(func() {
			set, err := s.Get(t.Context(), Kubernetes, "1.21.2")
			if err == nil {
				_, err = readSet(set.Dir)
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if n := m.asked(kubernetesAddress("1.21.2", "kubelet")); n != 1 {
		t.Errorf("the kubelet was downloaded %d times", n)
	}
}

func TestDamagedCacheIsFetchedAgain(t *testing.T) {
	for name, test := range map[string]struct {
		file      string
		content   []byte
		downloads int
	}{
		"changed program":  {"kubelet", program(foreignArch, "kubelet 6.66.6"), 2},
		"cut record":       {recordName, []byte(`{"version": "1.21`), 2},
		"empty record":     {recordName, []byte(`{}`), 2},
		"restored program": {"kubelet", program(foreignArch, "kubelet 1.21.2"), 1},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMirror(t)
			m.publishKubernetes("1.21.2")
			s := openStore(t, foreignArch)
			write(t, s.setDir(Kubernetes, "1.21.2+upstream.work/upstream/bin/kubelet"), []byte("left by a killed fetch"))
			path := get(t, s, Kubernetes, "1.21.2").Path(test.file)
			write(t, path, test.content)
			if err := os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)); err != nil {
				t.Fatal(err)
			}
			get(t, s, Kubernetes, "1.21.2")
			if n := m.asked(kubernetesAddress("1.21.2", "kubelet")); n != test.downloads {
				t.Errorf("the kubelet was downloaded %d times, want %d", n, test.downloads)
			}
		})
	}
}

func TestDefaultTakesAStandIn(t *testing.T) {
	m := newMirror(t)
	s := openStore(t, foreignArch)
	_, _, err := s.Resolve(t.Context(), Etcd, "")
	wantError(t, err, true, "etcd 3.5.30 is not available")
	wantDefault := func(want string) {
		t.Helper()
		if release, _, err := s.Resolve(t.Context(), Etcd, ""); release != want {
			t.Errorf("the default is %q, %v, want %s", release, err, want)
		}
	}
	m.put(releaseFolder(Etcd, "3.5.16")+"SHA256SUMS", []byte("sums"))
	wantDefault("3.5.16")
	// The sources are asked again only after a day.
	m.put(releaseFolder(Etcd, "3.5.30")+"SHA256SUMS", []byte("sums"))
	wantDefault("3.5.16")
	ageListings(t, s)
	wantDefault("3.5.30")
}

func TestADownloadIsPreferredToCompiling(t *testing.T) {
	m := newMirror(t)
	t.Setenv("PODSTALL_SOURCES", "go,upstream")
	t.Setenv("GOPROXY", "off")
	s := openStore(t, foreignArch)
	listing := filepath.Join(s.dir, listingsDir, "go-containerd.json")
	if err := errors.Join(s.account.mkdir(filepath.Dir(listing)), s.account.writeFile(listing, []byte(`["2.3.4"]`))); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"2.3.4", "2.1.9"} {
		if got, _, err := s.Resolve(t.Context(), Containerd, ""); got != want {
			t.Errorf("the default is %q, %v, want %s", got, err, want)
		}
		m.offerContainerd("2.1.9")
	}
}

func (m *mirror) offerContainerd(releases ...string) {
	for _, r := range releases {
		m.put(releaseFolder(Containerd, r)+"containerd-"+r+"-linux-"+foreignArch+".tar.gz.sha256sum", []byte("sums"))
	}
}

func TestPreReleaseRunsOnlyWhenNamed(t *testing.T) {
	m := newMirror(t)
	m.publishKubernetes("1.35.0-rc.1", "1.34.3")
	s := openStore(t, foreignArch)
	if set := get(t, s, Kubernetes, "v1.35.0-rc.1"); set.Version != "1.35.0-rc.1" {
		t.Errorf("got %+v", set)
	}
	if _, cached, err := s.Resolve(t.Context(), Kubernetes, "1.35.0-rc.1"); !cached {
		t.Errorf("it is not cached: %v", err)
	}
	_, err := s.Get(t.Context(), Kubernetes, "1.35")
	wantError(t, err, true, "the nearest are 1.34.2, 1.34.3")

	ordered := []string{"1.34.3", "1.35.0-alpha.3", "1.35.0-rc.2", "1.35.0-rc.10", "1.35.0"}
	if got := sorted([]string{ordered[4], ordered[3], ordered[0], ordered[2], ordered[1]}); !slices.Equal(got, ordered) {
		t.Errorf("sorted as %v", got)
	}
	if got := ReleaseIn("Kubernetes v1.35.0-rc.1.12+0123abc-dirty"); got != "1.35.0-rc.1" {
		t.Errorf("read as %q", got)
	}
}

func TestComparedClustersShareTheirContainerd(t *testing.T) {
	newMirror(t).offerContainerd("1.6.20", "1.7.36", "2.3.4")
	for want, clusters := range map[scenarios.Version][]scenarios.Cluster{
		"1.6.20": {{Kubernetes: "1.33", Kubelet: "1.22.4"}, {Kubernetes: "1.25"}},
		"1.7.36": {{Kubernetes: "1.21.2"}, {Kubernetes: "1.34.3"}},
		"2.3.4":  {{Kubernetes: "1.25.3"}, {Kubernetes: "1.34.3"}, {Kubernetes: "1.21.2", Containerd: "1.4.13"}},
	} {
		s, _ := Open(Options{Arch: foreignArch, Compared: clusters})
		for _, c := range clusters {
			if got, err := s.ContainerdFor(t.Context(), c); got != cmp.Or(c.Containerd, want) {
				t.Errorf("%+v gets containerd %s, %v", c, got, err)
			}
		}
	}
}

func TestResumedRunKeepsItsReleases(t *testing.T) {
	m := newMirror(t)
	m.publishKubernetes("1.34.0", "1.34.3")
	m.offerContainerd("1.6.20", "2.3.4")
	m.put(releaseFolder(Etcd, "3.5.16")+"SHA256SUMS", []byte("sums"))
	m.put(releaseFolder(Etcd, "3.5.30")+"SHA256SUMS", []byte("sums"))
	c := scenarios.Cluster{Kubernetes: "1.34"}
	s, _ := Open(Options{Arch: foreignArch, Earlier: []results.Variant{{
		Scenario: scenarios.Scenario{Cluster: c},
		Binaries: []results.Binary{
			{Name: "kubelet", Version: "1.34.0"}, {Name: "containerd", Version: "1.6.20"}, {Name: "etcd", Version: "3.5.16"},
		},
	}}})
	containerd, _ := s.ContainerdFor(t.Context(), c)
	for r, want := range map[request]string{
		{Kubernetes, "1.34"}: "1.34.0", {Containerd, containerd}: "1.6.20", {Etcd, ""}: "3.5.16",
	} {
		if got, _, err := s.Resolve(t.Context(), r.component, r.version); got != want {
			t.Errorf("%v is now %s, %v, and was %s", r, got, err, want)
		}
	}
}

func TestEachSourceHasItsOwnCopy(t *testing.T) {
	m := newMirror(t)
	m.publishKubernetes("1.21.2")
	t.Setenv("PATH", t.TempDir())
	// This stands for conda's build.
	s := openStore(t, foreignArch)
	old := get(t, s, Kubernetes, "1.21.2")
	old.Source = "conda-forge kubernetes-server-1.21.2"
	if err := s.commit(old, s.setDir(Kubernetes, "1.21.2+conda")); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		sources, want string
		cached        bool
	}{
		{"", "conda-forge", true},
		{"upstream,conda", m.URL, false},
		{"upstream", m.URL, true},
		{"conda,upstream", "conda-forge", true},
	} {
		t.Setenv("PODSTALL_SOURCES", step.sources)
		s := openStore(t, foreignArch)
		_, cached, _ := s.Resolve(t.Context(), Kubernetes, "1.21.2")
		if got := get(t, s, Kubernetes, "1.21.2").Source; !strings.HasPrefix(got, step.want) || cached != step.cached {
			t.Errorf("%+v: got %s, cached %v", step, got, cached)
		}
	}
}

func TestCompilingIsTheLastSourceByDefault(t *testing.T) {
	newMirror(t)
	t.Setenv("PODSTALL_SOURCES", "")
	for _, c := range []Component{Containerd, Runc} {
		var names []string
		for _, src := range openStore(t, foreignArch).sourceOrder(c, recipes[c].defaults[0]) {
			names = append(names, src.name())
		}
		if want := []string{"apt", "upstream", "go"}; !slices.Equal(names, want) {
			t.Errorf("%s comes from %v, want %v", c, names, want)
		}
	}
}
