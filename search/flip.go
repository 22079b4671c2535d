package search

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	summary "github.com/montanaflynn/stats"

	"github.com/podstall/podstall/internal/stats"
)

// noise is what a search assumes about the reliability of one trial.
type noise struct {
	// rates are the chances, at first equally likely, with which an affected
	// candidate might show the bug.
	rates []float64
	// falseAlarm is the chance that an unaffected one shows it.
	falseAlarm float64
	// chances is how many clean trials the bad end may have before the search gives up.
	chances int
}

// symptomNoise never assumes that a bug shows in every trial, however often it has shown.
// It may be rarer in the release where it began than in the one reported.
func symptomNoise() noise {
	return noise{rates: []float64{0.2, 0.4, 0.6, 0.8}, falseAlarm: 0.02, chances: 10}
}

// gateNoise follows from the gate's own 95% interval.
func gateNoise() noise {
	return noise{rates: []float64{0.975}, falseAlarm: 0.025, chances: 2}
}

// A bisector finds the first affected candidate in a line that runs from a good
// end to a bad one. It never discards a half, as a plain bisection does, because
// one misleading trial would lose the answer. It keeps a probability for every
// place that the flip could be, and tries the candidate that would tell it most.
type bisector struct {
	Lab
	line  []*candidate
	noise noise
	// noun and untriedCost are copied from the route.
	noun        string
	untriedCost float64
}

// A guess puts the flip between two indexes of the line.
type guess struct {
	good, bad  int
	confidence float64
}

func (f bisector) find(ctx context.Context) (best guess, err error) {
	if err := f.runWaves(ctx, f.pickEnds); err != nil {
		return best, err
	}
	err = f.runWaves(ctx, func() ([]*candidate, error) {
		indexes, tallies := f.usable()
		first, confidence := f.noise.weigh(tallies).likeliest()
		sure := confidence >= f.confidence
		if err := f.checkEnds(sure && first == 0, sure && first == len(tallies)); err != nil {
			return nil, err
		}
		if first > 0 && first < len(tallies) {
			if best = (guess{indexes[first-1], indexes[first], confidence}); sure {
				return f.unproven(best, tallies[first:]), nil
			}
			f.notef("likeliest so far: %s good, %s bad (%.0f%%)",
				f.line[best.good].name, f.line[best.bad].name, percent(confidence))
		}
		return f.pick(indexes, tallies), nil
	})
	if bad := f.line[best.bad]; errors.Is(err, ErrNoAnswer) && bad.warnings(bad.name) != nil {
		err = fmt.Errorf("%w; %s", err, bad.warnings(bad.name)[0])
	}
	return best, err
}

// unproven returns the trials that a likely guess still needs. They rule out two
// errors that the probabilities do not cover: a busy machine, and a rare bug.
func (f bisector) unproven(g guess, affected []tally) []*candidate {
	good, bad := f.line[g.good], f.line[g.bad]
	// A busy machine can make any pod late in every trial, so compare both versions under the same load.
	if bad.hits > 0 && bad.busyHits == bad.hits && good.busyClean == 0 {
		if good.asked < bad.asked {
			return []*candidate{good, bad}
		}
		return []*candidate{bad, good}
	}
	hits, trials := 0, 0
	for _, t := range affected {
		hits, trials = hits+t.hits, trials+t.valid()
	}
	if hits == trials {
		return nil
	}
	// A few early hits make a rare bug look common, and then a few clean trials make a bad release
	// look good. So the last good release needs enough clean trials for the lowest likely rate.
	rate := max(stats.NewRate(hits, trials).Low, f.noise.rates[0])
	needed := int(math.Ceil(math.Log(1-f.confidence) / math.Log(1-rate)))
	return slices.Repeat([]*candidate{good}, max(0, needed-good.valid()))
}

// ends returns the indexes of the good and the bad end. An end that the provider
// does not support is replaced by its neighbour, as long as two are left.
func (f bisector) ends() (good, bad int) {
	supported := func(i int) bool { return !errors.Is(f.line[i].refusal, errors.ErrUnsupported) }
	good, bad = 0, len(f.line)-1
	for good < bad && !supported(good) {
		good++
	}
	for good < bad && !supported(bad) {
		bad--
	}
	if good == bad {
		return 0, len(f.line) - 1
	}
	return good, bad
}

// pickEnds chooses trials until there is a hit at the bad end and a clean trial at the good one.
func (f bisector) pickEnds() (picks []*candidate, err error) {
	first, last := f.ends()
	good, bad := f.line[first], f.line[last]
	if err := f.checkEnds(false, false); err != nil {
		return nil, err
	}
	if bad.hits == 0 {
		picks = slices.Repeat([]*candidate{bad}, min(f.waveSize, f.noise.chances-bad.clean))
	}
	if good.clean == 0 {
		// Taking turns catches swapped ends early when trials run one by one.
		picks = slices.Insert(picks, min(max(good.asked+1-bad.asked, 0), len(picks), 1), good)
	}
	if good.asked+bad.asked == 0 && len(picks) > 2 {
		// The ends are usually as claimed, so the first wave also looks between them.
		picks = slices.Insert(picks[:3], 2, spread(f.line[first+1:last], f.waveSize-2)...)
	}
	return picks, nil
}

