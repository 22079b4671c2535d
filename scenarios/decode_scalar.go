package scenarios

import (
	"encoding"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/podstall/podstall/internal/fields"
	"github.com/podstall/podstall/internal/words"
	"github.com/podstall/podstall/scenarios/fieldclass"
)

// scalar fills v from a scalar as it was written.
func (d *decoder) scalar(written string, v reflect.Value, f fields.Field) error {
	if target, ok := v.Addr().Interface().(encoding.TextUnmarshaler); ok {
		return target.UnmarshalText([]byte(written))
	}
	switch choices, word := choicesOf(v.Type()), strings.TrimSpace(written); {
	case choices != nil:
		i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) })
		if i < 0 {
			return fmt.Errorf("%.40q is not known; %s", written, words.Suggest(written, choices))
		}
		v.SetString(choices[i])
		return nil
	case v.Kind() == reflect.Bool:
		meanings := map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}
		yes, known := meanings[strings.ToLower(word)]
		if !known {
			return fmt.Errorf("%.40q is neither true nor false", written)
		}
		v.SetBool(yes)
		return nil
	case v.Kind() == reflect.String:
		text, err := d.text(written, f.Class())
		v.SetString(text)
		return err
	}
	return setNumber(written, v)
}

// numberPattern matches the numbers that a scenario accepts.
var numberPattern = regexp.MustCompile(`^[-+]?(\d+(_\d{3})*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// setNumber reads only decimal numbers. YAML would read 010 as eight.
func setNumber(written string, v reflect.Value) error {
	written = strings.TrimSpace(written)
	number, err := strconv.ParseFloat(strings.ReplaceAll(written, "_", ""), 64)
	switch {
	case !numberPattern.MatchString(written):
		return fmt.Errorf("%.40q is not a number; write it like 1000 or 1.5, without commas or units", written)
	case err != nil || math.Abs(number) > math.MaxInt32:
		return fmt.Errorf("%.40s is too large", written)
	case number == 0:
		v.SetZero()
	case v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		return fmt.Errorf("%.40s is not a whole number", written)
	default:
		v.SetInt(int64(number))
	}
	return nil
}

// absolute resolves a relative path from the decoder's folder.
func (d *decoder) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(d.dir, path)
}

// text normalizes a string according to its class. The path of a file becomes absolute.
func (d *decoder) text(written, class string) (string, error) {
	switch class {
	case fieldclass.Keyword:
		return strings.ToLower(written), nil
	case fieldclass.Prose:
		return strings.Join(strings.Fields(written), " "), nil
	case fieldclass.Version:
		version, err := parseVersion(written)
		if name, folder, ok := version.Folder(); ok {
			return name + "=" + d.absolute(folder), err
		}
		return string(version), err
	case fieldclass.Images, fieldclass.Manifests:
		return d.absolute(written), nil
	case fieldclass.KindConfig:
		if namesFile(written) {
			return d.absolute(written), nil
		}
	case fieldclass.Command:
		if strings.HasPrefix(written, "./") || strings.HasPrefix(written, "../") {
			return d.absolute(written), nil
		}
	}
	return written, nil
}

// namesFile reports whether a kindConfig is a path, and not the name of a built-in one.
func namesFile(kindConfig string) bool { return strings.ContainsAny(kindConfig, `/\.`) }
