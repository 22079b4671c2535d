package scenarios

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/textfile"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/internal/document"
)

//go:embed builtin/*.yaml
var builtins embed.FS

const builtinFolder, builtinSuffix = "builtin/", ".yaml"

// Builtins returns the names of the built-in scenarios, sorted.
func Builtins() []string {
	files, _ := fs.Glob(builtins, builtinFolder+"*"+builtinSuffix) // Only a malformed pattern fails.
	for i, file := range files {
		files[i] = strings.TrimSuffix(strings.TrimPrefix(file, builtinFolder), builtinSuffix)
	}
	slices.Sort(files)
	return files
}

// Read returns the text of a built-in scenario or of a file. A built-in's name
// always means the built-in; write ./quickstart for a file of that name.
func Read(fileOrName string) ([]byte, error) {
	if slices.Contains(Builtins(), fileOrName) {
		return builtins.ReadFile(builtinFolder + fileOrName + builtinSuffix)
	}
	file, err := os.Open(fileOrName)
	if errors.Is(err, fs.ErrNotExist) {
		if name := strings.ToLower(fileOrName); slices.Contains(Builtins(), name) {
			return Read(name)
		}
		hint := "`podstall list` shows the built-in ones"
		if meant, ok := words.Nearest(strings.TrimSuffix(filepath.Base(fileOrName), builtinSuffix), Builtins()); ok {
			hint = fmt.Sprintf("did you mean %q?", meant)
		}
		return nil, fmt.Errorf("%q is neither a file nor a built-in scenario; %s", fileOrName, hint)
	}
	if err != nil {
		return nil, err
	}
	data, err := textfile.Read(file, document.MaxSize)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, fmt.Errorf("reading the scenario %s: %w", fileOrName, err)
	}
	return data, nil
}

// Load reads a scenario file or a built-in scenario, and expands it.
func Load(fileOrName string, overrides ...Override) (*Plan, error) {
	data, err := Read(fileOrName)
	if err != nil {
		return nil, err
	}
	return Parse(fileOrName, data, overrides...)
}

// Parse reads a scenario in YAML or JSON, and expands it. Its error lists every
// mistake with its line and column. Paths in the scenario are taken to be
// relative to the file called name, and are made absolute.
func Parse(name string, data []byte, overrides ...Override) (*Plan, error) {
	root, err := document.Parse(name, data)
	if err != nil {
		return nil, err
	}
	if why := notAScenario(root); why != "" {
		return nil, document.Problems{{At: document.Position{Source: name}, Message: why}}
	}
	dir, err := filepath.Abs(filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	var s Scenario
	d := newDecoder(name, dir)
	d.decode(root, reflect.ValueOf(&s).Elem(), nil, fields.Field{})
	return expand(&s, d, overrides)
}

// notAScenario says why a file is not a scenario at all. That one error replaces an error for each line.
func notAScenario(root *yaml.Node) string {
	const example = "; `podstall show quickstart` prints one to start from"
	switch {
	case root == nil:
		return "it holds no scenario" + example
	case root.Kind != yaml.MappingNode:
		return "it holds " + document.Shape(root) + ", not a scenario" + example
	}
	keys := map[string]string{}
	for _, e := range document.Entries(root) {
		keys[e.Key.Value] = e.Value.Value
	}
	if keys["kind"] != "" && !strings.HasPrefix(keys["apiVersion"], "podstall/") {
		return fmt.Sprintf("it is a Kubernetes %.40s, not a scenario; "+
			"`podstall capture` makes a scenario from manifests", keys["kind"])
	}
	return ""
}

// `make docs` generates this file from the types and their comments.
//
//go:embed schema.json
var schemaJSON string

// Schema returns a JSON Schema for scenario files, with which an editor can
// complete and check them. It describes the usual spelling; Parse accepts others too.
func Schema() string { return schemaJSON }
