package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose"
)

// A report is one scenario of the library, with a row for each variant.
type report struct {
	name, source string
	rows         []row
}

type row struct {
	variant string
	kubelet string
	rate    stats.Rate
	// void counts the trials that could not tell, and missing those not yet run.
	void, missing int
	// causes counts the first finding of each trial that had the symptom.
	causes map[string]int
}

func newReport(run *results.Run) (report, error) {
	r := report{name: run.Scenario.Name, source: run.Scenario.Source}
	for _, v := range run.Variants {
		trials := run.TrialsOf(v.Name)
		row := row{variant: v.Name, rate: compare.RateOf(trials), causes: map[string]int{}}
		row.void, row.missing = len(trials)-row.rate.Trials, v.Scenario.Trials-len(trials)
		for _, t := range trials {
			if !t.Valid || t.Reproduced == nil {
				continue
			}
			row.kubelet = t.Versions.Kubelet
			if !*t.Reproduced {
				continue
			}
			diagnosis, err := diagnose.Trial(&t)
			if err != nil {
				return r, err
			}
			cause := "no finding"
			if len(diagnosis.Findings) > 0 {
				cause = fmt.Sprintf("`%s`", diagnosis.Findings[0].Cause)
			}
			row.causes[cause]++
		}
		r.rows = append(r.rows, row)
	}
	return r, nil
}

func (r report) reproduced() bool {
	return slices.ContainsFunc(r.rows, func(row row) bool { return row.rate.Hits > 0 })
}

func (r report) verdict() string {
	switch {
	case r.reproduced():
		return "reproduced"
	case slices.ContainsFunc(r.rows, func(row row) bool { return row.rate.Trials == 0 }):
		return "**not settled**"
	}
	return "**not reproduced**"
}

// fill replaces what is between a section's markers, and keeps the rest of the page.
func fill(page, section string, reports []report) (string, error) {
	begin, end := "<!-- begin "+section+" -->\n", "<!-- end "+section+" -->"
	before, rest, _ := strings.Cut(page, begin)
	_, after, found := strings.Cut(rest, end)
	if !found {
		return "", fmt.Errorf("the page needs the line %q and then %q", strings.TrimSpace(begin), end)
	}
	return before + begin + table(reports) + end + after, nil
}

func table(reports []report) string {
	var b strings.Builder
	reproduced := 0
	b.WriteString("| Report | Result | Variant | Kubelet | Trials with the symptom | Diagnosed cause |\n|---|---|---|---|---|---|\n")
	for _, r := range reports {
		if r.reproduced() {
			reproduced++
		}
		heading := fmt.Sprintf("[`%s`](%s) | %s", r.name, r.source, r.verdict())
		for _, row := range r.rows {
			fmt.Fprintf(&b, "| %s | %s |\n", heading, strings.Join(row.cells(), " | "))
			heading = "|"
		}
	}
	return fmt.Sprintf("%d of %d reproduced.\n\n%s", reproduced, len(reports), b.String())
}

func (r row) cells() []string {
	rate := fmt.Sprintf("%d of %d", r.rate.Hits, r.rate.Trials)
	if r.void > 0 {
		rate += fmt.Sprintf("; %d more could not tell", r.void)
	}
	if r.missing > 0 {
		rate += fmt.Sprintf("; %d not run", r.missing)
	}
	var causes []string
	for _, cause := range slices.Sorted(maps.Keys(r.causes)) {
		if len(r.causes) > 1 {
			cause = fmt.Sprintf("%s (%d)", cause, r.causes[cause])
		}
		causes = append(causes, cause)
	}
	return []string{r.variant, r.kubelet, rate, strings.Join(causes, ", ")}
}
