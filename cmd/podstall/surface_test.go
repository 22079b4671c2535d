package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/podstall/podstall/harness"
	"github.com/podstall/podstall/harness/results"
	"github.com/podstall/podstall/reports/compare"
	"github.com/podstall/podstall/reports/diagnose"
	"github.com/podstall/podstall/scenarios"
	"github.com/podstall/podstall/search"
)

// printed holds a value of each type that is written as JSON, by the start of its lines in the
// golden file. No probe prints every key, and some of these commands need a cluster.
var printed = map[string]any{
	"advise ":                search.Advice{},
	"bisect ":                search.Flip{},
	"capacity ":              search.Capacity{},
	"compare ":               compare.Result{},
	"diagnose ":              diagnose.Diagnosis{},
	"versions .components[]": harness.Catalog{},
	"run.json ":              results.Manifest{},
	"trial.json ":            results.Trial{},
	"evidence.json ":         results.Evidence{},
	"scenarios.Plan ":        scenarios.Plan{},
	"scenarios.Counts ":      scenarios.Counts{},
}

// probes need no cluster and no network. They run in testdata/surface, whose files never
// change, so each must keep its exit code and its JSON keys. RUN is a stored run folder.
var probes = []string{
	"validate quickstart",
	"validate no-such-scenario",
	"no-such-command",
	"compare same.csv",
	"compare few.csv",
	"compare slower.csv --format json",
	"compare RUN --format json",
	"diagnose kubelet.log --format json",
	"diagnose kubelet.log --format markdown",
	"diagnose RUN --format json",
	"doctor --provider kind",
	"report RUN --format json",
	"report RUN --format text",
	"report RUN --format markdown",
	"report RUN --format html",
	"report RUN --format csv",
	"report RUN --format junit",
	"report RUN --format benchstat",
	"report RUN --format svg",
	"trend nightly --format json",
}

// TestSurface guards what users' programs depend on: commands, flags, exit codes, scenario
// fields and JSON keys. PODSTALL_UPDATE=1 adds new lines to the golden file, and removes none.
func TestSurface(t *testing.T) {
	const golden = "testdata/surface/golden.txt"
	data, err := os.ReadFile(golden)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' })
	current := surface(t)
	for _, line := range promised {
		if !slices.Contains(current, line) {
			t.Errorf("%q is gone; restore it, or delete it from %s and add an upgrade step", line, golden)
		}
	}
	if os.Getenv("PODSTALL_UPDATE") != "" {
		all := slices.Compact(slices.Sorted(slices.Values(append(promised, current...))))
		if err := os.WriteFile(golden, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range current {
		if !slices.Contains(promised, line) {
			t.Errorf("%q is new; run this test with PODSTALL_UPDATE=1 to add it", line)
		}
	}
}

func surface(t *testing.T) []string {
	out, _ := runSurface(t, "schema")
	var schema jsonschema.Schema
	if err := json.Unmarshal(out, &schema); err != nil {
		t.Fatal(err)
	}
	lines := append(commandLines(t, ""), schemaLines(&schema, &schema, "", nil)...)
	for _, probe := range probes {
		out, code := runSurface(t, probe)
		lines = append(lines, fmt.Sprintf("exit %d: %s", code, probe))
		lines = append(lines, printedKeys("json "+strings.Fields(probe)[0]+" ", out)...)
	}
	for prefix, value := range printed {
		lines = append(lines, declaredKeys("json "+prefix, reflect.TypeOf(value), nil)...)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// runSurface gives the command no environment, so that it finds no engine or kubeconfig.
func runSurface(t *testing.T, args string) (stdout []byte, code int) {
	args = strings.Replace(args, "RUN", "../../../../harness/results/testdata/format-1", 1)
	cmd := exec.Command("podstall", strings.Fields(args)...) // TestMain puts it on the PATH.
	cmd.Dir, cmd.Env = "testdata/surface", []string{}
	stdout, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return stdout, cmd.ProcessState.ExitCode()
}

var (
	subcommandList = regexp.MustCompile(`(?m)^[A-Z].*:\n((?:  [a-z]+  +[A-Z].*\n)+)`)
	flagLine       = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S)?`)
)

// commandLines lists a command, its flags and its subcommands, from their help.
func commandLines(t *testing.T, command string) []string {
	help, _ := runSurface(t, command+" --help")
	name := "command podstall" + command
	lines := []string{name}
	_, flags, _ := bytes.Cut(help, []byte("\nFlags:\n"))
	for _, match := range flagLine.FindAllStringSubmatch(string(flags), -1) {
		value := ""
		if match[3] != "" {
			value = " VALUE"
		}
		lines = append(lines, name+" "+match[2]+value)
		if short := match[1]; short != "" {
			lines = append(lines, name+" "+short+value)
		}
	}
	for _, list := range subcommandList.FindAllStringSubmatch(string(help), -1) {
		for line := range strings.Lines(list[1]) {
			lines = append(lines, commandLines(t, command+" "+strings.Fields(line)[0])...)
		}
	}
	return lines
}

// schemaLines lists each scenario field with each type and word that it takes. It follows a
// definition only once on a path, because some refer to themselves.
func schemaLines(root, s *jsonschema.Schema, at string, followed []string) []string {
	if s == nil || slices.Contains(followed, s.Ref) {
		return nil
	}
	var lines []string
	if name := path.Base(s.Ref); s.Ref != "" {
		lines = schemaLines(root, root.Defs[name], at, append(followed, s.Ref))
	}
	for _, kind := range append(s.Types, s.Type) {
		if kind != "" && at != "" {
			lines = append(lines, fmt.Sprintf("field %s %s", at, kind))
		}
	}
	for _, word := range s.Enum {
		lines = append(lines, fmt.Sprintf("field %s = %v", at, word))
	}
	for name, property := range s.Properties {
		lines = append(lines, schemaLines(root, property, at+"."+name, followed)...)
	}
	lines = append(lines, schemaLines(root, s.Items, at+"[]", followed)...)
	return append(lines, schemaLines(root, s.AdditionalProperties, at+".*", followed)...)
}

// printedKeys lists the paths to the values in a JSON document. Other text has none.
func printedKeys(at string, value json.RawMessage) []string {
	var (
		members map[string]json.RawMessage
		items   []json.RawMessage
		lines   []string
	)
	if json.Unmarshal(value, &members) == nil {
		for key, member := range members {
			lines = append(append(lines, at+"."+key), printedKeys(at+"."+key, member)...)
		}
	} else if json.Unmarshal(value, &items) == nil {
		for _, item := range items {
			lines = append(lines, printedKeys(at+"[]", item)...)
		}
	}
	return lines
}

// declaredKeys lists the paths that a type's JSON can have. The schema covers those of a scenario.
// A type that contains itself is followed once.
func declaredKeys(at string, t reflect.Type, outer []reflect.Type) []string {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return declaredKeys(at, t.Elem(), outer)
	case kind == reflect.Slice:
		return declaredKeys(at+"[]", t.Elem(), outer)
	case kind == reflect.Map:
		return declaredKeys(at+".*", t.Elem(), outer)
	case kind != reflect.Struct || t == reflect.TypeFor[scenarios.Scenario]() || slices.Contains(outer, t):
		return nil
	}
	var lines []string
	if own, ok := reflect.Zero(t).Interface().(json.Marshaler); ok {
		// Such a type can write keys that it has no field for.
		if data, err := own.MarshalJSON(); err == nil {
			lines = printedKeys(at, data)
		}
	}
	for _, f := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			lines = append(append(lines, at+"."+key), declaredKeys(at+"."+key, f.Type, append(outer, t))...)
		}
	}
	return lines
}
