package fieldclass

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"maps"
	"net/netip"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// editJSON edits a field as a JSON object. It drops a field that is not one.
func editJSON(r *redactor, v reflect.Value, at *field.Path, edit func(map[string]any) any) {
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(encode(v.Interface())))
	decoder.UseNumber()
	v.SetZero()
	if decoder.Decode(&object) != nil {
		r.lose(at)
	} else if edited := edit(object); len(object) > 0 && json.Unmarshal(encode(edited), v.Addr().Interface()) != nil {
		drop(r, v, at)
	}
}

// settings keeps the settings of a component that hold nothing private. The others are
// dropped, as a component would not start with an alias for a path or an address.
func settings(r *redactor, v reflect.Value, at *field.Path) {
	var public func(value any) bool
	public = func(value any) bool {
		switch value := value.(type) {
		case string:
			return isQuantity(value) || r.Quote(value) == value
		case []any:
			return !slices.ContainsFunc(value, func(item any) bool { return !public(item) })
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				// Feature gates stay here as they do in their own field.
				if key != "featureGates" && (r.Key(key) != key || !public(value[key])) {
					delete(value, key)
					r.lose(at)
				}
			}
		}
		return true
	}
	editJSON(r, v, at, func(object map[string]any) any {
		public(object)
		return object
	})
}

func isQuantity(text string) bool {
	// Parsing a longer text, or one with an exponent, can take very long.
	const longest = 24
	if len(text) > longest || strings.ContainsAny(strings.TrimRight(text, "Ei"), "eE") {
		return false
	}
	_, err := resource.ParseQuantity(text)
	return err == nil
}

// podTemplate keeps a template's structure, numbers, switches and quantities.
func podTemplate(r *redactor, v reflect.Value, at *field.Path) {
	editJSON(r, v, at, func(object map[string]any) any { return r.template(object, at, "") })
}

// nodeLabels get the aliases that they have in a pod's nodeSelector.
func nodeLabels(r *redactor, v reflect.Value, at *field.Path) {
	editJSON(r, v, at, func(object map[string]any) any { return r.template(object, at, ".nodeSelector") })
}

// These match the end of the path to a value in a pod template. The path has no
// indexes, and no keys of the user's.
var (
	userKeyed = regexp.MustCompile(`\.(annotations|labels|matchLabels|nodeSelector|volumeAttributes|` +
		`flexVolume\.options|limits|requests|overhead)$`)
	freeText = regexp.MustCompile(`\.(annotations|volumeAttributes|flexVolume\.options|command|args|` +
		`(env|httpHeaders)\.value)$`)
	quantity = regexp.MustCompile(`\.(limits|requests|overhead|sizeLimit|divisor)$`)
	naming   = regexp.MustCompile(`\.(name|\w+Name|key|topologyKey|conditionType|finalizers|driver|port)$`)
	// These values only refer to other parts of the scenario, so an alias changes nothing.
	internal = regexp.MustCompile(`\.(name|secretName|claimName|containerName|key|conditionType|finalizers|port|` +
		`labels|matchLabels|labelSelector\.matchExpressions\.values|mountPath|subPath|items\.path|fieldPath)$`)

	publicImage   = regexp.MustCompile(`^registry\.k8s\.io/(pause|e2e-test-images/(agnhost|busybox|nginx)):[\d.-]+$`)
	publicCommand = regexp.MustCompile(`^\["(/bin/)?(sleep|true|false)"`)
)

func (r *redactor) template(value any, root *field.Path, path string) any {
	switch value := value.(type) {
	case map[string]any:
		renamed := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			alias, inner := r.Key(key), path
			if !userKeyed.MatchString(path) {
				// A directive such as $setElementOrder/env holds what its field does.
				inner += "." + alias[strings.LastIndex(alias, "/")+1:]
			}
			renamed[alias] = r.template(value[key], root, inner)
		}
		return renamed
	case []any:
		if strings.HasSuffix(path, ".command") {
			if text := string(encode(value)); publicCommand.MatchString(text) && r.Quote(text) == text {
				return value
			}
		}
		for i, item := range value {
			value[i] = r.template(item, root, path)
		}
	case string:
		text := r.templateText(value, path)
		if text != value && !internal.MatchString(path) {
			r.lose(root.Child(path[1:]))
		}
		return text
	}
	return value
}

// templateText passes text of an unknown kind to Quote, which keeps Kubernetes' enum values.
func (r *redactor) templateText(text, path string) string {
	_, notAddress := netip.ParseAddr(text)
	switch {
	case text == "", quantity.MatchString(path) && isQuantity(text):
		return text
	case freeText.MatchString(path):
		return r.Value(text)
	case strings.HasSuffix(path, ".image"):
		if publicImage.MatchString(text) || r.Key(text) == text {
			return text
		}
		// Without this host, an alias would name a stranger's image on Docker Hub.
		return "registry.invalid/" + r.Name("image", text)
	case naming.MatchString(path):
		return r.Key(text)
	case notAddress == nil:
		// The field takes only an address, so it gets one of those reserved for examples.
		return netip.AddrFrom4([4]byte{192, 0, 2, byte(crc32.ChecksumIEEE([]byte(r.Value(text))))}).String()
	}
	return r.Quote(text)
}
