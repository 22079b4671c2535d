package measure

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/podstall/podstall/harness/results"
)

// histogram writes calls as a kubelet does, in two series.
func histogram(calls []float64) string {
	var out strings.Builder
	for i, code := range []string{"OK", "Internal"} {
		labels := `driver_name="d",grpc_status_code="` + code + `",method_name="/csi.v1.Node/NodePublishVolume"`
		within := func(limit float64) (count int, sum float64) {
			for j := i; j < len(calls); j += 2 {
				if calls[j] <= limit {
					count, sum = count+1, sum+calls[j]
				}
			}
			return count, sum
		}
		for _, limit := range []float64{0.5, 1, 2.5, 5, 10, 15, 25} {
			count, _ := within(limit)
			fmt.Fprintf(&out, "csi_operations_seconds_bucket{%s,le=\"%g\"} %d\n", labels, limit, count)
		}
		count, sum := within(1e9)
		fmt.Fprintf(&out, "csi_operations_seconds_bucket{%s,le=\"+Inf\"} %d\n", labels, count)
		fmt.Fprintf(&out, "csi_operations_seconds_sum{%s} %g\ncsi_operations_seconds_count{%[1]s} %[3]d\n", labels, sum, count)
	}
	return out.String()
}

// Slow calls are found among any number of quick ones, and earlier ones do not count.
func TestSlowestCalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		earlier := rapid.SliceOf(rapid.Float64Range(0, 100)).Draw(t, "earlier")
		quick := rapid.SliceOfN(rapid.Float64Range(0, 0.01), 0, 50).Draw(t, "quick")
		delay, slow := rapid.Float64Range(1.1, 100).Draw(t, "delay"), rapid.IntRange(1, 5).Draw(t, "slow")
		all := append(earlier[:len(earlier):len(earlier)], quick...)
		for range slow {
			all = append(all, delay)
		}
		var d Dumps
		if _, err := d.Read(strings.NewReader(histogram(earlier) + histogram(all))); err != nil || len(d.Kubelets) != 2 {
			t.Fatalf("read %d dumps: %v", len(d.Kubelets), err)
		}
		calls := KubeletChange([]results.KubeletSample{d.Kubelets[0].KubeletSample, d.Kubelets[1].KubeletSample}).Neighbours.Calls
		count, seconds := Slowest(calls[0])
		if len(calls) != 1 || calls[0].Operation != "NodePublishVolume" || count != float64(slow) || seconds < delay-1e-6 || seconds > delay+0.501 {
			t.Errorf("got %g calls of %g s from %+v", count, seconds, calls)
		}
	})
}

func TestWebhookCalls(t *testing.T) {
	var d Dumps
	for _, line := range []string{
		`_sum{name="a",operation="CREATE",rejected="false",type="admit"} 24`,
		`_count{name="a",operation="CREATE",rejected="false",type="admit"} 2`,
		`_count{name="a",operation="UPDATE",rejected="false",type="admit"} 900`,
		`_count{name="a",operation="CREATE",rejected="true",type="admit"} 5`,
	} {
		d.Add([]byte(webhookCalls + line))
	}
	want := "[{webhook a admitted {2 24} []} {webhook a rejected {5 0} []}]"
	if got := fmt.Sprint(d.Servers[0].Neighbours.Calls); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
