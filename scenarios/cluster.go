package scenarios

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
)

var (
	flagPattern        = regexp.MustCompile(`^[a-z][a-z0-9_-]*$`)
	featureGatePattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

func (c Cluster) validate(at *field.Path) field.ErrorList {
	errs := slices.Concat(
		c.Kubernetes.validate(at.Child("kubernetes")),
		validateCount(at.Child("nodes"), c.Nodes, 1, maxNodes),
		validateCount(at.Child("apiServers"), c.APIServers, 0, maxAPIServers),
		validateWait(at.Child("cacheTTL"), c.CacheTTL, maxRunWait),
		refuseIf(c.CacheTTL.Std()%time.Second != 0, at.Child("cacheTTL"),
			"must be whole seconds, as the node's annotation is"),
		validateKubeletConfig(c.KubeletConfig, at.Child("kubeletConfig")),
		c.KubeletFlags.validate(at.Child("kubeletFlags")),
		c.APIServerFlags.validate(at.Child("apiServerFlags")),
		metavalidation.ValidateLabels(c.NodeSelector, at.Child("nodeSelector")),
	)
	if c.Kubelet != "" {
		errs = append(errs, c.Kubelet.validate(at.Child("kubelet"))...)
	}
	if c.Containerd != "" {
		errs = append(errs, c.Containerd.validate(at.Child("containerd"))...)
	}
	if _, ok := members(c.ContainerdConfig); !ok {
		errs = append(errs, field.Forbidden(at.Child("containerdConfig"),
			"must be a mapping, written as YAML rather than TOML"))
	}
	for _, name := range slices.Sorted(maps.Keys(c.FeatureGates)) {
		if !featureGatePattern.MatchString(name) {
			errs = append(errs, field.Forbidden(at.Child("featureGates").Key(name),
				"must be a feature gate's name, such as WatchList"))
		}
	}
	switch at := at.Child("kindConfig"); {
	case namesFile(c.KindConfig):
		errs = append(errs, validateFiles([]string{c.KindConfig}, at)...)
	case c.KindConfig != "" && !slices.Contains(builtinKindConfigs(), c.KindConfig):
		errs = append(errs, field.Invalid(at, c.KindConfig,
			"is neither a path such as ./kind.yaml nor built in; "+words.Suggest(c.KindConfig, builtinKindConfigs())))
	}
	return errs
}

// builtinKindConfigs names the files in kind-configs/, whose package imports this one.
func builtinKindConfigs() []string { return []string{"250-pods", "one-node", "three-workers"} }

func (v Version) validate(at *field.Path) field.ErrorList {
	return invalidIf(!v.valid(), at, v, versionForms)
}

func (f Flags) validate(at *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !flagPattern.MatchString(name) {
			errs = append(errs, field.Forbidden(at.Key(name), "must be a flag's name, such as kube-api-qps"))
		}
		errs = append(errs, validateOneLine(at.Key(name), f[name])...)
	}
	return errs
}

// validateKubeletConfig catches what the kubelet would not: it only warns of a
// field that it does not know, and then runs with the default.
func validateKubeletConfig(config Patch, at *field.Path) field.ErrorList {
	settings, ok := members(config)
	if !ok {
		return field.ErrorList{field.Forbidden(at, "must be a mapping of KubeletConfiguration fields")}
	}
	var errs field.ErrorList
	known := reflect.TypeFor[kubeletconfig.KubeletConfiguration]()
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		f, ok := fields.Named(known, name)
		if !ok || f.Key != name {
			// A name that is like no other may belong to another release.
			if meant, ok := words.Nearest(name, fields.Keys(known)); ok {
				errs = append(errs, field.Forbidden(at.Child(name),
					"unknown field; "+words.Suggest(name, []string{meant})))
			}
			continue
		}
		value := reflect.New(f.Type).Interface()
		if err := json.Unmarshal(settings[name], value); err != nil {
			errs = append(errs, field.Forbidden(at.Child(name),
				"the kubelet cannot read this: "+strings.TrimPrefix(err.Error(), "json: ")))
		}
		strategies := spell(kubeletconfig.WatchChangeDetectionStrategy, kubeletconfig.TTLCacheChangeDetectionStrategy,
			kubeletconfig.GetChangeDetectionStrategy)
		if s, ok := value.(*kubeletconfig.ResourceChangeDetectionStrategy); ok && *s != "" &&
			!slices.Contains(strategies, string(*s)) {
			errs = append(errs, field.Invalid(at.Child(name), *s, words.Suggest(string(*s), strategies)))
		}
	}
	return errs
}

// members splits a patch into its fields, if it is a mapping or is absent.
func members(patch Patch) (map[string]json.RawMessage, bool) {
	var fields map[string]json.RawMessage
	ok := len(patch) == 0 || json.Unmarshal(patch, &fields) == nil
	return fields, ok
}
