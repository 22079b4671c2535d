package reports

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// A history is the runs of one variant of one workload.
type history struct {
	Name string `json:"name"`
	// Apart says how it differs from the first history.
	Apart string `json:"apart,omitempty"`
	// workload is all that must be equal for runs to be compared.
	workload listing
	entries  []*trendEntry
}

// A trendEntry is one variant in one run.
type trendEntry struct {
	History  string           `json:"history"`
	Variant  string           `json:"variant"`
	Versions results.Versions `json:"versions"`
	// Values has the median trial's statistic for each quantity that was measured.
	Values map[quantity.Name]stats.Range `json:"values"`
	// Trials counts them all, and the next three those of each kind. A trial is
	// of the first kind that fits. One in which a step or fault did not take place counts as invalid.
	Trials  int `json:"trials"`
	Crashed int `json:"crashed"`
	Stalled int `json:"stalled"`
	Invalid int `json:"invalid"`
	// worst has the largest value in any trial, for each quantity in Values.
	worst map[quantity.Name]stats.Range
	// setting holds the host and the settings, which may change within a history.
	setting listing
	run     *trendRun
}

type trendRun struct {
	Dir       string        `json:"dir"`
	StartedAt time.Time     `json:"startedAt"`
	Variants  []*trendEntry `json:"variants"`
	scenario  string
}

// A change is a shift between two runs in a row.
type change struct {
	Before string        `json:"before"`
	After  string        `json:"after"`
	Metric quantity.Name `json:"metric"`
	// Ratio is To over From, and nil from zero. Those are the medians of the runs
	// at each level, where a value that was not seen counts as its lower bound.
	Ratio   *float64 `json:"ratio"`
	From    float64  `json:"from"`
	To      float64  `json:"to"`
	History string   `json:"history"`
	// Worst is set when only each run's largest value shifted.
	Worst bool `json:"worst,omitempty"`
	// Versions and Setting say what else changed at the same run.
	Versions string `json:"versions,omitempty"`
	Setting  string `json:"setting,omitempty"`
}

type trends struct {
	Outcome trendOutcome `json:"outcome"`
	Runs    []*trendRun  `json:"runs"`
	Changes []change     `json:"changes"`
	// Failures describe crashes and stalls, and Doubts what could hide a shift.
	Failures  []string   `json:"failures,omitempty"`
	Doubts    []string   `json:"doubts,omitempty"`
	Histories []*history `json:"histories"`
	Notes     []string   `json:"notes,omitempty"`
}

// WriteTrend follows each quantity over many runs, and marks where it shifted.
// The format is Text, Markdown, HTML or JSON.
func WriteTrend(w io.Writer, runs []*results.Run, format Format, options Options) error {
	t, err := newTrends(runs, options)
	if err != nil {
		return err
	}
	return WriteAnswer(w, t, format, options)
}

func newTrends(runs []*results.Run, options Options) (*trends, error) {
	if options.Redact {
		return nil, errors.New("a trend names run folders, and cannot be redacted")
	}
	options.KeepValues = true
	t := &trends{Changes: []change{}}
	seen, anyValid := map[string]string{}, false
	byStart := func(a, b *results.Run) int { return a.StartedAt.Compare(b.StartedAt) }
	for _, run := range slices.SortedStableFunc(slices.Values(runs), byStart) {
		v, err := newView(run, options)
		if err != nil {
			return nil, err
		}
		r := &trendRun{Dir: dirOf(run), StartedAt: run.StartedAt, scenario: run.Scenario.Name}
		// A copy of a run would pass for a second one that agrees with it exactly.
		whole, _ := json.Marshal(run.Trials) // They were read from JSON.
		mark := fmt.Sprint(run.StartedAt, sha256.Sum256(whole))
		if first, ok := seen[mark]; ok {
			t.Notes = append(t.Notes, fmt.Sprintf("%s is the same run as %s, and is left out.", r.Dir, first))
			continue
		}
		seen[mark], t.Runs = r.Dir, append(t.Runs, r)
		for _, vr := range v.variants {
			t.add(r, v, vr)
			anyValid = anyValid || len(vr.valid) > 0
		}
	}
	if !anyValid {
		return nil, errors.New("no run has a valid trial, so there is no trend; `podstall report` shows why")
	}
	t.judge()
	return t, nil
}

// dirOf is a run's folder, or the one that holds its shards.
func dirOf(run *results.Run) string {
	switch len(run.Dirs) {
	case 0:
		return run.StartedAt.UTC().Format(time.RFC3339)
	case 1:
		return run.Dirs[0]
	}
	return filepath.Dir(run.Dirs[0])
}

// trendStat is the statistic of a trial that is followed.
func trendStat(q quantity.Quantity) stats.Stat {
	if slices.Contains(statisticsOf(q), stats.P95) {
		return stats.P95
	}
	return stats.Max
}

// failedTrials is followed like a quantity, as the median trial does not show a
// minority that crashed or stalled.
func failedTrials() quantity.Quantity {
	return quantity.Quantity{Name: "failedTrials", Unit: quantity.Count, Per: quantity.PerTrial}
}

func followed() []quantity.Quantity { return append(quantity.All(), failedTrials()) }

