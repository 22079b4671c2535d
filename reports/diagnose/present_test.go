package diagnose

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/podstall/podstall/reports/diagnose/finding"
)

type wanted = []finding.Cause

// minikube is the output of `minikube logs`, taken at a time of day.
func minikube(taken, controllers, kubelet string) string {
	const stamp = "Tue, 11 Mar 2025 %s -0500"
	prefixed := strings.ReplaceAll("\n"+strings.TrimSpace(kubelet), "\n", "\nMar 11 14:00:00 oak kubelet[912]: ")
	return fmt.Sprintf("==> Audit <==\n| start | failed to pull image |\n==> describe nodes <==\nName: oak\nRoles: <none>\n"+
		"Lease:\n  RenewTime:  "+stamp+"\nConditions:\n  Ready  True  "+stamp+"  "+stamp+"  KubeletReady  fine\n"+
		"Events:\n  Warning  Rebooted  9m  kubelet  Node oak has been rebooted\n"+
		"==> kube-controller-manager [1a] <==\n%s\n==> kubelet <==%s\n", taken, taken, "13:00:00", controllers, prefixed)
}

func TestALogEndsWhenItWasCollected(t *testing.T) {
	const (
		pull    = `"Error syncing pod" err="ImagePullBackOff" pod="a/p"`
		crash   = `"Error syncing pod" err="CrashLoopBackOff: back-off %s restarting failed container" pod="a/p"`
		tracker = `I0311 14:00:00.000000 1 pod_startup_latency_tracker.go:104] "Observed pod startup duration" pod="a/p" ` +
			`totalImagesPullingTime="9m"`
	)
	refused := klog(2, time.Second, `"Event occurred" reason="FailedCreate" message="Error creating: no service account"`)
	event := func(reason, object string) string {
		line := `"Event occurred" object="a/` + object + `" kind="StatefulSet" reason="` + reason + `"`
		return "I0311 14:00:01.000000 1 event.go:291] " + line + "\n"
	}
	refusals := strings.Repeat(strings.Replace(event("FailedCreate", "db"), "\n", ` message="Error creating: no"`+"\n", 1), 5)
	listed := func(age, state, pod string) string {
		return "==> container status <==\n0123456789abc  app:1  " + age + " ago  " + state + "  0123456789abc  " + pod + "\n" +
			minikube("14:07:40", "", klog(30, 13*time.Second, pull))
	}
	for name, tt := range map[string]struct {
		input string
		want  wanted
	}{
		"a container started after the last error": {listed("About a minute", "Running  app  0", "p"), nil},
		"an error that names no pod stopped before the newest start": {
			"==> container status <==\n0123456789abc  a  9 seconds ago  Running  a  0  0123456789abc  p\n" +
				"0123456789abc  b  20 minutes ago  Running  b  0  0123456789abc  q\n" +
				minikube("14:03:40", "", klog(5, 30*time.Second, `"Failed to pull image" err="no"`)), nil,
		},
		"a later error is read first": {
			minikube("14:09:00", "", "E0311 14:04:00.000000 1 a.go:1] "+pull+"\n"+klog(9, 30*time.Second, pull)+
				`I0311 14:10:30.000000 1 a.go:1] "Fine"`), nil,
		},
		"a container started before it":     {listed("5 minutes", "Running  sidecar  0", "p"), wanted{"image-pull"}},
		"a container restarted after it":    {listed("9 seconds", "Running  sidecar  7", "p"), wanted{"image-pull"}},
		"another pod started after it":      {listed("9 seconds", "Running  app  0", "q"), wanted{"image-pull"}},
		"a controller succeeded in the end": {minikube("14:00:10", refusals+event("SuccessfulCreate", "db"), quiet(3, 0)), nil},
		"another controller succeeded": {
			minikube("14:00:10", refusals+event("SuccessfulCreate", "web"), quiet(3, 0)), wanted{"admission-failed"},
		},
		"pulls fail up to then":            {minikube("14:06:40", "", klog(30, 13*time.Second, pull)), wanted{"image-pull"}},
		"pulls failed, and it went quiet":  {minikube("14:10:00", "", klog(30, 13*time.Second, pull)), nil},
		"a controller was refused at boot": {minikube("14:10:00", refused, quiet(3, 0)), nil},
		"a controller is refused":          {minikube("14:00:10", refused, quiet(3, 0)), wanted{"admission-failed"}},
		"other logs go on":                 {minikube("13:00:00", quiet(50, 6*time.Second), klog(9, 10*time.Second, pull)), nil},
		"other logs are in another zone": {
			minikube("13:00:00", strings.ReplaceAll(quiet(9, 10*time.Second), " 14:", " 19:"), klog(9, 10*time.Second, pull)),
			wanted{"image-pull"},
		},
		"one crash at boot":        {minikube("14:00:10", "", klog(1, 0, fmt.Sprintf(crash, "10s"))), nil},
		"one line of a long loop":  {minikube("14:00:10", "", klog(1, 0, fmt.Sprintf(crash, "5m0s"))), wanted{"container-crashing"}},
		"a slow pull that is over": {minikube("14:00:10", "", tracker), nil},
		"noise about the node":     {minikube("14:05:00", "", klog(60, 5*time.Second, `"No cgroup statistics"`)), nil},
		"noise about a pod":        {minikube("14:05:00", "", klog(60, 5*time.Second, `"Odd" pod="a/p"`)), nil},
	} {
		t.Run(name, func(t *testing.T) { wantCauses(t, pasted(t, tt.input), tt.want...) })
	}
}

