package diagnose

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/phase"

	"github.com/podstall/podstall/harness/results"
)

// endlessLog is a kubelet's log at its worst: most lines bear on a finding, and
// no name comes twice.
type endlessLog struct {
	chunk, rest []byte
	rounds      int
	peak        uint64
}

func (l *endlessLog) Read(p []byte) (int, error) {
	if len(l.rest) == 0 {
		l.rounds++
		l.rest = []byte(strings.ReplaceAll(string(l.chunk), "@@@@@@", fmt.Sprintf("%06d", l.rounds)))
		if l.rounds%64 == 0 {
			var m runtime.MemStats
			runtime.ReadMemStats(&m)
			l.peak = max(l.peak, m.Sys)
		}
	}
	n := copy(p, l.rest)
	l.rest = l.rest[n:]
	return n, nil
}

// BenchmarkLog reads 1 GiB, for which the aim is 10 s on two cores, and 200 MiB.
func BenchmarkLog(b *testing.B) {
	var chunk strings.Builder
	for _, message := range []string{
		`"operationExecutor.VerifyControllerAttachedVolume started for volume \"v#\" (UniqueName: \"kubernetes.io/secret/@@@@@@-v#\")" pod="a/p@@@@@@"`,
		`Couldn't get secret a/s@@@@@@-#: failed to sync secret cache: timed out waiting for the condition`,
		`No retries permitted (durationBeforeRetry 1s). Error: MountVolume.SetUp failed for volume "v#" pod "p@@@@@@" : secret "s@@@@@@-#" not found`,
		`Trace[#]: "Reflector ListAndWatch" name:object-"a"/"s@@@@@@-#" (11-Mar-2025 14:00:00.000) (total time: 30000ms):`,
		waited("30s", "GET:"+secretURL),
	} {
		chunk.WriteString(strings.ReplaceAll(klog(100, time.Second, message), "E0311", "Mar 11 14:00:00 n kubelet[912]: E0311"))
	}
	b.SetBytes(1 << 30)
	for b.Loop() {
		log := &endlessLog{chunk: []byte(chunk.String())}
		wantCauses(b, diagnose(b, io.LimitReader(log, 1<<30)), throttling)
		b.ReportMetric(float64(log.peak)/(1<<20), "peak-MiB")
	}
}

// BenchmarkTrial judges and splits 100,000 pods that were all slow.
func BenchmarkTrial(b *testing.B) {
	trial := &results.Trial{Valid: true}
	for i := range 100_000 {
		took := 40 + float64(i%1000)/10
		trial.Pods = append(trial.Pods, results.Pod{
			Name: fmt.Sprint("p-", i), UID: fmt.Sprint(i), Node: fmt.Sprint("n-", i%1000),
			Scheduled: new(0.1), Started: &took, Ready: &took, Outcome: results.OutcomeReady,
		})
	}
	for b.Loop() {
		_, err := Trial(trial)
		check(b, err)
		_, err = phase.Of(trial)
		check(b, err)
	}
}
