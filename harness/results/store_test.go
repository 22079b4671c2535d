package results

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func manifest(shard Shard) Manifest {
	return Manifest{Seed: 1, Shard: shard, Variants: []Variant{{Name: "../old"}, {Name: "new"}}}
}

// store writes a run with both variants in each of the rounds.
func store(t *testing.T, m Manifest, rounds ...int) string {
	dir := t.TempDir()
	w := must(Create(dir, m))
	for _, round := range rounds {
		for _, v := range slices.Backward(m.Variants) {
			check(t, must(w.Begin()).Commit(&Trial{Variant: v.Name, Round: round}))
		}
	}
	check(t, w.Close())
	return dir
}

func TestTrialAppearsWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	w := must(Create(dir, manifest(Shard{})))
	draft, name := must(w.Begin()), LogName("node-1", "kubelet")
	check(t, draft.Copy(name, strings.NewReader("hello")))
	if n := len(must(Load(dir)).Trials); n != 0 {
		t.Fatalf("%d trials before the commit", n)
	}
	check(t, draft.Commit(&Trial{Variant: "../old", Round: 1, Pods: []Pod{{Name: "stuck"}}}), w.Close())

	trial := must(Load(dir)).Trials[0]
	if trial.Pods[0].Ready != nil || !slices.Equal(must(trial.Files()), []string{name}) {
		t.Errorf("got %+v with files %v", trial, must(trial.Files()))
	}
	log := must(trial.Open(name))
	defer log.Close()
	if text := must(io.ReadAll(log)); string(text) != "hello" {
		t.Errorf("the log reads %q", text)
	}
	if _, err := trial.Open("../../run.json"); err == nil {
		t.Error("an evidence name left the trial's folder")
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := store(t, manifest(Shard{}), 1)
	if _, err := Create(dir, manifest(Shard{})); !errors.Is(err, ErrInUse) {
		t.Errorf("creating over a run: %v", err)
	}
	w := must(Resume(dir))
	if _, err := Resume(dir); !errors.Is(err, ErrInUse) {
		t.Errorf("a second writer: %v", err)
	}
	if err := must(w.Begin()).Commit(&Trial{Variant: "new", Round: 1}); err == nil {
		t.Error("a stored trial was replaced")
	}
	check(t, w.Close())
}

func TestShardsMerge(t *testing.T) {
	one, two := store(t, manifest(Shard{1, 3}), 1, 4), store(t, manifest(Shard{2, 3}), 2)
	run := must(Load(two, one))
	var rounds []int
	for _, trial := range run.TrialsOf("new") {
		rounds = append(rounds, trial.Round)
	}
	if !slices.Equal(rounds, []int{1, 2, 4}) || !slices.Equal(run.Notes, []string{"shard 3/3 is missing"}) {
		t.Errorf("got rounds %v and notes %q", rounds, run.Notes)
	}
	if _, err := Load(one, one); err == nil {
		t.Error("a shard was counted twice")
	}
	reseeded := manifest(Shard{3, 3})
	reseeded.Seed++
	if _, err := Load(one, store(t, reseeded, 3)); !errors.Is(err, ErrDifferentRuns) {
		t.Errorf("a shard of another run: %v", err)
	}
}

func TestDamageIsNamed(t *testing.T) {
	const trial = "trials/round-001-variant-1"
	for want, damage := range map[string]func(dir string) error{
		"not a run folder": func(dir string) error { return os.Remove(filepath.Join(dir, manifestFile)) },
		"upgrade podstall": func(dir string) error {
			return os.WriteFile(filepath.Join(dir, manifestFile), []byte(`{"formatVersion": 99, "seed": "x"}`), 0o644)
		},
		"is damaged": func(dir string) error { return os.Truncate(filepath.Join(dir, trial, trialFile), 10) },
		"are the same trial": func(dir string) error {
			return os.CopyFS(filepath.Join(dir, trial+" copy"), os.DirFS(filepath.Join(dir, trial)))
		},
	} {
		dir := store(t, manifest(Shard{}), 1)
		check(t, damage(dir))
		if _, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
