package search

import (
	"slices"
	"strings"
	"testing"
)

func TestReleasesBetween(t *testing.T) {
	for line, want := range map[string]string{
		"1.21.1 1.21.2":                    "",
		"1.21.0 1.21.3":                    "1.21.1 1.21.2",
		"1.18.8 1.20.1":                    "1.18.9+ 1.19.0+ 1.20.0",
		"1.9.1 1.9.3 1.10.0":               "1.9.2 1.9.3 1.9.4+",
		"1.7.24 2.1.1":                     "1.7.25+ 2.0.0+ 2.1.0",
		"1.21.0-rc.1 1.21.1":               "1.21.0",
		"1.35.0-beta.0 1.35.0-rc.1 1.35.0": "1.35.0-rc.1",
		"1.20.3 1.21.0-alpha.1":            "1.20.4+",
	} {
		names := strings.Fields(line)
		releases, err := releaseLine(names[0], names[len(names)-1], names)
		if err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(releasesBetween(releases[0], releases[len(releases)-1], releases), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func FuzzReleaseLine(f *testing.F) {
	f.Add("1.18.8", "v1.21")
	f.Add("1.34.3", "1.21.0-rc.1")
	available := []string{"1.21.2", "1.9.0", "nonsense", "1.20.3", "1.34.3", "1.20.3"}
	f.Fuzz(func(t *testing.T, good, bad string) {
		line, err := releaseLine(good, bad, available)
		if err != nil {
			return
		}
		if line[1].LessThan(line[0]) {
			slices.Reverse(line)
		}
		for i, v := range line {
			if i > 0 && !line[i-1].LessThan(v) {
				t.Errorf("%v is out of order", line)
			}
			// A release names a folder.
			if strings.ContainsAny(v.String(), `/\ `) {
				t.Errorf("%q is no name for a folder", v)
			}
		}
	})
}
