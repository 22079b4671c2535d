// Package fieldclass says what each field of a scenario can do to the host that
// runs it, and what of it may be shown in public. A field names its row of the
// table in its class tag. The audit, redaction and shrinking follow from that.
package fieldclass

import (
	"reflect"
	"strconv"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/podstall/podstall/internal/fields"
)

// The classes that others ask about.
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
	// harmless allows the values that do not. Without it, all do.
	harmless rule
	redact   redaction
}

func classes() map[string]class {
	const rawFlag = "a raw flag of a program that runs as root"
	return map[string]class{
		// A number, a switch, or text that validation holds to a fixed form.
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

// A walker visits the fields of some classes, and enters nothing that holds none.
type walker struct {
	wanted func(class string) bool
	// entered remembers which fields of a type are worth a look.
	entered map[reflect.Type][]fields.Field
}

func newWalker(wanted func(class string) bool) walker {
	return walker{wanted, map[reflect.Type][]fields.Field{}}
}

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
		for _, f := range w.fieldsOf(v.Type()) {
			if value := v.FieldByIndex(f.Index); isGroup(f) {
				w.walk(value, at.Child(f.Key), visit)
			} else if !value.IsZero() {
				visit(f.Class(), value, at.Child(f.Key))
			}
		}
	}
}

func (w walker) fieldsOf(t reflect.Type) []fields.Field {
	chosen, known := w.entered[t]
	if known {
		return chosen
	}
	// A type may contain itself, and is then taken to be worth entering.
	w.entered[t] = fields.Of(t)
	for _, f := range fields.Of(t) {
		if isGroup(f) && len(w.fieldsOf(element(f.Type))) > 0 || !isGroup(f) && w.wanted(f.Class()) {
			chosen = append(chosen, f)
		}
	}
	w.entered[t] = chosen
	return chosen
}

// isGroup reports whether a field needs no class, as it holds fields that have theirs.
func isGroup(f fields.Field) bool { return f.Class() == "" && element(f.Type).Kind() == reflect.Struct }

func element(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		return t.Elem()
	}
	return t
}

// Counts returns the counts in value that are not zero, in the order of its fields.
func Counts[T any](value *T) []*int {
	var counts []*int
	w := newWalker(func(class string) bool { return class == Count })
	w.walk(reflect.ValueOf(value), nil, func(_ string, v reflect.Value, _ *field.Path) {
		counts = append(counts, v.Addr().Interface().(*int))
	})
	return counts
}

// Known reports whether a class is in the table.
func Known(name string) bool {
	_, known := classes()[name]
	return known
}
