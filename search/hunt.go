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
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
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
	// packSeats is how many clusters of one pod take as much CPU as a pack does.
	packSeats = 3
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
	work    *errgroup.Group

	mu sync.Mutex
	Hunt
	// packs counts those generated, of all shards, and broken those in a row that were invalid.
	packs, broken       int
	traits, transitions sets.Set[string]
	// open are the suspects that wait for their turn, and examining holds the violations under examination.
	open      []suspect
	examining sets.Set[string]
}

// Hunt runs generated cases until the budget ends, and returns the bugs that it
// confirmed, also beside an error. With no budget it runs until ctx ends.
func (l Lab) Hunt(ctx context.Context, q HuntQuery) (*Hunt, error) {
	h, seats, err := l.newHunter(q)
	if err != nil {
		return nil, err
	}
	h.notef("hunting with seed %d", h.Seed)
	h.work, ctx = errgroup.WithContext(ctx)
	for range max(1, seats/(packSeats+1)) {
		h.work.Go(func() error { return h.explore(ctx) })
	}
	if err = h.work.Wait(); h.Cases == 0 {
		return nil, cmp.Or(err, harnessError(errors.New("no trial was valid, so no case was tried")))
	}
	for _, s := range h.open {
		h.Suspects = append(h.Suspects, s.left(notExamined))
	}
	return &h.Hunt, errors.Join(err, h.save())
}

func (l Lab) newHunter(q HuntQuery) (h *hunter, seats int, err error) {
	if l.options.Provider != harness.Local && cmp.Or(l.options.Provider, harness.Auto) != harness.Auto {
		return nil, 0, errors.New("a hunt injects faults and reboots nodes, so it needs --provider local")
	} else if s := q.Shard; s != (results.Shard{}) && (s.Index < 1 || s.Index > s.Count) {
		return nil, 0, fmt.Errorf("there is no shard %d/%d; shards count from 1, as in --shard 1/4", s.Index, s.Count)
	}
	h = &hunter{
		Lab: l, Hunt: Hunt{Shard: q.Shard}, began: time.Now(), reserve: examination,
		traits: sets.New[string](), transitions: sets.New[string](), examining: sets.New[string](),
	}
	if !l.budget.deadline.IsZero() {
		h.reserve = min(examination, time.Until(l.budget.deadline)/3)
	}
	for _, c := range q.Cases {
		if c.Name = releaseName(c.Scenario.Cluster); !slices.Contains(h.Releases, c.Name) {
			h.targets, h.Releases = append(h.targets, c), append(h.Releases, c.Name)
		}
	}
	if err := h.restore(); err != nil {
		return nil, 0, err
	}
	// Shards must agree on a seed without being told.
	h.Seed = cmp.Or(h.Seed, l.options.Seed, uint64(min(q.Shard.Count, 1)), 1+rand.Uint64N(1e9))
	var around *scenarios.Scenario
	if q.Around {
		around = &q.Cases[0].Scenario
	}
	h.generator, err = generate.New(h.Seed, around)
	return h, h.shareMachine(), err
}

func releaseName(c scenarios.Cluster) string {
	name, _, _ := c.KubeletVersion().Folder()
	if runtime, _, _ := c.Containerd.Folder(); runtime != "" {
		name += "+containerd-" + runtime
	}
	return name
}

// shareMachine makes the hunt's runs wait for seats. A pool would keep them
// further apart, but that is for trials whose times count, and here only promises do.
func (h *hunter) shareMachine() (seats int) {
	seats, run := h.waveSize, h.run
	free := semaphore.NewWeighted(int64(seats))
	turn := rate.NewLimiter(rate.Every(h.startCost/time.Duration(runtime.NumCPU())), confirmHits)
	h.options.Provider, h.options.Pool, h.options.Parallel = harness.Local, nil, min(seats, confirmHits)
	h.options.Seed, h.waveSize = h.Seed, 2*seats
	h.run = func(ctx context.Context, plan *scenarios.Plan, o harness.Options) (*results.Run, error) {
		clusters := min(o.Extend(nil), o.Parallel)
		needed := clusters
		if len(plan.Scenario.Batches) > 1 {
			needed = min(seats, packSeats)
		}
		if err := free.Acquire(ctx, int64(needed)); err != nil {
			return nil, err
		}
		defer free.Release(int64(needed))
		if err := turn.WaitN(ctx, clusters); err != nil {
			return nil, err
		}
		return run(ctx, plan, o)
	}
	return seats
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

// runPack runs a pack, or reads it back, and names its most novel cases. A pack
// that is needed runs even if the budget is too short.
func (h *hunter) runPack(ctx context.Context, name string, pack *scenarios.Scenario, needed bool) ([]string, error) {
	run, err := h.load(filepath.Join(h.options.Out, name))
	if err == nil {
		// Variations depend on what was seen, so they might not be made alike again.
		run.Variants[0].Scenario.OwnFolders = pack.OwnFolders
		*pack = run.Variants[0].Scenario
	}
	if err != nil || len(run.Trials) == 0 {
		if !needed && !h.budget.allows(h.reserve) {
			return nil, errOutOfTime
		}
		plan, err := pack.Plan()
		if err != nil {
			return nil, err
		}
		*pack, plan.Cases[0].Name = plan.Cases[0].Scenario, name
		if run, err = h.extend(ctx, name, *plan, func(*results.Run) int { return 1 }); err != nil {
			return nil, err
		}
	}
	novel, err := h.harvest(name, pack, &run.Trials[0])
	h.dispatch(ctx)
	return novel, harnessError(err)
}
