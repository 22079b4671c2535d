package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/render/escape"
)

// writeBenchstat writes a line for each valid trial, for `benchstat -col /variant`.
func (v *view) writeBenchstat(w io.Writer) error {
	host := v.run.Host
	all := [][2]string{{"goos", host.OS}, {"goarch", host.Arch}, {"cpu", host.CPUModel}, {"provider", v.run.Provider}}
	for _, config := range all {
		if config[1] != "" {
			fmt.Fprintf(w, "%s: %s\n", config[0], escape.Terminal(config[1]))
		}
	}
	absent := quantity.Names()
	for _, t := range v.valid {
		if len(t.Pods) == 0 {
			continue
		}
		line := benchmarkName(v.run.Scenario.Name, t.Variant)
		for _, q := range quantity.All() {
			d := t.distribution(q.Name)
			if d.Len() == 0 {
				continue
			}
			absent = slices.DeleteFunc(absent, func(name string) bool { return name == string(q.Name) })
			for _, stat := range statisticsOf(q) {
				line += benchmarkValue(d.Stat(stat), q, stat)
			}
			if isPodTime(q) {
				line += fmt.Sprintf(" %d never-%s-pods", d.Unfinished(), q.Name)
			}
		}
		fmt.Fprintln(w, line)
	}
	if len(absent) > 0 {
		fmt.Fprintf(w, "# %s: %s\n", notMeasured, strings.Join(absent, ", "))
	}
	return nil
}

func (c comparison) writeBenchstat(w io.Writer) error {
	for _, result := range c.Each() {
		g := result.Gate
		name := strings.TrimSuffix("compare-"+g.Batch, "-")
		for _, side := range sides(result) {
			for _, value := range side.Values {
				fmt.Fprintln(w, benchmarkName(name, side.Name)+benchmarkValue(value, g.Metric.Quantity(), g.Stat))
			}
		}
	}
	return nil
}

func benchmarkName(scenario, variant string) string {
	word := func(s string) string {
		return strings.Map(func(r rune) rune {
			if unicode.IsSpace(r) || r == '/' {
				return '_'
			}
			return r
		}, escape.Terminal(s))
	}
	// benchstat takes a final -N for the number of CPUs, so the variant must not be last.
	return fmt.Sprintf("BenchmarkPods/variant=%s/scenario=%s 1", word(variant), word(scenario))
}

// benchmarkValue writes an unfinished time as +Inf. Leaving it out, or clipping
// it at the timeout, would flatter the variant that is stuck.
func benchmarkValue(value stats.Range, q quantity.Quantity, s stats.Stat) string {
	// benchstat scales the units that it knows by these names.
	units := map[quantity.Unit]string{quantity.Seconds: "sec", quantity.Bytes: "B", quantity.Count: "count"}
	return fmt.Sprintf(" %.6g %s-%s-%s", value.High, q.Name, s, units[q.Unit])
}
