package reports

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Prometheus chooses its parser by the content type, and a plain web server calls any file text.
func TestPrometheusStoresEverySample(t *testing.T) {
	program := os.Getenv("PODSTALL_TEST_PROMETHEUS")
	if program == "" {
		t.Skip("`make test-prometheus` runs it")
	}
	pages := append([]string{written(t, costly(t), OpenMetrics, Options{})}, hostileOutputs(t, OpenMetrics)...)
	config, want := "global: {scrape_interval: 2s}\nscrape_configs:\n", map[string]string{}
	for _, contentType := range []string{"application/openmetrics-text; version=1.0.0", "text/plain"} {
		for i, page := range pages {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", contentType)
				fmt.Fprint(w, page)
			}))
			t.Cleanup(server.Close)
			job := fmt.Sprint(contentType[:4], i)
			config += fmt.Sprintf("- {job_name: %s, static_configs: [{targets: [%q]}]}\n", job, server.Listener.Addr())
			// Of two samples with the same labels, Prometheus would drop one.
			want[fmt.Sprintf(`count({job=%q, __name__=~"podstall_.*"})`, job)] = strconv.Itoa(strings.Count(page, "\npodstall_"))
		}
	}
	want[`podstall_kubelet_cpu_seconds{job="appl0", variant="acme-new", stat="max"}`] = "2.5"

	address := startPrometheus(t, program, config)
	deadline := time.Now().Add(time.Minute)
	for query, value := range want {
		for got := ""; got != value; got = askPrometheus(address, query) {
			if time.Sleep(200 * time.Millisecond); time.Now().After(deadline) {
				t.Fatalf("%s is %q, want %s", query, got, value)
			}
		}
	}
}

func startPrometheus(t *testing.T, program, config string) (address string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address = free.Addr().String()
	check(t, free.Close())
	cmd := exec.CommandContext(t.Context(), program, "--config.file=config.yaml", "--storage.tsdb.path=data",
		"--web.listen-address="+address, "--log.level=warn")
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	check(t, os.WriteFile(filepath.Join(cmd.Dir, "config.yaml"), []byte(config), 0o600))
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test has killed it.
	return address
}

// askPrometheus returns a query's one value, or why there is none.
func askPrometheus(address, query string) string {
	response, err := http.Get("http://" + address + "/api/v1/query?query=" + url.QueryEscape(query))
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	var answer struct {
		Data struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || len(answer.Data.Result) != 1 {
		return fmt.Sprint(answer, err)
	}
	return answer.Data.Result[0].Value[1].String()
}
