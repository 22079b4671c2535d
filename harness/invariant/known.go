package invariant

import (
	"slices"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/scenarios"
)

// markKnown links each violation to the known bug that fits its clause, its kubelet and
// its pod's part of the scenario. Where several do, the one that needs most is the best guess.
func markKnown(violations []Violation, s *scenarios.Scenario, kubelet string) {
	bugs := slices.DeleteFunc(release.Bugs(), func(b release.Bug) bool { return !b.Releases.Include(kubelet) })
	slices.SortStableFunc(bugs, func(a, b release.Bug) int { return len(b.With) - len(a.With) })
	traits := map[string][]string{}
	for i, v := range violations {
		if traits[v.Batch] == nil {
			traits[v.Batch] = new(s.Only(v.Batch)).Traits().UnsortedList()
		}
		for _, bug := range bugs {
			if slices.Contains(bug.Violates, v.Name()) && bug.Fits(traits[v.Batch]) {
				violations[i].Known = &bug.Link
				break
			}
		}
	}
}
