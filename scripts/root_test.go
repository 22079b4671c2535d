package scripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// runWith runs a command from the project's top folder, with shell scripts in place of some programs.
func runWith(t *testing.T, programs map[string]string, env []string, args ...string) string {
	t.Helper()
	bin := t.TempDir()
	for name, script := range programs {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = "..", append(env, "PATH="+bin+":"+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

func TestSudoIsToldWhichSettingsToKeep(t *testing.T) {
	programs := map[string]string{"id": "echo 1000", "sudo": `echo "$@"`}
	env := []string{"OTHER=secret"}
	if got := runWith(t, programs, env, "scripts/as-root", "true"); !strings.HasPrefix(got, "env PATH=") {
		t.Errorf("with nothing to keep, sudo got %s", got)
	}
	kept := strings.Fields("HTTPS_PROXY https_proxy NO_PROXY GOPROXY DOCKER_HOST KIND_EXPERIMENTAL_PROVIDER PODSTALL_CACHE")
	for _, name := range kept {
		env = append(env, name+"=secret")
	}
	got := runWith(t, programs, env, "scripts/as-root", "true")
	names, _, _ := strings.Cut(strings.TrimPrefix(got, "--preserve-env="), " ")
	for _, name := range kept {
		if !strings.Contains(","+names+",", ","+name+",") {
			t.Errorf("%s is not in %s", name, got)
		}
	}
	if strings.Contains(got, "secret") || strings.Contains(got, "OTHER") {
		t.Errorf("sudo got too much: %s", got)
	}
}

func TestDemoNeedsRootOnlyOnLinux(t *testing.T) {
	for system, want := range map[string]bool{"Linux": true, "Darwin": false} {
		got := runWith(t, map[string]string{"uname": "echo " + system}, nil, "make", "--dry-run", "demo")
		if strings.Contains(got, "as-root") != want || !strings.Contains(got, "run quickstart") {
			t.Errorf("on %s:\n%s", system, got)
		}
	}
}