func TestJournals(t *testing.T) {
	on := func(host, log string) string {
		return strings.ReplaceAll("\n"+strings.TrimSpace(log), "\n", "\nMar 11 14:00:00 "+host+" kubelet[912]: ") + "\n"
	}
	const noNetwork = `"Container runtime network not ready" networkReady="NetworkReady=false"`
	for name, tt := range map[string]struct {
		input string
		want  wanted
	}{
		"the network came half a minute ago": {klog(12, 5*time.Second, noNetwork) + quiet(45, 2*time.Second), nil},
		"the network has not come":           {klog(18, 5*time.Second, noNetwork) + quiet(45, 2*time.Second), wanted{"network-not-ready"}},
		"an error that floods the last seconds": {
			klog(60, 100*time.Millisecond, `"Error getting node" err="node \"oak\" not found"`), wanted{"apiserver-unreachable"},
		},
		"a kubelet that keeps exiting": {klog(50, 10*time.Second, "failed to run Kubelet: swap is on"), wanted{"node-not-ready"}},
		"a machine that got its name":  {on("localhost", klog(50, time.Second, noNetwork)) + on("oak", quiet(50, time.Minute)), nil},
		"a machine that got two names": {
			on("localhost", quiet(50, 0)+klog(1, 0, `"Container c failed liveness probe" pod="a/p"`)) +
				on("oak", quiet(50, 0)) + on("elm", quiet(50, time.Minute)), nil,
		},
		"the second line of an old error": {
			"Mar 11 14:00:00 oak kubelet[912]:    rpc error: ErrImagePull\n" + on("oak", quiet(50, time.Minute)), nil,
		},
		"words in a large file of no known form": {
			quiet(50, 0) + strings.Repeat("\nroot 1 init\n", longestPost) + "\ngrep -c ImagePullBackOff\n", nil,
		},
	} {
		t.Run(name, func(t *testing.T) { wantCauses(t, pasted(t, tt.input), tt.want...) })
	}
}

func TestEventsOfManyPods(t *testing.T) {
	var others string
	for i := range 5 {
		others += fmt.Sprintf("9m  Normal  Started  pod/web-%d  Started container web\n", i)
	}
	const (
		pulling = "7m  Normal  Pulling  pod/p  Pulling image \"a:1\"\n"
		failed  = "1m  Warning  Failed  pod/q  Failed to pull image \"a:1\"\n"
	)
	for input, want := range map[string]wanted{
		pulling:          {slowPull},
		pulling + failed: {"image-pull"},
		failed + "30s  Normal  SuccessfulDelete  replicaset/r  Deleted pod: q\n":          nil,
		"2m (x30 over 3h)  Warning  Unhealthy  pod/q  Readiness probe failed: timeout\n":  nil,
		"2m (x900 over 3h)  Warning  Unhealthy  pod/q  Readiness probe failed: timeout\n": {"probe-failing"},
		"2m  Warning  BackOff  pod/q  Back-off restarting failed container\n":             nil,
		"2m  Warning  Odd  pod/q  It happened once\n":                                     nil,
		"2m (x9 over 9m)  Warning  Odd  pod/q  It goes on\n":                              {unknown},
		"25m  Warning  FailedScheduling  pod/q  0/3 nodes are available\n":                {"unschedulable"},
		"50m  Warning  FailedCreate  replicaset/r  Error creating: no\n":                  nil,
		"2m  Normal  StatusChanged  deployment/d  It was: cni plugin not initialized\n":   nil,
		"2m  Warning  Rebooted  node/oak  Node oak has been rebooted\n":                   nil,
	} {
		t.Run(input, func(t *testing.T) { wantCauses(t, pasted(t, others+input), want...) })
	}
}

