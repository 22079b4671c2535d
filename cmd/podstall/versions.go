package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/reports"
	"github.com/podstall/podstall/reports/render"
)

func newVersionsCommand() *cobra.Command {
	var format *formatFlag
	var bugsOf string
	cmd := &cobra.Command{
		Use:   "versions [kubernetes|kubelet|containerd]...",
		Short: "List the versions that can be fetched, and those that are cached",
		Long: `List the versions that can be fetched, and those that are cached. With --bugs,
list the known bugs of one release.

PODSTALL_SOURCES limits and orders the sources: conda,apt,upstream,go.
PODSTALL_CACHE moves the cache from ~/.cache/podstall.`,
		Example: `  podstall versions
  podstall versions --bugs 1.32.2
  podstall versions containerd --format json
  PODSTALL_SOURCES=conda podstall versions kubernetes`,
		ValidArgs: []string{"kubernetes", "kubelet", "containerd"},
		RunE: func(cmd *cobra.Command, components []string) error {
			if cmd.Flags().Changed("bugs") {
				return printBugs(cmd, format.Format, bugsOf)
			}
			if len(components) == 0 {
				components = []string{"kubernetes", "containerd"}
			}
			var catalogs []harness.Catalog
			for _, component := range components {
				catalog, err := harness.Versions(cmd.Context(), strings.ToLower(component))
				if err != nil {
					return harnessError(err)
				}
				for _, warning := range catalog.Warnings {
					cmd.PrintErrf("warning: the list of %s may be incomplete: %s\n", catalog.Component, warning)
				}
				catalogs = append(catalogs, catalog)
			}
			if format.Format == reports.JSON {
				return render.JSON(cmd.OutOrStdout(), map[string][]harness.Catalog{"components": catalogs})
			}
			return printCatalogs(cmd.OutOrStdout(), catalogs)
		},
	}
	format = addFormatFlag(cmd, reports.Text, reports.JSON)
	cmd.Flags().StringVar(&bugsOf, "bugs", "", "list the known bugs of this Kubernetes `release`")
	return cmd
}

func printBugs(cmd *cobra.Command, format reports.Format, of string) error {
	if release.TraitsOf(of).Minor == 0 {
		return fmt.Errorf("--bugs %q is not a Kubernetes release; write 1.32.2, or 1.32 for all of its patches", of)
	}
	type row struct {
		Link     string `json:"link"`
		Title    string `json:"title"`
		Releases string `json:"releases"`
		Scenario string `json:"scenario,omitempty"`
	}
	rows, list := []row{}, render.List{}
	for _, b := range release.Bugs() {
		if !b.Releases.Include(of) {
			continue
		}
		text := fmt.Sprintf("%s. Releases: %s. %s", b.Title, b.Releases, b.Link)
		if b.Scenario != "" {
			text += " (scenario " + b.Scenario + ")"
		}
		rows, list = append(rows, row{b.Link, b.Title, b.Releases.String(), b.Scenario}), append(list, text)
	}
	if format == reports.JSON {
		return render.JSON(cmd.OutOrStdout(), map[string][]row{"knownBugs": rows})
	}
	return render.Text(cmd.OutOrStdout(), render.Of(list, render.Paragraph(fmt.Sprintf(
		"%s has %d of the %d bugs that podstall knows. Kubernetes has many more.",
		of, len(rows), len(release.Bugs())))))
}

// printCatalogs gives a run of patches that differ in nothing else one row, as
// the projects' own downloads have hundreds.
func printCatalogs(w io.Writer, catalogs []harness.Catalog) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "COMPONENT\tVERSION\tCACHED\tSOURCES")
	for _, catalog := range catalogs {
		for rest := catalog.Releases; len(rest) > 0; {
			first, n := rest[0], 1
			for n < len(rest) && continues(rest[n-1], rest[n]) {
				n++
			}
			versions, cached := first.Version, "no"
			if n > 1 {
				versions += " to " + rest[n-1].Version
			}
			if first.Cached {
				cached = "yes"
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", catalog.Component, versions, cached,
				cmp.Or(strings.Join(first.Sources, ", "), "-"))
			rest = rest[n:]
		}
	}
	return table.Flush()
}

// continues reports whether next is the following patch, and neither is cached.
func continues(r, next harness.Release) bool {
	v := version.MustParseGeneric(r.Version)
	return next.Version == v.WithPatch(v.Patch()+1).String() && slices.Equal(r.Sources, next.Sources) &&
		!r.Cached && !next.Cached
}
