package release

import (
	"time"

	"k8s.io/apimachinery/pkg/util/version"
)

// A Calendar lists the ends of a project's releases' support, oldest first.
type Calendar []struct{ version, end string }

// The dates are those of kubernetes.io/releases and containerd's RELEASES.md.
// An entry also covers the releases before it that have none.
var (
	Kubernetes = Calendar{
		{"1.32", "2026-02-28"}, {"1.33", "2026-06-28"}, {"1.34", "2026-10-27"},
		{"1.35", "2027-02-28"}, {"1.36", "2027-06-28"}, {"1.37", "2027-10-28"},
	}
	Containerd = Calendar{
		{"1.6", "2025-08-23"}, {"1.7", "2026-09-30"}, {"2.0", "2027-03-31"},
		{"2.1", "2026-07-03"}, {"2.2", "2026-11-06"}, {"2.3", "2028-04-30"},
	}
)

// Ended reports whether a version was past its end of life on a day. One that
// is newer than the list, or not a version, was not.
func (c Calendar) Ended(text string, day time.Time) bool {
	v, err := version.ParseMajorMinor(text)
	if err != nil {
		return false
	}
	for _, r := range c {
		if !version.MustParseMajorMinor(r.version).LessThan(v) {
			return day.UTC().Format(time.DateOnly) > r.end
		}
	}
	return false
}
