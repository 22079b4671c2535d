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
	// Lines show each value in full, because a shortened value could hide what it does.
	Lines []string

	classes map[string]class
	walker  walker
	// seen holds the values and lines that are done, as the variants of a scenario share most of them.
	seen map[string]bool
}

// NewAudit returns an audit that has found nothing yet.
func NewAudit() *Audit { return &Audit{classes: classes(), walker: walker{}, seen: map[string]bool{}} }

// Add audits a scenario. It skips the values in trusted, whose keys are classes.
func (a *Audit) Add(scenario reflect.Value, trusted map[string][]string) {
	a.walker.walk(scenario, nil, func(name string, v reflect.Value, at *field.Path) {
		switch c, known := a.classes[name]; {
		case !known:
			a.add(at, fmt.Sprint(v), "it has not been classed as harmless")
		case c.risk == "", v.Kind() == reflect.String && slices.Contains(trusted[name], v.String()):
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
	// Parsers disagree on which of two equal keys wins, so a value with such keys is not trusted.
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
