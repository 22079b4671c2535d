package compare

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/podstall/podstall/internal/textfile"
	"github.com/podstall/podstall/scenarios"
)

// The limits on a CSV file.
const (
	maxCSVBytes    = 256 << 20
	maxCSVVariants = 100
	maxCSVTrials   = 100_000
	// maxTitleLines may stand above the header.
	maxTitleLines = 50
)

// ReadCSV reads timings with a row for each pod. Columns are found by their
// headers: trial and the metric are needed, variant and valid are optional.
// The name appears in messages, and names the variant if no column does.
func ReadCSV(r io.Reader, name string, metric scenarios.Metric) (*Source, error) {
	src, err := readCSV(r, name, metric)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return src, nil
}

func readCSV(r io.Reader, name string, metric scenarios.Metric) (*Source, error) {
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
	h, body, err := findHeader(data, metric)
	if err != nil {
		return nil, err
	}
	sheet := sheet{header: h, name: name, times: timeColumn{unit: h.unit}, byName: map[string]*sheetVariant{}}
	rows := newRowReader(body, h.delimiter)
	for {
		cells, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return sheet.source()
		}
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %w; put the cell in quotes, and double any quote inside it", h.line+bad.StartLine, bad.Err)
		}
		line, _ := rows.FieldPos(0)
		if err := sheet.add(cells, h.line+line); err != nil {
			return nil, fmt.Errorf("line %d: %w", h.line+line, err)
		}
	}
}

func newRowReader(data []byte, delimiter rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(data))
	// Trimming would swallow the empty cells of a file with tabs.
	r.Comma, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = delimiter, -1, true, delimiter != '\t'
	return r
}

// A header says where the columns are. An optional one that is absent is at -1.
type header struct {
	line                        int
	delimiter                   rune
	cells                       []string
	variant, trial, time, valid int
	// unit is the seconds in one of the metric's numbers.
	unit float64
}

// A column's title may carry a unit, as in "Ready (ms)" or ready_seconds.
var titleWithUnit = regexp.MustCompile(`^(started|ready)[ _(\[]+(s|secs?|seconds|ms|milliseconds)[)\]]?$`)

func columnName(title string) (name string, unit float64) {
	name = strings.ToLower(trimCell(title))
	parts := titleWithUnit.FindStringSubmatch(name)
	switch {
	case parts == nil:
		return name, 1
	case parts[2][0] == 'm':
		return parts[1], 0.001
	}
	return parts[1], 1
}

// findHeader returns the first line that names the needed columns, and the rest.
func findHeader(data []byte, metric scenarios.Metric) (header, []byte, error) {
	var nearest []string
	for number := 1; number <= maxTitleLines && len(data) > 0; number++ {
		var line []byte
		line, data, _ = bytes.Cut(data, []byte("\n"))
		for _, delimiter := range ",;\t|" {
			cells, _ := newRowReader(line, delimiter).Read()
			names := make([]string, len(cells))
			for i, cell := range cells {
				names[i], _ = columnName(cell)
			}
			h := header{
				line: number, delimiter: delimiter, cells: cells, variant: slices.Index(names, "variant"),
				trial: slices.Index(names, "trial"), time: slices.Index(names, string(metric)), valid: slices.Index(names, "valid"),
			}
			if h.trial < 0 || h.time < 0 {
				if nearest == nil && max(h.trial, h.time, h.variant) >= 0 {
					nearest = cells
				}
				continue
			}
			for _, i := range []int{h.variant, h.trial, h.time, h.valid} {
				if i >= 0 && slices.Contains(names[i+1:], names[i]) {
					return header{}, nil, fmt.Errorf("line %d: two columns are named %q; remove or rename one", number, names[i])
				}
			}
			_, h.unit = columnName(cells[h.time])
			return h, data, nil
		}
	}
	if nearest != nil {
		return header{}, nil, fmt.Errorf("it needs the columns trial and %s, and has %.200q; rename them, or choose another --metric", metric, strings.Join(nearest, ", "))
	}
	return header{}, nil, fmt.Errorf("found no header; give a run folder, or a CSV file that begins like variant,trial,%s", metric)
}

// A sheet gathers rows into variants and trials, in the order first seen.
type sheet struct {
	header
	name     string
	times    timeColumn
	variants []*sheetVariant
	byName   map[string]*sheetVariant
	trials   int
}

type sheetVariant struct {
	name    string
	trials  []*sheetTrial
	byRound map[string]*sheetTrial
}

