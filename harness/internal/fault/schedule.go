package fault

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"log"
	"math"
	"os"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/podstall/podstall/harness/internal/cluster/addon"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/scenarios/manifests"
)

// A Schedule decides which faults apply to a call. It depends only on the seed and on the times of
// the launch and of events, so the schedules of different processes agree.
type Schedule struct {
	faults []scenarios.Injection
	seed   uint64
	// launch returns the zero time until the trial is launched.
	launch func() time.Time
	// origins has, for each fault, the time from which it counts: the launch, or its event. It is zero until then.
	origins []func() time.Time
	// batches has a test of names for each batch that a fault matches.
	batches map[string]func() func(name string) bool
	// applied records, for each fault, that it has applied to a call.
	applied []func()

	mu sync.Mutex
	// tries counts identical calls, so that each retry gets a new random draw.
	tries map[Call]int
}

// NewSchedule returns the schedule of the trial that an addon runs in.
func NewSchedule(env *addon.Env) *Schedule {
	s := newSchedule(env.Scenario.Faults, env.Seed, timeInFile(addon.LaunchFile), func(fault int) {
		if err := os.WriteFile(addon.AppliedFile(fault), nil, 0o600); err != nil {
			log.Println(err)
		}
	})
	for i, f := range s.faults {
		if f.When != nil {
			s.origins[i] = timeInFile(addon.EventFile(i))
		}
		if batch := env.Scenario.Batch(f.Match.Batch); batch != nil {
			s.batches[batch.Name] = sync.OnceValue(func() func(string) bool {
				return manifests.New(env.Scenario, manifests.Site{}).NamesOf(batch)
			})
		}
	}
	return s
}

func newSchedule(faults []scenarios.Injection, seed uint64, launch func() time.Time, applied func(int)) *Schedule {
	s := &Schedule{
		faults: faults, seed: seed, launch: launch, tries: map[Call]int{},
		batches: map[string]func() func(string) bool{},
	}
	for i := range faults {
		s.origins = append(s.origins, launch)
		s.applied = append(s.applied, sync.OnceFunc(func() { applied(i) }))
	}
	return s
}

// timeInFile returns a function that reads the time in a file. That time is zero until the file is complete.
func timeInFile(file string) func() time.Time {
	var mu sync.Mutex
	var launch time.Time
	return func() time.Time {
		mu.Lock()
		defer mu.Unlock()
		if launch.IsZero() {
			text, _ := os.ReadFile(file) // It is missing until the launch.
			launch, _ = time.Parse(time.RFC3339Nano, string(text))
		}
		return launch
	}
}

// AwaitLaunch returns once the trial is launched.
func (s *Schedule) AwaitLaunch(ctx context.Context) error {
	return poll(ctx, func() bool { return !s.launch().IsZero() })
}

// poll returns at most 20 ms after done has become true.
func poll(ctx context.Context, done func() bool) error {
	return wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) {
		return done(), nil
	})
}

// A Call is one request to a target.
type Call struct {
	// Match has every field that the target's faults can match on.
	Match scenarios.Match
	// Subject names what the call is about, such as a pod. The same seed then
	// picks the same subjects, in whatever order their calls come.
	Subject string
	// About names the pod, object or image of the call, for match.batch. It may be random.
	About string
}

// An Effect is what a call's faults do to it together.
type Effect struct {
	// Delay is the sum of theirs.
	Delay time.Duration
	// Error is that of the first that has one.
	Error scenarios.Refusal
	Mute  bool
	// Bandwidth is the lowest of theirs, in bytes a second. Zero is no limit.
	Bandwidth int64
	// Link is the batch that the bandwidth applies to. If it is empty, all batches share the bandwidth.
	Link string
}

// Effect returns the effect of the faults on a call that begins now.
func (s *Schedule) Effect(target scenarios.Target, call Call) Effect {
	return s.pick(target, call).at(time.Now())
}

// picked holds the faults that apply to one call while they are active. A watch can last longer
// than a fault, so it asks for the effect more than once.
type picked struct {
	schedule *Schedule
	indexes  []int
}

func (s *Schedule) pick(target scenarios.Target, call Call) picked {
	p, about := picked{schedule: s}, call.About
	call.About = ""
	try := sync.OnceValue(func() int {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.tries[call]++
		return s.tries[call]
	})
	for i, f := range s.faults {
		aimed := f.Target == target && matches(f.Match, call.Match) &&
			(f.Match.Batch == "" || s.batches[f.Match.Batch]()(about))
		if aimed && (f.Share == 0 || draw(s.seed, i, call, try()) < f.Share) {
			p.indexes = append(p.indexes, i)
		}
	}
	return p
}

func matches(want, got scenarios.Match) bool {
	return fits(want.Client, got.Client) && fits(want.Verb, got.Verb) && fits(want.Resource, got.Resource) &&
		fits(want.Server, got.Server) && fits(want.Call, got.Call)
}

// fits reports whether want is unset or equal to got.
func fits[T comparable](want, got T) bool { return cmp.Or(want, got) == got }

// draw is uniform from 0 to 1.
func draw(seed uint64, fault int, call Call, try int) float64 {
	sum := sha256.Sum256(fmt.Appendln(nil, seed, fault, call, try))
	return float64(binary.BigEndian.Uint32(sum[:])) / (math.MaxUint32 + 1)
}

func (p picked) at(now time.Time) (e Effect) {
	for _, i := range p.indexes {
		f, origin := p.schedule.faults[i], p.schedule.origins[i]()
		since := now.Sub(origin) - f.At.Std()
		if origin.IsZero() || since < 0 || f.For > 0 && since >= f.For.Std() {
			continue
		}
		p.schedule.applied[i]()
		e.Delay += f.Delay.Std()
		e.Mute = e.Mute || f.Mute
		e.Error = cmp.Or(e.Error, f.Error)
		if limit := int64(f.Bandwidth); limit > 0 && (e.Bandwidth == 0 || limit < e.Bandwidth) {
			e.Bandwidth, e.Link = limit, f.Match.Batch
		}
	}
	return e
}
