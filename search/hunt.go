package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search/internal/generate"
)

// A HuntQuery says where to look for bugs.
type HuntQuery struct {
	// Cases give the releases and the clusters' settings.
	Cases []scenarios.Case
	// Around makes the hunt vary the pods, steps and faults of the first case.
	Around bool
	Shard  results.Shard
}

// HuntPlan returns the cases for a hunt that has no scenario to vary.
func HuntPlan(overrides ...scenarios.Override) (*scenarios.Plan, error) {
	s := scenarios.Scenario{APIVersion: scenarios.APIVersion, Name: "hunt", Batches: []scenarios.Batch{{Name: "app"}}}
	return s.Plan(overrides...)
}

const (
	// cutsAtOnce is the most cuts of one suspect that are tried in one wave.
	cutsAtOnce = 24
	// examination is about how long it takes to confirm and shrink a suspect.
	examination = 6 * time.Minute
)

// A hunter is one call of Hunt. It runs packs of cases, and examines the suspects among them meanwhile.
type hunter struct {
	Lab
	// targets has one case for each release.
	targets   []scenarios.Case
	generator *generate.Generator
	began     time.Time
	// reserve is the end of the budget in which no more packs start.
	reserve time.Duration
	// seats is the most small clusters that run at once.
	seats int
	// admitPack waits until the machine has room for one more pack.
	admitPack func(context.Context) error
	// packLab runs the packs, and Lab the examinations.
	packLab Lab
	work    *errgroup.Group

	mu sync.Mutex
	Hunt
	// packs counts those generated, of all shards, and broken those in a row that were invalid.
	packs, broken       int
	traits, transitions sets.Set[string]
	// open are the suspects that wait for their turn, and examining holds the violations under examination.
	open      []suspect
	examining sets.Set[string]
	// turns counts the examinations of each violation.
	turns map[string]int
	// dispatched is signalled when open or examining may have changed.
	dispatched sync.Cond
}

// Hunt runs generated cases until the budget ends, and returns the bugs that it
// confirmed, also beside an error. With no budget it runs until ctx ends.
func (l Lab) Hunt(ctx context.Context, q HuntQuery) (*Hunt, error) {
	h, err := l.newHunter(q)
	if err != nil {
		return nil, err
	}
	h.notef("hunting with seed %d", h.Seed)
	h.work, ctx = errgroup.WithContext(ctx)
	// A pack keeps a third of a CPU busy, and all of one at its start and after a restart.
	for range max(1, min(h.seats/(2*packSeats), runtime.GOMAXPROCS(0)*5/2)) {
		h.work.Go(func() error { return h.explore(ctx) })
	}
	if err = h.work.Wait(); h.Cases == 0 {
		return nil, cmp.Or(err, harnessError(errors.New("no case ran to its end; is the machine very busy?")))
	}
	for _, s := range h.open {
		h.Suspects = append(h.Suspects, s.left(notExamined))
	}
	return &h.Hunt, errors.Join(err, h.save())
}

func (l Lab) newHunter(q HuntQuery) (h *hunter, err error) {
	if l.options.Provider != harness.Local && cmp.Or(l.options.Provider, harness.Auto) != harness.Auto {
		return nil, errors.New("a hunt injects faults and reboots nodes, so it needs --provider local")
	} else if s := q.Shard; s != (results.Shard{}) && (s.Index < 1 || s.Index > s.Count) {
		return nil, fmt.Errorf("there is no shard %d/%d; shards count from 1, as in --shard 1/4", s.Index, s.Count)
	}
	h = &hunter{
		Lab: l, Hunt: Hunt{Shard: q.Shard}, began: time.Now(), reserve: examination,
		traits: sets.New[string](), transitions: sets.New[string](), examining: sets.New[string](),
		turns: map[string]int{}, seats: l.waveSize,
	}
	h.dispatched.L = &h.mu
	if !l.budget.deadline.IsZero() {
		h.reserve = min(examination, time.Until(l.budget.deadline)/3)
	}
	for _, c := range q.Cases {
		if c.Name = releaseName(c.Scenario.Cluster); !slices.Contains(h.Releases, c.Name) {
			h.targets, h.Releases = append(h.targets, c), append(h.Releases, c.Name)
		}
	}
	h.options.ComparedWith = h.targets
	if err := h.restore(); err != nil {
		return nil, err
	}
	// Shards must agree on a seed without being told.
	h.Seed = cmp.Or(h.Seed, l.options.Seed, uint64(min(q.Shard.Count, 1)), 1+rand.Uint64N(1e9))
	var around *scenarios.Scenario
	if q.Around {
		around = &q.Cases[0].Scenario
	}
	h.generator, err = generate.New(h.Seed, around)
	h.shareMachine()
	return h, err
}

