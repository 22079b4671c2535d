package measure

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
)

// A simulation is an API server whose true figures are known.
type simulation struct {
	results.Trial
	results.Evidence
	truth map[quantity.Name]float64
	// missed is set if a reading at the start, before a stop or at the end failed.
	missed bool
	// closed is set if any watch ended.
	closed bool
}

func simulate(t *rapid.T) *simulation {
	s := &simulation{truth: map[quantity.Name]float64{}}
	s.Processes = []results.Process{{Component: results.ComponentAPIServer}}
	var now, born, requests, open, ended, mark float64
	read := func(needed bool) {
		if rapid.IntRange(0, 5).Draw(t, "fails") == 5 {
			s.missed = s.missed || needed
			return
		}
		s.APIServer = append(s.APIServer, results.APIServerSample{
			At: now, Born: born, Gets: results.Tally{Count: requests}, Watches: new(open), WatchesEnded: new(ended),
		})
		p := &s.Processes[0]
		p.PeakMemoryBytes = append(p.PeakMemoryBytes, results.Reading{At: now, Value: mark})
	}
	some := func(most float64) float64 { return float64(rapid.IntRange(0, int(most)).Draw(t, "amount")) }
	read(true)
	for range rapid.IntRange(0, 30).Draw(t, "steps") {
		now += 0.25
		switch rapid.SampledFrom([]string{"work", "work", "close", "read", "restart"}).Draw(t, "step") {
		case "work":
			made := some(100)
			requests, open, mark = requests+made, open+some(100), max(mark, some(1000))
			s.truth[quantity.APIRequests] += made
			s.truth[quantity.APIWatches] = max(s.truth[quantity.APIWatches], open)
			s.truth[quantity.APIServerMemory] = max(s.truth[quantity.APIServerMemory], mark)
		case "close":
			n := some(open)
			open, ended, s.closed = open-n, ended+n, true
		case "read":
			read(false)
		case "restart":
			s.BeforeStops = append(s.BeforeStops, now)
			read(true)
			outage := results.Outage{Component: results.ComponentAPIServer, From: now, To: new(now + 2)}
			s.Outages = append(s.Outages, outage)
			now += 2
			born, requests, open, ended, mark = now, 0, 0, 0, 0
		}
	}
	now++
	s.Seconds = now
	read(true)
	return s
}

func TestAFigureHoldsTheTruthAndIsExactIfNothingWasMissed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := simulate(t)
		source := Observations{Trial: &s.Trial, Evidence: func() (*results.Evidence, error) { return &s.Evidence, nil }}
		for _, name := range []quantity.Name{quantity.APIRequests, quantity.APIWatches, quantity.APIServerMemory} {
			values, err := source.Of(name)
			if err != nil || values == nil && !s.missed {
				t.Fatalf("%s: got %v, %v", name, values, err)
			}
			for _, v := range values {
				exact := !s.missed && (name != quantity.APIWatches || !s.closed)
				if v.Low > s.truth[name] || v.High < s.truth[name] || exact && !v.Exact() || v.Bounded() == s.missed {
					t.Fatalf("%s: got %+v for %v, from %+v", name, v, s.truth[name], s)
				}
				// Diagnosis and charts count as the quantity does.
				change := ServerChange(s.Outages, &s.Evidence)
				if name == quantity.APIRequests && change.Gets.Count != v.Low {
					t.Fatalf("got %v requests, and a change of %v", v.Low, change.Gets.Count)
				}
			}
		}
	})
}
