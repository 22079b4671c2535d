package measure

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// Dumps holds the samples of any number of dumps, in the order read.
//
// It reads line by line, while Prometheus' own parser needs a whole, well-formed dump.
// People paste fragments among other text, and during a trial it would cost too much to
// build ten thousand series and then drop them.
type Dumps struct {
	Kubelets []KubeletDump
	Servers  []results.APIServerSample

	// A series that appears a second time begins the next dump.
	kubeletSeen, serverSeen map[string]bool
	// inServer is set within an API server's dump, which has client and process
	// metrics under the same names as a kubelet's.
	inServer bool
	// rejected sums the last server's refusals, by the metric that counts them.
	rejected map[string]float64
}

// A KubeletDump is one kubelet's dump.
type KubeletDump struct {
	Node string
	results.KubeletSample
}

// maxSeries bounds the memory that a dump with endless labels can take.
const maxSeries = 20_000

// Read adds all of r, and returns its size.
func (d *Dumps) Read(r io.Reader) (size int, err error) {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), 1<<20)
	for lines.Scan() {
		size += len(lines.Bytes()) + 1
		d.Add(lines.Bytes())
	}
	return size, lines.Err()
}

// Add takes one line, and reports whether it is a metric of Kubernetes.
func (d *Dumps) Add(line []byte) bool {
	end := bytes.IndexAny(line, "{ \t")
	if end < 0 {
		return false
	}
	name := line[:end]
	switch string(name) {
	case "apiserver_request_duration_seconds_sum", "apiserver_request_duration_seconds_count",
		"apiserver_flowcontrol_rejected_requests_total", "apiserver_dropped_requests_total",
		"apiserver_longrunning_requests", "apiserver_longrunning_gauge":
		return d.addServer(string(line))
	case "process_start_time_seconds", "process_resident_memory_bytes":
		if d.inServer {
			return d.addServer(string(line))
		}
		return d.addKubelet(string(line))
	case "kubelet_node_name", "volume_manager_total_volumes":
		d.inServer = false
		return d.addKubelet(string(line))
	case "process_cpu_seconds_total", "rest_client_requests_total",
		"rest_client_request_duration_seconds_sum", "rest_client_request_duration_seconds_count",
		"rest_client_rate_limiter_duration_seconds_sum", "rest_client_rate_limiter_duration_seconds_count":
		return d.inServer || d.addKubelet(string(line))
	}
	switch string(name[:max(bytes.LastIndexByte(name, '_'), 0)]) {
	case webhookCalls:
		return d.addServer(string(line))
	case runtimeCalls, driverCalls, volumeCalls:
		d.inServer = false
		return d.addKubelet(string(line))
	}
	switch family, _, ok := bytes.Cut(name, []byte("_")); {
	case !ok:
		return false
	case string(family) == "etcd":
		d.inServer = true
	case string(family) == "kubelet":
		d.inServer = false
	case string(family) != "apiserver" && string(family) != "rest":
		return false
	}
	return true
}

func (d *Dumps) addKubelet(line string) bool {
	s, ok := parseMetric(line)
	if !ok {
		return false
	}
	key := s.name + s.labels
	if s.name == "kubelet_node_name" {
		key = s.name
	}
	if begins(&d.kubeletSeen, key) {
		d.Kubelets = append(d.Kubelets, KubeletDump{})
	}
	k := &d.Kubelets[len(d.Kubelets)-1]
	switch s.name {
	case "kubelet_node_name":
		k.Node = s.label("node")
	case "process_start_time_seconds":
		k.Born = s.value
	case "process_cpu_seconds_total":
		k.CPUSeconds = &s.value
	case "process_resident_memory_bytes":
		k.MemoryBytes = &s.value
	case "volume_manager_total_volumes":
		if mounted := made(&k.Mounted); s.label("state") == "actual_state_of_world" {
			*mounted += s.value
		}
	case "rest_client_requests_total":
		if s.label("code") == "429" {
			k.Rejected += s.value
		}
	default:
		if strings.HasPrefix(s.name, "rest_client") {
			k.addRequests(s)
		} else {
			addCalls(&k.Neighbours, s)
		}
	}
	return true
}

