package release

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestOneContainerdFitsEveryRangeOfKubeletsThatHasOne(t *testing.T) {
	day := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	for oldest := uint(OldestMinor); oldest <= 38; oldest++ {
		for newest := oldest; newest <= 38; newest++ {
			defaults := ContainerdFor(oldest, newest)
			containerd, standIn := defaults[0], defaults[len(defaults)-1]
			for minor := oldest; minor <= newest; minor++ {
				kubelet := fmt.Sprintf("1.%d.0", minor)
				noneFits := oldest < 23 && minor > 35
				if note := ContainerdNote(kubelet, containerd); (note != "") != noneFits {
					t.Errorf("1.%d to 1.%d get %s, and the note for %s is %q", oldest, newest, containerd, kubelet, note)
				}
				// No distribution has a containerd 1 for 1.34.
				if note := ContainerdNote(kubelet, standIn); note != "" && (oldest >= 23 || minor < 34) {
					t.Errorf("1.%d to 1.%d get the stand-in %s: %s", oldest, newest, standIn, note)
				}
				if !TraitsOf(kubelet).SpeaksCRIv1 && (containerd[0] != '1' || standIn[0] != '1') {
					t.Errorf("%s cannot use %s", kubelet, containerd)
				}
			}
			if oldest >= 23 && newest >= 30 && Containerd.Ended(containerd, day) {
				t.Errorf("1.%d to 1.%d get %s, which is past its end of life", oldest, newest, containerd)
			}
		}
	}
}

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
		{"1.38.0", "1.7.30"}:      "begins at 2.3.0 or 2.4.0",
	} {
		if got := ContainerdNote(pair[0], pair[1]); (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want %q", pair, got, want)
		}
	}
}
