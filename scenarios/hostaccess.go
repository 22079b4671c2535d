package scenarios

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

// HostAccess lists what the plan asks for that can reach the host, one line
// each, safe to print. A plan from a stranger may run only if there is nothing.
//
// It works from lists of what is known to be harmless, so a field that a later
// Kubernetes adds, or one in odd letter case, is listed rather than let by.
func (p *Plan) HostAccess() []string {
	a := audit{listed: map[string]bool{}}
	for _, c := range p.Cases {
		a.scenario(&c.Scenario)
	}
	return a.lines
}

type audit struct {
	lines  []string
	listed map[string]bool
}

// add shows a value whole: cut short, it could hide what it does.
func (a *audit) add(at *field.Path, value, why string) {
	if line := printable(at.String() + ": " + value + " (" + why + ")"); !a.listed[line] {
		a.lines, a.listed[line] = append(a.lines, line), true
	}
}

func (a *audit) scenario(s *Scenario) {
	c, at := s.Cluster, field.NewPath("cluster")
	versions := map[string]Version{"kubernetes": c.Kubernetes, "kubelet": c.Kubelet, "containerd": c.Containerd}
	for _, name := range slices.Sorted(maps.Keys(versions)) {
		v := versions[name]
		if _, _, ok := v.Folder(); ok && !slices.Contains(s.OwnFolders, v) {
			a.add(at.Child(name), string(v), "runs the programs in this folder as root")
		}
	}
	a.encoded(c.FeatureGates, harmlessFeatureGates(), at.Child("featureGates"), "a feature gate can change what a component may do")
	a.patch(c.KubeletConfig, harmlessKubeletConfig(), at.Child("kubeletConfig"), "not among the kubelet settings known to be harmless")
	a.encoded(c.KubeletFlags, harmlessKubeletFlags(), at.Child("kubeletFlags"), "a raw flag of a program that runs as root")
	a.encoded(c.APIServerFlags, harmlessAPIServerFlags(), at.Child("apiServerFlags"), "a raw flag of a program that runs as root")
	a.patch(c.ContainerdConfig, harmlessContainerdConfig(), at.Child("containerdConfig"), "not among the containerd settings known to be harmless")
	if c.KindConfig != "" && !slices.Contains(builtinKindConfigs(), c.KindConfig) {
		a.add(at.Child("kindConfig"), c.KindConfig, "a kind config can mount host paths and open host ports")
	}
	for _, b := range s.Batches {
		a.patch(b.PodTemplate, harmlessPodTemplate(), field.NewPath("batches", b.Name, "podTemplate"), "can reach outside the pod, or run a program in it")
	}
	for _, file := range s.Images {
		a.add(field.NewPath("images"), file, "reads a host file and unpacks it as root")
	}
	for _, file := range s.Manifests {
		a.add(field.NewPath("manifests"), file, "reads a host file, whose objects can be privileged pods")
	}
	if s.Operator != nil && len(s.Operator.Command) > 0 {
		a.add(field.NewPath("operator", "command"), strings.Join(s.Operator.Command, " "), "runs this program on the host")
	}
}

func (a *audit) encoded(value any, allowed rule, at *field.Path, why string) {
	data, err := json.Marshal(value)
	if err != nil {
		a.add(at, err.Error(), why)
	}
	a.patch(data, allowed, at, why)
}

func (a *audit) patch(patch Patch, allowed rule, at *field.Path, why string) {
	if isNull(patch) {
		return
	}
	// Readers disagree on which of two equal keys counts, so neither is trusted.
	var value any
	if strict, err := strictjson.UnmarshalStrict(patch, &value, strictjson.DisallowDuplicateFields); err != nil || len(strict) > 0 {
		a.add(at, string(patch), why)
		return
	}
	allowed(value, at, func(at *field.Path, value any) {
		var shown bytes.Buffer
		encoder := json.NewEncoder(&shown)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			shown.WriteString(err.Error())
		}
		a.add(at, strings.TrimSpace(shown.String()), why)
	})
}
