package search

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/sudo"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// A Hunt is what a hunt found, and what it covered.
type Hunt struct {
	Seed     uint64        `json:"seed"`
	Shard    results.Shard `json:"shard,omitzero"`
	Releases []string      `json:"releases"`
	// Seconds is how long it ran, with the times before it was resumed.
	Seconds float64 `json:"seconds"`
	// Cases counts those that were judged, and CutShort the others, whose pack ended while a promise was open.
	Cases    int       `json:"cases"`
	CutShort int       `json:"cutShort"`
	Findings []Finding `json:"findings"`
	// Suspects are violations in a pack that neither became a finding nor are explained by one.
	Suspects []Suspect `json:"suspects,omitempty"`
	Covered  Coverage  `json:"covered"`
	Warnings []string  `json:"warnings,omitempty"`
}

// A Finding is a bug that showed again, alone, on fresh clusters.
type Finding struct {
	invariant.Violation
	// Also names the other violations that the same trial showed.
	Also []string `json:"also,omitempty"`
	// Scenario is the file that repeats it, and Case the case that it was shrunk from.
	Scenario string `json:"scenario"`
	Case     string `json:"case"`
	// Traits are what that file holds.
	Traits   []string `json:"traits"`
	ShownOn  []string `json:"shownOn"`
	AbsentOn []string `json:"absentOn"`
	// Hits counts the fresh Trials of the file that showed the bug.
	Hits   int `json:"hits"`
	Trials int `json:"trials"`
	// Minimal is set when every cut of the file was tried.
	Minimal bool `json:"minimal"`
	// After is how many seconds into the hunt it was confirmed.
	After float64 `json:"after"`

	shrunk scenarios.Scenario
}

// A Suspect is a violation that was seen once.
type Suspect struct {
	Case     string `json:"case"`
	Violates string `json:"violates"`
	Summary  string `json:"summary"`
	// Reason says why it is no finding.
	Reason string `json:"reason"`
}

// Coverage is what a hunt's cases were made of, and how many kinds of change of status they showed.
type Coverage struct {
	Traits      []string `json:"traits"`
	Transitions int      `json:"transitions"`
}

// New counts the findings that are not known bugs.
func (h *Hunt) New() int {
	return len(slices.DeleteFunc(slices.Clone(h.Findings), func(f Finding) bool { return f.Known != nil }))
}

// add writes a finding's scenario, unless an earlier finding turns out to be the same bug.
func (h *hunter) add(f Finding) error {
	name := f.Name()
	for i, old := range h.Findings {
		if old.explains(f.Violation, sets.New(f.Traits...)) || f.explains(old.Violation, sets.New(old.Traits...)) {
			h.notef("%s: %s is finding %d again", name, f.Case, i+1)
			h.Findings[i].Traits = sets.List(alike(old.Traits).Intersection(alike(f.Traits)))
			return nil
		}
	}
	s := f.shrunk.Terse()
	s.Name = fmt.Sprintf("%s-%s", f.Invariant, f.Clause)
	s.Description = strings.Join(strings.Fields(f.Summary), " ")
	if f.Known != nil {
		s.Source = *f.Known
	}
	body, err := s.YAML()
	if err != nil {
		return err
	}
	promise, _ := invariant.Named(f.Invariant)
	comment := slices.Concat([]string{"The promise: " + promise.Promise, promise.Source, "", "What happened:"},
		f.Evidence, []string{"", f.where(), fmt.Sprintf("Found by `podstall hunt --seed %d`, as %s.", h.Seed, f.Case)})
	var text strings.Builder
	for _, line := range comment {
		text.WriteString(strings.Join(strings.Fields("# "+line), " ") + "\n")
	}
	f.Scenario = filepath.Join(h.options.Out, "findings", fmt.Sprintf("%02d-%s.yaml", len(h.Findings)+1, s.Name))
	h.Findings = append(h.Findings, f)
	h.notef("%s: confirmed, in %s", name, f.Scenario)
	return writeFile(f.Scenario, append([]byte(text.String()), body...))
}

func (f Finding) where() string {
	text := fmt.Sprintf("It showed in %d of %d fresh trials on %s.", f.Hits, f.Trials, f.ShownOn[0])
	if len(f.ShownOn) > 1 {
		text += " It also showed on " + words.And(f.ShownOn[1:]) + "."
	}
	if len(f.AbsentOn) > 0 {
		text += " It did not show on " + words.And(f.AbsentOn) + "."
	}
	if !f.Minimal {
		text += " The scenario is not fully shrunk; podstall shrink may make it smaller."
	}
	return text
}

func (h *hunter) stateFile() string { return filepath.Join(h.options.Out, "hunt.json") }

