package search

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/invariant"
	k8srelease "github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/scenarios"
)

const readTheRun = "`podstall report` on the test's folder shows what happened."

func undecided(reason, remedy string) compare.Check {
	return compare.Check{Verdict: compare.Inconclusive, Reason: reason, Remedy: remedy}
}

// graver returns the first of two checks, unless the second has a graver verdict.
func graver(a, b compare.Check) compare.Check {
	if a.Verdict.And(b.Verdict) != a.Verdict {
		return b
	}
	return a
}

func (u *upgrader) outOfTime(t UpgradeTest) compare.Check {
	reason := fmt.Sprintf("The budget ended after %s of %s.", words.Count(t.Rounds, "round"), t.Name)
	if t.Rounds > 0 && t.Verdict == compare.Inconclusive {
		reason += " " + t.Reason
	}
	return undecided(reason, "To go on, repeat the command with --resume --out "+u.options.Out)
}

func (u *upgrader) source(run *results.Run) *compare.Source {
	return compare.FromChecked(run, compare.Checks(run, u.check))
}

// judgeHarm passes a run in which the new release went through every step, and fared no worse.
func (u *upgrader) judgeHarm(run *results.Run) compare.Check {
	src := u.source(run)
	check, err := compare.Harm(wideLimits(), *src)
	if err != nil {
		return undecided(fmt.Sprintf("The trials could not be judged: %v.", err), readTheRun)
	}
	_, trials := sides(run)
	cutShort := func(t results.Trial) bool { return !t.Valid || len(t.Omissions) > 0 }
	whole := slices.DeleteFunc(slices.Clone(trials), cutShort)
	if 2*len(whole) <= len(trials) {
		check = graver(check, undecided(fmt.Sprintf("Only %d of %s of %s went through every step.",
			len(whole), words.Count(len(trials), "trial"), u.New), readTheRun))
	}
	if onlyOld, _ := u.unchecked(run); len(onlyOld) > 0 {
		check = graver(check, undecided(fmt.Sprintf("%s could be checked on %s, but not on %s.",
			words.And(onlyOld), u.Old, u.New), readTheRun))
	}
	return u.weighKnownBugs(check, src)
}

// unchecked names the invariants that no trial of the new release could judge. One of the old did judge the first.
func (u *upgrader) unchecked(run *results.Run) (onlyOld, never []string) {
	judged := map[[2]string]bool{}
	for i, checked := range compare.Checks(run, u.check) {
		for _, v := range invariant.All() {
			if run.Trials[i].Valid && !slices.Contains(checked().Unchecked, v.Name) {
				judged[[2]string{run.Trials[i].Variant, v.Name}] = true
			}
		}
	}
	for _, v := range invariant.All() {
		if judged[[2]string{run.Variants[1].Name, v.Name}] {
			continue
		} else if judged[[2]string{run.Variants[0].Name, v.Name}] {
			onlyOld = append(onlyOld, v.Name)
		} else {
			never = append(never, v.Name)
		}
	}
	return onlyOld, never
}

// weighKnownBugs adds what the table says of the violations that the new release has more of. One that is known
// to come with that release needs no more trials. One that both releases have cannot be the upgrade's fault.
func (u *upgrader) weighKnownBugs(check compare.Check, src *compare.Source) compare.Check {
	var shared []string
	unexplained := false
	for _, b := range compare.Breaches(src) {
		old, candidate := b.Counts[0], b.Counts[1]
		if b.Variant != candidate.Variant || candidate.Pods <= old.Pods {
			continue
		}
		switch bug, known := k8srelease.BugAt(*cmp.Or(b.Known, new(""))); {
		case known && bug.Releases.Include(u.oldRelease):
			shared = append(shared, bugNumber(bug.Link))
		case known && old.Trials > 0 && old.Hits == 0:
			return compare.Check{Verdict: compare.Fail, Reason: fmt.Sprintf(
				"The workload meets the known bug %s, which %s has and %s lacks: %s.",
				bugNumber(bug.Link), u.New, u.Old, bug.Title)}
		default:
			unexplained = true
		}
	}
	if check.Verdict == compare.Fail && len(shared) > 0 && !unexplained {
		return undecided(fmt.Sprintf("%s But both releases have the known bug %s, which may be the cause.",
			check.Reason, words.And(shared)), readTheRun)
	}
	return check
}

// applyGates judges a run's gates. It returns those too whose max the old release breaks, and which lost it.
func (u *upgrader) applyGates(run *results.Run) (_ *compare.Result, dropped []scenarios.Gate, _ error) {
	src := u.source(run)
	var gates []scenarios.Gate
	for _, g := range src.Gates() {
		if limit, limited := g.Limit(); limited {
			worst := g
			worst.Stat = cmp.Or(g.Stat, stats.Max)
			described, err := compare.Describe(worst, src)
			if err != nil {
				return nil, nil, err
			}
			if stats.NewDistribution(described.Comparisons[0].Baseline.Values).Stat(stats.Max).High > limit {
				dropped, g.Max = append(dropped, g), ""
			}
		}
		if _, limited := g.Limit(); limited || g.HasRatio() {
			gates = append(gates, g)
		}
	}
	result, err := compare.Decide(gates, src)
	return result, dropped, err
}

