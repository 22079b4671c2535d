package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/podstall/podstall/internal/stats"
)

// noise is what a search assumes of single observations.
type noise struct {
	// rates are the chances, at first equally likely, with which an affected
	// candidate might show the bug.
	rates []float64
	// falseAlarm is the chance that an unaffected one shows it.
	falseAlarm float64
	// chances is how many observations the bad end has in which to show it.
	chances int
}

// symptomNoise never takes a bug for certain, however often it has shown: it
// may be rarer in the release where it began than in the one reported.
func symptomNoise() noise {
	return noise{rates: []float64{0.2, 0.4, 0.6, 0.8}, falseAlarm: 0.02, chances: 10}
}

// gateNoise follows from the gate's own 95% interval.
func gateNoise() noise {
	return noise{rates: []float64{0.975}, falseAlarm: 0.025, chances: 2}
}

// The ways in which a flip is not found.
var (
	errGoodIsBad   = errors.New("the good end shows the bug")
	errBadIsGood   = errors.New("the bad end does not show the bug")
	errEndUnusable = errors.New("an end cannot be tried")
	errOutOfTrials = errors.New("out of trials")
)

// A flip finds the first affected candidate in a line that runs from a good end
// to a bad one. It never settles on a half, as a plain bisection does, for one
// unlucky trial would lose the answer. It keeps a probability for every place
// that the flip could be, and tries the candidate that would tell it most.
type flip struct {
	line       []*probe
	noise      noise
	confidence float64
	parallel   int
	maxTrials  int
	deadline   deadline
	// untriedCost is what a candidate's first trial costs beyond a later one, in trials.
	untriedCost float64
	// report hears the best guess after each wave of trials.
	report func(guess)
}

// A guess puts the flip between two indexes of the line.
type guess struct {
	good, bad  int
	confidence float64
}

func (f flip) find(ctx context.Context) (guess, error) {
	if err := f.checkEnds(ctx); err != nil {
		return guess{}, err
	}
	for {
		if err := f.endsHold(); err != nil {
			return guess{}, err
		}
		indexes, tallies := f.usable()
		first, confidence := f.noise.weigh(tallies).likeliest()
		sure := confidence >= f.confidence
		var picks []*probe
		switch {
		case sure && first == 0:
			return guess{}, errGoodIsBad
		case sure && first == len(tallies):
			return guess{}, errBadIsGood
		case first > 0 && first < len(tallies):
			best := guess{indexes[first-1], indexes[first], confidence}
			if !sure {
				picks = f.pick(indexes, tallies)
			} else if picks = f.unproven(best, tallies[first:]); len(picks) == 0 {
				return best, nil
			}
			f.report(best)
		default:
			picks = f.pick(indexes, tallies)
		}
		if err := f.spent(); err != nil {
			return guess{}, err
		}
		if err := tryAll(ctx, picks[:min(len(picks), f.parallel, f.trialsLeft())]); err != nil {
			return guess{}, err
		}
	}
}

// unproven returns the trials that a likely guess still needs, to rule out two
// things that the probabilities do not.
func (f flip) unproven(g guess, affected []tally) []*probe {
	good, bad := f.line[g.good], f.line[g.bad]
	// A busy machine can make any pod late, and does so in trial after trial, unlike chance.
	if bad.hits > 0 && bad.busyHits == bad.hits && good.busyClean == 0 {
		if good.asked < bad.asked {
			return []*probe{good, bad}
		}
		return []*probe{bad, good}
	}
	hits, trials := 0, 0
	for _, t := range affected {
		hits, trials = hits+t.hits, trials+t.valid()
	}
	if hits == trials {
		return nil
	}
	// A few lucky hits make a rare bug look common, and then a few clean trials clear
	// a bad release. So the last good one must stay clean even at the lowest likely rate.
	rate := max(stats.NewRate(hits, trials).Low, f.noise.rates[0])
	needed := int(math.Ceil(math.Log(1-f.confidence) / math.Log(1-rate)))
	return slices.Repeat([]*probe{good}, max(0, needed-good.valid()))
}

