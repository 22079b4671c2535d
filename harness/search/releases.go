package search

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/version"
)

type release = *version.Version

func compareReleases(a, b release) int {
	switch {
	case a.LessThan(b):
		return -1
	case b.LessThan(a):
		return 1
	}
	return 0
}

// parseEnd reads an end of a search. Without a patch number it is the newest
// patch to be had.
func parseEnd(text string, available []release) (release, error) {
	if v, err := version.ParseSemantic(text); err == nil && v.BuildMetadata() == "" {
		return v, nil
	}
	minor, err := version.ParseSemantic(text + ".0")
	if err != nil || minor.PreRelease() != "" || minor.BuildMetadata() != "" {
		return nil, fmt.Errorf("%q is not a release; give one such as 1.21.2, or 1.21 for its newest patch", text)
	}
	for _, v := range slices.Backward(available) {
		if v.Major() == minor.Major() && v.Minor() == minor.Minor() {
			return v, nil
		}
	}
	return nil, fmt.Errorf("no release of %s is to be had; `podstall versions` lists those that are", text)
}

// releaseLine returns good, the available releases between, and bad, in that
// order, whichever of the two is newer.
func releaseLine(good, bad string, available []string) ([]release, error) {
	var all []release
	for _, text := range available {
		if v, err := version.ParseSemantic(text); err == nil && v.PreRelease() == "" {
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

// releasesBetween names all releases after older and before newer. Numbering
// tells which ones must exist, but not where a minor version's patches end: those
// after the last known one are written as 1.20.4+, and may be none.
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
	return names
}
