package scenarios

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podstall/podstall/internal/fields"
)

// A Part is something that can be removed from a scenario: a step, a fault, a
// container, a volume or a field. Counts and times are not parts.
type Part struct {
	// Trait says what kind of part it is, with no name or number in it:
	// "restart-kubelet", "sidecar.probe=startup" or "secrets.mount=subPath".
	Trait string
	// Paths are the places that hold it, as --set names them.
	Paths []string
}

// IsAction reports whether the part is a whole step or fault.
func (p Part) IsAction() bool { return action.MatchString(p.Paths[0]) }

var action = regexp.MustCompile(`^(steps|faults)\.\d+$`)

// An object is a JSON object whose values are still encoded.
type object = map[string]json.RawMessage

type partList []Part

// Parts lists the scenario's parts, each before those that lie inside it.
func (s *Scenario) Parts() []Part {
	var parts partList
	terse := s.Terse()
	cluster := fields.Members(terse.Cluster)
	parts.addFields("cluster", "cluster.", only(cluster, "apiServers cacheTTL containerdConfig csiRepublish"))
	for _, key := range strings.Fields("kubeletConfig featureGates kubeletFlags apiServerFlags") {
		parts.addFields("cluster."+key, "cluster.", fields.Members(cluster[key]))
	}
	for _, b := range terse.Batches {
		at, batch := "batches."+b.Name, fields.Members(b)
		parts.addFields(at, "", only(batch, "kind readinessGates serviceAccountToken image churn"))
		for _, kind := range strings.Fields("secrets configMaps pvcs") {
			settings := only(fields.Members(batch[kind]), "mount subPaths size immutable content optional driver")
			parts.addFields(at+"."+kind, kind+".", settings)
		}
		parts.addPod(at, &b)
	}
	for i, step := range s.Steps {
		at := fmt.Sprintf("steps.%d", i)
		parts = append(parts, Part{join(string(step.Do), string(step.Of)), []string{at}})
		parts.addFields(at, string(step.Do)+".", only(fields.Members(step), "force grace kill down"))
	}
	for i, f := range s.Faults {
		trait := join("fault", string(f.Target), f.Match.Call, f.Match.Resource)
		parts = append(parts, Part{trait, []string{fmt.Sprintf("faults.%d", i)}})
	}
	return parts
}

func join(words ...string) string {
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), ".")
}

func only(o object, keys string) object {
	o = maps.Clone(o)
	maps.DeleteFunc(o, func(key string, _ json.RawMessage) bool { return !slices.Contains(strings.Fields(keys), key) })
	return o
}

// keyword matches a value that is a single word, such as Never. It does not match a number or duration.
var keyword = regexp.MustCompile(`^"([A-Za-z]+)"$`)

// addFields makes a part of each field of the object at a path.
func (l *partList) addFields(at, prefix string, o object) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		path, trait := at+"."+key, prefix+key
		if key == "lifecycle" || key == "securityContext" {
			l.addFields(path, trait+".", fields.Members(o[key]))
			continue
		}
		if word := keyword.FindSubmatch(o[key]); word != nil {
			trait += "=" + string(word[1])
		}
		*l = append(*l, Part{trait, []string{path}})
	}
}

// takeList removes a list from an object, and returns its items by name.
func takeList(o object, key string) map[string]object {
	var items []object
	_ = json.Unmarshal(o[key], &items) // A list that is absent has no items.
	delete(o, key)
	named := map[string]object{}
	for _, item := range items {
		named[strings.Trim(string(item["name"]), `"`)] = item
		delete(item, "name")
	}
	return named
}

