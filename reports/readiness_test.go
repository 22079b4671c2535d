package reports

import (
	"strings"
	"testing"
)

func TestAPodThatLostReadinessIsNotCountedAsReady(t *testing.T) {
	run := fixture(t, 3, 3)
	run.Trials[2].Pods[1].LostReady = new(6.0)
	run.Trials[3].Pods[0].Restarts, run.Trials[3].Pods[0].MoreRestarts = new(0), true
	const sentence = "1 of 6 pods lost readiness"
	for format, wants := range map[Format][]string{
		"text":        {sentence, "1.21.2 2/3 5/6", "restarts not measured ≥ 0"},
		"json":        {sentence, `"lostReady"`},
		"html":        {sentence, "2/3", "1 pod lost readiness"},
		"junit":       {"2 of 3 pods ready", "1 pod lost readiness"},
		"openmetrics": {`podstall_lost_ready_pods{scenario="acme-fixture",variant="1.21.2"} 1`},
	} {
		text := strings.Join(strings.Fields(written(t, run, format, Options{})), " ")
		for _, want := range wants {
			if !strings.Contains(text, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}
