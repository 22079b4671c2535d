package release

import (
	"strings"
	"testing"
)

func TestContainerdNote(t *testing.T) {
	for pair, want := range map[[2]string]string{
		{"1.21.2", "1.4.13"}:      "",
		{"1.25.3", "1.6.20"}:      "",
		{"1.25.3", "2.2.10"}:      "",
		{"1.33.4", "1.7.24"}:      "",
		{"1.35.0-rc.1", "2.2.10"}: "",
		{"1.34.3", ""}:            "",
		{"1.34.3", "1.6.20"}:      "Kubernetes 1.34, which begins at 1.6.39, 1.7.28, 2.0.6 or 2.1.3",
		{"1.35.0", "2.0.9"}:       "Kubernetes 1.35",
		{"1.38.0", "1.7.30"}:      "begins at 2.2.0 or 2.3.0",
	} {
		if got := ContainerdNote(pair[0], pair[1]); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", pair, got, want)
		}
	}
}
