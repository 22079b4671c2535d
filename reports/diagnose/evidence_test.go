package diagnose

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/finding"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/podstall/podstall/reports/diagnose/read"
)

var samples = map[string][]finding.Cause{
	"operator.log":        {lockHeld, lockHeld},
	"pod.yaml":            {lockHeld},
	"pods.txt":            {"readiness-gate-shut"},
	"describe.txt":        {unknown},
	"journal.log":         {throttling},
	"kubelet-metrics.txt": {throttling},
	"threads.txt":         {poolStarved},
}

func sample(t failer, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", "pasted", name))
	check(t, err)
	return string(data)
}

func gzipped(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, s) // A Buffer cannot fail.
	_ = w.Close()
	return out.String()
}

func TestSamplesHoweverSaved(t *testing.T) {
	prefixed := func(prefix string) func(string) string {
		return func(s string) string { return prefix + strings.ReplaceAll(s, "\n", "\n"+prefix) }
	}
	forms := map[string]func(string) string{
		"CRLF":     func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"BOM":      func(s string) string { return "\ufeff" + s },
		"no end":   strings.TrimSpace,
		"gzipped":  gzipped,
		"quoted":   prefixed("> "),
		"indented": prefixed("    "),
		"coloured": prefixed("\x1b[0;31m"),
		"in prose": func(s string) string {
			return "Hello,\nour pods hang. Status: no idea!\n\n```\n" + s + "```\n\nAny help?\n"
		},
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
	}
	for name, want := range samples {
		plain := pasted(t, sample(t, name))
		wantCauses(t, plain, want...)
		for form, save := range forms {
			if got := text(pasted(t, save(sample(t, name)))); got != text(plain) {
				t.Errorf("%s, %s: got\n%s\nwant\n%s", name, form, got, text(plain))
			}
		}
	}
}

func TestSamplesTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.Permutation([]string{"operator.log", "pod.yaml", "pods.txt", "describe.txt", "journal.log", "kubelet-metrics.txt"}).Draw(t, "order")
		texts := mapped(names, func(name string) string { return sample(t, name) })
		if rapid.Bool().Draw(t, "one file") {
			texts = []string{strings.Join(texts, "\nand then:\n")}
		}
		wantCauses(t, pasted(t, texts...), lockHeld, lockHeld, throttling)
	})
}

func TestWhatTheSamplesSay(t *testing.T) {
	wantText(t, pasted(t, sample(t, "operator.log"), sample(t, "pod.yaml"), sample(t, "pods.txt")),
		"billing-2 has held billing's lock in the operator for 65 minutes", "orders-1 has held orders's lock in the operator for 32 minutes",
		"operator-pool-starved: handlers are retried every 10 s", "is harmless", "would tell a hung call from a leak")
	wantText(t, pasted(t, sample(t, "describe.txt")), "on walnut", "cache of a secret or ConfigMap is not filled", "Still not mounted: vault", "Give the kubelet's log", "Reflector ListAndWatch")
	wantText(t, pasted(t, sample(t, "kubelet-metrics.txt"), `{"kubeletconfig":{"kubeAPIQPS":5,"kubeAPIBurst":10}}`),
		"400 requests waited 37 s on average in its limiter of 5 a second, and the API server answered each in 3 ms")
	wantText(t, pasted(t, sample(t, "threads.txt")), "6 threads in readinto, called from charge_wallet")
}

// klog writes a line every step, with its number in place of #.
func klog(count int, step time.Duration, message string) string {
	var out strings.Builder
	for i := range count {
		at := time.Date(2025, 3, 11, 14, 0, 0, 0, time.UTC).Add(time.Duration(i) * step)
		fmt.Fprintf(&out, "E%s     912 file.go:1] %s\n", at.Format("0102 15:04:05.000000"), strings.ReplaceAll(message, "#", fmt.Sprint(i)))
	}
	return out.String()
}

func quiet(count int, step time.Duration) string {
	return strings.ReplaceAll(klog(count, step, `"Starting" pod="a/b"`), "E0311", "I0311")
}

const (
	secretURL = "https://192.0.2.1/api/v1/namespaces/a/secrets?fieldSelector=metadata.name%3Ds"
	denied    = `secrets "db" is forbidden: User "system:node:n" cannot list resource "secrets": no relationship found between node 'n' and this object`
)

func waited(duration, request string) string {
	return "Waited for " + duration + " due to client-side throttling, not priority and fairness, request: " + request
}

// traces logs the LISTs of 40 objects as all ending at each of some seconds.
func traces(ends ...int) string {
	var out strings.Builder
	for _, end := range ends {
		for i := range 40 {
			fmt.Fprintf(&out, `I0311 14:%02d:%02d.100000 9 trace.go:205] Trace[1]: "Reflector ListAndWatch" name:object-"a"/"s%d" (total time: 30000ms):`+"\n", end/60, end%60, i)
		}
	}
	return out.String() + klog(1, 0, waited("30s", "GET:"+secretURL))
}

