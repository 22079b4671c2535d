//go:build cluster

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestSearches asks each search command a question whose answer does not depend on the machine's speed.
func TestSearches(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/search",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "inherit-env": inheritEnv},
	})
}

// inheritEnv gives a script the caller's cache and the settings of their package clients.
// It is a command because testscript would print all variables that Params.Setup adds.
func inheritEnv(ts *testscript.TestScript, _ bool, _ []string) {
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
	cache := filepath.Join(os.Getenv("HOME"), ".cache", "podstall")
	ts.Setenv("PODSTALL_CACHE", cmp.Or(os.Getenv("PODSTALL_CACHE"), cache))
}
