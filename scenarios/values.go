package scenarios

import (
	"encoding/json"
	"strings"
	"time"
)

// A Duration is written as 90s or 1m30s, or as a number of seconds.
type Duration time.Duration

// Std returns d as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// Seconds returns d in seconds.
func (d Duration) Seconds() float64 { return d.Std().Seconds() }

func (d Duration) String() string { return d.Std().String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// A Version is a release (1.21.2), the newest patch of one (1.21), or a named
// folder of binaries (fix=./out).
type Version string

// Folder returns the name and path of a folder of binaries, if v is one.
func (v Version) Folder() (name, path string, ok bool) {
	return strings.Cut(string(v), "=")
}

// A Patch is part of another program's configuration, as JSON. It stays a
// document because a Go struct cannot tell a zero from a field left out.
type Patch = json.RawMessage

// Flags are a component's command-line flags, by name without dashes.
type Flags map[string]string
