package compare

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/internal/textfile"
	"github.com/podstall/podstall/internal/words"
)

// The limits on a CSV file.
const (
	maxCSVBytes    = 256 << 20
	maxCSVVariants = 100
	maxCSVTrials   = 100_000
)

// ReadCSV reads a table with a row for each value. The name appears in messages,
// and names the variant if no column does.
func ReadCSV(r io.Reader, name string) (*Source, error) {
	src, err := readCSV(r, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return src, nil
}

func readCSV(r io.Reader, name string) (*Source, error) {
	data, err := textfile.Read(r, maxCSVBytes)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, errors.New("it is a workbook or an archive; save the sheet as CSV")
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, err
	}
	delimiter, first, data, err := findHeader(data)
	if err != nil {
		return nil, err
	}
	s := newSheet(name, delimiter)
	rows := newRowReader(data, delimiter)
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return s.finish()
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w; put the cell in quotes, and double any quote inside it",
				first-1+bad.StartLine, bad.Err)
		}
		line, _ := rows.FieldPos(0)
		if err := s.add(cells, first-1+line); err != nil {
			return nil, fmt.Errorf("line %d: %w", first-1+line, err)
		}
	}
}

func newRowReader(data []byte, delimiter rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(data))
	// Trimming would swallow the empty cells of a file with tabs.
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	return r
}

// A sheet gathers rows into variants and trials, in the order first seen.
type sheet struct {
	*header
	src       *Source
	delimiter rune
	// last is the index of the last column that is read.
	last   int
	values []*valueColumn
	byName map[string]*variant
	trials map[[2]string]*record
	// terms are those of the run that the table was exported from, and termsText their cell.
	terms     Terms
	termsText string
	// ordered is set when it is certain which variant is the baseline.
	ordered bool
}

func newSheet(name string, delimiter rune) *sheet {
	s := &sheet{delimiter: delimiter, byName: map[string]*variant{}, trials: map[[2]string]*record{}}
	s.src = &Source{name: name, errorRate: stats.ErrorRate, sheet: s}
	for _, q := range quantity.Exported() {
		s.values = append(s.values, &valueColumn{quantity: q})
	}
	return s
}

func (s *sheet) add(cells []string, line int) error {
	used := 0
	for i := range cells {
		if cells[i] = trimCell(cells[i]); cells[i] != "" {
			used = i + 1
		}
	}
	if isHeader, err := s.readHeader(cells, line); isHeader || used == 0 {
		return err
	}
	switch {
	case used > len(s.titles):
		return fmt.Errorf("it has %d cells and the header %d; put quotes around any cell that holds %q",
			used, len(s.titles), s.delimiter)
	case len(cells) <= s.last:
		return fmt.Errorf("it has %s and the header %d; complete the row or remove it",
			words.Count(len(cells), "cell"), len(s.titles))
	}
	name, round := s.cell(cells, variantColumn), s.cell(cells, trialColumn)
	switch {
	case round == "" || name == "" && s.has(variantColumn):
		return errors.New("its trial or variant is empty; fill that in on every row, and remove totals and notes")
	case isSummary(round) || isSummary(name):
		return errors.New("it looks like a total, which would count as a trial; remove it")
	}
	v, r, err := s.recordOf(cmp.Or(name, s.src.name), round)
	if err != nil {
		return err
	}
	r.rows++
	if err := s.readFacts(cells, v, r); err != nil {
		return err
	}
	batch := s.cell(cells, batchColumn)
	for _, c := range s.values {
		if c.at < 0 {
			continue
		}
		value, ok := c.read(cells[c.at], line, r.invalid)
		if !ok {
			continue
		}
		r.add(c.quantity, batch, value)
		// A table from elsewhere says only whether a pod ever became ready.
		if c.quantity.Name == quantity.Ready && !s.has(string(quantity.Unready().Name)) {
			r.add(quantity.Unready(), batch, stats.Exactly(oneIf(!value.Bounded())))
		}
	}
	return nil
}

