package measure

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness/results"
)

const server = `# HELP apiserver_longrunning_gauge Deprecated.
apiserver_longrunning_gauge{resource="secrets",verb="WATCH"} 7
apiserver_longrunning_requests{resource="secrets",verb="WATCH"} 7
apiserver_request_duration_seconds_bucket{resource="secrets",scope="namespace",verb="LIST",le="1"} 9
apiserver_request_duration_seconds_sum{resource="secrets",scope="namespace",subresource="",verb="LIST"} 1.5
apiserver_request_duration_seconds_count{resource="secrets",scope="namespace",subresource="",verb="LIST"} 9
apiserver_request_duration_seconds_sum{resource="secrets",scope="cluster",verb="LIST"} 30
apiserver_request_duration_seconds_count{resource="pods",subresource="status",verb="PATCH"} 4
etcd_request_duration_seconds_count{operation="get"} 1
process_start_time_seconds 1.7e+09
rest_client_request_duration_seconds_count{verb="GET"} 999
`

const kubelet = `kubelet_node_name{node="n"} 1
process_start_time_seconds 1.6e+09
rest_client_request_duration_seconds_sum{url="https://h/api/v1/namespaces/{namespace}/secrets?a={b}",verb="GET"} 60
rest_client_request_duration_seconds_count{url="https://h/api/v1/namespaces/{namespace}/secrets?a={b}",verb="GET"} 3 1700000000000
rest_client_request_duration_seconds_sum{url="https://h/api/v1/namespaces/{namespace}/events",verb="POST"} 500
rest_client_requests_total{code="429",method="GET"} 2
volume_manager_total_volumes{plugin_name="a",state="actual_state_of_world"} 5
volume_manager_total_volumes{plugin_name="a",state="desired_state_of_world"} 8
process_cpu_seconds_total NaN
rest_client_rate_limiter_duration_seconds_sum{verb="GE
`

func TestDumpsInARow(t *testing.T) {
	var d Dumps
	if _, err := d.Read(strings.NewReader(server + kubelet + strings.Replace(kubelet, `node="n"`, `node="m"`, 1))); err != nil {
		t.Fatal(err)
	}
	fetches := &results.Tally{Count: 3, Seconds: 60}
	sample := results.KubeletSample{Born: 1.6e9, Requests: fetches, Fetches: fetches, Rejected: 2, Mounted: new(5.0)}
	if diff := cmp.Diff([]KubeletDump{{"n", sample}, {"m", sample}}, d.Kubelets); diff != "" {
		t.Error(diff)
	}
	want := results.APIServerSample{Born: 1.7e9, Lists: results.Tally{Count: 9, Seconds: 1.5}, Statuses: results.Tally{Count: 4}, Watches: new(7.0)}
	if diff := cmp.Diff([]results.APIServerSample{want}, d.Servers); diff != "" {
		t.Error(diff)
	}
}

func TestARefusalCountsOnce(t *testing.T) {
	const (
		dropped  = "apiserver_dropped_requests_total{request_kind=\"mutating\"} 3\napiserver_dropped_requests_total{request_kind=\"readOnly\"} 4\n"
		rejected = "apiserver_flowcontrol_rejected_requests_total{reason=\"queue-full\"} 7\n"
	)
	for _, dump := range []string{dropped, rejected, dropped + rejected, dropped + rejected + dropped + rejected} {
		var d Dumps
		if _, err := d.Read(strings.NewReader(dump)); err != nil || d.Servers[len(d.Servers)-1].Rejected != 7 {
			t.Errorf("got %+v, %v; want 7 refusals from\n%s", d.Servers, err, dump)
		}
	}
}

func FuzzDumps(f *testing.F) {
	f.Add(server + kubelet)
	f.Fuzz(func(t *testing.T, text string) {
		var d Dumps
		_, _ = d.Read(strings.NewReader(text)) // A line may be too long.
		if _, err := json.Marshal(d); err != nil {
			t.Errorf("the samples cannot be stored: %v", err)
		}
	})
}
