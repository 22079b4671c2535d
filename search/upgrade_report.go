package search

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// An Upgrade says whether some workloads fare as well on a new release as on an old one.
type Upgrade struct {
	compare.Check
	Old         string               `json:"old"`
	New         string               `json:"new"`
	Seconds     float64              `json:"seconds"`
	Tests       []UpgradeTest        `json:"tests"`
	Gates       []UpgradeGate        `json:"gates"`
	Violations  []UpgradeViolation   `json:"violations"`
	NewMessages []compare.NewMessage `json:"newMessages"`
	KnownBugs   []KnownBug           `json:"knownBugs"`
	NotTested   []string             `json:"notTested"`
	Hunts       []*Hunt              `json:"hunts,omitempty"`
	Warnings    []string             `json:"warnings,omitempty"`
}

// An UpgradeTest is the verdict on one scenario that ran on both releases.
type UpgradeTest struct {
	Name string `json:"name"`
	What string `json:"what"`
	compare.Check
	Rounds int `json:"rounds"`
	// Folder is the run folder. It is empty if the budget ended before its first round did.
	Folder string `json:"folder,omitempty"`
}

// An UpgradeGate is one gate of a test.
type UpgradeGate struct {
	Test string `json:"test"`
	compare.Check
	Gate        scenarios.Gate       `json:"gate"`
	Comparisons []compare.Comparison `json:"comparisons"`
}

// An UpgradeViolation is one kind of violation in a test, on either release.
type UpgradeViolation struct {
	Test string `json:"test"`
	compare.Breach
}

// A KnownBug is a public bug that only one of the two releases has.
type KnownBug struct {
	Link   string    `json:"link"`
	Title  string    `json:"title"`
	Change BugChange `json:"change"`
	// Fits is set if a workload has what the bug needs.
	Fits     bool   `json:"fits"`
	Scenario string `json:"scenario,omitempty"`
}

// A BugChange says what an upgrade does about a bug.
type BugChange string

// The changes.
const (
	BugIntroduced BugChange = "introduced"
	BugFixed      BugChange = "fixed"
)

// newUpgrade has lists that JSON shows as empty, and not as null.
func newUpgrade() Upgrade {
	return Upgrade{
		Gates: []UpgradeGate{}, Violations: []UpgradeViolation{}, NewMessages: []compare.NewMessage{},
		KnownBugs: []KnownBug{},
	}
}

// Document is the report, which fits one page if all is well.
func (u *Upgrade) Document() render.Document {
	label := strings.ToUpper(string(u.Verdict[:1])) + string(u.Verdict[1:])
	head := render.Headline{Tone: render.Tone(u.Verdict), Label: label, Text: u.Reason, Remedy: u.Remedy}
	tests := render.Table{Head: []string{"Test", "Folder", "Rounds", "Verdict"}}
	var remarks render.List
	for _, t := range u.Tests {
		tests.Add(t.What, t.Name, strconv.Itoa(t.Rounds), string(t.Verdict))
		if t.Verdict != compare.Pass && t.Check != u.Check && t.Rounds > 0 {
			remarks = append(remarks, t.Name+": "+t.Reason)
		}
	}
	for _, h := range u.Hunts {
		remarks = append(remarks, fmt.Sprintf("A hunt tried %s of the workload on %s, and confirmed %s.",
			words.Count(h.Cases, "variation"), u.New, words.Count(len(h.Findings), "bug")))
		for _, f := range h.Findings {
			remarks = append(remarks, fmt.Sprintf("%s: %s. %s repeats it.", f.Name(), f.Summary, f.Scenario))
		}
	}
	blocks := []render.Block{head, tests, remarks, u.gateTable()}
	for _, v := range u.Violations {
		blocks = append(blocks, render.Titled("In "+v.Test, reports.Violations([]compare.Breach{v.Breach})...))
	}
	messages, others := u.messages()
	doc := render.Of(append(blocks,
		messages, others, u.bugList(BugIntroduced, "Known bugs that "+u.New+" adds"),
		u.bugList(BugFixed, "Known bugs that "+u.New+" fixes"), render.Titled("Not tested", render.List(u.NotTested)),
		render.Titled("Warnings", render.List(u.Warnings)))...)
	doc.Title, doc.Subtitle = "Upgrade", fmt.Sprintf("from %s to %s, tested in %s", u.Old, u.New,
		time.Duration(u.Seconds)*time.Second)
	return doc
}

// messages only counts those of a test that had one round, unless they may explain a failure.
func (u *Upgrade) messages() (render.Block, render.Paragraph) {
	var often, once []compare.NewMessage
	for _, m := range u.NewMessages {
		if m.Trials > 1 || u.Verdict == compare.Fail {
			often = append(often, m)
		} else {
			once = append(once, m)
		}
	}
	if len(once) == 0 {
		return reports.NewMessages(often), ""
	}
	return reports.NewMessages(often), render.Paragraph(fmt.Sprintf(
		"%s logged %s in a test of one round, perhaps by chance; see upgrade.json.",
		u.New, words.Count(len(once), "new message")))
}

// gateTable leaves out the verdicts: harm to any pod keeps every gate of its test from passing.
func (u *Upgrade) gateTable() render.Table {
	table := render.Table{Head: []string{"Gate", u.Old, u.New, "Ratio", "Limit"}}
	for _, g := range u.Gates {
		c, title := g.Comparisons[0], g.Gate.Title()
		if u.Gates[0].Test != u.Gates[len(u.Gates)-1].Test {
			title = g.Test + ": " + title
		}
		var limits []string
		if g.Gate.HasRatio() {
			ignored := compare.LimitText(g.Gate, g.Gate.Delta())
			limits = append(limits, fmt.Sprintf("%g× or +%s", g.Gate.Ratio(), ignored))
		}
		if limit, ok := g.Gate.Limit(); ok {
			limits = append(limits, compare.LimitText(g.Gate, limit))
		}
		table.Add(title, c.Baseline.Format(c.Baseline.Typical), c.Candidate.Format(c.Candidate.Typical), c.RatioText(),
			words.And(limits))
	}
	return table
}

func (u *Upgrade) bugList(change BugChange, title string) render.Group {
	var list render.List
	for _, b := range u.KnownBugs {
		fit := "It does not fit the workload."
		if b.Fits {
			fit = "It fits the workload."
		}
		if b.Change == change {
			list = append(list, fmt.Sprintf("%s. %s %s", b.Title, fit, b.Link))
		}
	}
	return render.Titled(title, list)
}

// save writes the report beside the run folders.
func (u *Upgrade) save(dir string) error {
	var page, summary, data bytes.Buffer
	return errors.Join(
		render.HTML(&page, u.Document()), writeFile(filepath.Join(dir, "report.html"), page.Bytes()),
		render.Markdown(&summary, u.Document()), writeFile(filepath.Join(dir, "summary.md"), summary.Bytes()),
		render.JSON(&data, u), writeFile(filepath.Join(dir, "upgrade.json"), data.Bytes()))
}
