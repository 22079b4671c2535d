//go:build cluster

package e2e

import (
	"io/fs"
	"os"
	"strings"
	"testing"
)

// One pod asks for more CPU than a node has. The other's command does not exist,
// so the kubelet repeats it in events and logs.
const private = `
trials: 1
timeout: 5s
batches:
  - name: acme-web
    podTemplate: {spec: {containers: [{name: main, resources: {requests: {cpu: "500"}}}]}}
  - name: acme-job
    podTemplate:
      metadata: {annotations: {note: walnut-payroll}}
      spec: {containers: [{name: main, command: [/walnut], env: [{name: DB_PASSWORD, value: walnut-password}]}]}
symptom: {batch: acme-web, notReadyAfter: 4s, log: Insufficient cpu}
expect: reproduced
`

func TestAnExportIsPrivateAndStillReproduces(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.scenario(private)
	w.run("run", "s.yaml", "--out", "run", "--allow-host-access").wantExit(0)
	holders := func(folder, text string) (paths []string) {
		files := os.DirFS(w.path(folder))
		check(t, fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(files, path)
			if strings.Contains(path+string(data), text) {
				paths = append(paths, path)
			}
			return err
		}))
		return paths
	}

	w.run("report", "run", "--export", "kept", "--keep-values").wantExit(0)
	w.run("report", "run", "--export", "plain").wantExit(0)
	w.run("report", "run", "--export", "redacted", "--redact").wantExit(0)
	if len(holders("kept", "walnut-password")) == 0 || len(holders("plain", "acme-web")) == 0 {
		t.Error("an export lacks what it was to keep")
	}
	for _, c := range [][2]string{{"plain", "walnut"}, {"redacted", "walnut"}, {"redacted", "acme"}} {
		if paths := holders(c[0], c[1]); len(paths) > 0 {
			t.Errorf("the %s export has %q in %s", c[0], c[1], paths)
		}
	}
	// With expect: reproduced, the exit code is 0 only if the symptom shows.
	w.run("run", "redacted/scenario.yaml", "--out", "again", "--allow-host-access").wantExit(0)
}
