package reports

import (
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
)

// store writes a run of about this many pods, in 20 trials that have any, to a folder.
func store(b *testing.B, pods int) string {
	run, dir := fixture(b, 11, pods/20), b.TempDir()
	w, err := results.Create(dir, run.Manifest)
	check(b, err)
	// The last trial is left out to make up for the one that is invalid.
	for _, trial := range run.Trials[:len(run.Trials)-1] {
		draft, err := w.Begin()
		check(b, err)
		check(b, draft.Commit(&trial))
	}
	check(b, w.Close())
	return dir
}

// cost is the least time of three tries, and the bytes that one allocates.
func cost(work func()) (time.Duration, uint64) {
	var before, after runtime.MemStats
	least := time.Hour
	for range 3 {
		runtime.GC()
		runtime.ReadMemStats(&before)
		began := time.Now()
		work()
		least = min(least, time.Since(began))
		runtime.ReadMemStats(&after)
	}
	return least, after.TotalAlloc - before.TotalAlloc
}

// BenchmarkHundredThousandPods times each command from the folder to its output.
// The targets are 2 s, and at most 12 times the time and memory of 10,000 pods.
func BenchmarkHundredThousandPods(b *testing.B) {
	small, large := store(b, 10_000), store(b, 100_000)
	measure := func(name string, command func(*results.Run) error) {
		b.Run(name, func(b *testing.B) {
			on := func(dir string) func() {
				return func() {
					run, err := results.Load(dir)
					check(b, err)
					check(b, command(run))
				}
			}
			for b.Loop() {
				smallTime, smallBytes := cost(on(small))
				largeTime, largeBytes := cost(on(large))
				b.ReportMetric(float64(largeTime.Nanoseconds()), "ns/op")
				b.ReportMetric(largeTime.Seconds()/smallTime.Seconds(), "time-ratio")
				b.ReportMetric(float64(largeBytes)/float64(smallBytes), "memory-ratio")
			}
		})
	}
	for _, format := range Formats() {
		measure("report-"+string(format), func(run *results.Run) error { return Write(io.Discard, run, format, Options{}) })
	}
	measure("compare", func(run *results.Run) error {
		result, err := compare.Run(run, run.Scenario.AllGates()[0])
		if err != nil {
			return err
		}
		return WriteComparison(io.Discard, result, "text", Options{})
	})
}
