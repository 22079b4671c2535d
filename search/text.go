package search

import (
	"fmt"
	"math"
	"strings"
	"text/tabwriter"
)

// percent rounds down, so that a search never claims more than it found.
func percent(p float64) float64 { return min(math.Floor(100*p), 99) }

// String gives the answer, what it leaves open, and the trials behind it.
func (f *Flip) String() string {
	var b strings.Builder
	before, after := "last good", "first bad"
	if f.Direction == Fixed {
		before, after = "last bad", "first fixed"
	}
	fmt.Fprintf(&b, "%s: %s %s, %s %s (confidence %.0f%%)\n",
		f.Component, before, f.Before, after, f.After, percent(f.Confidence))
	if f.Subject != "" {
		fmt.Fprintf(&b, "%.12s is %q\n", f.After, f.Subject)
	}
	if len(f.Untested) > 0 {
		fmt.Fprintf(&b, "The change may be in one of these, which could not be tried: %s\n",
			strings.Join(f.Untested, ", "))
	}
	b.WriteString(warningLines(f.Warnings) + "\n")
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "VERSION\tBUG SHOWN")
	for _, t := range f.Tried {
		result := fmt.Sprintf("%d of %d", t.Shown, t.Valid)
		if t.Skipped != "" {
			// The reason may come from a cluster.
			result = fmt.Sprintf("skipped: %q", t.Skipped)
		} else if t.Invalid > 0 {
			result += fmt.Sprintf(", and %d invalid", t.Invalid)
		}
		fmt.Fprintf(table, "%s\t%s\n", t.Version, result)
	}
	_ = table.Flush() // A strings.Builder does not fail.
	return b.String()
}

// String says what was cut, what confirms it, and whether more might go.
func (s *Shrunk) String() string {
	limit := "No single count can be lowered further."
	if !s.Minimal {
		limit = "A smaller case may exist."
	}
	return fmt.Sprintf("Shrunk from %s to %s.\nConfirmed in %d of %d fresh trials, with the cause %s.\n%s\n",
		describe(&s.Original), describe(&s.Scenario), s.Shown, s.Trials, causeName(s.Cause), limit) +
		warningLines(s.Warnings)
}

func warningLines(warnings []string) (text string) {
	for _, warning := range warnings {
		text += "Warning: " + warning + "\n"
	}
	return text
}
