package binaries

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/internal/cluster"
)

// foreignArch is one whose programs this machine cannot run, so that a bare
// header will do for one.
var foreignArch = map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]

func program(arch, content string) []byte {
	header := elf.Header64{Type: uint16(elf.ET_EXEC), Machine: uint16(machines[arch]), Version: 1}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
	data, err := binary.Append(nil, binary.LittleEndian, header)
	if err != nil {
		panic(err)
	}
	return append(data, content...)
}

// A mirror serves release downloads on loopback.
type mirror struct {
	*httptest.Server
	mu    sync.Mutex
	files map[string][]byte
	// faults answer in a file's place, each once.
	faults   map[string][]http.HandlerFunc
	requests map[string]int
}

// newMirror also points new stores at the mirror alone, and at an empty cache.
func newMirror(t *testing.T) *mirror {
	m := &mirror{files: map[string][]byte{}, faults: map[string][]http.HandlerFunc{}, requests: map[string]int{}}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	t.Setenv("PODSTALL_MIRROR", m.URL+"/mirror")
	t.Setenv("PODSTALL_SOURCES", "upstream")
	t.Setenv("PODSTALL_CACHE", t.TempDir())
	t.Setenv("SUDO_UID", "")
	return m
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address := strings.TrimPrefix(r.URL.Path, "/mirror/")
	m.mu.Lock()
	m.requests[address]++
	data, ok := m.files[address]
	faults := m.faults[address]
	m.faults[address] = faults[min(1, len(faults)):]
	m.mu.Unlock()
	switch {
	case len(faults) > 0:
		faults[0](w, r)
	case ok:
		_, _ = w.Write(data)
	default:
		http.NotFound(w, r)
	}
}

func (m *mirror) put(address string, data []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[address] = data
}

func (m *mirror) fail(address string, faults ...http.HandlerFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.faults[address] = faults
}

func (m *mirror) asked(address string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.requests[address]
}

func kubernetesAddress(release, name string) string {
	return fmt.Sprintf("dl.k8s.io/release/v%s/bin/linux/%s/%s", release, foreignArch, name)
}

// publishKubernetes makes each release in turn the newest.
func (m *mirror) publishKubernetes(releases ...string) {
	for _, release := range releases {
		for _, name := range Kubernetes.Programs() {
			data := program(foreignArch, name+" "+release)
			m.put(kubernetesAddress(release, name), data)
			m.put(kubernetesAddress(release, name)+".sha256", []byte(sum(data)))
		}
		m.put("dl.k8s.io/release/stable.txt", []byte("v"+release))
		m.put("dl.k8s.io/release/stable-"+release[:strings.LastIndex(release, ".")]+".txt", []byte("v"+release+"\n"))
	}
}

func openStore(t *testing.T, arch string) *Store {
	t.Helper()
	s, err := Open(Options{Arch: arch, Note: func(text string) { t.Log(text) }})
	if err != nil {
		t.Fatal(err)
	}
	for i, src := range s.sources {
		if u, ok := src.(upstream); ok {
			if u.web.mirror == nil {
				t.Fatal("the test would reach the real hosts")
			}
			u.web.retryDelay = time.Millisecond
			s.sources[i] = u
		}
	}
	return s
}

type entry struct {
	tar.Header
	data []byte
}

func regular(name string, data []byte) entry {
	return entry{tar.Header{Name: name, Typeflag: tar.TypeReg, Size: int64(len(data))}, data}
}

func tarGz(entries ...entry) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	w := tar.NewWriter(zipped)
	var errs []error
	for _, e := range entries {
		errs = append(errs, w.WriteHeader(&e.Header))
		_, err := w.Write(e.data)
		errs = append(errs, err)
	}
	if err := errors.Join(append(errs, w.Close(), zipped.Close())...); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o755)); err != nil {
		t.Fatal(err)
	}
}

// filesBelow lists all but folders, relative to dir.
func filesBelow(t *testing.T, dir string) (names []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func wantError(t *testing.T, err error, refusal bool, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", texts)
	}
	if _, is := errors.AsType[cluster.Refusal](err); is != refusal {
		t.Errorf("a refusal: %v, want %v: %v", is, refusal, err)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the error lacks %q:\n%v", text, err)
		}
	}
}
