package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/podstall/podstall/harness"
)

func TestMain(m *testing.M) {
	harness.Init()
	testscript.Main(m, map[string]func(){"podstall": main})
}

// TestScripts runs the commands as a user would. With PODSTALL_UPDATE=1 it
// rewrites the files that scripts compare against.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: os.Getenv("PODSTALL_UPDATE") != "",
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			env.Setenv("PODSTALL_CACHE", env.WorkDir+"/.cache")
			return nil
		},
	})
}

// exits runs a program and checks its exit code: exits 2 podstall validate bad.yaml.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM [ARG...]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}
