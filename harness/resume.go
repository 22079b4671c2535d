package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/sudo"
)

// earlierRun returns the run to resume, if there is one, and takes from it the
// options that were left open.
func earlierRun(o *Options) (*results.Run, error) {
	if o.Out == "" {
		return nil, cluster.Refuse("no run folder was named; give one with --out")
	}
	if info, err := os.Stat(o.Out); err == nil && !info.IsDir() {
		return nil, cluster.Refuse("%s is a file; name a folder with --out", o.Out)
	}
	if !o.Resume {
		return nil, nil
	}
	run, err := results.Load(o.Out)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, cluster.Refusal{Err: err}
	}
	o.Earlier = slices.Concat(o.Earlier, run.Variants)
	o.Seed = cmp.Or(o.Seed, run.Seed)
	o.Shard = cmp.Or(o.Shard, run.Shard)
	if o.Provider == Auto {
		o.Provider = Provider(run.Provider)
	}
	return run, nil
}

// The notes on trials that were not run as the manifest says.
const (
	otherMachine  = "resumed on a machine that differs from the one that the run describes"
	otherParallel = "resumed with more or fewer trials side by side than the run describes"
)

// open makes the run folder, or reopens that of the earlier run.
func (r *runner) open(earlier *results.Run) (err error) {
	if earlier == nil {
		if err := sudo.MkdirAll(r.Out); err != nil {
			return cluster.Refuse("cannot make the run folder; name another with --out: %w", err)
		}
		r.folder, err = results.Create(r.Out, r.manifest)
		return err
	}
	if change := changeBetween(earlier.Manifest, r.manifest); change != "" {
		const fix = "repeat the first command with --resume, or start again with another --out"
		return cluster.Refuse("cannot resume %s: %s; %s", r.Out, change, fix)
	}
	// A trial whose cluster never started was not profiled either way.
	if slices.ContainsFunc(earlier.Trials, func(t results.Trial) bool { return t.Valid && t.Profiled != r.Profile }) {
		const why = "profiled trials are slower than others, so --profile must be as in the first command"
		return cluster.Refuse("cannot resume %s: %s", r.Out, why)
	}
	if earlier.Host != r.manifest.Host {
		r.trialNotes = append(r.trialNotes, otherMachine)
	}
	if earlier.Parallelism() != r.manifest.Parallelism() {
		r.trialNotes = append(r.trialNotes, otherParallel)
	}
	if r.folder, err = results.Resume(r.Out); err != nil {
		return err
	}
	if err := r.restartRounds(); err != nil {
		return errors.Join(err, r.folder.Close())
	}
	return nil
}

// restartRounds sets aside the valid trials of unfinished rounds, unless both they
// and the trials to come run as the manifest says. A round's trials are compared
// with each other, so a change of machine would look like a difference between variants.
func (r *runner) restartRounds() error {
	run, err := results.Load(r.Out)
	if err != nil {
		return err
	}
	stored := map[int]int{}
	for _, t := range run.Trials {
		stored[t.Round]++
	}
	for _, t := range run.Trials {
		noted := slices.Contains(t.Notes, otherMachine) || slices.Contains(t.Notes, otherParallel)
		if t.Valid && stored[t.Round] < len(run.Variants) && (noted || len(r.trialNotes) > 0) {
			const note = "round %d of %s is repeated, as the machine or --parallel has changed"
			r.Observer.Note(fmt.Sprintf(note, t.Round, t.Variant))
			if err := r.folder.SetAside(&t); err != nil {
				return err
			}
		}
	}
	return nil
}

// changeBetween names what would make the new trials unlike the old.
func changeBetween(was, now results.Manifest) string {
	sameScenario := func(a, b results.Variant) bool { return a.Name == b.Name && sameJSON(a.Scenario, b.Scenario) }
	sameBinary := func(a, b results.Binary) bool { return a.SHA256 == b.SHA256 }
	switch {
	case was.Seed != now.Seed:
		return "the seed has changed"
	case was.Shard != now.Shard:
		return "the shard has changed"
	case was.Provider != now.Provider:
		return "the provider has changed"
	case !slices.EqualFunc(was.Variants, now.Variants, sameScenario):
		return "the scenario has changed"
	}
	for i, v := range was.Variants {
		if !slices.EqualFunc(v.Binaries, now.Variants[i].Binaries, sameBinary) {
			return "the binaries of " + v.Name + " have changed"
		}
	}
	return ""
}

// sameJSON ignores the white space that storing adds to a scenario's patches.
func sameJSON[T any](a, b T) bool {
	left, leftErr := json.Marshal(a)
	right, rightErr := json.Marshal(b)
	return leftErr == nil && rightErr == nil && bytes.Equal(left, right)
}
