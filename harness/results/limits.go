package results

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// ErrTooLarge means that an evidence file unpacks to more than its limit.
var ErrTooLarge = errors.New("it is too large")

// A limit bounds what a compressed file unpacks to, and so the memory and time
// that reading it takes.
type limit struct {
	bytes int64
	// items bounds the items of all lists in a JSON file. Two bytes of a list can
	// take hundreds in memory.
	items int64
}

const (
	profileSuffix = ".pprof"
	// bestRatio is the most that gzip can shrink a file by.
	bestRatio = 1032
)

func isLog(name string) bool { return strings.HasPrefix(name, "logs/") && path.Ext(name) == ".log" }

func limitOf(name string) limit {
	switch {
	case isLog(name):
		// Logs are read line by line, and the rest whole.
		return limit{bytes: 1 << 30}
	case name == eventsName:
		return limit{bytes: 128 << 20, items: 500_000}
	case name == evidenceName, name == historyName:
		return limit{bytes: 128 << 20, items: 2_000_000}
	}
	return limit{bytes: 32 << 20}
}

// checkLimit returns ErrTooLarge for a file that is past its limit, without keeping
// any of it in memory. It does not report a damaged file: the file's reader does.
func checkLimit(name, file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // It was only read.
	l := limitOf(name)
	if info, err := f.Stat(); err != nil || isLog(name) && info.Size() <= l.bytes/bestRatio {
		return err
	}
	content, sink := &io.LimitedReader{R: unpacked(f), N: l.bytes + 1}, io.Discard
	if l.items > 0 {
		sink = &itemCounter{room: l.items}
	}
	var inner int64
	if path.Ext(name) == profileSuffix {
		// A profile is compressed once more inside.
		inner, _ = io.CopyN(io.Discard, unpacked(content), l.bytes+1)
	}
	const remedy = "restore it from the original run, or remove it"
	if _, err := io.Copy(sink, content); errors.Is(err, ErrTooLarge) {
		return fmt.Errorf("%s: %w: its lists have more than %d items; %s", file, err, l.items, remedy)
	} else if content.N == 0 || inner > l.bytes {
		return fmt.Errorf("%s: %w: it unpacks to more than %d MiB; %s", file, ErrTooLarge, l.bytes>>20, remedy)
	}
	return nil
}

// unpacked returns the content of gzip data, or an empty reader for other data.
func unpacked(r io.Reader) io.Reader {
	if unzipped, err := gzip.NewReader(r); err == nil {
		return unzipped
	}
	return strings.NewReader("")
}

// An itemCounter fails once the lists of a JSON text have too many items. It counts
// punctuation, as the tokens of encoding/json are too slow for a quick refusal.
type itemCounter struct {
	room            int64
	quoted, escaped bool
	// last is the last character outside strings.
	last byte
}

func (c *itemCounter) Write(p []byte) (int, error) {
	for _, b := range p {
		if c.quoted {
			c.quoted, c.escaped = c.escaped || b != '"', !c.escaped && b == '\\'
			continue
		}
		// A value follows each comma and opening bracket. A value with a key is not a list item.
		switch {
		case b <= ' ':
			continue
		case b == ':':
			c.room++
		case b != ']' && b != '}' && (c.last == ',' || c.last == '[' || c.last == '{'):
			c.room--
		}
		if c.quoted, c.last = b == '"', b; c.room < 0 && !c.quoted {
			return 0, ErrTooLarge
		}
	}
	return len(p), nil
}
