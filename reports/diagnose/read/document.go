package read

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"
)

// A document is one object in YAML or indented JSON, while its lines are being
// gathered. A list is taken item by item, so that it may be of any length.
type document struct {
	// lines have lost the indentation that the object's own keys had.
	lines        []string
	indent, size int
	json         bool
	// key is its first.
	key string
	// managed is the indentation of "managedFields:" while its lines pass. They are half of a pod's YAML.
	managed int
}

const maxDocument = 2 << 20

var (
	firstKey = regexp.MustCompile(`^(\s*(?:- )?)("?)(apiVersion|kind|metadata|spec|status|\w+erStatuses|state|name)"?:`)
	ownKey   = regexp.MustCompile(`^(?:(?:[a-z]|"\w)[A-Za-z]*"?:(?:\s|$)|[}\]#])`)
)

// addToDocument takes a line that may be part of an object, and reports whether it was.
func (f *file) addToDocument(raw string) bool {
	text := blanks.skip(raw)
	if d := &f.document; d.lines != nil {
		switch indent := len(raw) - len(text); {
		case text == "" || strings.Trim(text, " .…[]()<>") == "" && strings.ContainsAny(text, ".…"):
			// People put dots for what they leave out.
			return true
		case indent == d.indent && strings.HasPrefix(strings.TrimPrefix(text, `"`), "items"):
			*d = document{}
			return true
		case d.managed > 0 && (indent > d.managed || indent == d.managed && text[0] == '-'):
			return true
		case d.size < maxDocument && (indent > d.indent || indent == d.indent && d.goesOn(text)):
			d.lines, d.size = append(d.lines, raw[d.indent:]), d.size+len(raw)
			if d.managed = 0; text == "managedFields:" {
				d.managed = indent
			}
			return true
		}
		f.endDocument()
	}
	if text == "" || !strings.ContainsRune(`acikms-"`, rune(text[0])) {
		return false
	}
	// Old releases dump their own types, with capitals and with the metadata among the other keys.
	f.oldDump = f.oldDump || text == `"Items": [`
	m := firstKey.FindStringSubmatch(raw)
	if m == nil || m[3] == "name" && !f.oldDump {
		return false
	}
	f.document = document{lines: []string{raw[len(m[1]):]}, indent: len(m[1]), json: m[2] != "", key: m[3]}
	return true
}

// goesOn reports whether a line has a further key of the object. Its first key begins the next one.
func (d *document) goesOn(line string) bool {
	key, _, _ := strings.Cut(line, ":")
	return ownKey.MatchString(line) && strings.Trim(key, `"`) != d.key
}

// object returns the document's first lines as JSON. People often paste only the
// part of a pod's status in which a container waits, and that is put back in its place.
func (d *document) object(lines int) (data []byte, err error) {
	text := strings.Join(d.lines[:lines], "\n")
	if d.json {
		data = []byte(closeJSON("{" + text))
	} else {
		data, err = yaml.YAMLToJSON([]byte(text))
	}
	switch {
	case d.key == "name" && len(data) > len("{}"):
		data = fmt.Appendf(nil, `{"metadata":%s,%s`, data, data[1:])
	case !strings.Contains(text, "waiting"):
	case d.key == "state":
		data = fmt.Appendf(nil, `{"status":{"containerStatuses":[%s]}}`, data)
	case strings.HasSuffix(d.key, "Statuses"):
		data = fmt.Appendf(nil, `{"status":%s}`, data)
	}
	return data, err
}

// endDocument reads as much of the object as makes sense. What is left over
// may still hold a message, so it is read line by line.
func (f *file) endDocument() {
	d := f.document
	f.document = document{}
	keep := len(d.lines)
	f.wasObject = false
	for drop := 1; keep > 0; keep, drop = max(keep-drop, 0), drop+(len(d.lines)-keep)/4 {
		if data, err := d.object(keep); err == nil && f.addObject(data) {
			break
		}
	}
	rest := d.lines[keep:]
	if !f.wasObject {
		// It was well formed, but too small a part of an object to tell its kind.
		rest = d.lines
	}
	for _, line := range rest {
		f.addLoose(line)
	}
	// YAML folds kopf's records over several lines.
	for record := range strings.SplitSeq(strings.Join(strings.Fields(strings.Join(rest, " ")), " "), kopfPrefix) {
		if strings.Contains(record, "lock_owner=") {
			f.emit(said(Bare, Ref{}, record))
		}
	}
	// A last line or two are expected to be broken where a paste was cut.
	if f.wasObject && len(rest) > 3 {
		f.Note("an object's YAML or JSON is malformed, and was read only up to there")
	}
}

// closeJSON ends whatever is open in JSON that was cut short.
func closeJSON(text string) string {
	var open []byte
	whole := 0
	for i, quoted := 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			open = append(open, c+2) // Each closing bracket comes two after its opening one.
			whole = i + 1
		case (c == '}' || c == ']') && len(open) > 0:
			open = open[:len(open)-1]
			whole = i + 1
		case c == ',':
			whole = i
		}
	}
	slices.Reverse(open)
	if closed := text + string(open); json.Valid([]byte(closed)) {
		return closed
	}
	return text[:whole] + string(open)
}

// listStart fits an array of objects, bare or under a key such as items or entries.
var listStart = regexp.MustCompile(`^(?:\[\s*\{|\{[^\[]{0,400}"(?:items|entries|events)"\s*:\s*\[)`)

// addJSON takes a line that may be JSON, and reports whether it was.
func (f *file) addJSON(text string) bool {
	line := blanks.skip(text)
	if line == "" || line[0] != '{' && line[0] != '[' || strings.HasPrefix(line, jsonLog) {
		return false
	}
	if strings.IndexByte(line, '[') < 0 || !containsAny(line, "[{", "[ {") || !listStart.MatchString(line) {
		return f.addIfObject(line)
	}
	f.addItems(line[strings.IndexByte(line, '[')+1:], len(text) >= maxLine)
	return true
}

// addItems takes an array's items. A long line comes in pieces, and more is set for all but the last.
func (f *file) addItems(text string, more bool) {
	for {
		var item json.RawMessage
		if text = strings.TrimLeft(text, ", \t"); json.NewDecoder(strings.NewReader(text)).Decode(&item) != nil {
			break
		}
		f.addItem(string(item))
		text = text[len(item):]
	}
	switch f.unfinished = ""; {
	case strings.HasPrefix(text, "]"):
	case more && len(text) < maxDocument:
		f.unfinished = " " + text
	default:
		f.addItem(text)
	}
}

func (f *file) addItem(item string) {
	if !f.addIfObject(item) {
		f.addLoose(item)
	}
}

// addIfObject takes JSON that is one of the API's objects, and not a line of a log.
func (f *file) addIfObject(text string) bool {
	f.wasObject = false
	return strings.Contains(text, `"metadata":`) && f.addObject([]byte(closeJSON(text))) && f.wasObject
}