func newTrendEntry(r *trendRun, v *view, vr *variant) *trendEntry {
	e := &trendEntry{
		Variant: vr.Name, Versions: vr.versions(), Trials: len(vr.trials), setting: v.setting(vr), run: r,
		Values: map[quantity.Name]stats.Range{}, worst: map[quantity.Name]stats.Range{},
	}
	for _, q := range quantity.All() {
		if trials := vr.valuesOf(q.Name, ""); len(trials) > 0 {
			e.Values[q.Name] = typical(trials, trendStat(q))
			e.worst[q.Name] = stats.NewDistribution(statOfEach(trials, stats.Max)).Stat(stats.Max)
		}
	}
	stalled := func(p results.Pod) bool { return p.Outcome == results.OutcomeTimeout || p.LostReady != nil }
	for _, t := range vr.trials {
		switch {
		case t.Crash != nil:
			e.Crashed++
		case slices.ContainsFunc(t.Pods, stalled):
			e.Stalled++
		case !t.Valid || len(t.Unperformed()) > 0:
			e.Invalid++
		}
	}
	if e.Invalid < e.Trials {
		e.Values[failedTrials().Name] = stats.Exactly(float64(e.Crashed + e.Stalled))
	}
	return e
}

func (t *trends) add(r *trendRun, v *view, vr *variant) {
	e, workload := newTrendEntry(r, v, vr), workloadOf(vr)
	if len(vr.valid) == 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s has no valid trial of %s.", r.Dir, vr.Name))
	}
	h := t.historyOf(e, workload, v)
	if h == nil {
		h = &history{Name: fmt.Sprintf("%d. %s", len(t.Histories)+1, v.run.Scenario.Name), workload: workload}
		if len(v.variants) > 1 {
			h.Name += " " + vr.Name
		}
		if len(t.Histories) > 0 {
			first := t.Histories[0]
			h.Apart = cmp.Or(differences(first.workload, workload),
				differences(listing{"variant": first.last().Variant}, listing{"variant": vr.Name}))
		}
		t.Histories = append(t.Histories, h)
	}
	e.History, h.entries, r.Variants = h.Name, append(h.entries, e), append(r.Variants, e)
}

// historyOf finds the history that an entry continues, or nil. Variants are
// often named for their releases, so one with a new name takes the place of one
// that the run no longer has, if it is alone or its versions are new too.
func (t *trends) historyOf(e *trendEntry, workload listing, v *view) (found *history) {
	for _, h := range t.Histories {
		last := h.last()
		if last.run == e.run || !maps.Equal(h.workload, workload) {
			continue
		}
		if last.Variant == e.Variant {
			return h
		}
		gone := !slices.ContainsFunc(v.variants, func(vr *variant) bool { return vr.Name == last.Variant })
		upgraded := last.run.scenario == e.run.scenario && last.Versions != e.Versions
		if found == nil && gone && (upgraded || len(v.variants) == 1 && len(last.run.Variants) == 1) {
			found = h
		}
	}
	return found
}

// workloadOf lists the work that a variant was given. Profiling is work too.
func workloadOf(vr *variant) listing {
	s := vr.Scenario
	l := settingsOf(scenarios.Scenario{
		Cluster: scenarios.Cluster{Nodes: s.Cluster.Nodes, APIServers: s.Cluster.APIServers},
		Batches: s.Batches, Steps: s.Steps, Faults: s.Faults, Operator: s.Operator, Manifests: s.Manifests,
	})
	l["profiled"] = fmt.Sprint(slices.ContainsFunc(vr.trials, func(t *trial) bool { return t.Profiled }))
	return l
}

// setting lists what a variant ran on, apart from the versions.
func (v *view) setting(vr *variant) listing {
	c, h := vr.Scenario.Cluster, v.run.Host
	c.Kubernetes, c.Kubelet, c.Containerd = "", "", ""
	l := settingsOf(scenarios.Scenario{Cluster: c, Timeout: vr.Scenario.Timeout})
	maps.Copy(l, listing{
		"provider": v.run.Provider, "system": h.OS + "/" + h.Arch, "kernel": h.Kernel, "cgroups": h.Cgroups,
		"processor": h.CPUModel, "CPUs": fmt.Sprint(h.CPUs),
		"memory":             fmt.Sprintf("%.0f GiB", float64(h.MemoryBytes)/(1<<30)),
		"trials in parallel": v.run.Parallelism(),
	})
	return l
}

// since names the versions and the settings that differ from an earlier entry's.
func (e *trendEntry) since(earlier *trendEntry) (versions, setting string) {
	list := func(v results.Versions) listing {
		return listing{"API server": v.Kubernetes, "kubelet": v.Kubelet, "containerd": v.Containerd}
	}
	return differences(list(earlier.Versions), list(e.Versions)), differences(earlier.setting, e.setting)
}

func differences(first, other listing) string {
	var all []string
	for _, name := range lists.Unique(slices.Concat(slices.Sorted(maps.Keys(other)), slices.Sorted(maps.Keys(first)))) {
		if first[name] != other[name] {
			all = append(all, fmt.Sprintf("%s (%.40s, not %.40s)", name, orNone(other[name]), orNone(first[name])))
		}
	}
	return words.Some(all, len(all))
}

func (h *history) last() *trendEntry { return h.entries[len(h.entries)-1] }

// quantities returns those that some run measured, and failedTrials if there were any.
func (h *history) quantities() []quantity.Quantity {
	failed := slices.ContainsFunc(h.entries, func(e *trendEntry) bool { return e.Crashed+e.Stalled > 0 })
	return slices.DeleteFunc(followed(), func(q quantity.Quantity) bool {
		return len(h.measuring(q)) == 0 || q == failedTrials() && !failed
	})
}

func (h *history) measuring(q quantity.Quantity) []*trendEntry {
	return lists.Filter(h.entries, func(e *trendEntry) bool { return e.measured(q) })
}

func (e *trendEntry) measured(q quantity.Quantity) bool {
	value, ok := e.Values[q.Name]
	return ok && value != stats.AtLeast(0)
}