func (r *record) add(q quantity.Quantity, batch string, value stats.Range) {
	if !q.HasBatch() {
		batch = ""
	}
	if r.values[q.Name] == nil {
		r.values[q.Name] = byBatch{}
	}
	r.values[q.Name][batch] = append(r.values[q.Name][batch], value)
}

// readHeader takes up each header of files that were joined, as their columns
// need not be in one order or one unit.
func (s *sheet) readHeader(cells []string, line int) (isHeader bool, err error) {
	at := slices.IndexFunc(cells, func(cell string) bool { return strings.EqualFold(cell, trialColumn) })
	if at < 0 {
		return false, nil
	}
	h, err := parseHeader(cells)
	switch {
	case err != nil:
		return true, err
	case h == nil && at != s.columns[trialColumn]:
		return false, nil // Some other cell happens to say "trial".
	case h == nil:
		return true, lacksColumns(cells, quantity.Ready)
	case s.header != nil && h.has(variantColumn) != s.has(variantColumn):
		return true, errors.New(
			"only one of the joined files has a variant column; give it to both, or pass them as two arguments")
	}
	s.header, s.last = h, slices.Max(slices.Collect(maps.Values(h.columns)))
	for _, c := range s.values {
		name := c.quantity.Name
		if c.at, c.scale = h.columns[string(name)], h.scales[name]; !h.has(string(name)) {
			c.at, c.absent = -1, cmp.Or(c.absent, fmt.Errorf("line %d: %w", line, lacksColumns(cells, name)))
		}
	}
	return true, nil
}

func (s *sheet) variantOf(name string) (*variant, error) {
	name = norm.NFC.String(name)
	if s.byName[name] == nil {
		if len(s.byName) == maxCSVVariants {
			return nil, fmt.Errorf("there are more than %d variants; "+
				"check that the variant column names versions or settings, not pods", maxCSVVariants)
		}
		s.byName[name] = &variant{VariantTerms: VariantTerms{Name: name}}
		s.src.variants = append(s.src.variants, s.byName[name])
	}
	return s.byName[name], nil
}

func (s *sheet) recordOf(name, round string) (*variant, *record, error) {
	v, err := s.variantOf(name)
	if err != nil {
		return nil, nil, err
	}
	// Spreadsheets write the same trial as 1, 01 or 1.0.
	if n, err := strconv.Atoi(strings.TrimSuffix(round, ".0")); err == nil {
		round = strconv.Itoa(n)
	}
	key := [2]string{v.Name, round}
	if s.trials[key] == nil {
		if len(s.trials) == maxCSVTrials {
			return nil, nil, fmt.Errorf("there are more than %d trials; give the pods of one launch the same trial",
				maxCSVTrials)
		}
		s.trials[key] = &record{round: round, values: map[quantity.Name]byBatch{}}
		v.records = append(v.records, s.trials[key])
	}
	return v, s.trials[key], nil
}

// finish applies the run's terms. A variant that they name and that has no rows is
// added without trials, so that the gate cannot pass without it.
func (s *sheet) finish() (*Source, error) {
	if len(s.trials) == 0 {
		return nil, errors.New("it has a header and no rows; add a row for each pod")
	}
	planned := s.src.variants[0].planned
	for _, terms := range slices.Backward(s.terms.Variants) {
		v, err := s.variantOf(trimCell(terms.Name))
		if err != nil {
			return nil, err
		}
		v.Expect, v.Workload, v.planned = terms.Expect, terms.Workload, cmp.Or(v.planned, planned)
		if err := s.src.UseBaseline(v.Name); err != nil {
			return nil, err
		}
	}
	for _, r := range s.trials {
		if r.invalid = r.invalid || r.crashed; r.invalid {
			r.reproduced = nil
		}
	}
	s.src.gates, s.src.expect = s.terms.Gates, s.terms.Expect
	return s.src, nil
}

func isSummary(label string) bool {
	return isAny(label, "total", "grand total", "sum", "average", "mean")
}

func isAny(label string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(label, word) })
}

// trimCell also drops the invisible characters that come with pasted text.
func trimCell(cell string) string { return strings.Trim(strings.TrimSpace(cell), "\ufeff\u200b") }
