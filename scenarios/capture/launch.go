package capture

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/montanaflynn/stats"

	"github.com/podstall/podstall/scenarios"
)

const (
	// Creation times have whole seconds, so a burst can seem to take this long.
	burst = time.Second
	// A longer pause between launches counts as idle time, and is shortened.
	longestPause = 5 * time.Minute
	shortPause   = 10 * time.Second
	// longestLaunch keeps the launch of a whole namespace short enough for a trial.
	longestLaunch = 30 * time.Minute
	// controllerPace is the controller manager's default request rate.
	controllerPace = 20
)

func byCreation(a, b *pod) int { return a.created.Compare(b.created) }

// waves splits pods where their launch paused for much longer than it usually did.
func waves(pods []*pod) [][]*pod {
	slices.SortStableFunc(pods, byCreation)
	var gaps []float64
	for i := 1; i < len(pods); i++ {
		gaps = append(gaps, pods[i].created.Sub(pods[i-1].created).Seconds())
	}
	usual, err := stats.PercentileNearestRank(gaps, 50)
	if err != nil { // One pod has no gaps.
		return [][]*pod{pods}
	}
	var all [][]*pod
	start := 0
	for i, gap := range gaps {
		if gap > 2*burst.Seconds()+4*min(usual, longestPause.Seconds()) {
			all, start = append(all, pods[start:i+1]), i+1
		}
	}
	return append(all, pods[start:])
}

// schedule puts the batches in order: by the times at which their pods were
// created or, for manifests, by Helm's hooks.
func schedule(batches []*batch, n *notes) {
	offsets := launchOffsets(batches, n)
	for _, b := range batches {
		b.setPace(offsets)
	}
	slices.SortStableFunc(batches, func(a, b *batch) int {
		return cmp.Or(cmp.Compare(a.After, b.After), a.members[0].hook.compare(b.members[0].hook))
	})
}

// chain makes each batch of a chart wait for the last batch of Helm's previous step.
// Helm runs hooks one at a time.
func chain(batches []*batch) {
	for i, b := range batches {
		first := b.members[0]
		for _, earlier := range batches[:i] {
			// A CronJob has no pod until it is due, and Helm does not wait for that.
			awaited := earlier.members[0].hook.compare(first.hook) < 0 && earlier.Kind != scenarios.KindCronJob
			if awaited && first.created.IsZero() {
				b.AfterReady = earlier.Name
			}
		}
	}
}

// launchOffsets says when each pod that has a creation time is to be launched.
func launchOffsets(batches []*batch, n *notes) map[*pod]time.Duration {
	var pods []*pod
	for _, b := range batches {
		for _, p := range b.members {
			// A CronJob follows its own schedule.
			if !p.created.IsZero() && p.kind != scenarios.KindCronJob {
				pods = append(pods, p)
			}
		}
	}
	slices.SortStableFunc(pods, byCreation)
	offsets := map[*pod]time.Duration{}
	var offset time.Duration
	for i, p := range pods {
		gap := p.created.Sub(pods[max(0, i-1)].created)
		if gap > longestPause {
			n.count("pauses of more than 5 minutes between launches: each is 10 seconds here", 1)
			gap = shortPause
		}
		offset += gap
		offsets[p] = offset
	}
	if offset > longestLaunch {
		n.add("the length of the launch: it is shortened to 30 minutes")
		for p := range offsets {
			offsets[p] = time.Duration(float64(offsets[p]) / float64(offset) * float64(longestLaunch))
		}
	}
	return offsets
}

func (b *batch) setPace(offsets map[*pod]time.Duration) {
	var times []time.Duration
	for _, p := range b.members {
		if offset, ok := offsets[p]; ok {
			times = append(times, offset)
		}
	}
	if len(times) == 0 {
		return
	}
	first, span := slices.Min(times), slices.Max(times)-slices.Min(times)
	if first > burst {
		b.After = scenarios.Duration(first.Round(time.Second))
	}
	atOnce := burst
	if b.controlled {
		// A controller needs this long to create its pods, and will need it in the trial too.
		atOnce += burst + time.Duration(b.Pods)*time.Second/controllerPace
	}
	if span > atOnce {
		b.Rate = twoFigures(float64(len(times)-1) / span.Seconds())
	}
}

func twoFigures(x float64) float64 {
	scale := math.Pow(10, max(0, 1-math.Floor(math.Log10(x))))
	return math.Round(x*scale) / scale
}

// A hook is a place in Helm's order of install. The zero value is the release's
// ordinary objects.
type hook struct {
	// phase is -1 before those objects, and 1 after.
	phase  int
	weight int
	name   string
}

// hookOf reports false for a hook that only a test, rollback or delete runs.
func hookOf(name string, annotations map[string]string) (h hook, installed bool) {
	events := strings.Fields(strings.ReplaceAll(strings.ToLower(annotations["helm.sh/hook"]), ",", " "))
	if len(events) == 0 {
		return hook{}, true
	}
	h.name = name
	// Like Helm, this uses 0 for a weight that is not a number.
	if weight, err := strconv.Atoi(annotations["helm.sh/hook-weight"]); err == nil {
		h.weight = weight
	}
	if hasAny(events, "pre-install") || !hasAny(events, "post-install") && hasAny(events, "pre-upgrade") {
		h.phase = -1
	} else if hasAny(events, "post-install", "post-upgrade") {
		h.phase = 1
	}
	return h, h.phase != 0
}

func (h hook) compare(other hook) int {
	return cmp.Or(cmp.Compare(h.phase, other.phase), cmp.Compare(h.weight, other.weight),
		cmp.Compare(h.name, other.name))
}
