//go:build cluster

package workload

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/montanaflynn/stats"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// BenchmarkTimingError marks pods ready at known moments, and reports how much
// later podstall recorded it. That includes the write itself, so the ratio is to
// the time that the write took to be acknowledged.
func BenchmarkTimingError(b *testing.B) {
	access := clustertest.Start(b, nil).Access()
	client, err := NewClient(access.Config)
	if err != nil {
		b.Fatal(err)
	}
	for _, load := range []string{"idle", "loaded"} {
		b.Run(load, func(b *testing.B) {
			for b.Loop() {
				recorded, acknowledged := timeWrites(b, client, access, load == "loaded")
				b.ReportMetric(percentile(b, recorded, 50), "p50-ms")
				b.ReportMetric(percentile(b, recorded, 99), "p99-ms")
				b.ReportMetric(percentile(b, recorded, 99)/percentile(b, acknowledged, 99), "p99/write")
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// timeWrites returns the milliseconds from each write to its record, and to its reply.
func timeWrites(b *testing.B, client kubernetes.Interface, access cluster.Access, loaded bool) (recorded, acknowledged []float64) {
	const writes = 300
	ctx, stop := context.WithCancel(b.Context())
	var load sync.WaitGroup
	defer load.Wait()
	defer stop()
	must := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	// No scheduler has this name, so nothing but the benchmark touches the pods.
	w, err := prepareText(ctx, client, access, fmt.Sprintf("{name: p, pods: %d, podTemplate: {spec: {schedulerName: none}}}", writes))
	must(err)
	timelines := observe.NewPods([]observe.Batch{{Name: "p", Pods: writes, Selector: labels.Everything()}})
	watch, err := observe.WatchPods(ctx, client, w.Scope(), timelines, w.Outages, func(err error) { b.Error(err) })
	must(err)
	defer watch.Stop()
	start := time.Now()
	must(w.Launch(ctx, start, timelines, new(Schedule)))
	api := client.CoreV1().Pods(w.Scope()[0])
	pods, err := api.List(ctx, metav1.ListOptions{})
	must(err)
	if loaded {
		load.Go(func() {
			if _, err := prepareText(ctx, client, access, "{name: load, pods: 1000, secrets: {count: 1000}}"); ctx.Err() == nil {
				b.Errorf("the load ended early: %v", err)
			}
		})
	}
	time.Sleep(2 * time.Second)

	written := map[string]time.Time{}
	for _, pod := range pods.Items {
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
		written[pod.Name] = time.Now()
		_, err := api.UpdateStatus(ctx, &pod, metav1.UpdateOptions{})
		acknowledged = append(acknowledged, 1000*time.Since(written[pod.Name]).Seconds())
		must(err)
		time.Sleep(10 * time.Millisecond)
	}
	must(timelines.AwaitBatch(ctx, "p"))
	for _, pod := range timelines.Results(start, time.Now(), results.OutcomeStopped) {
		recorded = append(recorded, 1000*(pod.Created+*pod.Ready-written[pod.Name].Sub(start).Seconds()))
	}
	return recorded, acknowledged
}

func prepareText(ctx context.Context, client kubernetes.Interface, access cluster.Access, batch string) (*Workload, error) {
	plan, err := scenarios.Parse("bench", []byte("{apiVersion: podstall/v1, name: bench, batches: ["+batch+"]}"))
	if err != nil {
		return nil, err
	}
	return Prepare(ctx, client, access, &plan.Cases[0].Scenario)
}

func percentile(b *testing.B, samples []float64, p float64) float64 {
	value, err := stats.PercentileNearestRank(samples, p)
	if err != nil {
		b.Fatal(err)
	}
	return value
}
