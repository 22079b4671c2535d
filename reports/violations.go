package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podstall/podstall/harness/invariant"
	"github.com/podstall/podstall/harness/release"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render"
)

// Violations draws each kind of violation once, with the events that prove it for one pod.
func Violations(breaches []compare.Breach) (all []render.Block) {
	for _, b := range breaches {
		counts := lists.Map(b.Counts, func(c compare.BreachCount) string {
			switch {
			case c.Trials == 0:
				return c.Variant + ": not checked"
			case c.Hits == 0:
				return fmt.Sprintf("%s: not in %s", c.Variant, words.Count(c.Trials, "trial"))
			}
			return fmt.Sprintf("%s: %s in %d of %s",
				c.Variant, words.Count(c.Pods, "pod"), c.Hits, words.Count(c.Trials, "trial"))
		})
		promise, _ := invariant.Named(b.Invariant)
		about, link := "Kubernetes promises: "+promise.Promise, promise.Source
		if b.Known != nil {
			bug, _ := release.BugAt(*b.Known)
			about, link = "This is a known bug: "+bug.Title+".", *b.Known
		}
		example := fmt.Sprintf("Pod %s, in round %s of %s:", b.Pod, b.Round, b.Variant)
		all = append(all, render.Topic{
			Name: "Violation of " + b.Name(), Aside: joined("; ", counts...), Blocks: blocks{
				render.Titled(strings.TrimSuffix(b.Summary, ".")+". "+about, render.Code{Language: "text", Text: link}),
				render.Titled(example, render.List(b.Evidence)),
			}})
	}
	return all
}

func (v *view) violations() blocks {
	v.diagnose()
	return Violations(v.breaches)
}

// unchecked is the note on the invariants that valid trials could not judge, if there are any.
func (v *view) unchecked() []string {
	var always, sometimes []string
	for _, promise := range invariant.All() {
		n := lists.Count(v.valid, func(t *trial) bool { return slices.Contains(t.checked().Unchecked, promise.Name) })
		if n > 0 && n == len(v.valid) {
			always = append(always, promise.Name)
		} else if n > 0 {
			sometimes = append(sometimes, fmt.Sprintf("%s in %d of %d trials", promise.Name, n, len(v.valid)))
		}
	}
	if len(always) == len(invariant.All()) {
		return []string{"No invariant could be checked in full."}
	} else if names := append(sometimes, always...); len(names) > 0 {
		return []string{"These invariants could not be checked in full: " + words.And(names) + "."}
	}
	return nil
}
