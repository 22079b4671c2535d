// Package clustertest gives tests real local clusters.
package clustertest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/cluster/local"
	"github.com/podstall/podstall/scenarios"
)

// Main is the TestMain of a package that starts clusters.
func Main(m *testing.M) {
	local.Init()
	os.Exit(m.Run())
}

// Long skips a test that is too long for `make test`, unless PODSTALL_LONG is set.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("PODSTALL_LONG") == "" {
		t.Skip("a long test; `make test-long` runs it")
	}
}

// Prepare fetches what s needs. A nil s asks for one node of the default release.
func Prepare(t testing.TB, s *scenarios.Scenario) *cluster.Blueprint {
	t.Helper()
	var defaulted scenarios.Scenario
	if s != nil {
		defaulted = *s
	}
	defaulted.Cluster.Kubernetes = cmp.Or(defaulted.Cluster.Kubernetes, "1.34.3")
	defaulted.Cluster.Nodes = cmp.Or(defaulted.Cluster.Nodes, 1)
	store, err := binaries.Open(binaries.Options{Note: func(text string) { t.Log(text) }})
	if err != nil {
		t.Fatal(err)
	}
	blueprint, err := local.New(store).Prepare(t.Context(), &defaulted)
	if err != nil {
		t.Fatal(err)
	}
	return blueprint
}

// Start returns a cluster for s that ends with the test. If the test fails, it
// shows the end of each component's log.
func Start(t testing.TB, s *scenarios.Scenario) cluster.Cluster {
	t.Helper()
	var logs Logs
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(logs.tails())
		}
	})
	c, err := Prepare(t, s).Start(t.Context(), cluster.Request{Logs: &logs})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Close(context.Background()); err != nil {
			t.Error(err)
		}
	})
	return c
}

// FileInTmp writes a file below /tmp, whatever TMPDIR says, for the length of the test.
func FileInTmp(t testing.TB, text string) string {
	t.Helper()
	file, err := os.CreateTemp("/tmp", "podstall-test-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Remove(file.Name()) })
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Name()
}

// Logs is a cluster.Sink in memory.
type Logs struct {
	mu    sync.Mutex
	files map[string]string
}

// Copy implements cluster.Sink.
func (l *Logs) Copy(name string, r io.Reader) error {
	data, err := io.ReadAll(r)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.files == nil {
		l.files = map[string]string{}
	}
	l.files[name] = string(data)
	return err
}

// Text returns one log.
func (l *Logs) Text(name string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.files[name]
}

func (l *Logs) tails() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(l.files)) {
		log := l.files[name]
		fmt.Fprintf(&out, "\n--- the end of %s\n%s", name, log[max(0, len(log)-1200):])
	}
	return out.String()
}
