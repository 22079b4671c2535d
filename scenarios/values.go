package scenarios

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podstall/podstall/internal/quantity"
	"github.com/podstall/podstall/scenarios/internal/document"
)

// A Duration is written as 90s or 1m30s, or as a number of seconds.
type Duration time.Duration

// Std returns d as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// Seconds returns d in seconds.
func (d Duration) Seconds() float64 { return d.Std().Seconds() }

// String writes d as people do: 5m rather than 5m0s.
func (d Duration) String() string {
	text := d.Std().String()
	if rest, ok := strings.CutSuffix(text, "h0m0s"); ok {
		return rest + "h"
	}
	if rest, ok := strings.CutSuffix(text, "m0s"); ok {
		return rest + "m"
	}
	return text
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := quantity.ParseDuration(string(text))
	if err == nil {
		*d = Duration(parsed)
	}
	return err
}

// A DurationOrNever is a Duration, or the word never.
type DurationOrNever Duration

// Never is a wait that does not end.
const Never DurationOrNever = math.MaxInt64

// MarshalText implements encoding.TextMarshaler.
func (d DurationOrNever) MarshalText() ([]byte, error) {
	if d == Never {
		return []byte("never"), nil
	}
	return Duration(d).MarshalText()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *DurationOrNever) UnmarshalText(text []byte) error {
	if strings.EqualFold(strings.TrimSpace(string(text)), "never") {
		*d = Never
		return nil
	}
	return (*Duration)(d).UnmarshalText(text)
}

// A Size is a number of bytes, written as 4096, 512Ki or 20Mi.
type Size int64

// String writes s as Kubernetes does.
func (s Size) String() string { return resource.NewQuantity(int64(s), resource.BinarySI).String() }

// MarshalText implements encoding.TextMarshaler.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	bytes, err := quantity.Bytes.Parse(string(text))
	// Every limit is far below this, so a larger size is still refused.
	*s = Size(min(bytes, 1<<62))
	return err
}

// A Version is a release (1.21.2), the newest patch of one (1.21), or a named
// folder of binaries (fix=./out).
type Version string

// Folder returns the name and path of a folder of binaries, if v is one.
func (v Version) Folder() (name, path string, ok bool) {
	return strings.Cut(string(v), "=")
}

// parseVersion reads a version as people write it, with or without a "v".
func parseVersion(text string) (Version, error) {
	v := Version(strings.TrimSpace(text))
	if _, _, ok := v.Folder(); !ok {
		v = Version(strings.TrimPrefix(strings.ToLower(string(v)), "v"))
	}
	if !v.valid() {
		return "", fmt.Errorf("%q is not a version; %s", text, versionForms)
	}
	return v, nil
}

const versionForms = "write 1.21.2, 1.21 for the newest patch, or NAME=./folder for your own binaries"

func (v Version) valid() bool {
	if name, path, ok := v.Folder(); ok {
		return namePattern.MatchString(name) && path != "" && document.IsOneLine(path)
	}
	return releasePattern.MatchString(string(v))
}

// label is v without a folder's path.
func (v Version) label() string {
	name, _, _ := v.Folder()
	return name
}

// A Patch is part of another program's configuration. It is kept as JSON, because
// in a Go struct a zero looks like a field that was left out.
type Patch = json.RawMessage

// Flags are a component's command-line flags, by name without dashes.
type Flags map[string]string

var (
	releasePattern = regexp.MustCompile(`^\d{1,3}\.\d{1,3}(\.\d{1,3}(-(alpha|beta|rc)\.\d{1,3})?)?$`)
	// Names end up in paths and on command lines, so none holds a slash or a
	// space, or starts with a dot or a dash.
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,62}$`)
)
