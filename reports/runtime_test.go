package reports

import (
	"strings"
	"testing"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
)

func TestOnlyAnUnsupportedContainerdGetsANote(t *testing.T) {
	defaults := release.ContainerdFor(34, 34)
	for containerd, want := range map[string]int{defaults[0]: 0, defaults[1]: 0, "1.6.20": 1} {
		run := fixture(t, 2, 2)
		forTrials(run, func(trial *results.Trial) {
			trial.Versions = results.Versions{Kubernetes: "1.34.3", Kubelet: "1.34.3", Containerd: containerd}
		})
		text := strings.Join(strings.Fields(written(t, run, Text, Options{})), " ")
		if got := strings.Count(text, "support matrix"); got != want {
			t.Errorf("containerd %s gets %d notes, want %d:\n%s", containerd, got, want, text)
		}
	}
}
