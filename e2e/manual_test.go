//go:build cluster

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// codeBlocks returns a page's fenced blocks of one language.
func codeBlocks(t *testing.T, page, language string) (blocks []string) {
	data, err := os.ReadFile(page)
	check(t, err)
	for _, rest := range strings.Split(string(data), "```"+language+"\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		blocks = append(blocks, block)
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return blocks
}

// A guideCommand is a line after "$ " in a console block, with the output that the guide shows.
// Commands that need the reader's own cluster or files are in sh blocks, and are not run.
type guideCommand struct{ line, shown string }

func (c guideCommand) needsCluster() bool { return strings.HasPrefix(c.line, "sudo ") }

// eachGuide gives the test a guide's commands, and a folder that stands for a clone.
func eachGuide(t *testing.T, test func(*testing.T, *workspace, []guideCommand)) {
	docs, err := filepath.Abs("../docs")
	check(t, err)
	guides, err := os.ReadDir(docs + "/guides")
	check(t, err)
	for _, guide := range guides {
		t.Run(guide.Name(), func(t *testing.T) {
			var commands []guideCommand
			session := strings.Join(codeBlocks(t, docs+"/guides/"+guide.Name(), "console"), "")
			for _, text := range regexp.MustCompile(`(?m)^\$ `).Split(session, -1)[1:] {
				line, shown, _ := strings.Cut(text, "\n")
				commands = append(commands, guideCommand{line, shown})
			}
			w := readersFolder(t, "PATH="+filepath.Dir(binary())+":"+os.Getenv("PATH"))
			check(t, os.Symlink(docs, w.path("docs")))
			test(t, w, commands)
		})
	}
}

// readersFolder is a workspace that needs no clean-up, as the manual's commands keep no cluster.
func readersFolder(t *testing.T, variable string) *workspace {
	return &workspace{t: t, dir: t.TempDir(), env: append(os.Environ(), variable)}
}

func (w *workspace) bash(line string) *process {
	p := w.startCommand(exec.Command("bash", "-e", "-o", "pipefail", "-c", line))
	<-p.ended
	return p
}

// The commands before a guide's first cluster must print what the guide shows. "..." stands for any text.
func TestGuidesShowRealOutput(t *testing.T) {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	eachGuide(t, func(t *testing.T, w *workspace, commands []guideCommand) {
		if commands[0].needsCluster() {
			t.Skip("this guide starts with a cluster; TestGuidesRunToTheirEnd runs it")
		}
		for _, c := range commands {
			if c.needsCluster() {
				break
			}
			p := w.bash(c.line).wantExit(0)
			said := p.stdout.String() + p.stderr.String()
			for part := range strings.SplitSeq(c.shown, "...") {
				if !strings.Contains(oneLine(said), oneLine(part)) {
					t.Errorf("%s: the guide shows\n%s\nbut the output is\n%s", c.line, part, said)
				}
			}
		}
	})
}

func TestGuidesRunToTheirEnd(t *testing.T) {
	longAlone(t)
	// The last value of a flag counts. A hunt always runs one pack and confirms one suspect.
	shorter := map[string]string{"run": " --trials 1", "upgrade": " --budget 30s", "hunt": " --budget 1s"}
	eachGuide(t, func(t *testing.T, w *workspace, commands []guideCommand) {
		for _, c := range commands {
			line, allowed := strings.TrimPrefix(c.line, "sudo "), []int{0}
			if c.needsCluster() {
				command := strings.Fields(line)[1]
				line += shorter[command]
				if command == "upgrade" {
					allowed = []int{0, 1, 3} // A short budget can end before the verdict.
				}
			}
			p := w.bash(line)
			t.Logf("$ %s\n%s", line, &p.stdout)
			if code := p.cmd.ProcessState.ExitCode(); !slices.Contains(allowed, code) {
				t.Fatalf("%s: exit %d\n%s", line, code, &p.stderr)
			}
		}
	})
}

// It is long because a module outside the repository compiles podstall again.
func TestGoExampleRunsTwiceInAnotherModule(t *testing.T) {
	longAlone(t)
	const page = "../docs/reference/go.md"
	clone, err := filepath.Abs("..")
	check(t, err)
	w := readersFolder(t, "PODSTALL="+clone)
	w.write("gate_test.go", codeBlocks(t, page, "go")[0])
	scenario := codeBlocks(t, page, "yaml")[0]
	w.write("gate.yaml", scenario)
	// This test is root already, and sudo would drop its environment.
	commands := strings.Replace(codeBlocks(t, page, "sh")[0], " -exec sudo", " -vet=off", 1)
	t.Log(&w.bash(commands).wantExit(0).stdout)

	// Three rounds can give no verdict, so the second run passes only if it adds rounds.
	w.write("gate.yaml", regexp.MustCompile(`(?m)^trials: .*`).ReplaceAllString(scenario, "trials: 3"))
	t.Log(&w.bash(commands[strings.Index(commands, "go test"):]).wantExit(0).stdout)
}
