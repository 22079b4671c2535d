package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// writeMarkdown follows the headings of Kubernetes' bug template. What would not fit two screens is folded away.
func (v *view) writeMarkdown(w io.Writer) error {
	var doc render.Document
	add := func(title string, body ...render.Block) {
		doc.Sections = append(doc.Sections, render.Section{Title: title, Blocks: body})
	}
	under := func(in place) blocks {
		return lists.FlatMap(v.document(in).Sections, func(s render.Section) blocks { return s.Blocks })
	}
	_, shared := v.components()
	add("What happened?", under(underWhatHappened)...)
	add("What did you expect to happen?", render.Paragraph(v.expected()))
	add("How can we reproduce it (as minimally and precisely as possible)?", v.howToRepeat()...)
	add("Kubernetes version", render.List(lists.Map(v.supportedVersions().Rows, func(row []string) string {
		return fmt.Sprintf("%s: API server %s, kubelet %s, containerd %s", row[0], row[1], row[2], row[3])
	})))
	add("Anything else we need to know?",
		render.Details{Summary: "Likely causes, all measurements and settings", Blocks: under(underAnythingElse)},
		render.Details{Summary: "Cloud provider, OS, install tools and plugins", Blocks: blocks{
			paragraphf("The run had %s. This is the machine that podstall ran on:", v.subtitle()), v.host(),
			render.Titled("Programs that were the same in every variant", shared),
		}})
	return render.Markdown(w, doc)
}

// issueTable is the one table that Markdown does not fold away. Its figures are
// those of the median trial, as a comparison's are, so that no statistic has two values.
func (v *view) issueTable() blocks {
	g := v.firstGate()
	if y := v.run.Scenario.Symptom; y != nil && y.NotDeletedAfter > 0 && !v.gated() {
		g.Metric = quantity.Deleted
	}
	q, statistics := g.Metric.Quantity(), statisticsOf(g.Metric.Quantity())
	t := newTable(append([]string{"Variant", "Valid trials", "Symptom reproduced in", "Pods ready"},
		lists.Map(statistics, func(s stats.Stat) string { return fmt.Sprint(q.Name, " ", s) })...)...)
	for _, vr := range v.variants {
		row := []string{vr.Name, fraction(len(vr.valid), len(vr.trials)), none, fraction(readyPods(vr.valid...))}
		if vr.Scenario.Symptom != nil {
			row[2] = vr.rate.String()
		}
		t.Add(append(row, lists.Map(statistics, func(s stats.Stat) string {
			if trials := vr.valuesOf(q.Name, g.Batch); len(trials) > 0 {
				return typical(trials, s).Format(q.Unit)
			}
			return notMeasured
		})...)...)
	}
	return blocks{t, paragraphf("The figures are those of the median trial, for %s (%s). "+
		"\"> N s\" had not finished when the watch ended.", q.Name, q.Meaning)}
}

// expected puts the scenario's own standard into words.
func (v *view) expected() string {
	s := v.run.Scenario
	parts := promises(cmp.Or(s.Symptom, new(scenarios.Symptom)))
	if v.gated() && len(v.comparison().Comparisons) > 0 {
		parts = append(parts, lists.Map(v.comparison().Each(), limits)...)
	}
	if len(parts) == 0 {
		return fmt.Sprintf("Every pod is ready within %s. The scenario sets no other limit.", s.Timeout)
	}
	return strings.Join(parts, " ")
}

// promises say what holds where a symptom is absent.
func promises(y *scenarios.Symptom) (parts []string) {
	add := func(set bool, sentence string) {
		if set {
			parts = append(parts, sentence)
		}
	}
	add(y.NotReadyAfter > 0, fmt.Sprintf("Pods are ready within %s of their creation.", y.NotReadyAfter))
	add(y.NotDeletedAfter > 0, fmt.Sprintf("Pods are gone within %s of their deletion.", y.NotDeletedAfter))
	if q := y.Metric.Quantity(); q.Name != "" {
		above, below := y.Bounds()
		add(y.Above != "", fmt.Sprintf("%s (%s) is at most %s.", q.Name, q.Meaning, q.Unit.Format(above)))
		add(y.Below != "", fmt.Sprintf("%s (%s) is at least %s.", q.Name, q.Meaning, q.Unit.Format(below)))
	}
	name, _, _ := strings.Cut(y.Violates, "/")
	broken, _ := invariant.Named(name) // "any" has no promise of its own.
	add(name != "", joined(" ", "No pod breaks the invariant "+y.Violates+".", broken.Promise))
	// Beside a limit, the message only tells this bug from others.
	add(y.Log != "" && len(parts) == 0, fmt.Sprintf("No log or event says %q.", y.Log))
	return parts
}

// removed says where the scenario that is shown may not do what the one that ran did.
func (v *view) removed() string {
	lost := v.redactor.Lost()
	if len(lost) == 0 {
		return ""
	}
	return fmt.Sprintf("This is not exactly the scenario that ran. Private values were removed or replaced in %s. "+
		"If the bug depends on one of them, it will not reproduce until you put in a value of your own.",
		words.And(lost))
}

// howToRepeat gives the script's commands, or says why it takes podstall.
func (v *view) howToRepeat() blocks {
	recipe := render.Details{Summary: "With podstall: the scenario and its command", Blocks: v.recipe()}
	if why := v.whyNoScript(); why != "" {
		return blocks{render.Paragraph(why), supply(v.builds()), render.Paragraph(v.removed()), recipe}
	}
	commands, builds := []string(nil), v.builds()
	for i, vr := range v.variants {
		commands = append(commands, shellescape.QuoteCommand([]string{"bash", scriptFile, folderOf(i, vr.Name)}))
		c := vr.pinned().Cluster
		if _, _, own := c.Kubelet.Folder(); !own && kubeletFolder(c) != "" {
			builds = append(builds, fmt.Sprintf("kubelet %s in %s", c.Kubelet, kubeletFolder(c)))
		}
	}
	result := "says whether the symptom showed"
	if v.run.Scenario.Symptom == nil {
		result = "prints a table for you to compare"
	}
	return blocks{
		paragraphf("Run these in the exported folder (podstall report --export). They need only kind and "+
			"kubectl. Each makes a cluster, times the pods, and %s.", result),
		render.Code{Language: "sh", Text: strings.Join(commands, "\n")},
		supply(builds), render.Paragraph(v.removed()), recipe,
	}
}

// builds lists the programs that the reader must supply.
func (v *view) builds() (builds []string) {
	for _, vr := range v.variants {
		c, read := vr.Scenario.Cluster, vr.versions()
		what := []string{"Kubernetes " + read.Kubernetes, "kubelet " + read.Kubelet, "containerd " + read.Containerd}
		for i, version := range []scenarios.Version{c.Kubernetes, c.Kubelet, c.Containerd} {
			if name, path, own := version.Folder(); own {
				builds = append(builds, fmt.Sprintf("%s (%s) in %s", name, strings.TrimSpace(what[i]), path))
			}
		}
	}
	return builds
}

func supply(builds []string) render.Paragraph {
	if len(builds) == 0 {
		return ""
	}
	return paragraphf("First supply these builds, which are not included: %s.", words.And(lists.Unique(builds)))
}
