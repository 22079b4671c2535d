package search

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/scenarios"
)

type release = *version.Version

func compareReleases(a, b release) int {
	order, _ := a.Compare(b.String()) // A version can read what it writes.
	return order
}

// parseEnd reads an end of a search. Without a patch number it is the newest
// available patch or, while there is none, the newest pre-release.
func parseEnd(text string, available []release) (release, error) {
	if v, err := version.ParseSemantic(text); err == nil && v.BuildMetadata() == "" {
		return v, nil
	}
	minor, err := version.ParseSemantic(text + ".0")
	if err != nil || minor.PreRelease() != "" || minor.BuildMetadata() != "" {
		return nil, fmt.Errorf("%q is not a release; give one such as 1.21.2, or 1.21 for its newest patch", text)
	}
	var newest release
	for _, v := range available {
		if v.Major() == minor.Major() && v.Minor() == minor.Minor() &&
			(newest == nil || v.PreRelease() == "" || newest.PreRelease() != "") {
			newest = v
		}
	}
	if newest != nil {
		return newest, nil
	}
	return nil, fmt.Errorf("no release of %s is available; `podstall versions` lists those that are", text)
}

func releaseRoute(good, bad string, available []string) (route, error) {
	line, err := releaseLine(good, bad, available)
	if err != nil {
		return route{}, err
	}
	r := route{noun: "release", newest: line[len(line)-1]}
	if r.newest.LessThan(line[0]) {
		r.newest, r.oldest = line[0], len(line)-1
	}
	for _, v := range line {
		r.versions = append(r.versions, v.String())
	}
	r.names = r.versions
	r.obtain = func(_ context.Context, i int) (scenarios.Version, error) {
		return scenarios.Version(r.versions[i]), nil
	}
	r.between = func(older, newer int) []string { return releasesBetween(line[older], line[newer], line) }
	return r, nil
}

// releaseLine returns good, the available releases between, and bad, in that
// order, whichever of the two is newer.
func releaseLine(good, bad string, available []string) ([]release, error) {
	var all []release
	for _, text := range available {
		if v, err := version.ParseSemantic(text); err == nil && v.BuildMetadata() == "" {
			all = append(all, v)
		}
	}
	slices.SortFunc(all, compareReleases)
	all = slices.CompactFunc(all, release.EqualTo)
	first, err := parseEnd(good, all)
	if err != nil {
		return nil, err
	}
	last, err := parseEnd(bad, all)
	if err != nil {
		return nil, err
	}
	order := compareReleases(first, last)
	if order == 0 {
		return nil, fmt.Errorf("the good and the bad release are both %s; give two different ones", first)
	}
	between := slices.DeleteFunc(all, func(v release) bool {
		return compareReleases(first, v) != order || compareReleases(v, last) != order
	})
	if order > 0 {
		slices.Reverse(between)
	}
	return slices.Concat([]release{first}, between, []release{last}), nil
}

// releasesBetween lists all releases after older and before newer. The numbers show which
// ones must exist, but not which patch of a minor version is its last. So 1.20.4+
// stands for the patches after the last known one, if there are any.
func releasesBetween(older, newer release, known []release) []string {
	// lastPatch holds the highest patch known of each minor version.
	type minor struct{ major, minor uint }
	lastPatch := map[minor]uint{}
	lastMinor := map[uint]uint{}
	for _, v := range append(slices.Clip(known), older) {
		m := minor{v.Major(), v.Minor()}
		lastPatch[m], lastMinor[m.major] = max(lastPatch[m], v.Patch()), max(lastMinor[m.major], m.minor)
	}
	names := []string{}
	at, patch := minor{older.Major(), older.Minor()}, older.Patch()
	if older.PreRelease() == "" {
		patch++
	}
	listTo := func(end uint) {
		for ; patch < end; patch++ {
			names = append(names, fmt.Sprintf("%d.%d.%d", at.major, at.minor, patch))
		}
	}
	for at != (minor{newer.Major(), newer.Minor()}) {
		if last, ok := lastPatch[at]; ok {
			listTo(last + 1)
		}
		names = append(names, fmt.Sprintf("%d.%d.%d+", at.major, at.minor, patch))
		if at.major < newer.Major() && at.minor >= lastMinor[at.major] {
			at = minor{at.major + 1, 0}
		} else {
			at.minor++
		}
		patch = 0
	}
	listTo(newer.Patch())
	// Numbering does not tell which pre-releases there are, so only known ones are named.
	for _, v := range slices.SortedFunc(slices.Values(known), compareReleases) {
		if v.PreRelease() != "" && older.LessThan(v) && v.LessThan(newer) {
			names = append(names, v.String())
		}
	}
	return names
}
