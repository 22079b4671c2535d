package capture

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/podstall/podstall/internal/textfile"
)

const (
	maxFileSize = 256 << 20
	// The YAML parser needs up to 70 times a document's size in memory. So a List larger than
	// wholeListSize is parsed one item at a time, and an object larger than maxObjectText is refused.
	wholeListSize = 1 << 20
	maxObjectText = 8 << 20
)

// Read reads manifests in YAML or JSON, with any number of documents and Lists. It
// also understands `helm install --dry-run`, `kubectl version -o json` and a
// kubelet's /configz.
func (in *Input) Read(r io.Reader) error {
	data, err := textfile.Read(r, maxFileSize)
	if err != nil {
		return err
	}
	if data, err = textfile.Decode(data); err != nil {
		return err
	}
	number := 0
	for document := range splitBefore(withoutHelmProse(data), isSeparator) {
		if number++; isSeparator(document) {
			document = document[len("---"):]
		}
		if err := in.readDocument(document); err != nil {
			return fmt.Errorf("document %d: %w%s", number, err, textfile.ExplainYAML(document))
		}
	}
	return nil
}

func isSeparator(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte("---"))
	return ok && (len(rest) == 0 || bytes.ContainsAny(rest[:1], " \t\n#"))
}

// splitBefore cuts text before each line that begins a piece, and copies nothing.
func splitBefore(text []byte, begins func(line []byte) bool) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start, end := 0, 0
		for line := range bytes.Lines(text) {
			if end > start && begins(line) {
				if !yield(text[start:end]) {
					return
				}
				start = end
			}
			end += len(line)
		}
		if end > start {
			yield(text[start:end])
		}
	}
}

// withoutHelmProse keeps only the hooks and the manifest from Helm's output for a release.
func withoutHelmProse(text []byte) []byte {
	head, manifest, isHelm := bytes.Cut(text, []byte("\nMANIFEST:\n"))
	if !isHelm {
		return text
	}
	_, hooks, _ := bytes.Cut(head, []byte("\nHOOKS:\n"))
	manifest, _, _ = bytes.Cut(manifest, []byte("\nNOTES:\n"))
	return bytes.Join([][]byte{hooks, manifest}, []byte("\n"))
}

// readDocument reads what lies between two "---", which may be several JSON values.
func (in *Input) readDocument(document []byte) error {
	if json.Valid(document) {
		return in.readValue(bytes.TrimSpace(document), metav1.TypeMeta{}, 0)
	}
	// If several outputs of kubectl were appended to one file, the parser would keep only the last.
	kinds := bytes.Count(document, []byte("\nkind:"))
	if kinds > 1 || kinds == 1 && bytes.HasPrefix(document, []byte("kind:")) {
		return errors.New("it has more than one `kind:`; put a line of `---` between the objects")
	}
	if len(document) > wholeListSize {
		if head, items := cutItems(document); items != nil {
			return in.readLongList(head, items)
		}
	}
	return eachValue(document, func(value []byte) error { return in.readValue(value, metav1.TypeMeta{}, 0) })
}

// eachValue calls use with each value in a text, converted to JSON.
func eachValue(text []byte, use func(value []byte) error) error {
	var values interface{ Decode(any) error } = yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	if len(text) > maxObjectText {
		if !yaml.IsJSONBuffer(text) {
			return fmt.Errorf("one YAML object may have %d MiB at most; "+
				"save it with -o json, or list its items one below the other", maxObjectText>>20)
		}
		values = json.NewDecoder(bytes.NewReader(text))
	}
	for {
		var value json.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := use(value); err != nil {
			return err
		}
	}
}

var (
	itemsKey  = regexp.MustCompile(`^items: *(#.*)?\n`)
	firstItem = regexp.MustCompile(`^(?: *(?:#.*)?\n)*( *-)[ \n]`)
)

// cutItems separates a List's items from its other keys. A document that is only a sequence has no other keys.
func cutItems(document []byte) (head, items []byte) {
	if firstItem.Match(document) {
		return []byte("kind: List"), document
	}
	isKey := func(line []byte) bool { return !bytes.ContainsAny(line[:1], " -#\n") }
	for part := range splitBefore(document, isKey) {
		if key := itemsKey.Find(part); key != nil && firstItem.Match(part[len(key):]) {
			items = part[len(key):]
		} else {
			head = append(head, part...)
		}
	}
	return head, items
}

func (in *Input) readLongList(head, items []byte) error {
	var list metav1.TypeMeta
	if err := eachValue(head, func(value []byte) error { return json.Unmarshal(value, &list) }); err != nil {
		return err
	}
	first := firstItem.FindSubmatchIndex(items)
	dash := items[first[2]:first[3]]
	number := 0
	for item := range splitBefore(items[first[2]:], func(line []byte) bool { return bytes.HasPrefix(line, dash) }) {
		number++
		// Each piece is a sequence of one.
		if err := eachValue(item, func(value []byte) error {
			return in.readValue(value[1:len(value)-1], itemType(list), 1)
		}); err != nil {
			return fmt.Errorf("item %d (in a List of over %d MiB, each item is read by itself): %w",
				number, wholeListSize>>20, err)
		}
	}
	return nil
}