func (k *KubeletDump) addRequests(s metric) {
	if s.label("verb") != "GET" {
		return
	}
	if strings.Contains(s.name, "rate_limiter") {
		s.addTo(made(&k.Limiter))
		return
	}
	s.addTo(made(&k.Requests))
	switch url := s.label("url"); {
	case strings.Contains(url, "/secrets"), strings.Contains(url, "/configmaps"):
		s.addTo(made(&k.Fetches))
	case strings.Contains(url, "/persistentvolume"):
		s.addTo(made(&k.Claims))
	}
}

func (d *Dumps) addServer(line string) bool {
	s, ok := parseMetric(line)
	if !ok {
		return false
	}
	if begins(&d.serverSeen, s.name+s.labels) {
		d.Servers = append(d.Servers, results.APIServerSample{})
		d.rejected = map[string]float64{}
	}
	server := &d.Servers[len(d.Servers)-1]
	resource, verb := s.label("resource"), s.label("verb")
	object := resource == "secrets" || resource == "configmaps"
	switch {
	case strings.HasPrefix(s.name, webhookCalls):
		addCalls(&server.Neighbours, s)
	case s.name == "process_start_time_seconds":
		server.Born = s.value
	case s.name == "process_resident_memory_bytes":
		server.MemoryBytes = &s.value
	case strings.HasSuffix(s.name, "_requests_total"):
		// Releases that have both metrics raise both for one refusal.
		d.rejected[s.name] += s.value
		server.Rejected = max(server.Rejected, d.rejected[s.name])
	case strings.HasPrefix(s.name, "apiserver_longrunning"):
		// One release has both names, for the same figure.
		if s.name == "apiserver_longrunning_requests" && !d.serverSeen[s.name] {
			d.serverSeen[s.name], server.Watches = true, nil
		}
		if object && verb == "WATCH" {
			*made(&server.Watches) += s.value
		}
	// A request is counted when it ends.
	case object && verb == "WATCH" && strings.HasSuffix(s.name, "_count"):
		*made(&server.WatchesEnded) += s.value
	// Lists of a whole cluster are always slow, and no kubelet makes them.
	case object && verb == "LIST" && s.label("scope") != "cluster":
		s.addTo(&server.Lists)
	case object && verb == "GET":
		s.addTo(&server.Gets)
	case strings.HasPrefix(resource, "persistentvolume") && verb == "GET":
		s.addTo(&server.Claims)
	case resource == "pods" && s.label("subresource") == "status" && verb != "GET":
		s.addTo(&server.Statuses)
	}
	return true
}

// begins notes a series, and reports whether it is the first of a dump.
func begins(seen *map[string]bool, key string) bool {
	first := *seen == nil || (*seen)[key]
	if first {
		*seen = map[string]bool{}
	}
	if len(*seen) < maxSeries {
		(*seen)[key] = true
	}
	return first
}

func (s metric) addTo(t *results.Tally) {
	if strings.HasSuffix(s.name, "_sum") {
		t.Seconds += s.value
	} else {
		t.Count += s.value
	}
}

// made returns *p, and allocates it first if it is nil.
func made[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

// A metric is one line of Prometheus' text format.
type metric struct {
	name, labels string
	value        float64
}

func parseMetric(line string) (s metric, ok bool) {
	var rest string
	if open := strings.IndexAny(line, "{ \t"); open < 0 {
		return s, false
	} else if s.name, rest = line[:open], line[open:]; rest[0] == '{' {
		end := strings.LastIndexByte(rest, '}')
		if end < 0 {
			return s, false
		}
		s.labels, rest = ","+rest[1:end], rest[end+1:]
	}
	// A timestamp may follow the value.
	fields := strings.Fields(rest)
	if len(fields) == 0 || len(fields) > 2 {
		return s, false
	}
	value, err := strconv.ParseFloat(fields[0], 64)
	s.value = value
	return s, err == nil && value >= 0 && value <= math.MaxUint64
}

// label returns a label's value. Those that matter here hold no escapes.
func (s metric) label(name string) string {
	_, rest, _ := strings.Cut(s.labels, ","+name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}
