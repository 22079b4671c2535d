package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes"

	"github.com/podstall/podstall/harness/internal/binaries"
	"github.com/podstall/podstall/harness/internal/cluster"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/scenarios"
)

// readBack asks the cluster what it runs, and fails if that is not what the
// blueprint set: the trial's numbers would be reported for the wrong version.
func (a *attempt) readBack(ctx context.Context, client kubernetes.Interface, access cluster.Access) (err error) {
	want := a.blueprints[a.slot.variant]
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if a.versions, err = readVersions(ctx, client, access); err != nil {
		return fmt.Errorf("the versions could not be read back: %w", err)
	}
	got := a.versions
	for _, v := range []struct{ component, want, got string }{
		{"the API server", want.Versions.Kubernetes, got.Kubernetes},
		{"the kubelet", want.Versions.Kubelet, got.Kubelet},
		{"containerd", want.Versions.Containerd, got.Containerd},
	} {
		// A build may report a pre-release of the version that its folder states.
		if v.want != "" && v.want != v.got && !strings.HasPrefix(v.got, v.want+"-") {
			a.final = true
			return fmt.Errorf("%s reports version %q, not %s", v.component, v.got, v.want)
		}
	}
	if len(want.KubeletConfig) == 0 || string(want.KubeletConfig) == "{}" {
		return nil
	}
	for _, node := range access.Nodes {
		var configz struct {
			KubeletConfig scenarios.Patch `json:"kubeletconfig"`
		}
		var unmet []string
		if err = getJSON(ctx, client, "/api/v1/nodes/"+node.Name+"/proxy/configz", &configz); err == nil {
			unmet, err = cluster.UnmetSettings(want.KubeletConfig, configz.KubeletConfig)
		}
		if err != nil {
			return fmt.Errorf("the kubelet's settings on %s could not be read back: %w", node.Name, err)
		}
		if len(unmet) > 0 {
			a.final = true
			return fmt.Errorf("kubelet %s on %s does not have the settings that were asked for: %s",
				got.Kubelet, node.Name, strings.Join(unmet, "; "))
		}
	}
	return nil
}

func readVersions(ctx context.Context, client kubernetes.Interface, access cluster.Access) (v results.Versions, err error) {
	var server apiversion.Info
	if err := getJSON(ctx, client, "/version", &server); err != nil {
		return v, err
	}
	v.Kubernetes = binaries.ReleaseIn(server.GitVersion)
	if len(access.Nodes) == 0 {
		// A user of an existing cluster may not be allowed to see its nodes.
		return v, nil
	}
	options := metav1.ListOptions{LabelSelector: labels.Set(access.NodeSelector).String()}
	nodes, err := client.CoreV1().Nodes().List(ctx, options)
	if err != nil {
		return v, err
	}
	kubelets, runtimes := sets.New[string](), sets.New[string]()
	for _, node := range nodes.Items {
		if !slices.ContainsFunc(access.Nodes, func(n cluster.Node) bool { return n.Name == node.Name }) {
			continue
		}
		info := node.Status.NodeInfo
		kubelets.Insert(binaries.ReleaseIn(info.KubeletVersion))
		if strings.HasPrefix(info.ContainerRuntimeVersion, "containerd:") {
			runtimes.Insert(binaries.ReleaseIn(info.ContainerRuntimeVersion))
		}
	}
	v.Kubelet, v.Containerd = strings.Join(sets.List(kubelets), ","), strings.Join(sets.List(runtimes), ",")
	return v, nil
}

func getJSON[T any](ctx context.Context, client kubernetes.Interface, path string, into *T) error {
	body, err := client.CoreV1().RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}
