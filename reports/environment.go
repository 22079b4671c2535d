package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/scenarios"
)

// differences lists all that tells the variants apart, and the run from a default one.
func (v *view) differences() blocks {
	components, _ := v.components()
	differing, changed := v.settings()
	return blocks{
		render.Titled("Everything that differs between the variants (with the start of each program's SHA-256)",
			components, differing),
		render.Titled("Other settings that are not podstall's default", changed),
	}
}

func (v *view) environment() blocks {
	return blocks{
		render.Columns{
			render.Titled("Versions, as read back from the clusters", v.supportedVersions()),
			render.Titled("Host", v.host()),
		},
		render.Details{Summary: "Every program, with its source and digest", Blocks: blocks{v.binaries()}},
	}
}

func (v *view) versions() render.Table {
	t := newTable("Variant", "API server", "Kubelet", "containerd")
	for _, vr := range v.variants {
		read := vr.versions()
		t.Add(vr.Name, orNone(read.Kubernetes), orNone(read.Kubelet), orNone(read.Containerd))
	}
	return t
}

// briefVersions has a table only of the versions that differ, and that the variants' names do not give.
func (v *view) briefVersions() (differing render.Table, shared []string) {
	all, columns := v.versions(), []int{0}
	for i, column := range all.Turned().Rows {
		switch versions := column[1:]; {
		case len(lists.Unique(versions)) > 1 && !slices.Equal(versions, v.variantNames()):
			columns = append(columns, i+1)
		case len(lists.Unique(versions)) == 1 && versions[0] != none:
			shared = append(shared, column[0]+" "+versions[0])
		}
	}
	if len(columns) > 1 {
		differing = all.Columns(columns...)
	}
	return differing, shared
}

func orNone(s string) string { return cmp.Or(s, none) }

// supportedVersions marks the releases that were past their end of life at the time of the run.
func (v *view) supportedVersions() render.Table {
	t := v.versions()
	for _, row := range t.Rows {
		for i, calendar := range []release.Calendar{release.Kubernetes, release.Kubernetes, release.Containerd} {
			if calendar.Ended(row[i+1], v.run.StartedAt) {
				row[i+1] += " (end of life)"
			}
		}
	}
	return t
}

// A listing maps the names of things to a text for each.
type listing map[string]string

// split divides the variants' listings into what differs, with a column for each
// variant, and what all of them share.
func (v *view) split(subject string, list func(*variant) listing) (differing, shared render.Table) {
	listings := lists.Map(v.variants, list)
	differing.Head = append([]string{subject}, v.variantNames()...)
	shared.Head = []string{subject, "Value"}
	names := lists.FlatMap(listings, func(l listing) []string { return slices.Collect(maps.Keys(l)) })
	for _, name := range lists.Unique(slices.Sorted(slices.Values(names))) {
		values := lists.Map(listings, func(l listing) string { return orNone(l[name]) })
		if len(lists.Unique(values)) > 1 {
			differing.Add(append([]string{name}, values...)...)
		} else {
			shared.Add(name, values[0])
		}
	}
	return differing, shared
}

// components tells programs apart by their digest, as two builds may report one version.
func (v *view) components() (differing, shared render.Table) {
	return v.split("Component", func(vr *variant) listing {
		l := listing{}
		for _, b := range vr.Binaries {
			l[b.Name] = b.Version
			if b.SHA256 != "" {
				l[b.Name] += fmt.Sprintf(" (%.8s)", b.SHA256)
			}
		}
		// An existing cluster has no binaries on record, only what it said of itself.
		if read := vr.versions(); len(l) == 0 && read != (results.Versions{}) {
			l = listing{"kube-apiserver": read.Kubernetes, "kubelet": read.Kubelet, "containerd": read.Containerd}
		}
		return l
	})
}

// settings lists those that differ between variants, and the others that are not the default.
func (v *view) settings() (differing, changed render.Table) {
	differing, changed = v.split("Setting", func(vr *variant) listing { return settingsOf(vr.Scenario) })
	if len(v.variants) > 0 {
		defaults := defaultsFor(v.variants[0].Scenario)
		changed.Rows = slices.DeleteFunc(changed.Rows, func(row []string) bool { return defaults[row[0]] == row[1] })
	}
	return differing, changed
}