type sheetTrial struct {
	round   string
	pods    []Range
	invalid bool
}

func (s *sheet) add(cells []string, line int) error {
	used := 0
	for i := range cells {
		if cells[i] = trimCell(cells[i]); cells[i] != "" {
			used = i + 1
		}
	}
	switch {
	case used == 0:
		return nil
	case used > len(s.cells):
		return fmt.Errorf("it has %d cells and the header %d; put quotes round any cell that holds %q", used, len(s.cells), s.delimiter)
	case len(cells) <= max(s.variant, s.trial, s.time, s.valid):
		return fmt.Errorf("it has %s and the header %d; complete the row or remove it", count(len(cells), "cell"), len(s.cells))
	case strings.EqualFold(cells[s.trial], "trial"):
		return nil // Files that were joined repeat their header.
	case cells[s.trial] == "" || s.variant >= 0 && cells[s.variant] == "":
		return errors.New("its trial or variant is empty; fill that in on every row, and remove totals and notes")
	case isSummary(cells[s.trial]) || s.variant >= 0 && isSummary(cells[s.variant]):
		return errors.New("it looks like a total, which would count as a trial; remove it")
	}

	name := s.name
	if s.variant >= 0 {
		name = norm.NFC.String(cells[s.variant])
	}
	t, err := s.trialOf(name, cells[s.trial])
	if err != nil {
		return err
	}
	if s.valid >= 0 {
		switch strings.ToLower(cells[s.valid]) {
		case "true", "t", "yes", "y", "1":
		case "false", "f", "no", "n", "0":
			t.invalid = true
			return nil
		default:
			return fmt.Errorf("valid is %.40q; write true or false", cells[s.valid])
		}
	}
	time, err := s.times.parse(cells[s.time], line)
	t.pods = append(t.pods, time)
	return err
}

func (s *sheet) trialOf(name, round string) (*sheetTrial, error) {
	v := s.byName[name]
	if v == nil {
		if len(s.variants) == maxCSVVariants {
			return nil, fmt.Errorf("there are more than %d variants; check that the variant column names versions or settings, not pods", maxCSVVariants)
		}
		v = &sheetVariant{name: name, byRound: map[string]*sheetTrial{}}
		s.byName[name], s.variants = v, append(s.variants, v)
	}
	// Spreadsheets write the same trial as 1, 01 or 1.0.
	if n, err := strconv.Atoi(strings.TrimSuffix(round, ".0")); err == nil {
		round = strconv.Itoa(n)
	}
	t := v.byRound[round]
	if t == nil {
		if s.trials++; s.trials > maxCSVTrials {
			return nil, fmt.Errorf("there are more than %d trials; give the pods of one launch the same trial", maxCSVTrials)
		}
		t = &sheetTrial{round: round}
		v.byRound[round], v.trials = t, append(v.trials, t)
	}
	return t, nil
}

func (s *sheet) source() (*Source, error) {
	if len(s.variants) == 0 {
		return nil, errors.New("it has a header and no rows; add a row for each pod")
	}
	if err := s.times.check(s.delimiter); err != nil {
		return nil, err
	}
	src := &Source{name: s.name}
	var sizes []int
	for _, v := range s.variants {
		one := sample{name: v.name}
		for _, t := range v.trials {
			if t.invalid {
				one.invalid++
				continue
			}
			one.trials, sizes = append(one.trials, trial{t.round, NewDistribution(t.pods)}), append(sizes, len(t.pods))
		}
		src.samples = append(src.samples, one)
	}
	if len(sizes) > 0 && slices.Min(sizes) != slices.Max(sizes) {
		src.warnings = append(src.warnings, fmt.Sprintf(
			"The trials of %s have %d to %d pods. If pods that never started were left out, add them as >TIMEOUT.", s.name, slices.Min(sizes), slices.Max(sizes)))
	}
	if s.times.blanks > 0 {
		src.warnings = append(src.warnings, fmt.Sprintf(
			"%s gives no time for %s, counted as never finished; write >600 for one that was watched for 600 s.", s.name, count(s.times.blanks, "pod")))
	}
	return src, nil
}

func isSummary(label string) bool {
	return slices.ContainsFunc([]string{"total", "grand total", "sum", "average", "mean"}, func(word string) bool { return strings.EqualFold(label, word) })
}

// trimCell also drops the invisible characters that come with pasted text.
func trimCell(cell string) string { return strings.Trim(strings.TrimSpace(cell), "\ufeff\u200b") }
