package harness

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/podstall/podstall/harness/results"
)

func TestNoRoundPairsTrialsThatRanUnlike(t *testing.T) {
	// A sitting is one call of Run.
	type sitting struct{ cpus, parallel int }
	first, moved := sitting{2, 2}, sitting{8, 2}
	for name, c := range map[string]struct {
		sittings        []sitting
		valid, repeated bool
	}{
		"the same machine":       {[]sitting{first, first}, true, false},
		"another machine":        {[]sitting{first, moved}, true, true},
		"there and back":         {[]sitting{first, moved, first}, true, true},
		"more side by side":      {[]sitting{first, {2, 4}}, true, true},
		"fewer side by side":     {[]sitting{first, {2, 1}}, true, true},
		"an invalid trial stays": {[]sitting{first, moved}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(err error) {
				if t.Helper(); err != nil {
					t.Fatal(err)
				}
			}
			dir := t.TempDir()
			var run *results.Run
			for i, s := range c.sittings {
				r := &runner{Options: Options{Out: dir, Observer: silent{}}, manifest: results.Manifest{
					Host: results.Host{CPUs: s.cpus}, Parallel: s.parallel,
					Variants: []results.Variant{{Name: "a"}, {Name: "b"}},
				}}
				check(r.open(run))
				var err error
				run, err = results.Load(dir)
				check(err)
				// All sittings but the last are interrupted before the last trial of round 2.
				if slots := pending(run, 2); i < len(c.sittings)-1 {
					for _, s := range slots[:len(slots)-1] {
						draft, err := r.folder.Begin()
						check(err)
						variant := run.Variants[s.variant].Name
						check(draft.Commit(&results.Trial{Variant: variant, Round: s.round, Valid: c.valid, Notes: r.trialNotes}))
					}
				}
				check(r.folder.Close())
			}
			wantRounds, wantKept := []int{2}, 0
			if c.repeated {
				wantRounds, wantKept = []int{2, 2}, len(c.sittings)-1
			}
			var rounds []int
			for _, s := range pending(run, 2) {
				rounds = append(rounds, s.round)
			}
			kept, err := filepath.Glob(filepath.Join(dir, "unfinished", "*", "*", "trial.json"))
			check(err)
			if !slices.Equal(rounds, wantRounds) || len(kept) != wantKept {
				t.Errorf("the rounds %v are to be run, and %q were set aside", rounds, kept)
			}
		})
	}
}
