package fieldclass

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"

	"github.com/podstall/podstall/internal/fields"
)

// An Audit lists what scenarios ask for that can reach the host.
type Audit struct {
	// Lines show each value whole: cut short, it could hide what it does.
	Lines []string

	classes map[string]class
	walker  walker
	// seen spares the variants of a scenario all that they have in common.
	seen map[string]bool
}

// NewAudit returns an audit that has found nothing yet.
func NewAudit() *Audit {
	a := &Audit{classes: classes(), seen: map[string]bool{}}
	a.walker = newWalker(func(name string) bool {
		c, known := a.classes[name]
		return !known || c.risk != ""
	})
	return a
}

// Add audits a scenario, but for the values, by class, that its caller vouches for.
func (a *Audit) Add(scenario reflect.Value, trusted map[string][]string) {
	a.walker.walk(scenario, nil, func(name string, v reflect.Value, at *field.Path) {
		switch c, known := a.classes[name]; {
		case !known:
			a.add(at, fmt.Sprint(v), "it has not been classed as harmless")
		case v.Kind() == reflect.String && slices.Contains(trusted[name], v.String()):
		case c.harmless != nil:
			a.check(c, v, at)
		case v.Kind() == reflect.String:
			a.add(at, v.String(), c.risk)
		case name == Command && v.Len() > 0:
			a.add(at, strings.Join(v.Interface().([]string), " "), c.risk)
		default:
			for _, item := range v.Seq2() {
				a.add(at, item.String(), c.risk)
			}
		}
	})
}

func (a *Audit) first(key string) bool {
	seen := a.seen[key]
	a.seen[key] = true
	return !seen
}

func (a *Audit) add(at *field.Path, value, risk string) {
	if line := at.String() + ": " + value + " (" + risk + ")"; a.first(line) {
		a.Lines = append(a.Lines, line)
	}
}

func (a *Audit) check(c class, v reflect.Value, at *field.Path) {
	data, isPatch := v.Interface().(json.RawMessage)
	if !isPatch {
		data = encode(v.Interface())
	}
	if fields.IsNull(data) || !a.first(at.String()+"\x00"+string(data)) {
		return
	}
	// Readers disagree on which of two equal keys counts, so neither is trusted.
	var value any
	strict, err := strictjson.UnmarshalStrict(data, &value, strictjson.DisallowDuplicateFields)
	if err != nil || len(strict) > 0 {
		a.add(at, string(data), c.risk)
		return
	}
	c.harmless(value, at, func(at *field.Path, refused any) {
		if v.Kind() == reflect.String {
			a.add(at, v.String(), c.risk)
		} else {
			a.add(at, string(encode(refused)), c.risk)
		}
	})
}

// encode returns JSON for people to read, or else why there is none.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return []byte(err.Error())
	}
	return bytes.TrimSpace(out.Bytes())
}
