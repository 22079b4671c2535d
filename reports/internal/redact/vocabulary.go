package redact

import (
	_ "embed"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	kubeletconfig "k8s.io/kubelet/config/v1beta1"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/scenarios"
)

// A word that these lists lack is replaced, which makes a line harder to read
// and leaks nothing.
var (
	//go:embed vocabulary.txt
	vocabularyText string
	//go:embed prose.txt
	proseText string

	vocabulary = sync.OnceValue(func() map[string]bool {
		words, seen := wordsOf(vocabularyText), map[reflect.Type]bool{}
		addFields(words, seen, reflect.TypeFor[corev1.Pod]())
		addFields(words, seen, reflect.TypeFor[kubeletconfig.KubeletConfiguration]())
		addFields(words, seen, reflect.TypeFor[scenarios.Scenario]())
		return words
	})
	prose = sync.OnceValue(func() map[string]bool { return wordsOf(proseText) })
)

var (
	// Figures are numbers, durations, sizes, versions, dates and klog's headers.
	figure = regexp.MustCompile(`^(?:[xIWEF]?\d+(?:\.\d+)?(?:(?:(?:ns|µs|ms|[smhd])[\d.]*)*Z?|[kKMGT]i?B?|B)|` +
		`v?\d\.\d+\.\d+|\d{4}-\d\d-\d\d(?:T\d\d)?)$`)
	// generated matches the names that podstall gives, whatever the scenario's are.
	generated = regexp.MustCompile(`^(?i:(?:projected-)?` +
		`(?:secret|configmap|claim|pull|gate|podstall|address|number)[-_]\d{1,5}|value\d{1,3})$`)
)

// harmless reports whether a word may stay in text from a cluster.
func harmless(w string) bool { return known(w) || figure.MatchString(w) || generated.MatchString(w) }

// known reports whether a word is in the vocabulary, or is a path of such words, like spec.nodeName.
func known(w string) bool {
	w = strings.ToLower(w)
	unknown := func(part string) bool { return !vocabulary()[part] }
	return vocabulary()[w] || strings.Contains(w, ".") && !slices.ContainsFunc(strings.Split(w, "."), unknown)
}

// ownWord reports whether podstall's notes and errors use a word.
func ownWord(w string) bool { return prose()[strings.ToLower(w)] }

func wordsOf(list string) map[string]bool {
	words := map[string]bool{}
	for line := range strings.Lines(strings.ToLower(list)) {
		line, _, _ = strings.Cut(line, "#")
		for w := range strings.FieldsSeq(line) {
			words[w] = true
		}
	}
	return words
}

// addFields adds the name of every field that a type holds, at any depth.
func addFields(words map[string]bool, seen map[reflect.Type]bool, t reflect.Type) {
	if t = innermost(t); t.Kind() == reflect.Struct && !seen[t] {
		seen[t] = true
		for _, f := range fields.Of(t) {
			words[strings.ToLower(f.Key)] = true
			addFields(words, seen, f.Type)
		}
	}
}

// innermost is the type behind pointers, lists and maps.
func innermost(t reflect.Type) reflect.Type {
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, t.Kind()) {
		t = t.Elem()
	}
	return t
}
