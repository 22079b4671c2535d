package harness

import (
	"testing"
	"time"

	"github.com/podstall/podstall/harness/internal/pool"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

func TestWhatCountsAsCPUBound(t *testing.T) {
	for name, c := range map[string]struct {
		samples int
		cpus    float64
		want    bool
	}{
		"a cluster that waits":     {30, 0.2, false},
		"a cluster at work":        {30, 0.9, true},
		"a trial of a few seconds": {5, 0.2, true},
		"a trial of no sample":     {0, 0.2, true},
		"a share that is not told": {30, 0, false},
	} {
		second := int64(0)
		meter := &loadMeter{accounted: c.cpus > 0, read: func() (cpuReading, bool) {
			second++
			return cpuReading{at: time.Unix(second, 0), cluster: float64(second) * c.cpus}, true
		}}
		for range c.samples {
			meter.sample()
		}
		if got := meter.cpuBound(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestOnlyCompetitionCountsAsSaturation(t *testing.T) {
	for name, c := range map[string]struct {
		busy, cluster  float64
		yielding, want bool
	}{
		"an idle machine":                    {0.1, 0.1, false, false},
		"a cluster that fills it alone":      {1, 0.95, false, false},
		"others at work with room spare":     {0.6, 0.1, false, false},
		"others at work with none":           {1, 0.5, false, true},
		"a cluster that yields as it starts": {1, 0.1, true, false},
	} {
		second := 0.0
		meter := &loadMeter{yielding: func(time.Time) bool { return c.yielding }, read: func() (cpuReading, bool) {
			second++
			all := pool.CPU{Machine: pool.Load{Total: second, Busy: second * c.busy}}
			return cpuReading{at: time.Unix(int64(second), 0), all: all, cluster: second * c.cluster}, true
		}}
		for range 10 {
			meter.sample()
		}
		if got := meter.saturated(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestOnlyAKeptTimeLimitIsSafeFromCompetition(t *testing.T) {
	limit := scenarios.Symptom{NotReadyAfter: scenarios.Duration(time.Minute)}
	for name, c := range map[string]struct {
		symptom    *scenarios.Symptom
		reproduced *bool
		want       bool
	}{
		"ready in time":    {&limit, new(false), true},
		"late":             {&limit, new(true), false},
		"not known":        {&limit, nil, false},
		"a log line too":   {&scenarios.Symptom{NotReadyAfter: limit.NotReadyAfter, Log: "x"}, new(false), false},
		"no violation":     {&scenarios.Symptom{Violates: scenarios.AnyInvariant}, new(false), false},
		"no symptom given": {nil, nil, false},
	} {
		if got := wasInTime(c.symptom, &results.Trial{Reproduced: c.reproduced}); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
