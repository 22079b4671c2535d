package reports

import (
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/render/escape"
)

// gauges gathers samples by family, in the order in which each was first set.
type gauges []*dto.MetricFamily

// set adds a sample, whose labels are given as name, value, name, value.
func (g *gauges) set(name, help string, value float64, labels ...string) {
	name = "podstall_" + name
	i := slices.IndexFunc(*g, func(f *dto.MetricFamily) bool { return f.GetName() == name })
	if i < 0 {
		family := &dto.MetricFamily{Name: &name, Help: &help, Type: dto.MetricType_GAUGE.Enum()}
		for _, unit := range []string{"seconds", "bytes"} {
			if strings.HasSuffix(name, "_"+unit) {
				family.Unit = &unit
			}
		}
		i, *g = len(*g), append(*g, family)
	}
	sample := &dto.Metric{Gauge: &dto.Gauge{Value: &value}}
	for pair := range slices.Chunk(labels, 2) {
		sample.Label = append(sample.Label, &dto.LabelPair{Name: &pair[0], Value: new(escape.Terminal(pair[1]))})
	}
	(*g)[i].Metric = append((*g)[i].Metric, sample)
}

func (g gauges) write(w io.Writer) error {
	for _, family := range g {
		if _, err := expfmt.MetricFamilyToOpenMetrics(w, family, expfmt.WithUnit()); err != nil {
			return err
		}
	}
	_, err := expfmt.FinalizeOpenMetrics(w)
	return err
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// metricName turns kubeletCPU into kubelet_cpu_seconds.
func metricName(q quantity.Quantity) string {
	name := strings.ToLower(wordStart.ReplaceAllString(string(q.Name), "${1}_${2}"))
	if q.Unit == quantity.Count {
		return name
	}
	return name + "_" + string(q.Unit)
}

// writeOpenMetrics sums up each variant. Its samples have no timestamp, as a
// Pushgateway and the node exporter's text files both refuse samples that have one.
func (v *view) writeOpenMetrics(w io.Writer) error {
	var g gauges
	run := []string{"scenario", v.run.Scenario.Name}
	if v.options.Batch != "" {
		run = append(run, "batch", v.options.Batch)
	}
	g.set("run_start_timestamp_seconds", "When the run began.", float64(v.run.StartedAt.Unix()), run...)
	exitCode, _ := v.outcome().exit()
	g.set("run_exit_code", "0 done, 1 failed, 3 inconclusive, 4 broken.", float64(exitCode), run...)
	for _, vr := range v.variants {
		of := func(more ...string) []string { return slices.Concat(run, []string{"variant", vr.Name}, more) }
		read := vr.versions()
		g.set("variant_info", "The versions that the clusters reported.", 1,
			of("provider", v.run.Provider, "kubernetes", read.Kubernetes,
				"kubelet", read.Kubelet, "containerd", read.Containerd)...)
		g.set("trials", "Trials that were run.", float64(len(vr.trials)), of()...)
		g.set("valid_trials", "Trials that count.", float64(len(vr.valid)), of()...)
		g.set("lost_ready_pods", "Pods that had been ready, and were unready when their trial ended.",
			float64(len(lostPods(vr.valid...))), of()...)
		if vr.rate.Trials > 0 {
			g.set("reproduced_ratio", "The share that showed the symptom, of the trials that could tell.",
				float64(vr.rate.Hits)/float64(vr.rate.Trials), of()...)
		}
		for _, q := range quantity.All() {
			measured := vr.valuesOf(q.Name, "")
			g.set("measuring_trials", "Trials that measured a quantity. At 0 it has no samples.",
				float64(len(measured)), of("quantity", string(q.Name))...)
			if len(measured) == 0 {
				continue
			}
			for _, stat := range statisticsOf(q) {
				g.set(metricName(q), "In the median trial: "+q.Meaning+". +Inf was not seen by the end.",
					typical(measured, stat).High, of("stat", string(stat))...)
			}
		}
	}
	if v.gated() {
		g.setGates(v.comparison(), run)
	}
	return g.write(w)
}

func (c comparison) writeOpenMetrics(w io.Writer) error {
	var g gauges
	g.set("compare_exit_code", "0 pass, 1 fail, 3 inconclusive.", float64(ExitCode(c.Verdict)))
	g.setGates(c.Result, nil)
	return g.write(w)
}

func (g *gauges) setGates(all *compare.Result, run []string) {
	for i, result := range all.Each() {
		for _, c := range result.Comparisons {
			// Two gates may differ in their limits alone, so each has its number too.
			labels := slices.Concat(run,
				[]string{"gate", strconv.Itoa(i + 1), "of", result.Title(), "variant", c.Candidate.Name})
			g.set("gate_exit_code", "0 pass, 1 fail, 3 inconclusive.", float64(ExitCode(c.Verdict)), labels...)
			if c.Baseline == nil {
				continue
			}
			if c.Ratio.Exact() {
				g.set("gate_ratio", "The variant over the baseline.", c.Ratio.Low, labels...)
			}
			g.set("gate_ratio_low", "The lower end of the ratio's interval.", c.Interval.Low, labels...)
			g.set("gate_ratio_high", "The upper end of the ratio's interval.", c.Interval.High, labels...)
		}
	}
}
