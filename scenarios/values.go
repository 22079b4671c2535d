package scenarios

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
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
	written := strings.ToLower(strings.TrimSpace(string(text)))
	if decimalPattern.MatchString(written) {
		written += "s"
	}
	parsed, err := time.ParseDuration(spaceByUnit.ReplaceAllString(written, "$1$2"))
	if err != nil {
		return fmt.Errorf("%q is not a duration; write it like 90, 90s, 500ms or 1m30s", text)
	}
	*d = Duration(parsed)
	return nil
}

// A Version is a release (1.21.2), the newest patch of one (1.21), or a named
// folder of binaries (fix=./out).
type Version string

// Folder returns the name and path of a folder of binaries, if v is one.
func (v Version) Folder() (name, path string, ok bool) {
	return strings.Cut(string(v), "=")
}

// ParseVersion reads a version as people write it, with or without a "v".
func ParseVersion(text string) (Version, error) {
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
		return namePattern.MatchString(name) && path != "" && isOneLine(path)
	}
	return releasePattern.MatchString(string(v))
}

// label is v without a folder's path.
func (v Version) label() string {
	name, _, _ := v.Folder()
	return name
}

// A Patch is part of another program's configuration, as JSON. It stays a
// document because a Go struct cannot tell a zero from a field left out.
type Patch = json.RawMessage

// Flags are a component's command-line flags, by name without dashes.
type Flags map[string]string

var (
	decimalPattern = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)$`)
	// Spaces may go only beside a unit, so that "1 30s" is not read as 130s.
	spaceByUnit    = regexp.MustCompile(`(?: +([a-z]+) *|([a-z]+) +)`)
	releasePattern = regexp.MustCompile(`^\d{1,3}\.\d{1,3}(\.\d{1,3}(-(alpha|beta|rc)\.\d{1,3})?)?$`)
	// Names end up in paths and on command lines, so none holds a slash or a
	// space, or starts with a dot or a dash.
	namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,62}$`)
)
