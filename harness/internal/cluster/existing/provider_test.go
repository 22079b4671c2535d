package existing

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/scenarios"
)

// twoContexts names servers that no test reaches.
const twoContexts = `
apiVersion: v1
kind: Config
current-context: prod
clusters: [{name: prod, cluster: {server: "https://127.0.0.1:1"}}, {name: test, cluster: {server: "https://127.0.0.1:2"}}]
users: [{name: prod, user: {token: prod-token}}, {name: test, user: {token: test-token}}]
contexts: [{name: prod, context: {cluster: prod, user: prod}}, {name: test, context: {cluster: test, user: test}}]
`

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func offline(t *testing.T, o Options) *Provider {
	t.Helper()
	o.Kubeconfig = saved(t, twoContexts)
	p, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// WantRefusal is exported for the tests on a cluster.
func WantRefusal(t *testing.T, err error, texts ...string) {
	t.Helper()
	if _, ok := errors.AsType[cluster.Refusal](err); !ok {
		t.Fatalf("got %v, want a refusal with %q", err, texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("the refusal lacks %q:\n%v", text, err)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	good := saved(t, twoContexts)
	for want, o := range map[string]Options{
		"no such file":                    {Kubeconfig: good + "-missing"},
		"reading the kubeconfig":          {Kubeconfig: saved(t, "{")},
		"no kubeconfig with a context":    {Kubeconfig: saved(t, "")},
		"no current context":              {Kubeconfig: saved(t, strings.Replace(twoContexts, "current-context: prod", "", 1))},
		`"tset"; pass --context with one`: {Kubeconfig: good, Context: "tset"},
		"above 0, not -1":                 {Kubeconfig: good, QPS: -1},
		"above 0, not NaN":                {Kubeconfig: good, QPS: float32(math.NaN())},
	} {
		_, err := New(o)
		WantRefusal(t, err, want)
	}
}

func TestOtherProgramsGetOnlyTheChosenContext(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	path, err := writeKubeconfig(offline(t, Options{Context: "test"}).kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if text := string(data); err != nil || !strings.Contains(text, "test-token") || strings.Contains(text, "prod") {
		t.Errorf("the file holds %s (%v)", data, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v", err)
	}
}

func TestAllClientsShareOneRate(t *testing.T) {
	p := offline(t, Options{QPS: 0.001})
	if !rest.CopyConfig(p.config).RateLimiter.TryAccept() || p.client.CoreV1().RESTClient().GetRateLimiter().TryAccept() {
		t.Error("a request by one client should use up the other's turn")
	}
}

func TestScenariosAreRefusedBeforeTheClusterIsAsked(t *testing.T) {
	p := offline(t, Options{})
	for want, s := range map[string]scenarios.Scenario{
		"--node-selector KEY=VALUE, or pass --any-node": {},
		"the node selector is not valid":                {Cluster: scenarios.Cluster{NodeSelector: map[string]string{"pool": "a,b"}}},
		"images cannot be loaded":                       {Images: []string{"operator.tar"}},
		"manifests are not applied":                     {Manifests: []string{"crds.yaml"}},
	} {
		_, err := p.Check(t.Context(), &s)
		WantRefusal(t, err, want)
	}
	if _, err := p.Prepare(t.Context(), &scenarios.Scenario{}); err == nil || !strings.Contains(err.Error(), "not been approved") {
		t.Errorf("Prepare without Approve gave %v", err)
	}
}

func TestProgramsNeedBusybox(t *testing.T) {
	batches := []scenarios.Batch{{Name: "web", Programs: map[string]scenarios.Program{"main": {Crashes: 1}}}}
	WantRefusal(t, site{image: fallbackImage}.checkPrograms(batches), "batch web has programs")
	nodes := []corev1.Node{{}}
	if err := (site{image: defaultImage(nodes, batches)}).checkPrograms(batches); err != nil {
		t.Error(err)
	}
	if got := defaultImage(nodes, nil); got != fallbackImage {
		t.Errorf("plain pods get %s", got)
	}
}

func TestUnfitNodes(t *testing.T) {
	for want, change := range map[string]func(*corev1.Node){
		"": func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{
				{Effect: corev1.TaintEffectPreferNoSchedule},
				{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoExecute},
			}
		},
		"is not Ready":       func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown },
		"is cordoned":        func(n *corev1.Node) { n.Spec.Unschedulable = true },
		"does not run Linux": func(n *corev1.Node) { n.Status.NodeInfo.OperatingSystem = "windows" },
		"has the taint gpu:NoSchedule": func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}}
		},
	} {
		n := corev1.Node{Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			NodeInfo:   corev1.NodeSystemInfo{OperatingSystem: "linux"},
		}}
		if change(&n); whyUnusable(&n) != want {
			t.Errorf("got %q, want %q", whyUnusable(&n), want)
		}
	}
}

