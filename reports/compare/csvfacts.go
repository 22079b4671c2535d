package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/words"
)

// This file reads what a table says beside its values, and checks what it can be used for.

// readFacts reads what a row says of its trial and its run.
func (s *sheet) readFacts(cells []string, v *variant, r *record) error {
	var errs []error
	// A column that is absent says neither.
	says := func(column string) (yes, no bool) {
		switch cell := s.cell(cells, column); strings.ToLower(cell) {
		case "true", "t", "yes", "y", "1":
			return true, false
		case "false", "f", "no", "n", "0":
			return false, true
		default:
			// A trial that cannot tell whether the symptom showed has an empty cell.
			if s.has(column) && (cell != "" || column != reproducedColumn) {
				errs = append(errs, fmt.Errorf("%s is %.40q; write true or false", column, cell))
			}
			return false, false
		}
	}
	number := func(column string) float64 {
		cell := s.cell(cells, column)
		n, err := strconv.ParseFloat(strings.Replace(cmp.Or(cell, "0"), ",", ".", 1), 64)
		if err != nil || !(n >= 0 && n <= maxCSVBytes) {
			errs = append(errs, fmt.Errorf("%s is %.40q; write a number, or remove the column", column, cell))
		}
		return n
	}
	_, invalid := says(validColumn)
	r.invalid = r.invalid || invalid
	mark := func(column string, flag *bool) {
		yes, _ := says(column)
		*flag = *flag || yes
	}
	mark(saturatedColumn, &r.saturated)
	mark(profiledColumn, &r.profiled)
	mark(crashedColumn, &r.crashed)
	mark(unperformedColumn, &r.unperformed)
	if yes, no := says(reproducedColumn); yes || no && r.reproduced == nil {
		r.reproduced = new(yes)
	}
	v.planned, r.plannedRows = max(v.planned, int(number(plannedColumn))), max(r.plannedRows, int(number(rowsColumn)))
	if rate := number(errorRateColumn); rate > 0 {
		s.src.errorRate = min(s.src.errorRate, max(rate, leastErrorRate))
	}
	if cell := s.cell(cells, PromisesColumn); cell != "" {
		var p Promises
		if err := json.Unmarshal([]byte(cell), &p); err != nil {
			return fmt.Errorf("%s is damaged; export the run again: %w", PromisesColumn, err)
		}
		r.promises = func() Promises { return p }
	}
	return cmp.Or(cmp.Or(errs...), s.readTerms(s.cell(cells, TermsColumn)))
}

// readTerms takes up the terms of a run. Of joined exports, the last one's gates count.
func (s *sheet) readTerms(text string) error {
	if text == "" || text == s.termsText {
		return nil
	}
	var terms Terms
	if err := json.Unmarshal([]byte(text), &terms); err != nil {
		return fmt.Errorf("%s is damaged; export the run again, or remove the column: %w", TermsColumn, err)
	}
	terms.Variants = append(s.terms.Variants, terms.Variants...)
	if len(terms.Variants) > maxCSVTrials {
		return fmt.Errorf("%s names too many variants; give the export of one run", TermsColumn)
	}
	s.terms, s.termsText = terms, text
	return nil
}

// leastErrorRate is below the share of any checkpoint, and keeps a mistyped one from
// asking for trials without end.
const leastErrorRate = 1e-6

func (s *sheet) column(q quantity.Quantity) *valueColumn {
	return s.values[slices.IndexFunc(s.values, func(c *valueColumn) bool { return c.quantity.Name == q.Name })]
}

// check says why a quantity's column cannot be used.
func (s *sheet) check(q quantity.Quantity, needed bool) error {
	c := s.column(q)
	if needed && c.absent != nil {
		return c.absent
	}
	err := cmp.Or(c.err, c.check(s.delimiter))
	if err != nil && !needed {
		return fmt.Errorf("%w. A gate also checks the column %s; rename it if it holds something else", err, q.Name)
	}
	return err
}

// checkOrder refuses a table whose names suggest that its first variant is the
// candidate. Sorting by name does that to old and new, and turns a failure into a pass.
func (s *sheet) checkOrder(names []string) error {
	old := slices.IndexFunc(names, func(name string) bool { return isAny(name, "old", "before", "base", "baseline") })
	if s.ordered || old < 1 || !isAny(names[0], "new", "after", "candidate") {
		return nil
	}
	return fmt.Errorf(
		"the first variant is the baseline, but here %s comes before %s; say which you mean, as in --baseline %[2]s",
		names[0], names[old])
}

func (s *sheet) warnings(q quantity.Quantity) []string {
	blanks := s.column(q).blanks
	if blanks == 0 {
		return nil
	}
	return []string{fmt.Sprintf(
		"%s gives no time for %s, counted as never finished; write >600 for one that was watched for 600 s.",
		s.src.name, words.Count(blanks, "pod"))}
}
