package workload

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
)

const twoObjects = `# A comment alone is no document.
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, resourceVersion: "5"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: theirs
`

func TestReadManifests(t *testing.T) {
	windows := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(twoObjects, "\n", "\r\n"))) {
		windows = append(windows, byte(unit), byte(unit>>8))
	}
	const both = "Namespace/theirs ConfigMap/settings"
	for name, test := range map[string]struct{ text, want string }{
		"YAML":              {twoObjects, both},
		"a byte-order mark": {"\ufeff" + twoObjects, both},
		"UTF-16 with CRLF":  {string(windows), both},
		"a List in JSON": {`{"apiVersion": "v1", "kind": "List", "items": [
			{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}},
			{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "theirs"}}]}`, both},
		"no object":   {"# nothing\n", "holds no Kubernetes object"},
		"no name":     {twoObjects + "---\napiVersion: v1\nkind: Secret\n", "an object needs apiVersion, kind and metadata.name"},
		"no kind":     {"stringData: {password: hunter2}", "document 1: an object needs"},
		"broken YAML": {"kind: [", "document 1"},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "objects.yaml")
			if err := os.WriteFile(file, []byte(test.text), 0o600); err != nil {
				t.Fatal(err)
			}
			objects, err := readManifests([]string{file})
			var got []string
			for _, object := range objects {
				got = append(got, object.GetKind()+"/"+object.GetName()+object.GetResourceVersion())
			}
			if err != nil {
				if text := err.Error(); !strings.Contains(text, test.want) || !strings.Contains(text, file) || strings.Contains(text, "hunter2") {
					t.Errorf("got error %q, want %q", err, test.want)
				}
			} else if strings.Join(got, " ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func FuzzParseManifest(f *testing.F) {
	f.Add([]byte(twoObjects))
	f.Add([]byte(`{"kind": "List", "items": [{"kind": "Pod", "apiVersion": "v1", "metadata": {"generateName": "p-"}}, 1]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		objects, err := parseManifest(data)
		if (err == nil) == (len(objects) == 0) {
			t.Fatalf("got %d objects and error %v", len(objects), err)
		}
		for _, object := range objects {
			if object.GetKind() == "" || object.GetUID() != "" {
				t.Errorf("cannot be applied: %v", object)
			}
		}
	})
}