func TestDefaultImageIsOneThatAllNodesHave(t *testing.T) {
	with := func(names ...string) corev1.Node {
		return corev1.Node{Status: corev1.NodeStatus{Images: []corev1.ContainerImage{{Names: names}}}}
	}
	nodes := []corev1.Node{with("a.example/app:1", "a.example/pause:3.9", "a.example/pause:3.10"), with("a.example/app:1", "a.example/pause:3.10")}
	if got := pauseImageOn(nodes); got != "a.example/pause:3.10" {
		t.Errorf("got %q", got)
	}
	const k3s = "docker.io/rancher/mirrored-pause:3.6"
	if got := pauseImageOn([]corev1.Node{with("a.example/menopause:1", k3s)}); got != k3s {
		t.Errorf("got %q on k3s", got)
	}
	if got := pauseImageOn(append(nodes, with())); got != "" {
		t.Errorf("got %q, which the last node lacks", got)
	}
}

func TestExistingVolumesAreTakenOnlyOnRequest(t *testing.T) {
	classes := []storagev1.StorageClass{{
		ObjectMeta:  metav1.ObjectMeta{Name: "disks", Annotations: map[string]string{defaultClassAnnotation: "true"}},
		Provisioner: noProvisioner,
	}}
	_, err := chooseClass(classes, "")
	WantRefusal(t, err, "use up existing ones", "--storage-class")
	if _, err := chooseClass(classes, "disks"); err != nil {
		t.Error(err)
	}
}

func TestPullersMeetThePoliciesThatTheBatchDoes(t *testing.T) {
	pod, err := site{image: "pause"}.puller(scenarios.Batch{PodTemplate: []byte(`{"metadata": {"labels": {"team": "a"}},
		"spec": {"initContainers": [{"name": "setup"}],
		"containers": [{"name": "main", "securityContext": {"runAsUser": 1000680000}}]}}`)})
	if err != nil {
		t.Fatal(err)
	}
	user := *pod.Spec.Containers[0].SecurityContext.RunAsUser
	if pod.Labels["team"] != "a" || user != 1000680000 || len(pod.Spec.InitContainers) > 0 {
		t.Errorf("got %+v", pod)
	}
}

func TestChooseClass(t *testing.T) {
	classes := []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: "fast"}}, {ObjectMeta: metav1.ObjectMeta{Name: "slow"}}}
	_, err := chooseClass(classes, "")
	WantRefusal(t, err, "no default storage class", "fast, slow")
	_, err = chooseClass(classes, "fats")
	WantRefusal(t, err, `no storage class "fats"`, "fast, slow")

	classes[1].Annotations = map[string]string{defaultClassAnnotation: "true"}
	for name, want := range map[string]string{"": "slow", "fast": "fast"} {
		if class, err := chooseClass(classes, name); err != nil || class.Name != want {
			t.Errorf("%q gave %v, %v", name, class, err)
		}
	}
}