func TestStatesInABundle(t *testing.T) {
	const noNetwork = `{"kind":"Node","metadata":{"name":"m"},"status":{"conditions":` +
		`[{"type":"Ready","status":"False","message":"cni plugin not initialized"}]}}`
	unplaced := func(why string) string {
		return podJSON("a", "p", "", "15:00", `"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False",`+
			`"reason":"Unschedulable","message":"0/1 nodes are available: 1 `+why+`"}]`)
	}
	deleted := func(deadline string) string {
		pod := podJSON("a", "p", "n", "14:00", `"phase":"Running"`)
		return strings.Replace(pod, `"name"`, `"deletionTimestamp":"2025-03-11T`+deadline+`:00Z","name"`, 1)
	}
	restarted := func(began, ended, again string) string {
		return podJSON("a", "p", "n", "10:00", fmt.Sprintf(`"phase":"Running","conditions":[{"type":"Ready","status":"True"}],`+
			`"containerStatuses":[{"ready":true,"restartCount":30,"state":{"running":{"startedAt":"2025-03-11T%s:00Z"}},"lastState":`+
			`{"terminated":{"exitCode":1,"startedAt":"2025-03-11T%s:00Z","finishedAt":"2025-03-11T%s:00Z"}}}]`, again, began, ended))
	}
	well := strings.Replace(noNetwork, "False", "True", 1)
	for name, tt := range map[string]struct {
		states []string
		want   wanted
	}{
		"a node's state keeps a pod off it": {
			[]string{noNetwork, unplaced("node(s) had taint {node.kubernetes.io/not-ready: }")},
			wanted{"network-not-ready", "unschedulable"},
		},
		"a pod that would not fit anyway": {[]string{noNetwork, unplaced("Insufficient cpu")}, wanted{"unschedulable", "network-not-ready"}},
		"a container that runs and is not ready": {[]string{podJSON("a", "p", "n", "15:00",
			`"phase":"Running","containerStatuses":[{"name":"c","state":{"running":{}}}]`)}, wanted{"probe-failing"}},
		"a pod within its grace period":     {[]string{well, deleted("16:01")}, nil},
		"a pod past its grace period":       {[]string{well, deleted("15:50")}, wanted{"stuck-terminating"}},
		"a pod that is up after a reboot":   {[]string{well, restarted("11:00", "15:56", "15:59")}, nil},
		"a pod that failed once after that": {[]string{well, restarted("15:58", "15:59", "15:59")}, nil},
		"a pod that is up after a back-off": {[]string{well, restarted("15:53", "15:54", "15:59")}, wanted{"container-crashing"}},
	} {
		t.Run(name, func(t *testing.T) { wantCauses(t, pasted(t, cluster(tt.states...)), tt.want...) })
	}
}

func TestADumpOfAnOldRelease(t *testing.T) {
	d := pasted(t, `{
    "selfLink": "/api/v1/namespaces/a/pods",
    "Items": [
        {
            "name": "service",
            "Spec": {"Ports": []},
            "Status": {}
        },
        {
            "name": "web-0",
            "namespace": "a",
            "Spec": {"NodeName": "oak"},
            "Status": {
                "Phase": "Pending",
                "ContainerStatuses": [{"State": {"Waiting": {"Reason": "ErrImagePull"}, "Running": null}}]
            }
        }
    ]
}`)
	wantCauses(t, d, "image-pull")
	wantText(t, d, "The image of web-0 cannot", "on oak")
}

func TestADescriptionsSettingsAreNoComplaint(t *testing.T) {
	d := pasted(t, "Name: p\nNamespace: a\nStatus: Running\n    Host Port: 0/TCP\n"+
		"    Liveness: http-get http://:80/ timeout=1s #failure=3\nConditions:\n  Ready  True\n")
	wantText(t, d, "no lasting delay")
}
