package scenarios

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
)

// A valuePath names a value in a scenario, as batches.drivers.secrets.count does.
type valuePath struct {
	// leaf is the type of the value.
	leaf reflect.Type
	// field is the last struct field in the path.
	field    fields.Field
	segments []segment
}

// maxSegments is more than any setting of Kubernetes or containerd needs.
const maxSegments = 32

type segment struct {
	name string
	// in is the type that name is looked up in.
	in reflect.Type
}

var segmentPattern = regexp.MustCompile(`^(?:\.?"([^"]+)"|\[([^\]"]+)\]|\.?([^."\[\]]+))`)

// parsePath checks a path against the scenario's types, and corrects its
// letter case. A key with dots in it is quoted: plugins."io.containerd".x.
func parsePath(written string) (valuePath, error) {
	var names []string
	for rest := strings.TrimSpace(written); rest != "" || names == nil; {
		match := segmentPattern.FindStringSubmatch(rest)
		if match == nil || len(names) > maxSegments {
			return valuePath{}, fmt.Errorf("%.80q is not a path; write it like batches.NAME.secrets.count", written)
		}
		names = append(names, match[1]+match[2]+match[3])
		rest = rest[len(match[0]):]
	}

	p := valuePath{leaf: reflect.TypeFor[Scenario]()}
	for len(names) > 0 {
		in, name := p.leaf, names[0]
		if in.Kind() == reflect.Pointer {
			in = in.Elem()
		}
		names = names[1:]
		switch {
		case fields.IsPatch(in):
		case fields.Is[Matrix](in), fields.Is[[]Variant](in):
			return valuePath{}, fmt.Errorf("%s can only be replaced as a whole", p)
		case in.Kind() == reflect.Struct:
			f, ok := fields.Named(in, name)
			if !ok {
				return valuePath{}, fmt.Errorf("unknown field %.40q; %s", name, words.Suggest(name, fields.Keys(in)))
			}
			name, p.leaf, p.field = f.Key, f.Type, f
		case in.Kind() == reflect.Slice, in.Kind() == reflect.Map && in.Elem().Kind() == reflect.Struct:
			p.leaf = in.Elem()
		case in.Kind() == reflect.Map:
			// Its values are scalars, so any further dots belong to the key.
			name, names = mapKey(in, strings.Join(append([]string{name}, names...), ".")), nil
			p.leaf = in.Elem()
		default:
			return valuePath{}, fmt.Errorf("%s is a single value, and has no field %.40q", p, name)
		}
		if name == "" {
			return valuePath{}, fmt.Errorf("%s needs a key", p)
		}
		p.segments = append(p.segments, segment{name, in})
	}
	return p, nil
}

// top is the name of the scenario's own field that the path starts with.
func (p valuePath) top() string { return p.segments[0].name }

func (p valuePath) String() string {
	names := make([]string, len(p.segments))
	for i, s := range p.segments {
		names[i] = s.name
		if strings.ContainsAny(s.name, ".[]") || s.name != strings.TrimSpace(s.name) {
			names[i] = `"` + s.name + `"`
		}
	}
	return strings.Join(names, ".")
}

// mapKey removes a flag's leading dashes, so that users can paste flags as they are.
func mapKey(t reflect.Type, key string) string {
	if fields.Is[Flags](t) {
		return strings.TrimLeft(key, "-")
	}
	return key
}
