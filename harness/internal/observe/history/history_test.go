package history

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/podstall/podstall/harness/internal/observe"
	"github.com/podstall/podstall/harness/results"
)

var launch = time.Date(2026, 1, 2, 3, 4, 0, 0, time.UTC)

func TestRuntimeLog(t *testing.T) {
	sandbox, id := strings.Repeat("a", 64), strings.Repeat("b", 64)
	for name, fields := range map[string][2]string{
		"containerd 1": {
			`&PodSandboxMetadata{Name:web-0,Uid:u-1,Namespace:n,Attempt:0,}`, `&ContainerMetadata{Name:main,Attempt:0,}`,
		},
		"containerd 2": {`name:\"web-0\"  uid:\"u-1\"  namespace:\"n\"`, `name:\"main\"`},
	} {
		t.Run(name, func(t *testing.T) {
			fill := strings.NewReplacer("POD", fields[0], "NAME", fields[1], "BOX", sandbox, "ID", id)
			l := newRuntimeLog()
			for second, line := range []string{
				`RunPodSandbox for POD"`,
				`RunPodSandbox for POD failed, error" error="a plugin returns BOX"`,
				`RunPodSandbox for POD"`,
				`RunPodSandbox for POD returns sandbox id \"BOX\""`,
				`CreateContainer within sandbox \"BOX\" for container NAME"`,
				`CreateContainer within sandbox \"BOX\" for NAME returns container id \"ID\""`,
				`StartContainer for \"ID\""`,
				`StartContainer for \"ID\" returns successfully"`,
				`StopContainer for \"ID\" with timeout 2 (s)"`,
				`Stop container \"ID\" with signal terminated"`,
				`starting containerd" version=1`,
				`Kill container \"ID\""`,
				`shim disconnected" id=ID`,
				`PullImage \"app:1\""`,
			} {
				stamp := launch.Add(time.Duration(second) * time.Second).Format(time.RFC3339Nano)
				l.read(fmt.Appendf(nil, "time=%q level=info msg=\"%s\n", stamp, fill.Replace(line)), launch)
			}
			want := results.ContainerRun{
				ID: id, Container: "main", Sandbox: sandbox, Created: 5,
				Started: new(7.0), Signalled: new(9.0), Killed: new(11.0), Exited: new(12.0),
			}
			if runs := l.runs["u-1"]; len(runs) != 2 || runs[0].Created != 3 || !cmp.Equal(runs[1].ContainerRun, want) {
				t.Errorf("the runs are %+v", runs)
			}
			var calls []string
			for _, c := range l.calls["u-1"] {
				calls = append(calls, fmt.Sprint(c.Name, " ", c.From, "-", *c.To))
			}
			const all = "RunPodSandbox 0-1, RunPodSandbox 2-3, CreateContainer 4-5, StartContainer 6-7, StopContainer 8-10"
			if got := strings.Join(calls, ", "); got != all {
				t.Errorf("the calls are %s", got)
			}
			if len(l.pulls) != 1 || l.pulls[0].Subject != "app:1" || l.pulls[0].To != nil {
				t.Errorf("the pulls are %+v", l.pulls)
			}
		})
	}
}

func TestAnExitIsSeenThoughTheShimStays(t *testing.T) {
	id := strings.Repeat("b", 64)
	event := `received container exit event container_id:\"` + id + `\"  id:\"`
	status := fmt.Appendf(nil, `{"FinishedAt": %d}`, launch.Add(2*time.Second).UnixNano())
	for name, c := range map[string]struct {
		line   string
		status []byte
		want   *float64
	}{
		"in the log":         {event + id, nil, new(3.0)},
		"in its file":        {"new words", status, new(2.0)},
		"of another process": {event + strings.Repeat("c", 64), []byte("{}"), nil},
	} {
		n := &node{launch: launch, runtime: newRuntimeLog()}
		n.runtime.add("u", results.ContainerRun{ID: id, Container: "main", Started: new(1.0)})
		n.runtime.read([]byte(`time="2026-01-02T03:04:03Z" level=info msg="`+c.line), launch)
		n.readExits(fstest.MapFS{containersDir + "/" + id + "/status": {Data: c.status}})
		if got := n.runtime.byID[id].Exited; !cmp.Equal(got, c.want) {
			t.Errorf("%s: %s", name, cmp.Diff(c.want, got))
		}
	}
}

func TestThrottling(t *testing.T) {
	for _, message := range []string{
		`Throttling request took 4s, request: GET:https://server`,
		`Waited for 4s due to client-side throttling, not priority and fairness`,
		`"Waited before sending request" delay="4s" reason="client-side throttling"`,
	} {
		n := &node{launch: launch}
		n.noteBusy([]byte("I0102 03:04:30.000000       7 request.go:1] " + message))
		if want := []results.Range{{Low: 26, High: 40}}; !cmp.Equal(n.Throttled, want) {
			t.Errorf("%s: got %v, want %v", message, n.Throttled, want)
		}
	}
}

func TestKubeletThatIsStillStartingIsBusy(t *testing.T) {
	n := &node{launch: launch}
	for _, at := range []string{"03:03:59", "03:04:30"} {
		n.noteBusy([]byte("E0102 " + at + `.000000    6815 kubelet.go:2034] "Skipping pod synchronization" ` +
			`err="container runtime status check may not have completed yet"`))
	}
	if want := []results.Range{{Low: 30, High: 35}}; !cmp.Equal(n.Unresponsive, want) || n.Throttled != nil {
		t.Errorf("got %v and %v, want %v", n.Unresponsive, n.Throttled, want)
	}
}

func TestFolders(t *testing.T) {
	const volumes = podsDir + "/u/volumes/kubernetes.io~"
	files := fstest.MapFS{podsDir + "/other/x": {}, volumes + "secret/key/..data": {}, volumes + "csi/disk/mount": {}}
	files[volumes+"csi/disk/vol_data.json"] = &fstest.MapFile{}
	n := &node{setUp: map[string]map[string]bool{}, folders: map[string][]results.FolderState{}}
	n.lookAtFolders(files)
	n.lookAtFolders(files)
	delete(files, volumes+"csi/disk/mount")
	n.lookAtFolders(files)
	// A node that cannot be read has lost nothing.
	n.lookAtFolders(fstest.MapFS{})
	n.lookAtFolders(fstest.MapFS{podsDir + "/other/x": {}})
	var got []string
	for _, s := range n.folders["u"] {
		got = append(got, fmt.Sprintf("%t %d %s", s.Exists, s.Volumes, s.Lost))
	}
	if want := []string{"true 2 ", "true 1 csi/disk", "false 0 csi/disk"}; !cmp.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHistoryHoldsNoSecret(t *testing.T) {
	const secret = "hunter2"
	command := &corev1.ExecAction{Command: []string{secret}}
	var r Recorder
	r.Add(observe.Sighting{Batch: "app", At: launch, Pod: &corev1.Pod{
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "main", Command: command.Command, Env: []corev1.EnvVar{{Value: secret}},
			LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: command}},
			Lifecycle:     &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: command}},
		}}},
		Status: corev1.PodStatus{Message: secret, ContainerStatuses: []corev1.ContainerStatus{{
			State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Message: secret}},
			LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: secret}},
		}}},
	}})
	data, err := json.Marshal(r.SoFar(launch))
	if err != nil || strings.Contains(string(data), secret) || !strings.Contains(string(data), "liveness") {
		t.Errorf("got %s, %v", data, err)
	}
}