// save keeps the findings so far. Which suspects get examined depends on timing,
// so the trials alone would not bring a resumed hunt back to them.
func (h *hunter) save() error {
	h.Seconds = time.Since(h.began).Round(time.Second).Seconds()
	state, err := json.MarshalIndent(&h.Hunt, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(h.stateFile(), state)
}

// restore reads what save kept. The packs are counted again as they are read back.
func (h *hunter) restore() error {
	was := Hunt{Seed: h.options.Seed, Shard: h.Shard, Releases: slices.Clone(h.Releases), Findings: []Finding{}}
	state, err := os.ReadFile(h.stateFile())
	if err == nil {
		was.Shard = results.Shard{}
		err = json.Unmarshal(state, &was)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot resume from %s; start again with another --out: %w", h.stateFile(), err)
	}
	if h.options.Seed != 0 && was.Seed != h.options.Seed || was.Shard != h.Shard ||
		!slices.Equal(was.Releases, h.Releases) {
		return fmt.Errorf("the hunt in %s had another seed, shard or releases; repeat its command with --resume",
			h.options.Out)
	}
	h.Seed, h.Findings, h.began = was.Seed, was.Findings, h.began.Add(-time.Duration(was.Seconds)*time.Second)
	h.Suspects = slices.DeleteFunc(was.Suspects, func(s Suspect) bool { return s.Reason == notExamined })
	return nil
}

// writeFile replaces a file whole, or not at all.
func writeFile(name string, data []byte) error {
	if err := sudo.MkdirAll(filepath.Dir(name)); err != nil {
		return err
	}
	if err := os.WriteFile(name+".new", data, 0o644); err != nil {
		return err
	}
	return errors.Join(os.Rename(name+".new", name), sudo.GiveContents(filepath.Dir(name)))
}

// Document gives each finding with its proof, and then what was covered.
func (h *Hunt) Document() render.Document {
	tried := fmt.Sprintf("%s on %s", words.Count(h.Cases, "case"), words.And(h.Releases))
	head := render.Headline{Label: "No finding", Text: fmt.Sprintf(
		"No bug was confirmed in %s. That does not show that there is none.", tried)}
	if len(h.Findings) > 0 {
		head.Label, head.Text = "Known bugs", fmt.Sprintf("%s found %s: %d new and %d known.",
			tried, words.Count(len(h.Findings), "bug"), h.New(), len(h.Findings)-h.New())
	}
	if h.New() > 0 {
		head.Tone, head.Label = render.Fail, "New bugs"
	}
	blocks := []render.Block{head}
	for i, f := range h.Findings {
		aside := "not in podstall's table of known bugs"
		if f.Known != nil {
			aside = "known: " + *f.Known
		}
		blocks = append(blocks, render.Topic{Number: i + 1, Name: f.Name(), Aside: aside, Blocks: []render.Block{
			render.Paragraph(f.Summary + ". " + f.where()), render.List(f.Evidence),
			render.Code{Language: "sh", Text: "sudo podstall run " + shellescape.Quote(f.Scenario)},
		}})
	}
	left := render.Table{Head: []string{"Violation", "Why it is not a finding", "Cases", "First"}}
	rows := map[[2]string][]string{}
	for _, s := range h.Suspects {
		rows[[2]string{s.Violates, s.Reason}] = append(rows[[2]string{s.Violates, s.Reason}], s.Case)
	}
	for _, s := range h.Suspects {
		if cases := rows[[2]string{s.Violates, s.Reason}]; cases[0] == s.Case {
			left.Add(s.Violates, s.Reason, strconv.Itoa(len(cases)), s.Case)
		}
	}
	steps := slices.DeleteFunc(scenarios.Action("").Choices(), func(do string) bool {
		return !slices.ContainsFunc(h.Covered.Traits, func(trait string) bool { return strings.HasPrefix(trait, do) })
	})
	covered := render.Paragraph(fmt.Sprintf("In %s, seed %d gave %d kinds of field, step and fault, and pods changed "+
		"status in %d different ways. The steps were %s. --format json lists all, and --resume goes on.",
		time.Duration(h.Seconds)*time.Second, h.Seed, len(h.Covered.Traits), h.Covered.Transitions, words.And(steps)))
	if h.CutShort > 0 {
		covered += render.Paragraph(fmt.Sprintf(" Not counted: %s that had not ended when their time was over.",
			words.Count(h.CutShort, "case")))
	}
	return render.Of(append(blocks, render.Titled("Seen, but not confirmed", left), render.Titled("Covered", covered),
		render.Titled("Warnings", render.List(h.Warnings)))...)
}