// addPod makes one part of things that are only valid together: a volume and its
// mounts, a container and its program, a probe and its settings.
func (l *partList) addPod(batch string, b *Batch) {
	template, at := fields.Members(b.PodTemplate), batch+".podTemplate.spec"
	spec := fields.Members(template["spec"])
	inits, containers := takeList(spec, "initContainers"), takeList(spec, "containers")
	volumes := takeList(spec, "volumes")
	l.addFields(batch+".podTemplate.metadata", "pod.", fields.Members(template["metadata"]))
	l.addFields(at, "pod.", spec)

	mounts := map[string][]string{}
	for _, name := range sets.List(sets.KeySet(inits).Union(sets.KeySet(containers)).Union(sets.KeySet(b.Programs))) {
		role, path, container := "container", at+".containers."+name, containers[name]
		if init, ok := inits[name]; ok {
			role, path, container = "init", at+".initContainers."+name, init
			if init["restartPolicy"] != nil {
				role = "sidecar"
			}
			delete(container, "restartPolicy")
		}
		program := batch + ".programs." + name
		if name != MainContainer {
			*l = append(*l, Part{role, []string{path, program}})
		}
		for volume := range takeList(container, "volumeMounts") {
			mounts[volume] = append(mounts[volume], path+".volumeMounts."+volume)
		}
		settings := fields.Members(b.Programs[name])
		if probe := string(b.Programs[name].Probe); probe != "" {
			*l = append(*l, Part{role + ".probe=" + probe, []string{
				program + ".probe", program + ".passAfter", program + ".failAfter", program + ".answerIn",
				path + "." + probe + "Probe",
			}})
			delete(settings, "probe")
		}
		l.addFields(program, role+".", settings)
		l.addFields(path, role+".", container)
	}
	for _, name := range slices.Sorted(maps.Keys(volumes)) {
		trait := join(append([]string{"volume"}, slices.Sorted(maps.Keys(volumes[name]))...)...)
		*l = append(*l, Part{trait, append(mounts[name], at+".volumes."+name)})
	}
}

// Without returns a copy of the scenario that lacks some of its parts. It may not be valid.
func (s *Scenario) Without(parts []Part) Scenario {
	less := fields.Copy(*s)
	// Later parts go first, so that the indexes of steps and faults still hold.
	for _, part := range slices.Backward(parts) {
		for _, written := range part.Paths {
			if path, err := parsePath(written); err == nil {
				_, _ = less.set(path, nil) // It fails only if the part is already gone.
			}
		}
	}
	less.Cluster.KubeletConfig = pruned(less.Cluster.KubeletConfig)
	for i := range less.Batches {
		b := &less.Batches[i]
		b.PodTemplate = pruned(b.PodTemplate)
		if b.Programs[MainContainer] == (Program{}) {
			delete(b.Programs, MainContainer)
		}
	}
	return less
}

// pruned removes from a patch the lists and objects that have lost all their content.
func pruned(patch Patch) Patch {
	const holders = "metadata spec initContainers containers lifecycle securityContext volumes volumeMounts"
	var items []Patch
	if o := fields.Members(patch); o != nil {
		for key, value := range only(o, holders) {
			if o[key] = pruned(value); o[key] == nil {
				delete(o, key)
			}
		}
		if len(o) == 0 || len(o) == 1 && string(o["name"]) == strconv.Quote(MainContainer) {
			return nil
		}
		patch, _ = json.Marshal(o) // It was JSON before.
	} else if json.Unmarshal(patch, &items) == nil {
		for i, item := range items {
			items[i] = pruned(item)
		}
		if items = slices.DeleteFunc(items, fields.IsNull); len(items) == 0 {
			return nil
		}
		patch, _ = json.Marshal(items)
	}
	return patch
}

// Only returns the scenario of one batch, without the other batches and their steps and faults.
func (s *Scenario) Only(batch string) Scenario {
	one, other := *s, func(name string) bool { return name != "" && name != batch }
	one.Batches = slices.DeleteFunc(slices.Clone(s.Batches), func(b Batch) bool { return other(b.Name) })
	one.Steps = slices.DeleteFunc(slices.Clone(s.Steps), func(step Step) bool { return other(step.Batch) })
	one.Faults = slices.DeleteFunc(slices.Clone(s.Faults), func(f Injection) bool { return other(f.Match.Batch) })
	return fields.Copy(one)
}

// Traits returns the traits of the scenario's parts, and the kinds of object that its pods use.
func (s *Scenario) Traits() sets.Set[string] {
	traits := sets.New[string]()
	for _, part := range s.Parts() {
		traits.Insert(part.Trait)
	}
	for i := range s.Batches {
		for _, g := range s.Batches[i].Groups() {
			if g.Count > 0 {
				traits.Insert(string(g.Kind))
			}
		}
	}
	return traits
}
