package redact

import (
	"cmp"
	"net/netip"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/reports/diagnose/finding"
)

// everyWay redacts text as a cluster's message, as prose, and as a finding's sentence.
func everyWay(text string) []string {
	found := Copy(new(Redactor), finding.Finding{Summary: text})
	return []string{new(Redactor).Quote(text), new(Redactor).Text(text), found.Summary}
}

func TestIdentifiersGoAndFiguresStay(t *testing.T) {
	for text, gone := range map[string]string{
		"dial [2001:0:0:1::7]:443: refused":         "2001",
		"to 2600:1234:5678:1:2:3:4:5: timeout":      "5678",
		"from 2001:4860::8888:10250":                "4860",
		"in 2001:470:1::/64":                        "470",
		"at ::ffff:198.51.100.7":                    "198",
		"at 198.51.100.7:443":                       "198",
		"address 02:42:17:11:00:99":                 "17:11",
		"arn:aws:iam::123456789012:role/x":          "6789",
		"arn:aws:sts:us-east-1:123456789012:secret": "6789",
		"account 123456789012 denied":               "6789",
		"projects/98765432101/locations":            "6543",
	} {
		for _, got := range everyWay(text) {
			if strings.Contains(got, gone) {
				t.Errorf("%q became %q", text, got)
			}
		}
	}
	const figures = "I0311 14:21:44.200300 4194304 request.go:668] Waited for 41.123456789s 2026-03-11T14:21:44.123456789Z v1.21.2"
	for _, got := range everyWay(figures) {
		if got != figures {
			t.Errorf("the figures became %q", got)
		}
	}
}

func TestNoAddressSurvives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Groups that read as decimal numbers are the ones that could pass for figures.
		bytes := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 0x77, 0x87, 0xab}), 16, 16).Draw(t, "bytes")
		address := netip.AddrFrom16([16]byte(bytes)).String()
		around := rapid.SampledFrom([]string{"_", "[_]:443", "to _: refused", "ip=_/64", "node:_", `"_"`}).Draw(t, "around")
		for _, got := range everyWay(strings.Replace(around, "_", address, 1)) {
			if strings.ContainsAny(got, "78") || strings.Contains(got, "ab") {
				t.Fatalf("%s became %q", address, got)
			}
		}
	})
}

func TestOnlyKnownWordsStay(t *testing.T) {
	for text, want := range map[string]string{
		`File "/srv/examplecorp_payroll.py", line 12`: `File "/name-1/name-2", line 12`,
		`secret "examplecorp_merger.go" not found`:    `secret "name-1" not found`,
		"account 1234 5678 9012 3456":                 "account number-1",
		"account 1234-5678-9012-3456":                 "account name-1",
		"account 1234, 5678, 9012":                    "account number-1",
		"account 1234:5678:9012 denied":               "account number-1 denied",
		"account 1234\u00a05678":                      "account number-1",
		"call 20 7946 0958 at 14:21:44":               "call number-1 at 14:21:44",
		"call (555) 867 5309":                         "call (number-1",
		"denied by examplecorp":                       "denied by name-1",

		"RunPodSandbox from runtime service failed: rpc error: code = DeadlineExceeded":  "",
		"NodePublishVolume failed: ResourceExhausted; MountVolume.MountDevice OOMKilled": "",
		"2026/03/11 14:21:44 pod_workers.go:1301] 0/3 nodes are available, 512Mi":        "",
		"Mar 11 14:21:44 kubelet[912]: E0311 14:21:44.200300     912 log.go:32]":         "",
	} {
		for _, got := range []string{new(Redactor).Quote(text), new(Redactor).Text(text)} {
			if want = cmp.Or(want, text); got != want {
				t.Errorf("%q became %q, want %q", text, got, want)
			}
		}
	}
}
