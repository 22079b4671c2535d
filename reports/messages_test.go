package reports

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
)

// runWithLogs stores eight rounds of the variants off and on. An empty log is left out.
func runWithLogs(t *testing.T, log func(variant string, round int) (component, text string)) *results.Run {
	t.Helper()
	dir, m := t.TempDir(), results.Manifest{Variants: []results.Variant{{Name: "off"}, {Name: "on"}}}
	w, err := results.Create(dir, m)
	for i := 0; i < 16 && err == nil; i++ {
		trial := results.Trial{Variant: m.Variants[i%2].Name, Round: 1 + i/2, Valid: true}
		trial.Pods = []results.Pod{{Name: "web-0", Started: new(1.0), Ready: new(1.0)}}
		var draft *results.Draft
		if draft, err = w.Begin(); err != nil {
			break
		}
		if component, text := log(trial.Variant, trial.Round); text != "" {
			err = draft.Copy(results.LogName("node-1", component), strings.NewReader(text))
		}
		err = errors.Join(err, draft.Commit(&trial))
	}
	if err != nil {
		t.Fatal(err)
	}
	run, err := results.Load(dir)
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return run
}

const klogError = "E0102 15:04:05.000000      12 evented.go:191] "

func TestWhichMessagesAreNew(t *testing.T) {
	const runtimeTime = `time="2027-01-02T15:04:05.000000000Z" `
	for name, c := range map[string]struct {
		component, off, on string
		rounds, want       int
	}{
		"a new error":   {"kubelet", "I", klogError + `"Failed to receive" err="not implemented"`, 8, 1},
		"mostly":        {"kubelet", "I", klogError + `"Failed to receive"`, 5, 1},
		"by chance":     {"kubelet", "I", klogError + `"Failed to receive"`, 4, 0},
		"information":   {"kubelet", "I", "I" + klogError[1:] + `"Failed to receive"`, 8, 0},
		"no baseline":   {"kubelet", "", klogError + `"Failed to receive"`, 8, 0},
		"another cause": {"kubelet", klogError + `"Error" err="no space"`, klogError + `"Error" err="no route"`, 8, 1},
		"other names": {"kubelet", `W0102 15:04:05.000000 1 a.go:1] "Lost" err="pod \"a-1\" in 3s" pod="a/a-1"`,
			klogError + `"Lost" err="pod \"b-2\" in 4s" logger="x" pod="a/b-2"`, 8, 0},
		"a runtime's warning": {"containerd", "I", runtimeTime + `level=warning msg="no events"`, 8, 1},
		"a runtime's info":    {"containerd", "I", runtimeTime + `level=info msg="no events"`, 8, 0},
	} {
		got := compare.NewMessages(compare.FromRun(runWithLogs(t, func(variant string, round int) (string, string) {
			if variant == "on" && round <= c.rounds {
				return c.component, c.on + "\n" + c.on + "\n"
			}
			return c.component, c.off
		})))
		if len(got) != c.want || c.want > 0 && (got[0].Hits != c.rounds || got[0].Trials != 8) {
			t.Errorf("%s: got %+v, want %d", name, got, c.want)
		}
	}
}

func TestReportsShowNewMessages(t *testing.T) {
	run := runWithLogs(t, func(variant string, round int) (string, string) {
		if variant == "off" {
			return "kubelet", "I"
		}
		return "kubelet", fmt.Sprintf(`%s"failed to receive event" pod="acme/web-%d"`, klogError, round)
	})
	for _, format := range []Format{Text, Markdown, HTML, JSON} {
		if out := written(t, run, format, Options{}); !strings.Contains(out, "failed to receive event") {
			t.Errorf("%s lacks the message:\n%s", format, out)
		}
		if out := written(t, run, format, Options{Redact: true}); strings.Contains(out, "acme") {
			t.Errorf("%s keeps a private name:\n%s", format, out)
		}
	}
}

func TestTextOnlyCountsTheNewMessagesOfAnotherRelease(t *testing.T) {
	run := runWithLogs(t, func(variant string, _ int) (string, string) {
		return "kubelet", map[string]string{"off": "I", "on": klogError + `"failed to receive event"`}[variant]
	})
	for i, trial := range run.Trials {
		run.Trials[i].Versions.Kubelet = map[string]string{"off": "1.33.4", "on": "1.34.3"}[trial.Variant]
	}
	if out := written(t, run, Text, Options{}); !strings.Contains(out, "list 1 message") || strings.Contains(out, "receive") {
		t.Errorf("got:\n%s", out)
	}
}
