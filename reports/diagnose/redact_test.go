package diagnose

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/internal/redact"
)

func TestRedactionLeavesNoName(t *testing.T) {
	secrets := []string{"orders", "billing", "acme", "walnut", "hickory", "nightly", "payroll", "vault", "tuning", "gateway", "example", "198.51", "wallet", "ledger", "2001:db8", "c0de"}
	texts := []string{
		klog(8, 10*time.Second, `secret "ledger" not found pod="acme/nightly-3"`),
		klog(8, 10*time.Second, `ErrImagePull: gateway.example.com/acme/ledger:1 at [2001:db8::c0de]:443 and 198.51.100.7 pod="acme/nightly-3"`),
		"nightly   0/1   Pending   0   4m",
	}
	for name := range samples {
		texts = append(texts, sample(t, name))
	}
	for _, input := range append(texts, strings.Join(texts, "\n")) {
		d := pasted(t, input)
		before := text(d)
		redacted := d.Redacted()
		wantCauses(t, redacted, causes(d)...)
		var out strings.Builder
		check(t, redacted.WriteJSON(&out))
		for _, secret := range secrets {
			if strings.Contains(out.String(), secret) {
				t.Errorf("%q is left in:\n%s", secret, &out)
			}
		}
		if text(d) != before {
			t.Error("the original was changed")
		}
	}
}

func TestRedactionKeepsTheSense(t *testing.T) {
	d := pasted(t, sample(t, "journal.log")).Redacted()
	wantText(t, d, "on node-1", "up to 41 s", "Mar 11 14:21:44 node-1 kubelet[912]: I0311 14:21:44.200300", "Waited for 41.4s due to client-side throttling")

	var r redact.Redactor
	alias := r.Name("pod", "web")
	if got, want := r.Text(`web could not read "ledger" on db-7 within 5s`), alias+` could not read "name-1" on name-2 within 5s`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if none := (*redact.Redactor)(nil); none.Name("pod", "web")+none.Text("db-7")+none.Quote("ledger") != "webdb-7ledger" {
		t.Error("a nil Redactor changed something")
	}
}

func TestForgedNamesStayText(t *testing.T) {
	d := pasted(t, klog(8, 10*time.Second, "secret \"x;rm$(id)<b>\x07\" not found"))
	wantCauses(t, d, missingObject)
	if check := d.Findings[0].Check; strings.ContainsAny(check, ";$(<") {
		t.Errorf("the command is steered: %s", check)
	}
	var markdown strings.Builder
	check(t, d.WriteMarkdown(&markdown))
	if strings.Contains(text(d)+markdown.String(), "\x07") {
		t.Error("a control character got through")
	}
}

func TestJSONEscapesControlCharacters(t *testing.T) {
	var out strings.Builder
	check(t, Diagnosis{Notes: []string{"\x1b\x7f\u009b\u202e"}}.WriteJSON(&out))
	if want := `"\u001b\u007f\u009b\u202e"`; !strings.Contains(out.String(), want) {
		t.Errorf("want %s in %s", want, &out)
	}
}

func TestRedactionKeepsNoFileNameOrAccountNumber(t *testing.T) {
	paste, err := os.ReadFile("testdata/redact-paste.txt")
	check(t, err)
	d := pasted(t, string(paste)).Redacted()
	wantText(t, d, "Readiness probe failed", "MountVolume.SetUp failed for volume")
	for _, private := range []string{"examplecorp", "1234", "3456", "pay-", "creds"} {
		if strings.Contains(text(d), private) {
			t.Errorf("%q is left in:\n%s", private, text(d))
		}
	}
}
