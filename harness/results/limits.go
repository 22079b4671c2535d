package results

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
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
	case name == evidenceName:
		return limit{bytes: 128 << 20, items: 2_000_000}
	}
	return limit{bytes: 32 << 20}
}

// check returns ErrTooLarge for a file that is past the limit, without keeping
// any of it in memory. It leaves damage for the file's reader to find.
func (l limit) check(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	unpack := func() io.Reader { return unpacked(io.NewSectionReader(f, 0, info.Size())) }
	isProfile := strings.HasSuffix(file, profileSuffix+evidenceSuffix)
	if l.items == 0 && !isProfile && info.Size() <= l.bytes/bestRatio {
		return nil
	}
	size := l.size(unpack())
	if isProfile && size <= l.bytes {
		// A profile is compressed once more inside.
		size = l.size(unpacked(unpack()))
	}
	switch {
	case size > l.bytes:
		return fmt.Errorf("%w: it unpacks to more than %d MiB", ErrTooLarge, l.bytes>>20)
	case l.items > 0 && size > 2*l.items && l.hasTooManyItems(unpack()):
		return fmt.Errorf("%w: its lists have more than %d items", ErrTooLarge, l.items)
	}
	return nil
}

// unpacked is empty for what is not compressed.
func unpacked(r io.Reader) io.Reader {
	unzipped, err := gzip.NewReader(bufio.NewReader(r))
	if err != nil {
		return bytes.NewReader(nil)
	}
	return unzipped
}

// size counts no further than just past the limit.
func (l limit) size(r io.Reader) int64 {
	n, _ := io.CopyN(io.Discard, r, l.bytes+1) // What follows an error cannot be read by anyone.
	return n
}

func (l limit) hasTooManyItems(r io.Reader) bool {
	tokens := jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for items := int64(0); items <= l.items; {
		within, _ := tokens.StackIndex(tokens.StackDepth())
		token, err := tokens.ReadToken()
		if err != nil {
			return false
		}
		if within == '[' && token.Kind() != ']' {
			items++
		}
	}
	return true
}
