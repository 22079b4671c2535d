package main

import (
	"path/filepath"
	"testing"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/diagnose"
)

func TestARecordingKeepsItsCause(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "missing")
	args := []string{"record", dir, "../../reports/diagnose/testdata/trials/missing", "recorded"}
	if err := run(args); err != nil {
		t.Fatal(err)
	}
	if run(args) == nil {
		t.Error("a recording was overwritten")
	}
	kept, err := results.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	d, err := diagnose.Run(kept, "")
	if err != nil || len(d.Findings) != 1 || d.Findings[0].Cause != "missing-object" {
		t.Errorf("got %v, %v; want missing-object", d.Findings, err)
	}
}