// ends returns the indexes of the good and the bad end. An end that the provider
// does not support gives way to its neighbour, as long as two are left.
func (f flip) ends() (good, bad int) {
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

// checkEnds waits for a hit at the bad end and a clean trial at the good one.
func (f flip) checkEnds(ctx context.Context) error {
	for {
		first, last := f.ends()
		good, bad := f.line[first], f.line[last]
		if bad.hits > 0 && good.clean > 0 {
			return nil
		}
		if err := cmp.Or(f.endsHold(), f.spent()); err != nil {
			return err
		}
		var picks []*probe
		if bad.hits == 0 {
			picks = slices.Repeat([]*probe{bad}, min(f.parallel, f.noise.chances-bad.clean))
		}
		if good.clean == 0 {
			// Taking turns catches swapped ends early when trials run one by one.
			picks = slices.Insert(picks, min(max(good.asked+1-bad.asked, 0), len(picks), 1), good)
		}
		if good.asked+bad.asked == 0 && len(picks) > 2 {
			// The ends are usually as claimed, so the first wave also looks between them.
			picks = slices.Insert(picks[:3], 2, spread(f.line[first+1:last], f.parallel-2)...)
		}
		if err := tryAll(ctx, picks[:min(len(picks), f.parallel, f.trialsLeft())]); err != nil {
			return err
		}
	}
}

// spread returns n of the candidates, evenly spaced. If they are too few, it
// returns each a second time, as no one trial settles anything.
func spread(line []*probe, n int) []*probe {
	if n > len(line) {
		return slices.Concat(line, spread(line, min(n-len(line), len(line))))
	}
	picks := make([]*probe, n)
	for i := range picks {
		picks[i] = line[(i+1)*(len(line)+1)/(n+1)-1]
	}
	return picks
}

func (f flip) spent() error {
	switch {
	case f.trialsLeft() <= 0:
		return errOutOfTrials
	case !f.deadline.allows(0):
		return errOutOfTime
	}
	return nil
}

func (f flip) endsHold() error {
	first, last := f.ends()
	good, bad := f.line[first], f.line[last]
	switch {
	case good.unusable() || bad.unusable():
		return errEndUnusable
	case good.hits >= 2 && good.hits >= good.clean:
		return errGoodIsBad
	case bad.hits == 0 && bad.clean >= f.noise.chances:
		return errBadIsGood
	}
	return nil
}

func (f flip) trialsLeft() int {
	left := f.maxTrials
	for _, p := range f.line {
		left -= p.asked
	}
	return left
}

func (f flip) usable() (indexes []int, tallies []tally) {
	for i, p := range f.line {
		if !p.unusable() {
			indexes, tallies = append(indexes, i), append(tallies, p.tally)
		}
	}
	return indexes, tallies
}

// pick chooses a wave. Each further trial is chosen as though the ones before
// it had shown the candidate to be what it likeliest is.
func (f flip) pick(indexes []int, tallies []tally) []*probe {
	var picks []*probe
	for range min(f.parallel, f.trialsLeft()) {
		belief := f.noise.weigh(tallies)
		if _, confidence := belief.likeliest(); confidence >= f.confidence {
			break
		}
		i, affected := belief.mostTelling(func(i int) float64 {
			if tallies[i].valid() == 0 {
				return 1 + f.untriedCost
			}
			return 1
		})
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
	b := belief{n, make([][]float64, len(tallies)+1)}
	// Likelihoods are logarithms, relative to no candidate being affected.
	var hits, clean, highest float64
	for k := len(tallies); k >= 0; k-- {
		if k < len(tallies) {
			hits, clean = hits+float64(tallies[k].hits), clean+float64(tallies[k].clean)
		}
		b.p[k] = make([]float64, len(n.rates))
		for r, rate := range n.rates {
			b.p[k][r] = hits*math.Log(rate/n.falseAlarm) + clean*math.Log((1-rate)/(1-n.falseAlarm))
			highest = max(highest, b.p[k][r])
		}
	}
	var total float64
	for _, row := range b.p {
		for r := range row {
			row[r] = math.Exp(row[r] - highest)
			total += row[r]
		}
	}
	for _, row := range b.p {
		for r := range row {
			row[r] /= total
		}
	}
	return b
}

// likeliest returns the likeliest first affected candidate, and its probability.
func (b belief) likeliest() (first int, probability float64) {
	for k, row := range b.p {
		if p := sum(row); p > probability {
			first, probability = k, p
		}
	}
	return first, probability
}

// mostTelling returns the candidate whose next trial carries most information
// about the flip and the rate for its cost, and the probability that it is affected.
func (b belief) mostTelling(cost func(candidate int) float64) (candidate int, affected float64) {
	// below is the probability that the candidate is affected. Weighted by it, hit
	// is the chance of a hit, and luck the part of the surprise that tells nothing.
	var below, hit, luck float64
	most := math.Inf(-1)
	for k, row := range b.p[:len(b.p)-1] {
		for r, p := range row {
			below, hit, luck = below+p, hit+p*b.rates[r], luck+p*entropy(b.rates[r])
		}
		above := 1 - below
		information := (entropy(hit+above*b.falseAlarm) - luck - above*entropy(b.falseAlarm)) / cost(k)
		if information > most {
			most, candidate, affected = information, k, below
		}
	}
	return candidate, affected
}

func entropy(p float64) float64 { return -p*math.Log(p) - (1-p)*math.Log(1-p) }

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}
