//go:build cluster

package workload

import (
	"context"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/internal/clustertest"
	"github.com/podstall/podstall/harness/internal/retry"
)

func TestMain(m *testing.M) { clustertest.Main(m) }

// BenchmarkSecrets sets up 15,000 secrets, and has a bare typed client with 32
// workers create as many. Each gets a fresh cluster.
func BenchmarkSecrets(b *testing.B) {
	const pods, each, size = 50, 300, 256
	batch := fmt.Sprintf("{name: p, pods: %d, secrets: {count: %d, size: %d}}", pods, each, size)
	for b.Loop() {
		bare := costOf(b, func(client kubernetes.Interface, _ cluster.Access) error {
			var group errgroup.Group
			for worker := range 32 {
				group.Go(func() (err error) {
					for i := worker; i < pods*each && err == nil; i += 32 {
						secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("secret-", i)}, Data: map[string][]byte{"data": make([]byte, size)}}
						_, err = client.CoreV1().Secrets(metav1.NamespaceDefault).Create(b.Context(), secret, metav1.CreateOptions{})
					}
					return err
				})
			}
			return group.Wait()
		})
		ours := costOf(b, func(client kubernetes.Interface, access cluster.Access) error {
			_, err := prepareText(b.Context(), client, access, batch)
			return err
		})
		b.ReportMetric(ours.wall.Seconds(), "s")
		b.ReportMetric(ours.wall.Seconds()/bare.wall.Seconds(), "time/bare")
		b.ReportMetric(ours.cpu.Seconds(), "cpu-s")
		b.ReportMetric(ours.cpu.Seconds()/bare.cpu.Seconds(), "cpu/bare")
		b.ReportMetric(float64(ours.peak)/(1<<20), "MiB")
		b.ReportMetric(float64(ours.peak)/float64(bare.peak), "memory/bare")
	}
	b.ReportMetric(0, "ns/op")
}

type cost struct {
	wall, cpu time.Duration
	// peak is the most memory that the Go runtime held.
	peak uint64
}

func costOf(b *testing.B, work func(kubernetes.Interface, cluster.Access) error) (c cost) {
	fresh, err := clustertest.Prepare(b, nil).Start(b.Context(), cluster.Request{Logs: new(clustertest.Logs)})
	if err != nil {
		b.Fatal(err)
	}
	defer func() {
		if err := fresh.Close(context.Background()); err != nil {
			b.Error(err)
		}
	}()
	client, err := NewClient(fresh.Access().Config)
	if err != nil {
		b.Fatal(err)
	}

	debug.FreeOSMemory()
	ctx, stop := context.WithCancel(b.Context())
	var sampling sync.WaitGroup
	sampling.Go(func() {
		held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		for retry.Sleep(ctx, 50*time.Millisecond) == nil {
			metrics.Read(held)
			c.peak = max(c.peak, held[0].Value.Uint64()-held[1].Value.Uint64())
		}
	})
	begun, spent := time.Now(), cpuTime(b)
	err = work(client, fresh.Access())
	c.wall, c.cpu = time.Since(begun), cpuTime(b)-spent
	stop()
	sampling.Wait()
	if err != nil {
		b.Fatal(err)
	}
	return c
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
