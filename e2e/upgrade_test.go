//go:build cluster

package e2e

import "testing"

func TestUpgradeFailsOnAKnownBugInACapturedWorkload(t *testing.T) {
	long(t)
	w := newWorkspace(t)
	w.write("pod.yaml", `
apiVersion: v1
kind: Pod
metadata: {name: shop}
spec:
  containers:
    - {name: shop, image: example.invalid/shop, lifecycle: {postStart: {sleep: {seconds: 3}}}}
`)
	w.write("captured.yaml", w.run("capture", "pod.yaml").wantExit(0).stdout.String())
	wantInOutput(t, w.run("upgrade", "1.31.4", "1.32.2", "captured.yaml", "--out", "out").wantExit(1),
		"FAIL:", "known bug #129907", "status-true/start-not-reported", "Known bugs that 1.32.2 fixes", "Not tested")
	if run := w.load("out/bug-129907"); len(run.Trials) == 0 {
		t.Error("the bug's own scenario did not run")
	}
	wantInOutput(t, w.run("upgrade", "1.31.4", "1.31.4", "captured.yaml", "--budget", "15s").wantExit(3),
		"INCONCLUSIVE: The budget ended")
}
