// Package action tests the GitHub Action, whose steps are in action.sh.
package action

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)))
}

// A job is one runner's folder and variables.
type job struct {
	t   *testing.T
	dir string
	env []string
}

func newJob(t *testing.T, inputs ...string) job {
	dir := t.TempDir()
	write(t, dir+"/output", "")
	write(t, dir+"/summary", "")
	return job{t, dir, append(append(os.Environ(),
		"RUNNER_TEMP="+dir, "GITHUB_OUTPUT="+dir+"/output", "GITHUB_STEP_SUMMARY="+dir+"/summary", "GITHUB_RUN_NUMBER=7",
		"RUNNER_ENVIRONMENT=", "OLD=", "NEW=", "SCENARIO=", "ARGS=", "SHARD=", "NAME=podstall", "BINARY="), inputs...)}
}

func (j job) step(name string, wantExit int) string {
	j.t.Helper()
	cmd := exec.Command("./action.sh", name)
	cmd.Env = j.env
	out, _ := cmd.CombinedOutput() // The exit code tells.
	if code := cmd.ProcessState.ExitCode(); code != wantExit {
		j.t.Fatalf("%s exited with %d, not %d:\n%s", name, code, wantExit, out)
	}
	return string(out)
}

func (j job) output(name string) string {
	_, rest, _ := strings.Cut("\n"+read(j.t, j.dir+"/output"), "\n"+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}

func (j job) summary() string { return read(j.t, j.dir+"/summary") }

func TestPlan(t *testing.T) {
	a, b := newJob(t, "SCENARIO=quickstart", "SHARD=2/4"), newJob(t, "SCENARIO=quickstart", "ARGS=--kubernetes 1.33")
	a.step("plan", 0)
	b.step("plan", 0)
	if a.output("artifact") != "podstall-shard-2" || !strings.HasPrefix(a.output("go"), "1.") || a.output("request") == b.output("request") {
		t.Errorf("the plans are\n%s\n%s", read(t, a.dir+"/output"), read(t, b.dir+"/output"))
	}
	newJob(t, "SHARD=2/4").step("plan", 2)
	newJob(t, "NAME=../a").step("plan", 2)
}

func TestArgumentsAreSplitAndNotExpanded(t *testing.T) {
	echo := filepath.Join(t.TempDir(), "podstall")
	write(t, echo, "#!/bin/sh\n[ $1 = compare ] && printf '<%s>' \"$@\"; exit 3\n")
	j := newJob(t, "BINARY="+echo, `ARGS=--stat 'a b' $HOME *`)
	j.step("gate", 3)
	if !strings.Contains(j.summary(), "<--stat><a b><$HOME><*>") || j.output("exit-code") != "3" {
		t.Errorf("exit code %s, with %s", j.output("exit-code"), j.summary())
	}
	newJob(t, "BINARY="+echo, "ARGS='open").step("gate", 2)
}

func TestUpgrade(t *testing.T) {
	echo := filepath.Join(t.TempDir(), "podstall")
	write(t, echo, "#!/bin/sh\nprintf '<%s>' \"$PODSTALL_SOURCES\" \"$@\" >$3/summary.md; exit 1\n")
	if os.Geteuid() != 0 {
		t.Skip("the action would use sudo")
	}
	for sources, want := range map[string]string{"": "<upstream,apt,go,conda>", "conda": "<conda>"} {
		j := newJob(t, "BINARY="+echo, "OLD=1.33", "NEW=./my build", "ARGS=--budget 5m",
			"RUNNER_ENVIRONMENT=github-hosted", "PODSTALL_SOURCES="+sources)
		j.step("plan", 0)
		j.step("gate", 1)
		want += "<upgrade><--out><" + j.output("results") + "><1.33><./my build><--budget><5m>"
		if j.summary() != want || j.output("exit-code") != "1" || j.output("command") != "upgrade" {
			t.Errorf("exit code %s, with %s; want 1, with %s", j.output("exit-code"), j.summary(), want)
		}
	}
	newJob(t, "OLD=1.33").step("plan", 2)
	newJob(t, "OLD=1.33", "NEW=1.34", "SCENARIO=quickstart", "SHARD=1/2").step("plan", 2)
}

// actionlint reads workflows, and of an action only what a workflow passes it. So
// it is given the sample, and the action's steps as those of a reusable workflow.
func TestActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil && os.Getenv("CI") == "" {
		t.Skip("actionlint is not installed; scripts/install-tools installs it")
	}
	action := read(t, "../../action.yml")
	inputs, _, _ := strings.Cut(action[strings.Index(action, "\ninputs:\n")+1:], "\noutputs:\n")
	_, steps, _ := strings.Cut(action, "using: composite\n")
	indent := func(text, by string) string { return by + strings.ReplaceAll(text, "\n", "\n"+by) + "\n" }

	repository := t.TempDir()
	write(t, repository+"/.git/HEAD", "")
	write(t, repository+"/action.yml", action)
	write(t, repository+"/.github/workflows/sample.yaml", strings.ReplaceAll(read(t, "../../docs/examples/upgrade-gate-workflow.yaml"), "podstall/podstall@main", "./"))
	write(t, repository+"/.github/workflows/steps.yaml", "on:\n  workflow_call:\n"+indent(strings.ReplaceAll(inputs, "    default:", "    type: string\n    default:"), "    ")+
		"jobs:\n  action:\n    runs-on: ubuntu-24.04\n"+indent(steps, "  "))
	cmd := exec.Command("actionlint")
	cmd.Dir = repository
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

func TestNoActionRunsOnNode20(t *testing.T) {
	firstOnNode24 := map[string]int{"cache": 5, "checkout": 5, "setup-go": 6, "upload-artifact": 6, "download-artifact": 7}
	files := []string{"../../action.yml", "../../README.md"}
	check(t, filepath.WalkDir("../../docs", func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return err
	}))
	uses, found := regexp.MustCompile(`uses: actions/([a-z-]+)[a-z/]*@v(\d+)`), 0
	for _, file := range files {
		for _, match := range uses.FindAllStringSubmatch(read(t, file), -1) {
			found++
			major, _ := strconv.Atoi(match[2])
			if first, known := firstOnNode24[match[1]]; !known || major < first {
				t.Errorf("%s has %q, which is not known to run on Node 24", file, match[0])
			}
		}
	}
	if found == 0 {
		t.Error("no action was found")
	}
}