func busy(prefix string, count int, since string) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, "[2025-03-11 14:%02d:%02d,000] kopf.objects         [ERROR   ] %sHandler 'on_pod_create' failed temporarily: "+
			"db busy. lock_owner=db-1 owner_context=n/a lock_created_at=2025-03-11T%s.000001\n", i/6, i%6*10, prefix, since)
	}
	return out.String()
}

func TestPasted(t *testing.T) {
	const row = "  Warning  %s  %s  kubelet  %s\n"
	const requests = "rest_client_request_duration_seconds_sum{verb=\"GET\"} 900\nrest_client_request_duration_seconds_count{verb=\"GET\"} 100\n"
	server := func(seconds int) string {
		const labels = `{resource="secrets",scope="namespace",verb="LIST"}`
		return fmt.Sprintf("apiserver_request_duration_seconds_sum%s %d\napiserver_request_duration_seconds_count%[1]s 100\n", labels, seconds)
	}
	manySecrets := "Name: p\nNamespace: a\nStatus: Pending\n" + strings.ReplaceAll(klog(300, 0, "\nSecretName: s#"), "E0311", "#") +
		fmt.Sprintf(row, "FailedMount", "1m (x9 over 2m)", "failed to sync secret cache")
	for _, tt := range []struct {
		name, text string
		want       finding.Cause
	}{
		{"a quiet log", quiet(50, time.Second), ""},
		{"the wording up to 1.20", klog(1, 0, "Throttling request took 1m3.2s, request: GET:"+secretURL), throttling},
		{"the wording from 1.33", klog(1, 0, `"Waited before sending request" delay="9.5s" reason="client-side throttling, not priority and fairness" verb="GET" URL="`+secretURL+`"`), throttling},
		{"JSON", `{"ts":1741701600123.4,"caller":"rest/request.go:700","msg":"Waited before sending request","delay":"9.5s","reason":"client-side throttling, not priority and fairness","verb":"GET","URL":"` + secretURL + `"}`, throttling},
		{"a short wait", klog(2, time.Minute, waited("1.1s", "GET:"+secretURL)), ""},
		{"short waits, hours apart", klog(20, time.Hour, waited("1.1s", "GET:"+secretURL)), ""},
		{"kubectl's own limiter", klog(3, time.Second, waited("11s", "GET:https://192.0.2.1/apis/apps/v1?timeout=32s")), ""},
		{"a controller's limiter", "Mar 11 14:00:00 n kube-controller-manager[7]: " + klog(1, 0, waited("11s", "GET:"+secretURL)), ""},
		{"claims in the limiter", klog(30, time.Second, waited("400ms", "GET:https://192.0.2.1/api/v1/namespaces/a/persistentvolumeclaims/c#")), claimQueue},
		{"LISTs cut off each minute", traces(0, 60, 120), relist},
		{"pods that come back", traces(0, 75, 170, 260), throttling},
		{"a job every ten minutes", traces(0, 600, 1200), throttling},
		{"a few denials", klog(3, time.Second, denied), ""},
		{"a denial for each new pod", klog(40, 5*time.Minute, denied), ""},
		{"lasting denials", klog(8, 10*time.Second, denied), nodeDenial},
		{"a secret that came late", klog(3, time.Second, `secret "db" not found`) + quiet(9, time.Minute), ""},
		{"a sandbox that came at the third try", klog(4, 4*time.Second, `"Failed to create sandbox for pod" pod="a/p"`) + quiet(9, time.Minute), ""},
		{"a secret that never came", klog(8, 10*time.Second, `"failed" err="secret \"db\" not found" pod="a/p"`), missingObject},
		{"one line with a long back-off", klog(1, 0, `No retries permitted (durationBeforeRetry 2m2s). Error: configmap "db" not found`), missingObject},
		{"a pull secret that no pull needs", klog(8, time.Minute, `"Unable to retrieve pull secret" err="secret \"db\" not found" pod="a/p"`), ""},
		{"a pod that was deleted", klog(8, 10*time.Second, `pods "p" not found`), ""},
		{"a trouble late in a long log", klog(3*10_000, 0, `secret "s#" not found`) + klog(8, 10*time.Second, denied), nodeDenial},
		{"an overloaded server", klog(8, 10*time.Second, "the server has received too many requests and has asked us to try again later"), slowServer},
		{"a sandbox's image", klog(8, 10*time.Second, `"Failed to create sandbox for pod" err="Failed to pull image pause" pod="a/p"`), "sandbox-failure"},
		{"a claim that does not exist", fmt.Sprintf(row, "FailedScheduling", "1m (x4 over 9m)", `0/3 nodes are available: persistentvolumeclaim "c" not found.`), missingObject},
		{"no room", "acme  2m  Warning  FailedScheduling  pod/p  0/3 nodes are available: 3 Insufficient cpu.", "unschedulable"},
		{"room after all", "2m  Warning  FailedScheduling  pod/p  0/3 nodes are available\n2m  Normal  Scheduled  pod/p  Successfully assigned a/p to n", ""},
		{"a second try that worked", fmt.Sprintf(row, "Failed", "2m", `Failed to pull image "i"`) + "  Normal  Pulled  2m  kubelet  Done", ""},
		{"a table's status", "p   0/1   Init:ImagePullBackOff   0   4m", "image-pull"},
		{"a table of healthy pods", "p   1/1   Running   0   4m\nq   0/1   Completed   0   4m\nr   0/1   ContainerCreating   0   3s", ""},
		{"slow requests alone", requests, unknown},
		{"slow requests and a quick server", requests + server(1), throttling},
		{"slow requests and a slow server", requests + server(890), slowServer},
		{"many secrets, and no settings", manySecrets, unknown},
		{"many secrets, and the settings", manySecrets + "kubeAPIQPS: 5\nkubeAPIBurst: 10\n", throttling},
		{"a queue for a lock", busy("", 2, "13:59:58"), ""},
		{"a lock that its owner cannot get", busy("[a/db-1] ", 3, "13:00:00"), lockLeaked},
		{"a lock that another cannot get", busy("[a/db-0] ", 3, "13:00:00"), lockHeld},
	} {
		t.Run(tt.name, func(t *testing.T) {
			switch d := pasted(t, tt.text); tt.want {
			case "":
				wantCauses(t, d)
			case relist:
				wantCauses(t, d, tt.want, throttling)
			default:
				wantCauses(t, d, tt.want)
			}
		})
	}
}