// defaultsFor returns the settings of a scenario that only names s's batches.
func defaultsFor(s scenarios.Scenario) listing {
	bare := scenarios.Scenario{
		APIVersion: scenarios.APIVersion, Name: "defaults",
		Batches: lists.Map(s.Batches, func(b scenarios.Batch) scenarios.Batch {
			// One object of a kind brings out that kind's defaults.
			one := func(r scenarios.References) scenarios.References {
				return scenarios.References{Count: min(r.Count, 1)}
			}
			return scenarios.Batch{
				Name: b.Name, PVCs: one(b.PVCs), PullSecrets: one(b.PullSecrets),
				Secrets:    scenarios.Objects{References: one(b.Secrets.References)},
				ConfigMaps: scenarios.Objects{References: one(b.ConfigMaps.References)},
			}
		}),
	}
	if s.Operator != nil {
		bare.Operator = &scenarios.Operator{Manages: s.Operator.Manages}
	}
	plan, err := bare.Plan()
	if err != nil {
		return nil // Listing a default does less harm than hiding a change.
	}
	defaults := settingsOf(plan.Cases[0].Scenario)
	maps.DeleteFunc(defaults,
		func(path, _ string) bool { return strings.HasSuffix(path, ".count") || path == "operator.manages" })
	return defaults
}

// settingsOf lists a scenario's fields by the paths that --set takes.
func settingsOf(s scenarios.Scenario) listing {
	l := listing{}
	for _, b := range s.Batches {
		name := b.Name
		b.Name = ""
		flatten(l, "batches."+name+".", b)
	}
	s.APIVersion, s.Name, s.Description, s.Source, s.Batches = "", "", "", "", nil
	flatten(l, "", s)
	return l
}

func flatten[T any](into listing, prefix string, value T) {
	for name, field := range fields.Members(value) {
		switch {
		case bytes.HasPrefix(field, []byte(`{"`)):
			flatten(into, prefix+name+".", field)
		case string(field) != `""` && string(field) != "null":
			var text string
			_ = json.Unmarshal(field, &text) // Any other value is shown as its JSON.
			into[prefix+name] = cmp.Or(text, string(field))
		}
	}
}

func (v *view) host() render.Table {
	m, h := v.run.Manifest, v.run.Host
	t := newTable("Fact", "Value")
	add := func(fact string, parts ...string) {
		if value := joined(", ", parts...); value != "" {
			t.Add(fact, value)
		}
	}
	add("System", h.Release, h.OS+"/"+h.Arch)
	add("Kernel", h.Kernel)
	add("Processor", h.CPUModel, words.Count(h.CPUs, "CPU"))
	if h.MemoryBytes > 0 {
		add("Memory", words.Bytes(h.MemoryBytes))
	}
	add("cgroups", h.Cgroups)
	add("Provider", m.Provider)
	if m.Parallel > 1 {
		add("Trials in parallel", m.Parallelism())
	}
	if shards := len(v.run.Dirs); shards > 1 {
		add("Shards", fmt.Sprintf("%d; these facts are those of the first", shards))
	}
	add("podstall", m.Podstall)
	add("Started", m.StartedAt.UTC().Format(time.DateTime+" MST"))
	return t
}

func (v *view) binaries() render.Table {
	t := newTable("Program", "Version", "Source", "SHA-256")
	all := lists.FlatMap(v.variants, func(vr *variant) []results.Binary { return vr.Binaries })
	for _, b := range lists.Unique(all) {
		t.Add(b.Name, b.Version, orNone(b.Source), orNone(b.SHA256))
	}
	return t
}

// scenarioFile is the name under which a report asks its reader to save the scenario.
const scenarioFile = "scenario.yaml"

// repeatCommand runs the stored scenario, which has every flag's change in it.
func (v *view) repeatCommand() string {
	args := []string{"podstall", "run", scenarioFile, "--provider", v.run.Provider, "--seed", fmt.Sprint(v.run.Seed)}
	if v.run.Parallel > 1 {
		args = append(args, "--parallel", v.run.Parallelism())
	}
	// Builds that a flag named are now in the scenario, where they count as host access.
	given := func(flag string) bool {
		return slices.Contains(v.stored.Command, flag) || flag == "--allow-host-access" && len(v.builds()) > 0
	}
	args = append(args, lists.Filter([]string{"--any-node", "--allow-host-access", "--profile"}, given)...)
	return shellescape.QuoteCommand(args)
}

// recipe is the scenario and the command that runs it.
func (v *view) recipe() blocks {
	scenario, err := v.run.Scenario.YAML()
	if err != nil {
		return blocks{render.Notice("The stored scenario cannot be written out: " + err.Error())}
	}
	return blocks{
		render.Paragraph("Save this as " + scenarioFile + ", and run the command below it."),
		render.Code{Language: "yaml", Text: string(scenario)}, render.Code{Language: "sh", Text: v.repeatCommand()},
	}
}

func (v *view) repeat() blocks {
	all := append(v.recipe(), supply(v.builds()), render.Paragraph(v.removed()))
	if len(v.run.Command) == 0 {
		return all
	}
	return append(all, render.Footnote("This run was started as: podstall "+shellescape.QuoteCommand(v.run.Command)))
}
