package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/render"
)

// deliveries says how the changes that steps made to objects reached running pods.
func (v *view) deliveries() blocks {
	table := render.Table{Head: []string{"Variant", "Changes seen in pods", "After p50", "max", "Never updates, by design"}}
	for _, vr := range v.variants {
		never := map[results.Never]int{}
		for _, t := range vr.valid {
			for _, c := range t.Changes {
				for _, d := range c.Deliveries {
					if d.Never != "" && (t.batch == "" || d.Batch == t.batch) {
						never[d.Never]++
					}
				}
			}
		}
		if awaited := vr.pool(quantity.Propagation); awaited.Len()+len(never) > 0 {
			ways := mapped(slices.Sorted(maps.Keys(never)), func(way results.Never) string { return fmt.Sprintf("%d (%s)", never[way], way) })
			table.Add(slices.Concat([]string{vr.Name}, summary(awaited, stats.P50, stats.Max), []string{orNone(strings.Join(ways, ", "))})...)
		}
	}
	return blocks{table}
}
