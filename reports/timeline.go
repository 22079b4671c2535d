package reports

import (
	"fmt"
	"slices"

	"github.com/podstall/podstall/harness/measure"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/internal/lists"
	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/reports/render"
	"github.com/podstall/podstall/reports/render/chart"
)

// timelineTrials of each variant are as many lines as stay readable.
const timelineTrials = 8

// A course is one line on a chart over time.
type course struct {
	title, caption string
	unit           quantity.Unit
	readings       []results.Reading
}

// timelines share one axis, the time since the launch: first the pods that had
// started, then each measure that could explain them.
func (v *view) timelines() blocks {
	type timeline struct {
		chart.Chart
		suffix string
		span   extent
	}
	var titles []string
	var duration extent
	byTitle := map[string]*timeline{}
	legend := make([]chart.Entry, len(v.variants))
	for i, vr := range v.variants {
		legend[i] = chart.Entry{Series: chart.Series(i), Text: vr.Name}
		for _, t := range vr.valid[:min(len(vr.valid), timelineTrials)] {
			for _, c := range t.courses() {
				suffix, size := axisUnit(c.unit)
				if byTitle[c.title] == nil {
					empty := chart.Chart{Title: c.title, Caption: c.caption, Height: 110}
					titles, byTitle[c.title] = append(titles, c.title), &timeline{Chart: empty, suffix: suffix}
				}
				to := byTitle[c.title]
				line := chart.Line{Series: chart.Series(i), Thin: len(vr.valid) > 1, Steps: c.title == podsStarted}
				for _, r := range c.readings {
					line.Points = append(line.Points, chart.Point{X: r.At, Y: r.Value / size})
					to.span.include(r.Value / size)
					duration.include(r.At)
				}
				// A line of one point would be invisible.
				if len(line.Points) == 1 {
					line.Points = append(line.Points,
						chart.Point{X: line.Points[0].X - t.Seconds/50, Y: line.Points[0].Y})
				}
				to.Lines = append(to.Lines, line)
			}
		}
	}
	var charts render.Columns
	for _, title := range titles {
		if t := byTitle[title]; t.span.high > 0 || title == podsStarted {
			t.X, t.Y, t.Legend = chart.Linear(duration.high, " s"), chart.Linear(t.span.high, t.suffix), legend
			charts = append(charts, render.Figure{Chart: t.Chart})
		}
	}
	return blocks{charts}
}

const podsStarted = "Pods started"

func (t *trial) courses() []course {
	caption := fmt.Sprintf("By time since the launch: a line for each of a variant's first %d valid trials.",
		timelineTrials)
	all := []course{{podsStarted, caption, quantity.Count, t.starts()}}
	// The notes report evidence that cannot be read.
	series, _ := diagnose.Charts(t.stored)
	for _, s := range series {
		c := course{title: s.Name, unit: quantity.Count, readings: s.Points}
		if s.Unit == "s" {
			c.unit = quantity.Seconds
			c.caption = "Kubelets before 1.22 report only a request's total time, which includes this wait."
		}
		all = append(all, c)
	}
	return append(all, t.costs()...)
}

// costs follows the kubelets' CPU and memory, and the API servers' memory and watches.
func (t *trial) costs() (all []course) {
	e, err := t.source.Evidence()
	if err != nil {
		return nil
	}
	add := func(title string, unit quantity.Unit, readings []results.Reading) {
		// A reading from before the launch is drawn at the launch.
		readings = lists.Map(readings, func(r results.Reading) results.Reading {
			return results.Reading{At: max(r.At, 0), Value: r.Value}
		})
		if len(readings) > 0 {
			all = append(all, course{title: title, unit: unit, readings: readings})
		}
	}
	// The provider's meter is read more often than a component's own metrics.
	addMemory := func(title string, is func(results.Process) bool, own []results.Reading) {
		if i := slices.IndexFunc(e.Processes, is); i >= 0 {
			own = e.Processes[i].MemoryBytes
		}
		add(title, quantity.Bytes, own)
	}
	for _, k := range e.Kubelets {
		cpu := measure.KubeletCPU(t.stored.Outages, e.Processes, k)
		add("Kubelet's CPU time, since the launch", quantity.Seconds, cpu.Accumulated())
		addMemory("Kubelet's memory",
			func(p results.Process) bool { return p.Machine == k.Node && p.Component == results.ComponentKubelet },
			readingsOf(k.Samples, func(s results.KubeletSample) (float64, *float64) { return s.At, s.MemoryBytes }))
	}
	for i, samples := range e.Servers() {
		addMemory("API server's memory",
			func(p results.Process) bool { return p.Component == results.APIServerName(i+1) },
			readingsOf(samples, func(s results.APIServerSample) (float64, *float64) { return s.At, s.MemoryBytes }))
		add("Watches of secrets and ConfigMaps", quantity.Count,
			readingsOf(samples, func(s results.APIServerSample) (float64, *float64) { return s.At, s.Watches }))
	}
	return all
}

func readingsOf[S any](samples []S, read func(S) (at float64, value *float64)) (readings []results.Reading) {
	for _, s := range samples {
		if at, value := read(s); value != nil {
			readings = append(readings, results.Reading{At: at, Value: *value})
		}
	}
	return readings
}

func (t *trial) starts() []results.Reading {
	var moments []float64
	for _, p := range t.shownPods {
		if p.Started != nil {
			moments = append(moments, p.Created+*p.Started)
		}
	}
	slices.Sort(moments)
	readings := make([]results.Reading, 1, len(moments)+2)
	for n, at := range moments {
		readings = append(readings, results.Reading{At: at, Value: float64(n + 1)})
	}
	last := readings[len(readings)-1]
	return append(readings, results.Reading{At: max(t.Seconds, last.At), Value: last.Value})
}
