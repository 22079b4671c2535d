package results

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOlderVerdictsAreCorrected(t *testing.T) {
	const manifest = `{"formatVersion": 1, "variants": [{"name": "a", "scenario": {"steps": [
		{"at": "7s", "do": "restart-kubelet"}, {"at": "6s", "do": "restart-apiserver"}]}}]}`
	const steps = `"steps": [{"at": 6, "do": "restart-apiserver"}, {"do": "restart-kubelet", "at": `
	for _, test := range []struct{ stored, reproduced, unperformed string }{
		{`"reproduced": true, "matched": {"line": "PLEG", "at": -3, "beforeLaunch": true}`, "false", ""},
		{`"reproduced": true, "matched": {"line": "PLEG", "at": 3}`, "true", ""},
		{`"reproduced": false, "notes": ["faults[0] met no call, so this trial says nothing of it"]`, "null", "faults[0]"},
		{`"reproduced": true, "notes": ["faults[0] met no call, so this trial says nothing of it"]`, "true", "faults[0]"},
		{`"reproduced": null, "notes": ["the trial ended with 1 of its 2 steps carried out"]`, "null", "1 of its 2"},
		{`"reproduced": false, ` + steps + `16}]`, "null", "due at 7 s and ran at 16 s"},
		{`"reproduced": false, ` + steps + `7.1}]`, "false", ""},
	} {
		dir := t.TempDir()
		folder := filepath.Join(dir, trialsDir, "one")
		check(t, os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(dir, manifestFile), []byte(manifest), 0o600),
			os.WriteFile(filepath.Join(folder, trialFile), []byte(`{"variant": "a", "valid": true, `+test.stored+`}`), 0o600))
		trial := must(Load(dir)).Trials[0]
		got, said := string(must(json.Marshal(trial.Reproduced))), strings.Join(trial.Unperformed(), "; ")
		if got != test.reproduced || !strings.Contains(said, test.unperformed) || (said == "") != (test.unperformed == "") {
			t.Errorf("%s: got %s and %q, want %s and %q", test.stored, got, said, test.reproduced, test.unperformed)
		}
		if (trial.Matched != nil) != strings.Contains(test.stored, "matched") {
			t.Errorf("%s: the match is %+v", test.stored, trial.Matched)
		}
	}
}