const podList = `apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  metadata: {name: fine, namespace: a}
  status:
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Pod
  metadata: {name: stuck, namespace: a}
  status:
    containerStatuses:
    - name: main
      state:
        waiting: {reason: ImagePullBackOff, message: Back-off pulling image "i"}
    hostIP: 192.0.2.1
    phase: Pending
    qosClass: BestEffort
    startTime: "2025-03-11T14:00:00Z"
kind: List
`

func TestObjectsCutAnywhere(t *testing.T) {
	compact, err := yaml.YAMLToJSON([]byte(podList))
	check(t, err)
	var indented bytes.Buffer
	check(t, json.Indent(&indented, compact, "", "    "))
	for _, whole := range []string{podList, string(compact), indented.String()} {
		for end := strings.Index(whole, "hostIP"); end <= len(whole); end++ {
			d := pasted(t, whole[:end])
			wantCauses(t, d, "image-pull")
			wantText(t, d, "The image of stuck cannot")
		}
	}
	// A record that is cut after the lock's time still tells all that matters.
	pod := sample(t, "pod.yaml")
	for end := strings.Index(pod, `"}'`); end <= len(pod); end++ {
		wantCauses(t, pasted(t, pod[:end]), lockHeld)
	}
	wantCauses(t, pasted(t, strings.ReplaceAll(pod, "  ", "\t")), lockHeld)
	wantCauses(t, pasted(t, strings.ReplaceAll(pod, "T13:56:40Z", " 13:56")), lockHeld)
}

func TestUnreadableInput(t *testing.T) {
	for _, empty := range []string{"", "Dear all,\nwhy?\n", "kubeAPIQPS: 5\n", "kind: Pod\nmetadata: {name: p}\n"} {
		evidence := &Evidence{facts: newFacts(builtIn())}
		check(t, evidence.Read("letter", strings.NewReader(empty)))
		if _, err := evidence.Diagnose(); !errors.Is(err, errNoEvidence) {
			t.Errorf("%q: got %v, want ErrNoEvidence", empty, err)
		}
	}
	if err := (&Evidence{newFacts(builtIn())}).Read("logs.zip", strings.NewReader("PK\x03\x04\x14\x00\x00\x00")); !errors.Is(err, read.ErrNotText) {
		t.Errorf("a zip file: got %v", err)
	}
	whole := gzipped(sample(t, "journal.log") + klog(5000, time.Millisecond, "#"))
	d := pasted(t, whole[:len(whole)/2])
	wantCauses(t, d, throttling)
	wantText(t, d, "cut short")
	wantCauses(t, pasted(t, strings.Repeat("x", 3<<20)+"\n"+sample(t, "journal.log")), throttling)
}

func FuzzEvidence(f *testing.F) {
	for name := range samples {
		f.Add(sample(f, name))
	}
	f.Add(podList)
	f.Add(traces(0, 60))
	f.Fuzz(func(t *testing.T, input string) {
		evidence := &Evidence{facts: newFacts(builtIn())}
		if evidence.Read("fuzz", strings.NewReader(input)) != nil {
			return
		}
		d, err := evidence.Diagnose()
		if err != nil {
			return
		}
		check(t, d.Redacted().WriteJSON(io.Discard))
		if out := text(d); strings.ContainsAny(out, "\x1b\r\x00") {
			t.Errorf("control characters in %q", out)
		}
	})
}
