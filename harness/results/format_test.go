package results

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// The folder is a real run, less most of its logs. It must never be edited: a
// change that fails this test needs a migration.
func TestFormat1OpensWhole(t *testing.T) {
	const dir = "testdata/format-1"
	run := must(Load(dir))
	if len(run.Trials) != 2 {
		t.Fatalf("got %d trials, want 2", len(run.Trials))
	}
	wantNothingLost(t, filepath.Join(dir, manifestFile), run.Manifest)
	if _, err := run.Scenario.Plan(); err != nil {
		t.Errorf("the stored scenario no longer runs: %v", err)
	}
	for _, trial := range run.Trials {
		wantNothingLost(t, filepath.Join(trial.dir, trialFile), trial)
		if len(must(trial.Events())) == 0 {
			t.Errorf("%s has no events", trial.dir)
		}
		for _, name := range must(trial.Files()) {
			file := must(trial.Open(name))
			_, err := io.Copy(io.Discard, file)
			check(t, err, file.Close())
		}
	}
}

// wantNothingLost fails unless all that a file says is in what was read from it.
func wantNothingLost[T any](t *testing.T, file string, read T) {
	t.Helper()
	if lost := firstLost(must(os.ReadFile(file)), must(json.Marshal(read))); lost != "" {
		t.Errorf("%s: lost or changed: %s", file, lost)
	}
}

// firstLost allows for fields that were added since.
func firstLost(stored, read json.RawMessage) string {
	var storedFields, readFields map[string]json.RawMessage
	var storedItems, readItems []json.RawMessage
	switch {
	case json.Unmarshal(stored, &storedFields) == nil && storedFields != nil && json.Unmarshal(read, &readFields) == nil:
		for name, value := range storedFields {
			if lost := firstLost(value, readFields[name]); lost != "" {
				return "." + name + lost
			}
		}
	case json.Unmarshal(stored, &storedItems) == nil && json.Unmarshal(read, &readItems) == nil && len(storedItems) == len(readItems):
		for i := range storedItems {
			if lost := firstLost(storedItems[i], readItems[i]); lost != "" {
				return "[]" + lost
			}
		}
	case !bytes.Equal(stored, read):
		return " " + string(stored)
	}
	return ""
}