func releaseName(c scenarios.Cluster) string {
	name, _, _ := c.KubeletVersion().Folder()
	if runtime, _, _ := c.Containerd.Folder(); runtime != "" {
		name += "+containerd-" + runtime
	}
	return name
}

// explore runs packs for as long as there is time. Every second pack is followed
// by variations on its cases that changed status in a way not seen before.
func (h *hunter) explore(ctx context.Context) error {
	for {
		number, pack, err := h.nextPack()
		if err != nil {
			return err
		}
		name := fmt.Sprintf("pack-%03d", number)
		novel, err := h.runPack(ctx, name, &pack, number <= len(h.targets)*max(1, h.Shard.Count))
		if err == nil && len(novel) > 0 && (number-1)/max(1, h.Shard.Count)%2 == 1 {
			if pack, err = h.varied(pack, novel, number); err == nil {
				_, err = h.runPack(ctx, name+"-varied", &pack, false)
			}
		}
		if errors.Is(err, errOutOfTime) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// nextPack generates the other shards' packs too, as each depends on those before it.
func (h *hunter) nextPack() (number int, pack scenarios.Scenario, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for err == nil && (number == 0 || !h.Shard.Has(number)) {
		target := &h.targets[h.packs/max(1, h.Shard.Count)%len(h.targets)].Scenario
		h.packs++
		number = h.packs
		pack, err = h.generator.Next(target.Cluster)
		pack.OwnFolders = target.OwnFolders
	}
	return number, pack, err
}

func (h *hunter) varied(pack scenarios.Scenario, cases []string, number int) (scenarios.Scenario, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.generator.Vary(pack, cases, uint64(number))
}

// runPack runs a pack, or reads it back, and names its most novel cases.
func (h *hunter) runPack(ctx context.Context, name string, pack *scenarios.Scenario, needed bool) ([]string, error) {
	var trial *results.Trial
	run, err := h.load(filepath.Join(h.options.Out, name))
	if err == nil {
		// Variations depend on what was seen, so they might not be made alike again.
		run.Variants[0].Scenario.OwnFolders = pack.OwnFolders
		*pack = run.Variants[0].Scenario
	}
	if err == nil && len(run.Trials) > 0 {
		trial = &run.Trials[0]
	} else if trial, err = h.startPack(ctx, name, pack, needed); err != nil {
		return nil, err
	}
	novel, err := h.harvest(name, pack, trial)
	h.dispatch(ctx)
	return novel, harnessError(err)
}

// startPack runs a pack when there is room for it. One that is needed runs even if the budget is too short.
func (h *hunter) startPack(
	ctx context.Context, name string, pack *scenarios.Scenario, needed bool,
) (*results.Trial, error) {
	tooLate := func() bool { return !needed && !h.budget.allows(h.reserve) }
	if tooLate() {
		return nil, errOutOfTime
	} else if err := h.admitPack(ctx); err != nil {
		return nil, err
	} else if tooLate() {
		return nil, errOutOfTime
	}
	return h.packLab.runOnce(ctx, name, pack)
}
