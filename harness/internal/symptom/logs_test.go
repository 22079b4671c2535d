package symptom

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/podstall/podstall/harness/internal/resultstest"
	"github.com/podstall/podstall/harness/results"
)

func TestTimeOfALine(t *testing.T) {
	launch := time.Date(2020, 12, 31, 23, 59, 58, 0, time.UTC)
	for line, want := range map[string]*float64{
		`I1231 23:59:57.500000 7 a.go:1] before`:                  new(-0.5),
		`E0101 00:00:01.000000 7 a.go:1] in the new year`:         new(3.0),
		`{"ts":1609459199000.25,"msg":"as JSON"}`:                 new(1.0),
		`time="2020-12-31T23:59:59.25Z" level=info`:               new(1.25),
		`{"level":"info","ts":"2020-12-31T23:59:59.5Z","msg":""}`: new(1.5),
		`[2020-12-31 23:59:59,750] kopf.objects`:                  new(1.75),
		`	the second line of a message`:                           nil,
	} {
		if diff := cmp.Diff(want, since(launch, []byte(line))); diff != "" {
			t.Errorf("%s:\n%s", line, diff)
		}
	}
}

func TestExcerptKeepsTheText(t *testing.T) {
	long := strings.Repeat("é", 100_000)
	if got := excerpt(long+"needle"+long, "needle"); !strings.Contains(got, "éneedleé") || len(got) > 3*margin {
		t.Errorf("got %d bytes: %.100s", len(got), got)
	}
}

const rethrown = `I0102 03:04:05.000000 7 kubelet.go:1] panic: only a word here
panic: runtime error: invalid memory address or nil pointer dereference [recovered]
	panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x1]

goroutine 9 [running]:
k8s.io/apimachinery/pkg/util/runtime.HandleCrash({0x0, 0x0, 0x1?})
	vendor/k8s.io/apimachinery/pkg/util/runtime/runtime.go:56 +0xd7
panic({0x1, 0x2})
	/usr/local/go/src/runtime/panic.go:884 +0x213
k8s.io/kubernetes/pkg/kubelet.(*Kubelet).SyncPod(0xc0, {0x1, 0x2})
	pkg/kubelet/kubelet.go:1700 +0x1
k8s.io/kubernetes/pkg/kubelet.(*podWorkers).podWorkerLoop(...)
	pkg/kubelet/pod_workers.go:1200
created by k8s.io/kubernetes/pkg/kubelet.(*podWorkers).UpdatePod
	pkg/kubelet/pod_workers.go:900 +0x1

goroutine 1 [select]:
main.main()
	cmd/kubelet/kubelet.go:36 +0x1
`

func TestCrash(t *testing.T) {
	draft := resultstest.Draft(t)
	err := errors.Join(draft.Copy(results.LogName("node-1", "kubelet"), strings.NewReader(rethrown)),
		draft.Copy(results.LogName("control-plane", "etcd"), strings.NewReader("calm\n")))
	if err != nil {
		t.Fatal(err)
	}
	for reason, want := range map[string]*results.Crash{
		"kubelet on node-1 ended (exit status 2)": {
			Machine: "node-1", Component: "kubelet", Message: "panic: runtime error: invalid memory address or nil pointer dereference [recovered]",
			Stack: []string{"kubelet.(*Kubelet).SyncPod (kubelet.go:1700)", "kubelet.(*podWorkers).podWorkerLoop (pod_workers.go:1200)"},
		},
		"kubelet on node-10 ended (killed)":    nil,
		"etcd on control-plane ended (killed)": nil,
	} {
		trial := results.Trial{InvalidReason: reason}
		draft.Attach(&trial)
		got, crashErr := CrashOf(&trial)
		if diff := cmp.Diff(want, got); diff != "" || crashErr != nil {
			t.Errorf("%s: %v (-want +got):\n%s", reason, crashErr, diff)
		}
	}
}
