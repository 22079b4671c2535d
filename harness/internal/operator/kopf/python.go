package kopf

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A value is a Python object of the kinds that a patch or its reply holds: nil,
// a string, number or bool, a []value, a dict, a tuple, or a decoded JSON object.
type value = any

// A dict keeps its keys in order, as the log shows them.
type dict []item

type item struct {
	key   string
	value value
}

type tuple []value

// set stores v at a path, and makes the dicts along it.
func (d *dict) set(v value, path ...string) {
	i := slices.IndexFunc(*d, func(it item) bool { return it.key == path[0] })
	if i < 0 {
		i, *d = len(*d), append(*d, item{key: path[0]})
	}
	if len(path) > 1 {
		inner, _ := (*d)[i].value.(dict)
		inner.set(v, path[1:]...)
		v = inner
	}
	(*d)[i].value = v
}

func (d dict) MarshalJSON() ([]byte, error) {
	fields := make(map[string]value, len(d))
	for _, it := range d {
		fields[it.key] = it.value
	}
	return json.Marshal(fields)
}

// inconsistencies lists what was sent and is not in the reply, each as a tuple
// of operation, path, sent and received.
func inconsistencies(path tuple, sent, reply value) []value {
	fields, isDict := sent.(dict)
	if received, ok := reply.(map[string]value); ok && isDict {
		var found []value
		for _, it := range fields {
			found = append(found, inconsistencies(append(slices.Clip(path), it.key), it.value, received[it.key])...)
		}
		return found
	}
	list, isList := sent.([]value)
	switch {
	case repr(sent) == repr(reply):
		return nil
	case reply == nil && isList && len(list) == 0:
		// The server drops a list of finalizers once it is empty.
		return nil
	case reply == nil:
		return []value{tuple{"remove", path, sent, nil}}
	case sent == nil:
		return []value{tuple{"add", path, nil, reply}}
	default:
		return []value{tuple{"change", path, sent, reply}}
	}
}

// repr writes a value as Python prints it.
func repr(v value) string {
	switch v := v.(type) {
	case nil:
		return "None"
	case bool:
		if v {
			return "True"
		}
		return "False"
	case string:
		quote := "'"
		if strings.Contains(v, "'") && !strings.Contains(v, `"`) {
			quote = `"`
		}
		return quote + strings.NewReplacer(`\`, `\\`, quote, `\`+quote, "\n", `\n`, "\r", `\r`, "\t", `\t`).Replace(v) + quote
	case []value:
		return "[" + reprAll(v) + "]"
	case tuple:
		if len(v) == 1 {
			return "(" + repr(v[0]) + ",)"
		}
		return "(" + reprAll(v) + ")"
	case dict:
		items := make([]string, len(v))
		for i, it := range v {
			items[i] = repr(it.key) + ": " + repr(it.value)
		}
		return "{" + strings.Join(items, ", ") + "}"
	case map[string]value:
		var sorted dict
		for _, key := range slices.Sorted(maps.Keys(v)) {
			sorted = append(sorted, item{key, v[key]})
		}
		return repr(sorted)
	default:
		return fmt.Sprint(v)
	}
}

func reprAll(values []value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = repr(v)
	}
	return strings.Join(texts, ", ")
}
