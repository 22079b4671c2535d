package compare

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/podstall/podstall/internal/quantity"
)

// maxTitleLines may stand above the header.
const maxTitleLines = 50

// The columns that are read beside those of the quantities.
const (
	variantColumn     = "variant"
	trialColumn       = "trial"
	batchColumn       = "batch"
	validColumn       = "valid"
	saturatedColumn   = "saturated"
	profiledColumn    = "profiled"
	plannedColumn     = "plannedTrials"
	errorRateColumn   = "gateErrorRate"
	rowsColumn        = "trialRows"
	crashedColumn     = "crashed"
	unperformedColumn = "unperformed"
	reproducedColumn  = "reproduced"
	// TermsColumn holds a run's Terms as JSON, on the first row of each trial.
	TermsColumn = "podstallRun"
	// PromisesColumn holds a trial's Promises as JSON, on its first row.
	PromisesColumn = "podstallInvariants"
)

func factColumns() []string {
	return []string{
		variantColumn, trialColumn, batchColumn, validColumn, saturatedColumn, profiledColumn, plannedColumn,
		errorRateColumn, rowsColumn, crashedColumn, unperformedColumn, reproducedColumn, TermsColumn, PromisesColumn,
	}
}

// A header says where the columns are.
type header struct {
	titles  []string
	columns map[string]int
	// scales holds the unit of each quantity's column, in the quantity's own.
	scales map[quantity.Name]float64
}

// A column's title may carry a unit, as in "Ready (ms)" or ready_seconds.
var titleWithUnit = regexp.MustCompile(`^(\pL+)[ _(\[]+(\pL+)[)\]]?$`)

// scaleOf reports whether a title is that of q's column, and its unit.
func scaleOf(title string, q quantity.Quantity) (scale float64, ok bool) {
	parts := titleWithUnit.FindStringSubmatch(norm.NFKC.String(title))
	if parts == nil || !strings.EqualFold(parts[1], string(q.Name)) {
		return 1, strings.EqualFold(title, string(q.Name))
	}
	unit := parts[2]
	switch strings.ToLower(unit) {
	case string(q.Unit):
		return 1, true
	case "sec", "secs":
		unit = "s"
	case "milliseconds":
		unit = "ms"
	}
	scale, err := q.Unit.Parse("1" + unit)
	return scale, err == nil
}

// parseHeader returns nil if the cells lack the trial's column, or have no quantity's.
func parseHeader(cells []string) (*header, error) {
	h := &header{titles: slices.Clone(cells), columns: map[string]int{}, scales: map[quantity.Name]float64{}}
	var twice error
	for i, cell := range cells {
		name := h.identify(trimCell(cell))
		if name == "" {
			continue
		}
		if h.has(name) {
			twice = fmt.Errorf("two columns are named %q; remove or rename one", name)
		}
		h.columns[name] = i
	}
	if !h.has(trialColumn) || len(h.scales) == 0 {
		return nil, nil
	}
	return h, twice
}

// identify returns the name of the column that a title stands for, if any, and notes its unit.
func (h *header) identify(title string) string {
	for _, q := range quantity.Exported() {
		if scale, ok := scaleOf(title, q); ok {
			h.scales[q.Name] = scale
			return string(q.Name)
		}
	}
	for _, name := range factColumns() {
		if strings.EqualFold(name, title) {
			return name
		}
	}
	return ""
}

func (h *header) has(column string) bool {
	_, ok := h.columns[column]
	return ok
}

// cell returns a row's cell, or nothing if there is no such column.
func (h *header) cell(row []string, column string) string {
	if i, ok := h.columns[column]; ok && i < len(row) {
		return row[i]
	}
	return ""
}

// findHeader returns the delimiter and the number of the first line that names
// the needed columns, and the data from that line on.
func findHeader(data []byte) (delimiter rune, number int, rest []byte, err error) {
	var nearest []string
	for number := 1; number <= maxTitleLines && len(data) > 0; number++ {
		line, next, _ := bytes.Cut(data, []byte("\n"))
		for _, delimiter := range ",;\t|" {
			cells, _ := newRowReader(line, delimiter).Read()
			if h, _ := parseHeader(cells); h != nil {
				return delimiter, number, data, nil
			}
			known := header{scales: map[quantity.Name]float64{}}
			isKnown := func(cell string) bool { return known.identify(trimCell(cell)) != "" }
			if nearest == nil && slices.ContainsFunc(cells, isKnown) {
				nearest = cells
			}
		}
		data = next
	}
	if nearest != nil {
		return 0, 0, nil, lacksColumns(nearest, quantity.Ready)
	}
	return 0, 0, nil, errors.New(
		"found no header; give a run folder, or a CSV file that begins like variant,trial,ready")
}

func lacksColumns(cells []string, metric quantity.Name) error {
	return fmt.Errorf("it needs the columns trial and %s, and has %.200q; rename them, or choose another --metric",
		metric, strings.Join(cells, ", "))
}
