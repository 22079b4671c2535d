package scenarios

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/fieldclass"
)

var (
	flagPattern        = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)
	featureGatePattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

func (c Cluster) validate(at place) {
	at.child("kubernetes").invalidIf(!c.Kubernetes.valid(), c.Kubernetes, versionForms)
	at.child("kubelet").invalidIf(c.Kubelet != "" && !c.Kubelet.valid(), c.Kubelet, versionForms)
	at.child("containerd").invalidIf(c.Containerd != "" && !c.Containerd.valid(), c.Containerd, versionForms)
	at.child("etcd").invalidIf(c.Etcd != "" && !c.Etcd.valid(), c.Etcd, versionForms)
	at.child("runc").invalidIf(c.Runc != "" && !c.Runc.valid(), c.Runc, versionForms)
	at.child("nodes").count(c.Nodes, 1, MaxNodes)
	at.child("apiServers").count(c.APIServers, 0, maxAPIServers)
	at.child("cacheTTL").wait(c.CacheTTL, maxRunWait)
	at.child("cacheTTL").refuseIf(c.CacheTTL.Std()%time.Second != 0,
		"must be whole seconds, because the node's annotation holds a number of seconds")
	validateKubeletConfig(at.child("kubeletConfig"), c.KubeletConfig)
	c.KubeletFlags.validate(at.child("kubeletFlags"))
	c.APIServerFlags.validate(at.child("apiServerFlags"))
	at.child("nodeSelector").labels(c.NodeSelector)
	isMapping := fields.IsNull(c.ContainerdConfig) || fields.Members(c.ContainerdConfig) != nil
	at.child("containerdConfig").refuseIf(!isMapping, "must be a mapping, written as YAML rather than TOML")
	validateFeatureGates(at.child("featureGates"), c.FeatureGates)
	if at := at.child("kindConfig"); namesFile(c.KindConfig) {
		validateFiles(at, c.KindConfig)
	} else if c.KindConfig != "" {
		at.invalidIf(!slices.Contains(builtinKindConfigs(), c.KindConfig), c.KindConfig,
			"is neither built in nor a path such as ./kind.yaml; %s", words.Suggest(c.KindConfig, builtinKindConfigs()))
	}
}

// validateFeatureGates lets through a name that is like none that podstall knows, as each release has its own.
func validateFeatureGates(at place, gates map[string]bool) {
	for _, name := range slices.Sorted(maps.Keys(gates)) {
		meant, near := words.Nearest(name, fieldclass.HarmlessFeatureGates())
		if !at.key(name).refuseIf(near && meant != name, "unknown feature gate; did you mean %q?", meant) {
			at.key(name).refuseIf(!featureGatePattern.MatchString(name),
				"must be a feature gate's name, such as WatchList")
		}
	}
}

// builtinKindConfigs names the files in kind-configs/, whose package imports this one.
func builtinKindConfigs() []string { return []string{"250-pods", "one-node", "three-workers"} }

func (f Flags) validate(at place) {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		at.key(name).refuseIf(!flagPattern.MatchString(name), "must be a flag's name, such as kube-api-qps")
		at.key(name).oneLine(f[name])
	}
}

// validateKubeletConfig refuses misspelled fields. The kubelet itself would only
// log a warning, and then run with the default.
func validateKubeletConfig(at place, config Patch) {
	settings := fields.Members(config)
	at.refuseIf(settings == nil && !fields.IsNull(config), "must be a mapping of KubeletConfiguration fields")
	known := reflect.TypeFor[kubeletconfig.KubeletConfiguration]()
	all := fields.Of(known)
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		at := at.child(name)
		i := slices.IndexFunc(all, func(f fields.Field) bool { return f.Key == name })
		if i < 0 {
			// A name that is not close to a known one may be a field of another release.
			meant, ok := words.Nearest(name, fields.Keys(known))
			at.refuseIf(ok, "unknown field; did you mean %q?", meant)
			continue
		}
		value := reflect.New(all[i].Type).Interface()
		err := json.Unmarshal(settings[name], value)
		at.refuseIf(err != nil, "the kubelet cannot read this: %s", strings.TrimPrefix(fmt.Sprint(err), "json: "))
		if gates, ok := value.(*map[string]bool); ok && name == "featureGates" {
			validateFeatureGates(at, *gates)
		}
		if strategy, ok := value.(*kubeletconfig.ResourceChangeDetectionStrategy); ok {
			at.among(string(*strategy), asStrings(kubeletconfig.WatchChangeDetectionStrategy,
				kubeletconfig.TTLCacheChangeDetectionStrategy, kubeletconfig.GetChangeDetectionStrategy))
		}
	}
}
