package diagnose

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"github.com/google/go-cmp/cmp"
)

func TestTheRuleInTheManualWorks(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/rules.md")
	check(t, err)
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	file, _, _ := strings.Cut(rest, "```")
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "licence-expired.yaml"), []byte(file), 0o600))
	e, err := NewEvidence(dir)
	check(t, err)
	check(t, e.Read("post", strings.NewReader(`MountVolume.SetUp failed for volume "pv-1" : licence for array east has expired`)))
	d, err := e.Diagnose()
	check(t, err)
	wantCauses(t, d, "licence-expired")
	wantText(t, d, "licence of east")
}

func TestKnownBugsEndWithTheirFix(t *testing.T) {
	const (
		mount       = `MountVolume.SetUp failed for volume "v" : `
		cache       = mount + "failed to sync secret cache: timed out waiting for the condition"
		terminating = "web-0   1/1   Terminating   0   3h\n\n"
	)
	for _, tt := range []struct{ version, post, want string }{
		{"1.20.15", cache, ""},
		{"1.21.1", "Each pod has 300 secrets, and we get failed to sync secret cache.", "104579"},
		{"1.21.4", cache, "104579"},
		{"1.21.5", cache, ""},
		{"1.22.1", cache, "104579"},
		{"1.22.2", cache, ""},
		{"1.21.1", mount + "mount failed: exit status 32", ""},
		{"1.25.3", "Unable to retrieve pull secret, the image pull may not succeed: failed to sync secret cache", "117972"},
		{"1.22.4", mount + `object "a"/"kube-root-ca.crt" not registered`, "105204"},
		{"1.23.6", mount + `object "a"/"kube-root-ca.crt" not registered`, ""},
		{"1.23.6", terminating + mount + `secret "db" not found`, "123968 115459"},
		{"1.25.3", terminating + mount + `secret "db" not found`, "115459"},
		{"1.29.4", terminating + mount + `secret "db" not found`, ""},
		{"1.23.6", terminating, ""},
		{"1.23.6", "error cleaning subPath mounts: could not get consistent content of /proc/mounts after 3 attempts", "105642"},
		{"1.32.2", `"Failed to update status for pod" err="failed to patch status"`, "129907"},
		{"1.32.3", `"Failed to update status for pod" err="failed to patch status"`, ""},
		{"1.18.2", "Failed to list *v1.Secret: Timeout: Too large resource version: 9, current: 8", "91073"},
		{"1.34.3", "Error: couldn't find key password in Secret a/db", "131589"},
	} {
		d := pasted(t, "We run Kubernetes "+tt.version+".\n\n"+tt.post+"\n")
		got := strings.Join(mapped(d.Leads, func(l finding.Lead) string { return l.Link[strings.LastIndexByte(l.Link, '/')+1:] }), " ")
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s, %q: %s", tt.version, tt.post, diff)
		}
	}
}

// These trials were recorded from the cases of the same names in `make test-causes`.
func TestRulesKnowTheComponentsOwnWords(t *testing.T) {
	for _, tt := range []struct {
		name string
		want finding.Cause
		says string
	}{
		{"admission-failed", "admission-failed", "no usable answer"},
		{"volume-provisioning-failed", "volume-provisioning-failed", "StorageClass that does not exist"},
		{"volume-attach-failed", "volume-attach-failed", "the disk is busy"},
		{"csi-driver-missing", "csi-driver-missing", "not registered on its node"},
		{"volume-mount-failed", "volume-mount-failed", "the disk does not answer"},
		{"volume-no-space", "volume-no-space", "memory limit"},
		{"secrets-store-failed", "secrets-store-failed", "the store refuses it"},
		{"token-request-failed", "token-request-failed", "does not serve token requests"},
		{"runtime-unresponsive", "runtime-unresponsive", "Find what the runtime waits for"},
		{"runtime-sandbox-timeout", "runtime-unresponsive", "Find what the runtime waits for"},
		{"image-pull-slow", "image-pull-slow", "26 s"},
		{"container-config-error", "container-config-error", "forbids root"},
		{"container-crashing", "container-crashing", "CrashLoopBackOff"},
		{"probe-failing", "probe-failing", "Readiness probe failed"},
		{"readiness-gate-shut", "readiness-gate-shut", "No controller has set"},
		{"status-update-failed", "status-update-failed", "Failed to update status"},
		{"stuck-terminating", "stuck-terminating", "does not finish"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			d, err := Trial(load(t, tt.name))
			check(t, err)
			wantCauses(t, d, tt.want)
			wantText(t, d, tt.says)
		})
	}
}
