package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios"
)

// plainInterval is how often a running trial's progress is printed to a file or a pipe.
const plainInterval = 20 * time.Second

// eraseLine takes back the last line printed. Erasing the rest of the screen at
// once would be shorter, but from the top line tmux copies that to its history.
const eraseLine = "\r\x1b[A\x1b[2K"

// A display shows a run's progress: on a terminal as one live line for each
// running trial, and elsewhere as plain lines.
type display struct {
	out io.Writer
	// width returns 0 if out is not a terminal.
	width func() int
	// estimate is shown when the first trial begins, so that it never precedes a refusal.
	estimate string
	// planned is the number of trials to come, if that is known, and perRound that of a round.
	planned, perRound int

	mu     sync.Mutex
	active []activeTrial
	drawn  int
	began  time.Time
	done   int
}

type activeTrial struct {
	harness.Progress
	printed time.Time
}

func newDisplay(out io.Writer) *display {
	return &display{out: out, width: func() int {
		if os.Getenv("CI") != "" {
			return 0
		}
		return terminalWidth(out)
	}}
}

func (d *display) Note(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.draw(text)
}

func (d *display) Progress(p harness.Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.began.IsZero() {
		d.began = time.Now()
		d.draw(d.estimate)
	}
	i := d.find(p.Variant, p.Round)
	if i < 0 {
		i, d.active = len(d.active), append(d.active, activeTrial{})
	}
	t := &d.active[i]
	t.Progress = p
	if d.width() > 0 {
		d.draw("")
	} else if time.Since(t.printed) >= plainInterval {
		t.printed = time.Now()
		d.draw(progressLine(p))
	}
}

func (d *display) Finished(t *results.Trial) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if i := d.find(t.Variant, t.Round); i >= 0 {
		d.active = slices.Delete(d.active, i, i+1)
	}
	d.draw(fmt.Sprintf("round %d, %s: %s", t.Round, t.Variant, trialSummary(t)))
	if d.done++; d.done == d.perRound && d.done < d.planned {
		left := d.planned - d.done
		d.draw(fmt.Sprintf("at this pace, the remaining %s will take about %s", words.Count(left, "trial"),
			scenarios.Roughly(time.Since(d.began)/time.Duration(d.done)*time.Duration(left))))
	}
}

// Close takes the live lines off the terminal.
func (d *display) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.active = nil
	d.draw("")
}

func (d *display) find(variant string, round int) int {
	return slices.IndexFunc(d.active, func(t activeTrial) bool { return t.Variant == variant && t.Round == round })
}

// draw prints a lasting message, if there is one, above the live lines.
func (d *display) draw(message string) {
	var out strings.Builder
	out.WriteString(strings.Repeat(eraseLine, d.drawn))
	if message != "" {
		out.WriteString(printable(message) + "\n")
	}
	d.drawn = 0
	if width := d.width(); width > 0 {
		for _, t := range d.active {
			// A line that wrapped would throw the count of lines off.
			line := []rune(printable(progressLine(t.Progress)))
			out.WriteString(string(line[:min(len(line), width-1)]) + "\n")
			d.drawn++
		}
	}
	fmt.Fprint(d.out, out.String())
}

func progressLine(p harness.Progress) string {
	state := fmt.Sprintf("%d/%d started", p.Started, p.Pods)
	if p.Ready < p.Started {
		state += fmt.Sprintf(", %d ready", p.Ready)
	}
	state += fmt.Sprintf(", %s left", p.Left.Round(time.Second))
	if p.Warning != "" {
		state += "; " + strings.Join(strings.Fields(p.Warning), " ")
	}
	return fmt.Sprintf("round %d/%d, %s: %s", p.Round, p.Rounds, p.Variant, cmp.Or(p.Activity, state))
}

func trialSummary(t *results.Trial) string {
	if !t.Valid {
		return "invalid: " + t.InvalidReason
	}
	ready := lists.Count(t.Pods, func(p results.Pod) bool { return p.Healthy() })
	lost := lists.Count(t.Pods, func(p results.Pod) bool { return p.LostReady != nil })
	summary := fmt.Sprintf("%d of %d pods ready after %.1f s", ready, len(t.Pods), t.Seconds)
	if lost > 0 {
		summary += fmt.Sprintf("; %d lost readiness", lost)
	}
	if t.Reproduced != nil && *t.Reproduced {
		summary += "; reproduced"
	}
	if t.Saturated {
		summary += "; the machine was saturated"
	}
	return summary
}
