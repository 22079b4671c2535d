package capture

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios"
)

const defaultMaxPods = 110

func (in *Input) cluster(pods []*pod, n *notes) scenarios.Cluster {
	used := sets.New[string]()
	for _, p := range pods {
		used.Insert(p.node)
	}
	nodes := sets.List(used.Delete(""))
	if len(nodes) == 0 {
		nodes = slices.Sorted(maps.Keys(in.nodes))
	}

	var c scenarios.Cluster
	if len(nodes) > 0 {
		node := in.nodes[cmp.Or(in.BusiestNode(), nodes[0])]
		c.Kubelet = release(node.KubeletVersion)
		if runtime, ok := strings.CutPrefix(node.ContainerRuntimeVersion, "containerd://"); ok {
			c.Containerd = release(runtime)
		} else if runtime != "" {
			n.add("the container runtime, which is not containerd")
		}
		for _, name := range nodes {
			other, ok := in.nodes[name]
			sameRuntime := other.ContainerRuntimeVersion == node.ContainerRuntimeVersion
			if ok && (other.KubeletVersion != node.KubeletVersion || !sameRuntime) {
				n.count("nodes whose versions differ from the busiest node's", 1)
			}
		}
	}
	c.Kubernetes = cmp.Or(release(in.ServerVersion), c.Kubelet)
	if c.Kubernetes == "" {
		n.add("versions, which the input does not give: choose them with --kubernetes")
	}
	perNode := defaultMaxPods
	if config := in.KubeletConfig; config != nil {
		c.KubeletConfig = changedSettings(config, c.KubeletVersion())
		c.FeatureGates = harmlessGates(config.FeatureGates, n)
		perNode = cmp.Or(max(0, int(config.MaxPods)), perNode)
	}
	// Without a version of its own, the kubelet follows --kubernetes and bisect.
	if c.Kubelet == c.Kubernetes {
		c.Kubelet = ""
	}
	needed := max(len(nodes), (countPods(pods)+perNode-1)/perNode)
	n.count("nodes beyond the limit of 250", needed-scenarios.MaxNodes)
	if needed > 1 {
		c.Nodes = min(needed, scenarios.MaxNodes)
	}
	return c
}

var releasePrefix = regexp.MustCompile(`^v?(\d{1,3}\.\d{1,3}\.\d{1,3}(?:-(?:alpha|beta|rc)\.\d{1,3})?)(\D|$)`)

// release drops a vendor's suffix, as in v1.21.2-eks-0389ca3 and 1.6.20~ds1.
func release(version string) scenarios.Version {
	if match := releasePrefix.FindStringSubmatch(version); match != nil {
		return scenarios.Version(match[1])
	}
	return ""
}

// changedSettings keeps the settings that affect a pod's start and differ from the release's
// defaults. If the scenario set a default explicitly, a bisect would not see that default change.
func changedSettings(config *kubeletconfig.KubeletConfiguration, kubelet scenarios.Version) scenarios.Patch {
	qps, burst := "50", "100"
	if v, err := utilversion.ParseGeneric(string(kubelet)); err == nil && v.LessThan(utilversion.MajorMinor(1, 27)) {
		qps, burst = "5", "10"
	}
	all, changed := fields.Members(config), map[string]json.RawMessage{}
	for name, usual := range map[string]string{
		"kubeAPIQPS": qps, "kubeAPIBurst": burst, "eventRecordQPS": qps, "eventBurst": burst,
		"maxPods": strconv.Itoa(defaultMaxPods), "serializeImagePulls": "true",
	} {
		if value, ok := all[name]; ok && string(value) != usual {
			changed[name] = value
		}
	}
	if d := config.SyncFrequency.Duration; d != 0 && d != time.Minute {
		changed["syncFrequency"] = strconv.AppendQuote(nil, scenarios.Duration(d).String())
	}
	s := config.ConfigMapAndSecretChangeDetectionStrategy
	if s == kubeletconfig.GetChangeDetectionStrategy || s == kubeletconfig.TTLCacheChangeDetectionStrategy {
		changed["configMapAndSecretChangeDetectionStrategy"] = strconv.AppendQuote(nil, string(s))
	}
	patch, err := json.Marshal(changed)
	if err != nil || len(changed) == 0 {
		return nil
	}
	return patch
}

// harmlessGates keeps the gates that a scenario may set without host access.
func harmlessGates(gates map[string]bool, n *notes) map[string]bool {
	var kept map[string]bool
	for name, on := range gates {
		trial := scenarios.Plan{Cases: []scenarios.Case{{Scenario: scenarios.Scenario{
			Cluster: scenarios.Cluster{FeatureGates: map[string]bool{name: on}},
		}}}}
		if len(trial.HostAccess()) == 0 {
			set(&kept, name, on)
		}
	}
	n.count("kubelet feature gates that would need --allow-host-access", len(gates)-len(kept))
	return kept
}
