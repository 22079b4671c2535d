package binaries

import (
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

const number = `(0|[1-9]\d{0,3})`

// Versions are used in paths and arguments, so only those that match the first two patterns are accepted.
var (
	releasePattern = regexp.MustCompile(fmt.Sprintf(`^%s\.%[1]s\.%[1]s(-(alpha|beta|rc)\.%[1]s)?$`, number))
	minorPattern   = regexp.MustCompile(`^` + number + `\.` + number + `$`)
	numberPattern  = regexp.MustCompile(`\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?`)
)

// ReleaseIn returns the first release number in text, or "". It turns the versions that programs report
// (v1.21.2-dirty, containerd://1.6.20~ds1, v1.35.0-rc.1.12+abc) into the form of a Set's Version.
func ReleaseIn(text string) string {
	if found := numberPattern.FindString(text); releasePattern.MatchString(found) {
		return found
	}
	return ""
}

// compare orders two releases or minor versions. A minor version comes before all its releases.
func compare(a, b string) int {
	parse := func(v string) *version.Version {
		if minorPattern.MatchString(v) {
			v += ".0-0"
		}
		return version.MustParseSemantic(v)
	}
	order, _ := parse(a).Compare(parse(b).String()) // It fails only on what does not parse.
	return order
}

// sorted returns the releases among versions, oldest first and once each.
func sorted(versions []string) []string {
	releases := slices.DeleteFunc(slices.Clone(versions), func(v string) bool { return !releasePattern.MatchString(v) })
	slices.SortFunc(releases, compare)
	return slices.Compact(releases)
}

// nearest returns up to two of the sorted releases on each side of want.
func nearest(releases []string, want string) []string {
	others := slices.DeleteFunc(slices.Clone(releases), func(r string) bool { return r == want })
	i, _ := slices.BinarySearchFunc(others, want, compare)
	return others[max(0, i-2):min(len(others), i+2)]
}
