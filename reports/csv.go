package reports

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"math"
	"runtime"
	"slices"
	"strconv"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/internal/stats"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose/phase"
	"github.com/podstall/podstall/reports/render/escape"
)

// csvColumns begins with those of the first release, in their order.
func csvColumns() []string {
	return lists.Unique(slices.Concat(
		[]string{"variant", "trial", "pod", "started", "ready", "valid", "outcome", "batch"},
		[]string{"namespace", "node", "uid", "created", "scheduled"},
		// With these, compare knows what the table lacks, and judges it as it would the run.
		[]string{"plannedTrials", "gateErrorRate", "trialRows", "saturated", "profiled"},
		quantity.Names(), lists.Map(phase.All(), phaseColumn),
		[]string{string(quantity.Unready().Name), "crashed", "unperformed", "reproduced", compare.TermsColumn,
			compare.PromisesColumn}))
}

func phaseColumn(p phase.Phase) string { return "phase:" + string(p) }

// writeCSV writes a table that compare reads back.
func (v *view) writeCSV(w io.Writer) error {
	v.splitWaits()
	columns, plan, terms := csvColumns(), compare.PlanOf(v.run), compare.TermsOf(v.run)
	for i := range terms.Variants {
		terms.Variants[i].Name = escape.Cell(terms.Variants[i].Name)
	}
	termsCell, err := json.Marshal(terms)
	if err != nil {
		return err
	}
	if err := csv.NewWriter(w).WriteAll([][]string{columns}); err != nil {
		return err
	}
	for some := range slices.Chunk(v.trials, runtime.GOMAXPROCS(0)) {
		rowsOf := func(t *trial) []byte { return t.sheet(plan, string(termsCell)).text(columns) }
		for _, text := range lists.MapInParallel(some, rowsOf) {
			if _, err := w.Write(text); err != nil {
				return err
			}
		}
	}
	return nil
}

// A sheet is one trial's rows, by column.
type sheet struct {
	rows  int
	cells map[string][]string
	// usual fills the cells that a column lacks.
	usual map[string]string
}

// sheet has a row for each pod, and one at least: a trial that broke before its
// launch must still be counted.
func (t *trial) sheet(plan compare.Plan, terms string) *sheet {
	ofPods := func(cell func(*results.Pod) string) []string {
		cells := make([]string, len(t.Pods))
		for i := range t.Pods {
			cells[i] = escape.Cell(cell(&t.Pods[i]))
		}
		return cells
	}
	promises, _ := json.Marshal(t.checked().Promises()) // It holds only names and counts.
	s := &sheet{rows: max(1, len(t.Pods)), cells: map[string][]string{
		"pod":       ofPods(func(p *results.Pod) string { return p.Name }),
		"outcome":   ofPods(func(p *results.Pod) string { return string(p.Outcome) }),
		"batch":     ofPods(func(p *results.Pod) string { return p.Batch }),
		"namespace": ofPods(func(p *results.Pod) string { return p.Namespace }),
		"node":      ofPods(func(p *results.Pod) string { return p.Node }),
		"uid":       ofPods(func(p *results.Pod) string { return p.UID }),
		"created":   ofPods(func(p *results.Pod) string { return decimal(p.Created) }),
		"scheduled": ofPods(func(p *results.Pod) string { return csvValue(elapsed(0, p.Scheduled, p.ObservedFor)) }),

		compare.TermsColumn: {terms}, compare.PromisesColumn: {string(promises)},
	}, usual: map[string]string{
		"variant": escape.Cell(t.Variant), "trial": strconv.Itoa(t.Round),
		"valid":     strconv.FormatBool(t.Valid && len(t.Pods) > 0),
		"saturated": strconv.FormatBool(t.Saturated), "profiled": strconv.FormatBool(t.Profiled),
		"plannedTrials": strconv.Itoa(plan.Rounds), "gateErrorRate": strconv.FormatFloat(plan.ErrorRate, 'g', -1, 64),
		"crashed": strconv.FormatBool(t.Crash != nil), "unperformed": strconv.FormatBool(len(t.Unperformed()) > 0),
	}}
	if t.Valid && t.Reproduced != nil {
		s.usual["reproduced"] = strconv.FormatBool(*t.Reproduced)
	}
	for phase, times := range t.phaseTimes() {
		s.cells[phaseColumn(phase)] = lists.Map(times, decimal)
	}
	for _, q := range quantity.Exported() {
		s.add(q, t.values(q.Name), t.source.Trial.Pods)
	}
	s.usual["trialRows"] = strconv.Itoa(s.rows)
	return s
}

