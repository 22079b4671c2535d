package fault

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/podstall/podstall/scenarios"
)

func seconds(n float64) scenarios.Duration { return scenarios.Duration(n * float64(time.Second)) }

func TestEffects(t *testing.T) {
	lists := scenarios.Match{Client: "kubelet", Verb: "list", Resource: "secrets", Server: 1}
	launch, applied := time.Now(), map[int]int{}
	s := newSchedule([]scenarios.Injection{
		{Target: scenarios.TargetAPI, Match: scenarios.Match{Verb: "list"}, Delay: seconds(3)},
		{Target: scenarios.TargetAPI, Delay: seconds(1), Error: "429", At: seconds(10), For: seconds(5)},
		{Target: scenarios.TargetAPI, Match: scenarios.Match{Server: 2}, Mute: true},
		{Target: scenarios.TargetEtcd, Delay: seconds(100)},
	}, 1, func() time.Time { return launch }, func(fault int) { applied[fault]++ })
	for since, want := range map[time.Duration]Effect{
		-time.Second:     {},
		0:                {Delay: 3 * time.Second},
		10 * time.Second: {Delay: 4 * time.Second, Error: "429"},
		15 * time.Second: {Delay: 3 * time.Second},
	} {
		if got := s.pick(scenarios.TargetAPI, Call{Match: lists}).at(launch.Add(since)); got != want {
			t.Errorf("at %s: got %+v, want %+v", since, got, want)
		}
	}
	if want := map[int]int{0: 1, 1: 1}; !maps.Equal(applied, want) {
		t.Errorf("met = %v, want %v", applied, want)
	}
}

func TestNothingAppliesBeforeTheLaunch(t *testing.T) {
	file := filepath.Join(t.TempDir(), "launch")
	s := newSchedule([]scenarios.Injection{{Target: scenarios.TargetAPI, Mute: true}}, 1, timeInFile(file), func(int) {})
	whole := time.Now().Format(time.RFC3339Nano)
	for _, text := range []string{"", whole[:19], whole} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := s.Effect(scenarios.TargetAPI, Call{}).Mute; got != (text == whole) {
			t.Errorf("with %q as the launch, mute is %t", text, got)
		}
	}
}

func TestAShareIsSeededAndIgnoresOrder(t *testing.T) {
	const subjects, share = 4000, 0.3
	hit := func(seed uint64, subject func(i int) int) (hits []int) {
		s := newSchedule([]scenarios.Injection{{Target: scenarios.TargetCNI, Error: "no", Share: share}}, seed, func() time.Time { return time.Unix(1, 0) }, func(int) {})
		for i := range subjects {
			if s.Effect(scenarios.TargetCNI, Call{Subject: strconv.Itoa(subject(i))}).Error != "" {
				hits = append(hits, subject(i))
			}
		}
		slices.Sort(hits)
		return hits
	}
	forwards := func(i int) int { return i }
	for seed := range uint64(5) {
		hits := hit(seed, forwards)
		for name, n := range map[string]int{"subjects": len(hits), "retries of one": len(hit(seed, func(int) int { return 0 }))} {
			if got := float64(n) / subjects; math.Abs(got-share) > 0.03 {
				t.Errorf("seed %d hit %.3f of the %s", seed, got, name)
			}
		}
		if !slices.Equal(hits, hit(seed, func(i int) int { return subjects - 1 - i })) || slices.Equal(hits, hit(seed+1, forwards)) {
			t.Errorf("what seed %d hits does not follow from the seed alone", seed)
		}
	}
}