// spread returns n of the candidates, evenly spaced. If they are too few, it
// returns each a second time, because one trial is never enough.
func spread(line []*candidate, n int) []*candidate {
	if n > len(line) {
		return slices.Concat(line, spread(line, min(n-len(line), len(line))))
	}
	picks := make([]*candidate, n)
	for i := range picks {
		picks[i] = line[(i+1)*(len(line)+1)/(n+1)-1]
	}
	return picks
}

// checkEnds fails if an end is not as the user claimed: by its own trials, or
// because the whole line is known to be affected or unaffected.
func (f bisector) checkEnds(allAffected, noneAffected bool) error {
	first, last := f.ends()
	good, bad := f.line[first], f.line[last]
	goodIsBad := allAffected || good.hits >= 2 && good.hits >= good.clean
	switch {
	case good.unusable():
		return good.failure("the good " + f.noun + " " + good.name)
	case bad.unusable():
		return bad.failure("the bad " + f.noun + " " + bad.name)
	case goodIsBad && bad.hits == 0:
		return fmt.Errorf("%w: the good %s, %s, has the bug (%s); to find where it was fixed, swap --good and --bad",
			ErrNoAnswer, f.noun, good.name, good.tally)
	case goodIsBad:
		return fmt.Errorf("%w: the good %s, %s, has the bug too (%s); give a --good further from %s",
			ErrNoAnswer, f.noun, good.name, good.tally, bad.name)
	case noneAffected || bad.hits == 0 && bad.clean >= f.noise.chances:
		return fmt.Errorf("%w: the bad %s, %s, did not show the bug often enough for a search (%s); "+
			"make the scenario heavier, or give another --bad", ErrNoAnswer, f.noun, bad.name, bad.tally)
	}
	return nil
}

func (f bisector) usable() (indexes []int, tallies []tally) {
	for i, p := range f.line {
		if !p.unusable() {
			indexes, tallies = append(indexes, i), append(tallies, p.tally)
		}
	}
	return indexes, tallies
}

// pick chooses the next wave of trials, or none once the answer is sure. Each further trial
// is chosen as though the ones before it had had their likeliest result.
func (f bisector) pick(indexes []int, tallies []tally) []*candidate {
	var picks []*candidate
	for range f.waveSize {
		belief := f.noise.weigh(tallies)
		if _, confidence := belief.likeliest(); confidence >= f.confidence {
			break
		}
		i, affected := belief.mostInformative(tallies, f.untriedCost)
		picks = append(picks, f.line[indexes[i]])
		if affected > 0.5 {
			tallies[i].hits++
		} else {
			tallies[i].clean++
		}
	}
	return picks
}

// A belief holds, at [k][r], the probability that the candidates from k on are
// the affected ones and that they show the bug at the r-th rate. The first k
// means all candidates, and the last means none.
type belief struct {
	noise
	p [][]float64
}

func (n noise) weigh(tallies []tally) belief {
	// Likelihoods are logarithms, relative to no candidate being affected.
	logs := make([]float64, (len(tallies)+1)*len(n.rates))
	var hits, clean float64
	for k, t := range slices.Backward(tallies) {
		hits, clean = hits+float64(t.hits), clean+float64(t.clean)
		for r, rate := range n.rates {
			logs[k*len(n.rates)+r] = hits*math.Log(rate/n.falseAlarm) + clean*math.Log((1-rate)/(1-n.falseAlarm))
		}
	}
	p, _ := summary.SoftMax(logs) // It fails only on no input.
	return belief{n, slices.Collect(slices.Chunk(p, len(n.rates)))}
}

// likeliest returns the likeliest first affected candidate, and its probability.
func (b belief) likeliest() (first int, probability float64) {
	for k, row := range b.p {
		if p, _ := summary.Sum(row); p > probability {
			first, probability = k, p
		}
	}
	return first, probability
}

// mostInformative returns the candidate whose next trial carries most information
// about the flip and the rate for its cost, and the probability that it is affected.
func (b belief) mostInformative(tallies []tally, untriedCost float64) (candidate int, affected float64) {
	// below is the probability that the candidate is affected. Weighted by it, hit
	// is the chance of a hit, and noiseEntropy is the uncertainty that knowing the flip would leave.
	var below, hit, noiseEntropy float64
	most := math.Inf(-1)
	for k, row := range b.p[:len(b.p)-1] {
		for r, p := range row {
			below, hit, noiseEntropy = below+p, hit+p*b.rates[r], noiseEntropy+p*entropy(b.rates[r])
		}
		above := 1 - below
		information := entropy(hit+above*b.falseAlarm) - noiseEntropy - above*entropy(b.falseAlarm)
		if tallies[k].valid() == 0 {
			information /= 1 + untriedCost
		}
		if information > most {
			most, candidate, affected = information, k, below
		}
	}
	return candidate, affected
}

func entropy(p float64) float64 { return -p*math.Log(p) - (1-p)*math.Log(1-p) }
