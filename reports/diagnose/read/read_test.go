package read

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// heard is all that some input gave.
type heard struct {
	Input
	messages []Message
}

func listener() *heard {
	h := new(heard)
	h.Visit = func(m *Message) bool {
		h.messages = append(h.messages, *m)
		return true
	}
	return h
}

// says returns the messages that have some text.
func (h *heard) says(text string) []Message {
	return slices.DeleteFunc(slices.Clone(h.messages), func(m Message) bool { return !strings.Contains(m.Text, text) })
}

func hear(t *testing.T, name, text string) *heard {
	t.Helper()
	h := listener()
	if err := h.Read(name, strings.NewReader(text)); err != nil {
		t.Fatal(err)
	}
	return h
}

func klog(origin, text string) string {
	return fmt.Sprintf("E0311 14:00:00.000000     912 %s:12] %s\n", origin, text)
}

func journal(unit, line string) string { return "Mar 11 14:00:00 oak " + unit + "[912]: " + line }

func dumped(pod, log string) string {
	return fmt.Sprintf("==== START logs for container c of pod a/%s ====\n%s==== END logs for container c of pod a/%[1]s ====\n",
		pod, log)
}

const kopfLine = "[2025-03-11 14:00:00,000] kopf.objects [ERROR   ] Handler 'h' failed temporarily: it\n"

func TestWhoSpeaks(t *testing.T) {
	const nobody = Speaker(-1)
	library, logrus := klog("request.go", "it"), `time="2025-03-11T14:00:00Z" level=error msg="it"`+"\n"
	for _, tt := range []struct {
		name, path, text string
		want             Speaker
	}{
		{"a library alone", "", library, UnknownSpeaker},
		{"a library after the kubelet", "", klog("pod_workers.go", "a") + library, Kubelet},
		{"a library after a controller", "", klog("leaderelection.go", "a") + library, nobody},
		{"a file's name", "oak/kubelet.log", library, Kubelet},
		{"a pod's path", "pods/kube-system_kube-scheduler-oak_1/c/0.log", "2025-03-11T14:00:00.1Z stderr F " + library, ControlPlane},
		{"an application's path", "pods/a_web_1/c/0.log", "2025-03-11T14:00:00.1Z stderr F " + library, nobody},
		{"kopf under a pod's path", "pods/a_db_1/c/0.log", "2025-03-11T14:00:00.1Z stderr F " + kopfLine, Other},
		{"OpenShift's unit", "", journal("kubenswrapper", library), Kubelet},
		{"MicroK8s' unit", "", journal("microk8s.daemon-containerd", logrus), ContainerRuntime},
		{"another unit in the kubelet's file", "kubelet.log", journal("systemd", "it\n"), nobody},
		{"the kubelet within k3s", "", journal("k3s", klog("kuberuntime_manager.go", "it")), Kubelet},
		{"the scheduler within k3s", "", journal("k3s", klog("schedule_one.go", "it")), ControlPlane},
		{"RKE2 itself", "", journal("rke2", logrus), ControlPlane},
		{"JSON", "", `{"ts":1741701600123.4,"caller":"kubelet/pod_workers.go:1","msg":"it"}`, Kubelet},
		{"an operator in a dump", "", dumped("billing-operator", library), nobody},
		{"the API server's operator", "", dumped("kube-apiserver-operator-1", library), nobody},
		{"kopf in a dump", "", dumped("db-operator", kopfLine), Other},
		{"Karpenter in a dump", "", dumped("karpenter-1", `{"level":"ERROR","message":"it"}`+"\n"), ControlPlane},
		{"after a log that has no last newline", "", dumped("web", "bye") + library, UnknownSpeaker},
		{"minikube's own part, translated", "", "* ==> Letzter Start <==\n" + library, nobody},
		{"a pod in minikube's log", "", "==> coredns [49aee3bbddc5] <==\n" + library, nobody},
		{"the kubelet in minikube's log", "", "==> Audit <==\n==> kubelet <==\n" + library, Kubelet},
		{"a flag", "", klog("flags.go", `FLAG: --it="true"`), nobody},
	} {
		var got, want []Speaker
		for _, m := range hear(t, tt.path, tt.text).says("it") {
			got = append(got, m.Speaker)
		}
		if tt.want != nobody {
			want = []Speaker{tt.want}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got speakers %v, want %v", tt.name, got, want)
		}
	}
}

func TestNamesAreNoMessages(t *testing.T) {
	for text, want := range map[string]int{
		`kubernetes_feature_enabled{name="KubeletCrashLoopBackOffMax",stage="BETA"} 1`:      0,
		"featureGates:\n  KubeletCrashLoopBackOffMax: true":                                 0,
		"- --feature-gates=A=false,KubeletCrashLoopBackOffMax=true":                         0,
		klog("feature_gate.go", "feature gates: {map[KubeletCrashLoopBackOffMax:true]}"):    0,
		"kind: CustomResourceDefinition\nspec:\n  description: it is in CrashLoopBackOff\n": 0,
		`    "OOMKilled": false,`:                         0,
		`{"Running":true,"OOMKilled":false,"Dead":false}`: 0,
		`    "OOMKilled": true,`:                          1,
		"NetworkReady=false reason:NetworkPluginNotReady": 1,
	} {
		h := hear(t, "", text)
		if got := slices.Concat(h.says("CrashLoop"), h.says("OOM"), h.says("NotReady")); len(got) != want {
			t.Errorf("%q: got %d messages, want %d", text, len(got), want)
		}
	}
}

