// Package fieldclass says what each field of a scenario can do to the host that runs
// it, and how much of it may be shown in public. A field's class tag names its row in
// the table of classes. The host access audit, redaction and shrinking use that table.
package fieldclass

import (
	"reflect"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/fields"
)

// The classes that other packages use.
const (
	// Count is a number of things that shrinking may lower.
	Count      = "count"
	Version    = "version"
	KindConfig = "kindConfig"
	Images     = "images"
	Manifests  = "manifests"
	Command    = "command"
	// Keyword is a fixed word in any letter case.
	Keyword = "keyword"
	// Prose is the author's words on one line.
	Prose = "prose"
)

type class struct {
	// risk says how a value can reach the host, and is empty if none can.
	risk string
	// harmless accepts the values that cannot reach the host. If it is nil, every value has the risk.
	harmless rule
	redact   redaction
}

func classes() map[string]class {
	const rawFlag = "a raw flag of a program that runs as root"
	return map[string]class{
		// A number, a switch, or text whose form is fixed by validation.
		"plain": {redact: keep},
		Count:   {redact: keep},
		Keyword: {redact: keep},

		"name":       {redact: rewrite(scenarioName)},
		"batch":      {redact: alias("batch")},
		"node":       {redact: alias("node")},
		"pool":       {redact: alias("pool")},
		"containers": {redact: aliasContainers},
		"container":  {redact: rewrite(Names.Key)},
		"nodeLabels": {redact: nodeLabels},
		"text":       {redact: replace(Names.Quote)},
		Prose:        {redact: omit},
		"private":    {redact: omit},
		"labels":     {redact: drop},

		Version:          {"runs the programs in this folder as root", matching(`[^=]*`), replace(hideFolder)},
		"featureGates":   {"a feature gate can change what a component may do", harmlessFeatureGates(), keep},
		"kubeletConfig":  {"not among the kubelet settings known to be harmless", harmlessKubeletConfig(), settings},
		"kubeletFlags":   {rawFlag, harmlessKubeletFlags(), settings},
		"apiServerFlags": {rawFlag, harmlessAPIServerFlags(), settings},
		"containerdConfig": {
			"not among the containerd settings known to be harmless", harmlessContainerdConfig(), settings,
		},
		"podTemplate": {"can reach outside the pod, or run a program in it", harmlessPodTemplate(), podTemplate},
		KindConfig:    {"a kind config can mount host paths and open host ports", nil, replace(hideKindConfig)},
		Images:        {"reads a host file and unpacks it as root", nil, replace(hideFile)},
		Manifests:     {"reads a host file, whose objects can be privileged pods", nil, replace(hideFile)},
		Command:       {"runs this program on the host", nil, drop},
	}
}

// A walker visits the fields of a scenario that are set. It caches each type's fields, which are slow to list.
type walker map[reflect.Type][]fields.Field

func (w walker) walk(v reflect.Value, at *field.Path, visit func(class string, v reflect.Value, at *field.Path)) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			name, ok := fields.ItemName(v.Index(i))
			if !ok {
				name = strconv.Itoa(i)
			}
			w.walk(v.Index(i), at.Child(name), visit)
		}
	case reflect.Struct:
		if w[v.Type()] == nil {
			w[v.Type()] = fields.Of(v.Type())
		}
		for _, f := range w[v.Type()] {
			value := v.FieldByIndex(f.Index)
			if value.IsZero() {
				continue
			}
			// A struct needs no class, because its fields have their own.
			if class := f.Class(); class == "" && element(f.Type).Kind() == reflect.Struct {
				w.walk(value, at.Child(f.Key), visit)
			} else {
				visit(class, value, at.Child(f.Key))
			}
		}
	}
}

func element(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		return t.Elem()
	}
	return t
}

// Counts returns the counts in value that are not zero, in the order of its fields.
func Counts[T any](value *T) []*int {
	var counts []*int
	walker{}.walk(reflect.ValueOf(value), nil, func(class string, v reflect.Value, _ *field.Path) {
		if class == Count {
			counts = append(counts, v.Addr().Interface().(*int))
		}
	})
	return counts
}

// Known reports whether a class is in the table.
func Known(name string) bool {
	_, known := classes()[name]
	return known
}