// judgeGates also holds the scenario's own symptom against the new release.
func (u *upgrader) judgeGates(run *results.Run) compare.Check {
	result, _, err := u.applyGates(run)
	if err != nil {
		return undecided(fmt.Sprintf("The gates could not be applied: %v.", err), readTheRun)
	}
	if run.Scenario.Symptom != nil {
		result.Check = graver(result.Check, judgeSymptom(run))
	}
	return u.weighKnownBugs(result.Check, u.source(run))
}

// rates says how often each release showed a run's symptom.
func rates(run *results.Run) (old, candidate stats.Rate, text string) {
	before, after := sides(run)
	old, candidate = compare.RateOf(before), compare.RateOf(after)
	return old, candidate, fmt.Sprintf("%s showed the symptom of %s in %d of %s, and %s in %d of %d.",
		run.Variants[1].Name, run.Scenario.Name, candidate.Hits, words.Count(candidate.Trials, "trial"),
		run.Variants[0].Name, old.Hits, old.Trials)
}

// judgeSymptom fails a release that shows a symptom more often than the old one, beyond chance.
func judgeSymptom(run *results.Run) compare.Check {
	old, candidate, text := rates(run)
	chance := stats.Fisher(old.Hits, old.Trials, candidate.Hits, candidate.Trials)
	switch {
	case chance <= stats.ErrorRate/2:
		return compare.Check{Verdict: compare.Fail, Reason: text}
	case candidate.Hits > 0 && (old.Hits == 0 || chance <= stats.ErrorRate), candidate.Trials < run.Scenario.Trials:
		return undecided(text, readTheRun)
	}
	return compare.Check{Verdict: compare.Pass, Reason: text}
}

// judgeKnownBug needs few trials, as the table has already said which release has the bug.
func judgeKnownBug(run *results.Run, bug k8srelease.Bug) compare.Check {
	old, candidate, text := rates(run)
	switch {
	case candidate.Hits == 0:
		return judgeSymptom(run)
	case old.Hits > 0 || old.Trials == 0:
		return graver(undecided(text, readTheRun), judgeSymptom(run))
	}
	return compare.Check{Verdict: compare.Fail, Reason: fmt.Sprintf("The known bug %s fits the workload: %s. %s",
		bugNumber(bug.Link), bug.Title, text)}
}

// judgeFinding passes only if the old release shows the bug too, as the hunt has confirmed it on the new one.
func judgeFinding(run *results.Run) compare.Check {
	if old, _, text := rates(run); old.Hits == 0 {
		return graver(undecided(text, readTheRun), judgeSymptom(run))
	}
	return judgeSymptom(run)
}

// conclude gives the verdict of the gravest test. An error has kept some tests from running, so it forbids a pass.
func (u *upgrader) conclude(err error) {
	u.Check = compare.Check{Verdict: compare.Pass, Reason: fmt.Sprintf("%s did as well as %s in all %d tests.",
		u.New, u.Old, len(u.Tests))}
	if err != nil {
		u.Check = undecided(fmt.Sprintf("The tests could not go on: %s.", firstLine(err)), "")
		u.untested("All that would have come after %s.", u.Tests[len(u.Tests)-1].Name)
	}
	for _, t := range u.Tests {
		u.Check = graver(u.Check, t.Check)
	}
	u.findNewMessages()
	if u.query.kubeletOnly {
		u.untested("The control plane: a folder holds only a kubelet, so both sides had the same one.")
	}
	if u.query.lacksSidecars() {
		u.untested("Sidecars: they need Kubernetes 1.%d on both sides.", firstSidecars)
	}
	u.untested("The upgrade itself: each trial had a fresh cluster, with no stored data or version skew.")
	u.untested("Your images, network, storage drivers and removed APIs.")
	u.untested("Bugs that show only rarely, and small changes in the time that rotation and deletion take.")
}

// findNewMessages holds each run's messages against those of the old release in all runs.
func (u *upgrader) findNewMessages() {
	var all []results.Trial
	for _, run := range u.compared {
		old, _ := sides(run)
		all = append(all, old...)
	}
	seen := compare.ReadLogs(all)
	// The run with most rounds gives the best counts, and what it reports is not reported again.
	slices.SortStableFunc(u.compared, func(a, b *results.Run) int { return len(b.Trials) - len(a.Trials) })
	for _, run := range u.compared {
		_, trials := sides(run)
		logs := compare.ReadLogs(trials)
		u.NewMessages = append(u.NewMessages, logs.NotIn(seen, u.New)...)
		for component := range seen {
			seen[component] = append(seen[component], logs[component]...)
		}
	}
}