// add puts a pod's own value on its row, and one of which it may have many on a
// new row. Those that belong to no pod stand on the first rows.
func (s *sheet) add(q quantity.Quantity, values []measure.Value, pods []results.Pod) {
	if q.HasBatch() {
		// compare takes an empty cell for a time that never came.
		s.usual[string(q.Name)] = "unmeasured"
	}
	cells, row := make([]string, 0, len(values)), 0
	for i, value := range values {
		switch {
		case q.Per == quantity.PerPod:
			// The values are in the order of the pods.
			for &pods[row] != value.Pod {
				row++
			}
		case q.HasBatch():
			row = s.rows
			s.cells["batch"] = setAt(s.cells["batch"], row, escape.Cell(value.Batch))
		default:
			row = i
		}
		cells, s.rows = setAt(cells, row, csvValue(value.Range)), max(s.rows, row+1)
	}
	s.cells[string(q.Name)] = cells
}

// setAt sets a cell past the end of a column.
func setAt(cells []string, row int, cell string) []string {
	return append(append(cells, make([]string, row-len(cells))...), cell)
}

func (s *sheet) text(columns []string) []byte {
	var text bytes.Buffer
	cells := lists.Map(columns, func(name string) []string { return s.cells[name] })
	usual := lists.Map(columns, func(name string) string { return s.usual[name] })
	out, record := csv.NewWriter(&text), make([]string, len(columns))
	for row := range s.rows {
		for i := range record {
			if record[i] = usual[i]; row < len(cells[i]) && cells[i][row] != "" {
				record[i] = cells[i][row]
			}
		}
		_ = out.Write(record) // A buffer takes all.
	}
	out.Flush()
	return text.Bytes()
}

func (c comparison) writeCSV(w io.Writer) error {
	rows := [][]string{
		{"baseline", "candidate", "verdict", "ratio", "low", "high", "confidence", "reason", "metric", "stat", "batch"},
	}
	for _, result := range c.Each() {
		for _, c := range result.Comparisons {
			var baseline, ratio, low, high string
			if c.Baseline != nil {
				baseline, low, high = escape.Cell(c.Baseline.Name), decimal(c.Interval.Low), decimal(c.Interval.High)
				if c.Ratio.Exact() {
					ratio = decimal(c.Ratio.Low)
				}
			}
			rows = append(rows, []string{
				baseline, escape.Cell(c.Candidate.Name), string(c.Verdict), ratio, low, high,
				decimal(c.Confidence), escape.Cell(c.String()),
				string(result.Gate.Metric), string(result.Gate.Stat), escape.Cell(result.Gate.Batch),
			})
		}
	}
	if e := c.Expect; e != nil {
		rows = append(rows,
			[]string{"", "", string(e.Verdict), "", "", "", "", escape.Cell(e.String()), "expect", "", ""})
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// csvValue writes a value as compare reads it: 2, >600 or 1.5..3.
func csvValue(r stats.Range) string {
	switch {
	case !r.Bounded():
		return ">" + decimal(r.Low)
	case !r.Exact():
		return decimal(r.Low) + ".." + decimal(r.High)
	}
	return decimal(r.Low)
}

// decimal leaves an unbounded value empty.
func decimal(v float64) string {
	if math.IsInf(v, 0) {
		return ""
	}
	return strconv.FormatFloat(rounded(v), 'f', -1, 64)
}

// rounded keeps six places, which is all that a trial stores.
func rounded(v float64) float64 { return math.Round(v*1e6) / 1e6 }
