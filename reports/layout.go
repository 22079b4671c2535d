package reports

import (
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
)

type blocks = []render.Block

func newTable(head ...string) render.Table { return render.Table{Head: head} }

func paragraphf(format string, args ...any) render.Paragraph {
	return render.Paragraph(fmt.Sprintf(format, args...))
}

// joined joins the texts that are not empty.
func joined(separator string, texts ...string) string {
	return strings.Join(lists.Filter(texts, func(s string) bool { return s != "" }), separator)
}

// A place is a set of the places in which a part of a report is shown.
type place int

const (
	onTerminal place = 1 << iota
	onPage
	// Markdown follows Kubernetes' bug template, which has two places for results.
	underWhatHappened
	underAnythingElse

	leading    = onTerminal | onPage | underWhatHappened
	supporting = onTerminal | onPage | underAnythingElse
)

// A part is some of a report's blocks. One with a title begins a section.
type part struct {
	id, title string
	shown     place
	blocks    func(*view) blocks
}

// layout is all that a report for people holds, in order.
func layout() []part {
	return []part{
		{"", "", leading, (*view).headlines},
		{"violations", "Violations", leading, (*view).violations},
		{"messages", "New messages", onPage | underAnythingElse, (*view).messages},
		{"findings", "Where to look", supporting, (*view).findingTopics},
		{"times", "How long pods waited", onPage | underWhatHappened, (*view).timeCharts},
		{"", "", onTerminal | onPage, (*view).times},
		{"", "", underWhatHappened, (*view).issueTable},
		{"", "", underAnythingElse, (*view).ratios},
		{"", "", supporting, (*view).deliveries},
		{"quantities", "All that was measured", onPage | underAnythingElse, (*view).quantities},
		{"", "", onTerminal, (*view).otherQuantities},
		{"growth", "How it grows", supporting, (*view).growth},
		{"", "", onPage, (*view).growthCharts},
		{"profiles", "Where the kubelet's CPU went", supporting, (*view).hotFunctions},
		{"", "", onPage, (*view).flameGraph},
		{"notes", "Notes", onPage | underAnythingElse, (*view).allNotes},
		{"operator", "Readiness gates and locks", supporting, (*view).operator},
		{"waterfall", "Where the time went", onPage | underAnythingElse, (*view).allPhases},
		{"", "", onTerminal, (*view).mainPhases},
		{"", "", onPage, (*view).waterfall},
		{"timeline", "Over time", onPage, (*view).timelines},
		{"trials", "Trials", onPage, (*view).trialTable},
		{"environment", "Environment", onPage | underAnythingElse, (*view).differences},
		{"", "", onPage, (*view).environment},
		{"repeat", "Repeat it", onPage, (*view).repeat},
		{"", "", onTerminal, (*view).briefMessages},
		{"", "", onTerminal, (*view).closing},
	}
}

func (v *view) document(in place) render.Document {
	// These are slow with many pods, so they start in parallel.
	slow := []func(){func() { v.comparison() }, v.measureAll, v.splitWaits, v.diagnose, func() { v.logged() }}
	lists.InParallel(slow, func(derive func()) { derive() })
	doc := render.Document{Title: v.run.Scenario.Name, Subtitle: v.subtitle(), Description: v.run.Scenario.Description}
	for i, p := range layout() {
		if i == 0 || p.title != "" {
			doc.Sections = append(doc.Sections, render.Section{ID: p.id, Title: p.title})
		}
		if last := &doc.Sections[len(doc.Sections)-1]; p.shown&in != 0 {
			last.Blocks = append(last.Blocks, p.blocks(v)...)
		}
	}
	return doc
}

//go:embed assets
var assets embed.FS

// widget gives data, which holds only strings and finite numbers, to the script of this name in assets.
func widget[T any](name, dataID string, data T) blocks {
	read := func(extension string) string {
		text, _ := assets.ReadFile("assets/" + name + extension) // They are built in.
		return string(text)
	}
	w := render.Widget{Name: dataID, Markup: read(".html"), Style: read(".css"), Script: read(".js")}
	w.Data, _ = json.Marshal(data)
	return blocks{w}
}

// subtitle says how the run was made.
func (v *view) subtitle() string {
	rounds := lists.Unique(lists.Map(v.run.Trials, func(t results.Trial) int { return t.Round }))
	return fmt.Sprintf("%s, %s, %s provider, seed %d",
		words.Count(len(v.variants), "variant"), words.Count(len(rounds), "round"), v.run.Provider, v.run.Seed)
}

func (v *view) writeText(w io.Writer) error {
	// The answer comes first, so the title is among the closing lines.
	return render.Terminal{Color: v.options.Color}.Write(w, render.Document{Sections: v.document(onTerminal).Sections})
}

func (v *view) writeHTML(w io.Writer) error { return render.HTML(w, v.document(onPage)) }

func (v *view) writeSVG(w io.Writer) error {
	_, err := io.WriteString(w, v.distributionChart(v.subject).Document())
	return err
}