func TestItemsWithoutAKind(t *testing.T) {
	h := hear(t, "", `{"items": [
    {
        "metadata": {"name": "deployment"},
        "spec": {"template": {}},
        "status": {"conditions": [{"type": "ReplicaFailure", "status": "True", "message": "exceeded quota"}]}
    },
    {
        "metadata": {"name": "claim", "uid": "1"},
        "spec": {"accessModes": [], "resources": {}},
        "status": {"phase": "Pending"}
    },
    {
        "metadata": {"name": "pod", "creationTimestamp": "2025-03-11 15:00:00+0100"},
        "status": {"phase": "Pending", "containerStatuses": [{"restartCount": "n/a"}]}
    }
]}`)
	if len(h.Pods) != 1 || h.Pods[0].Name != "pod" || h.Pods[0].Created != 1741701600 || len(h.Objects) != 1 {
		t.Errorf("got pods %+v and objects %+v", h.Pods, h.Objects)
	}
	if quota := h.says("quota"); len(quota) != 1 || quota[0].Form != Status || quota[0].Object.IsPod() {
		t.Errorf("got %+v", quota)
	}
}

func TestVersions(t *testing.T) {
	const start = `"Kubelet version" kubeletVersion="v1.30.2"`
	for text, want := range map[string]string{
		klog("server.go", start):                                                       "1.30.2",
		"On Kubernetes 1.21.1:\n" + klog("server.go", start):                           "1.30.2",
		dumped("proxy", klog("server.go", "Version: v1.19.0")):                         "",
		"Client Version: v1.32.0\nServer Version: v1.30.2-eks-1":                       "1.30.2",
		"clientVersion:\n  gitVersion: v1.32.0\nserverVersion:\n  gitVersion: v1.30.2": "1.30.2",
		`kubernetes_build_info{git_version="v1.30.2",go_version="go1.22.4"} 1`:         "1.30.2",
		"oak   Ready   <none>   4d   v1.30.2+k3s1":                                     "1.30.2",
		"### Kubernetes version\n\n<details>\n\nv1.30.2":                               "1.30.2",
		"We upgraded from 1.20.4 to 1.21.1.":                                           "1.20.4 1.21.1",
		"It is a 1.21 cluster.":                                                        "1.21",
		"cert-manager 1.14.2 on EKS 1.29, with Vault v1.15.2":                          "1.29",
		"Our exporter is at 1.21.1, and it takes 1.25 s.":                              "",
	} {
		if got := strings.Join(hear(t, "", text).Versions, " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNodes(t *testing.T) {
	for text, want := range map[string]string{
		"oak   NotReady,SchedulingDisabled   <none>   4d   v1.30.2": "Ready 0",
		`Name:   oak
Roles:  <none>
Conditions:
  DiskPressure  True  Tue, 11 Mar 2025 16:00:00 +0100  Tue, 11 Mar 2025 15:00:00 +0100  KubeletHasDiskPressure  full
  Ready         True  Tue, 11 Mar 2025 16:00:00 +0100  Mon, 10 Mar 2025 15:00:00 +0100  KubeletReady            fine
System Info:
  Kubelet Version:  v1.30.2
`: "DiskPressure 1741701600",
		`metadata: {name: oak}
status:
  conditions:
  - {type: EtcdIsVoter, status: "True"}
  - {type: Ready, status: Unknown, lastTransitionTime: "2025-03-11T14:00:00Z"}
  nodeInfo: {kubeletVersion: v1.30.2}
`: "Ready 1741701600",
	} {
		h := hear(t, "", text)
		if len(h.Pods) > 0 || len(h.Nodes) != 1 || len(h.Nodes[0].Problems()) != 1 {
			t.Fatalf("%q: got %+v", text, h.Input)
		}
		n, c := h.Nodes[0], h.Nodes[0].Problems()[0]
		got := fmt.Sprintf("%s %s %s %.0f", n.Name, n.Version, c.Type, unix(c.LastTransitionTime))
		if want = "oak 1.30.2 " + want; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestProseIsNotJoinedToAnEvent(t *testing.T) {
	const event = `Warning  FailedMount  5s  kubelet  MountVolume.SetUp failed for volume "certs" : mount failed`
	for next, joined := range map[string]bool{
		"We see this most mornings when the batch begins.": false,
		"Mounting command: mount":                          true,
		"with exit status 32":                              true,
	} {
		m := hear(t, "", event+"\n"+next).messages[0]
		if got := strings.Contains(cmp.Or(m.Row, m.Text), next); got != joined {
			t.Errorf("%q: got %q", next, m.Text)
		}
	}
}
