package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
)

// Document gives the bracket, the cause at the break, and the trials behind them.
func (c *Capacity) Document() render.Document {
	var sides []string
	if c.Holds != nil {
		sides = append(sides, fmt.Sprintf("holds at %d", *c.Holds))
	}
	if c.Breaks != nil {
		sides = append(sides, fmt.Sprintf("breaks at %d", *c.Breaks))
	}
	head := render.Headline{Tone: render.Pass, Label: "Capacity"}
	head.Text = fmt.Sprintf("For %s, a limit of %s on the %s %s (confidence %.0f%%).",
		c.Path, c.format(stats.Exactly(c.Limit)), c.Measure, words.And(sides), percent(c.Confidence))
	if c.holdsAtMost {
		head.Label = "Holds"
		head.Text += " That is the largest count that --up-to and the scenario allow, so no break was found."
	} else if !c.Settled {
		head.Tone, head.Label = render.Inconclusive, "Not settled"
	}
	if len(sides) == 0 {
		head.Text = fmt.Sprintf("No value of %s is known yet to hold or to break.", c.Path)
	}
	if c.Cause != "" {
		head.Text += fmt.Sprintf(" Where it breaks, the cause is %s.", c.Cause)
	}
	table := render.Table{Head: []string{"Count", "Typical " + c.String(), "Limit kept"}}
	for _, load := range c.Tried {
		typical, kept := c.format(load.Typical), fmt.Sprintf("%d of %d", load.Held, load.Valid)
		if load.Valid == 0 {
			typical = ""
		}
		if load.Skipped != "" {
			kept = "could not run: " + load.Skipped
		} else if load.Invalid > 0 {
			kept += fmt.Sprintf(", and %d invalid", load.Invalid)
		}
		table.Add(strconv.Itoa(load.Count), typical, kept)
	}
	return render.Of(head, table, render.Titled("Warnings", render.List(c.Warnings)))
}

// Document ranks the remedies, each with its change and its costs.
func (a *Advice) Document() render.Document {
	blocks := []render.Block{a.headline()}
	for i, o := range a.Remedies {
		who := render.Paragraph("")
		if o.Who != "" {
			who = render.Paragraph(fmt.Sprintf("Who can change it: whoever owns the %s.", o.Who))
		}
		costs := render.Table{Head: []string{"Cost", "Unchanged", "With it"}}
		for _, c := range o.Costs {
			of := Measure{Metric: c.Metric}
			costs.Add(string(c.Metric), of.format(c.Before), of.format(c.After))
		}
		blocks = append(blocks, render.Topic{Number: i + 1, Name: o.Name, Aside: a.figures(o), Blocks: []render.Block{
			render.Paragraph(strings.TrimSpace(o.Do + " " + o.Limit)), who,
			render.Code{Language: "sh", Text: o.flags()}, costs,
		}})
	}
	dropped := render.Table{Head: []string{"Remedy", "Trials", "Typical", "Why not"}}
	var untried render.List
	for i, o := range a.Dropped {
		if o.Reason == byHand {
			if i > 0 || !a.blamesProbes() {
				untried = append(untried, strings.TrimSpace(o.Name+": "+o.Do+" "+o.Limit))
			}
			continue
		}
		typical := ""
		if o.Trials > 0 {
			typical = a.format(o.Typical)
		}
		dropped.Add(o.Name, strconv.Itoa(o.Trials), typical, o.Reason)
	}
	warnings := render.Titled("Warnings", render.List(a.Warnings))
	return render.Of(append(blocks, render.Titled("Not tested, because "+byHand, untried),
		render.Titled("Not advised", dropped), warnings)...)
}

// blamesProbes reports whether the pods' probes are the strongest cause of the wait, and nothing else helped.
func (a *Advice) blamesProbes() bool {
	return a.Metric == quantity.Ready && len(a.Remedies) == 0 && len(a.Dropped) > 0 &&
		isAboutProbes(a.Dropped[0].Remedy)
}

func (a *Advice) headline() render.Headline {
	head := render.Headline{Label: "Nothing helps", Text: "No remedy was shown to lower that by 10% or more."}
	switch {
	case len(a.Remedies) > 0 && a.Remedies[0].Confirmed:
		best := a.Remedies[0]
		head.Tone, head.Label = render.Pass, "Advice"
		head.Text = fmt.Sprintf("With %s it is %s, %.0f%% less, as %s confirmed.",
			best.Name, a.format(best.Typical), percent(1-*best.Ratio), words.Count(best.Trials, "fresh trial"))
	case a.blamesProbes():
		head.Label, head.Remedy = "Change the probes", a.Dropped[0].Do+" "+a.Dropped[0].Limit
		head.Text = "The longest part of the wait is for the pods' own readiness or startup probes."
	case len(a.Remedies) > 0 || slices.ContainsFunc(a.Dropped, func(o Outcome) bool { return o.Reason == outOfBudget }):
		head.Tone, head.Label = render.Inconclusive, "Not settled"
		head.Text = "The budget ended before a remedy was confirmed."
	case a.tooRare:
		head.Tone, head.Label = render.Inconclusive, "Not settled"
		head.Text = "The symptom showed too rarely to judge a remedy."
	case len(a.Dropped) > 0 && !slices.ContainsFunc(a.Dropped, func(o Outcome) bool { return o.Reason != byHand }):
		head.Label, head.Text = "Not tested", "You have to try the known remedies yourself."
	case len(a.Dropped) == 0:
		head.Text = "No remedy is known for its findings or its longest phase."
	}
	head.Text = fmt.Sprintf("Unchanged, the %s is %s. %s", a.Measure, a.format(a.Baseline), head.Text)
	return head
}

func (a *Advice) figures(o Outcome) string {
	return fmt.Sprintf("%s; %s×, interval %s to %s; %s", a.format(o.Typical),
		stats.Figure(*o.Ratio), stats.Figure(*o.Low), stats.Figure(*o.High), words.Count(o.Trials, "trial"))
}

// flags writes the change for a shell, as `run` takes it.
func (o Outcome) flags() string {
	var flags []string
	for _, override := range overridesOf(o.Remedy) {
		flags = append(flags, "--set", override.String())
	}
	return shellescape.QuoteCommand(flags)
}
