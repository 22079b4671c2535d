package reports

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// writeMarkdown follows the headings of Kubernetes' bug template.
func (v *view) writeMarkdown(w io.Writer) error {
	var doc render.Document
	add := func(title string, body ...render.Block) {
		doc.Sections = append(doc.Sections, render.Section{Title: title, Blocks: body})
	}
	under := func(in place) blocks {
		return gather(v.document(in).Sections, func(s render.Section) blocks { return s.Blocks })
	}
	add("What happened?", under(underWhatHappened)...)
	add("What did you expect to happen?", render.Paragraph(v.expected()))
	add("How can we reproduce it (as minimally and precisely as possible)?", append(v.recipe(), v.byHand()...)...)
	add("Anything else we need to know?", append(under(underAnythingElse), paragraphf(
		"The run had %s. Times run from a pod's creation; \"> N s\" means that it had not finished when its watch ended.", v.subtitle()))...)

	versions := v.supportedVersions()
	cloud, system := "None: every node ran on one machine.", ""
	if v.run.Provider == "existing" {
		cloud = "Not recorded: the run used an existing cluster."
		system = "That of the nodes is not recorded. podstall itself ran on:"
	}
	_, shared := v.components()
	plugins := "These programs were the same in every variant:"
	if len(shared.Rows) == 0 {
		plugins = "No others were recorded."
	}
	add("Kubernetes version", versions.Columns(0, 1, 2))
	add("Cloud provider", render.Paragraph(cloud))
	add("OS version", render.Paragraph(system), v.host())
	add("Install tools", paragraphf("podstall %s, with its %s provider.", v.run.Podstall, v.run.Provider))
	add("Container runtime (CRI) and version (if applicable)", versions.Columns(0, 3))
	add("Related plugins (CNI, CSI, ...) and versions (if applicable)", render.Paragraph(plugins), shared)
	return render.Markdown(w, doc)
}

// expected puts the scenario's own standard into words.
func (v *view) expected() string {
	s := v.run.Scenario
	var parts []string
	if y := s.Symptom; y != nil {
		if y.NotReadyAfter > 0 {
			parts = append(parts, fmt.Sprintf("Pods are ready within %s of their creation.", y.NotReadyAfter))
		}
		if y.NotDeletedAfter > 0 {
			parts = append(parts, fmt.Sprintf("Pods are gone within %s of their deletion.", y.NotDeletedAfter))
		}
		if q := y.Metric.Quantity(); q.Name != "" {
			above, below := y.Bounds()
			if !math.IsInf(above, 0) {
				parts = append(parts, fmt.Sprintf("%s (%s) is at most %s.", q.Name, q.Meaning, q.Unit.Format(above)))
			}
			if !math.IsInf(below, 0) {
				parts = append(parts, fmt.Sprintf("%s (%s) is at least %s.", q.Name, q.Meaning, q.Unit.Format(below)))
			}
		}
		// Beside a limit, the message only tells this bug from others.
		if y.Log != "" && len(parts) == 0 {
			parts = append(parts, fmt.Sprintf("No log or event says %q.", y.Log))
		}
	}
	if v.gated() && len(v.comparison().Comparisons) > 0 {
		parts = append(parts, mapped(v.comparison().Each(), limits)...)
	}
	if len(parts) == 0 {
		return fmt.Sprintf("Every pod is ready within %s. The scenario sets no other limit.", s.Timeout)
	}
	return strings.Join(parts, " ")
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

// byHand says how to repeat a trial from one variant's exported files.
func (v *view) byHand() blocks {
	steps := blocks{
		render.Paragraph("Or, without podstall, use the files that podstall report --export writes for each variant:"),
		render.Code{Language: "sh", Text: `kind create cluster --config kind.yaml
kubectl apply -f setup.yaml
kubectl create -f pods.yaml
kubectl get pods --all-namespaces --watch`},
	}
	beyond := gather(v.variants, func(vr *variant) []string { return beyondManifests(vr.Scenario) })
	if len(beyond) > 0 {
		steps = append(steps, paragraphf("Those files leave out the scenario's %s.", words.And(unique(beyond))))
	}
	return steps
}

// beyondManifests names the parts of a scenario that plain objects cannot hold.
func beyondManifests(s scenarios.Scenario) []string {
	used := map[string]bool{
		"operator": s.Operator != nil, "steps": len(s.Steps) > 0, "faults": len(s.Faults) > 0,
		"own images and manifests": len(s.Images)+len(s.Manifests) > 0,
	}
	for name, uses := range map[string]func(scenarios.Batch) bool{
		"launch times":               func(b scenarios.Batch) bool { return b.After > 0 || b.AfterReady != "" || b.Rate > 0 },
		"registry":                   func(b scenarios.Batch) bool { return b.Image != nil },
		"CSI driver":                 func(b scenarios.Batch) bool { return b.UsesCSI() },
		"static pods":                func(b scenarios.Batch) bool { return b.Kind == scenarios.KindStaticPod },
		"churn":                      func(b scenarios.Batch) bool { return b.Churn != nil },
		"opening of readiness gates": func(b scenarios.Batch) bool { return b.ReadinessGates > 0 },
	} {
		used[name] = slices.ContainsFunc(s.Batches, uses)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(used)), func(name string) bool { return !used[name] })
}
