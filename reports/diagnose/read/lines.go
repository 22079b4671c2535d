package read

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"github.com/podstall/podstall/internal/textfile"
)

// maxLine is how much of a line is looked at in one piece. A pod's JSON fits.
const maxLine = 1 << 20

// ErrNotText is for archives and other files that have no lines.
var ErrNotText = errors.New("it is not text or gzipped text; unpack it first, or save it as UTF-8")

// asText undoes compression and encoding, without reading ahead by much.
func asText(r io.Reader) (io.Reader, error) {
	in := bufio.NewReaderSize(r, 256<<10)
	r = in
	if magic, _ := in.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if r, err = gzip.NewReader(in); err != nil {
			return nil, err
		}
	}
	text := bufio.NewReader(textfile.NewReader(r))
	head, err := text.Peek(512)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// A log that was truncated in place begins with zeros, and may have a stray one.
	if bytes.Count(bytes.TrimLeft(head, "\x00"), []byte{0}) > 2 {
		return nil, ErrNotText
	}
	return text, nil
}

// Lines calls visit with each line, however it ends. A line that is longer than
// a mebibyte comes in pieces of at least that size.
func Lines(r io.Reader, visit func(string)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), 2*maxLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n')
		if end < 0 {
			end = len(data)
		}
		if cr := bytes.IndexByte(data[:end], '\r'); cr >= 0 && cr < end-1 {
			return cr + 1, data[:cr], nil
		}
		switch {
		case end < len(data):
			return end + 1, bytes.TrimSuffix(data[:end], []byte("\r")), nil
		case len(data) >= maxLine, atEOF && len(data) > 0:
			return end, bytes.TrimSuffix(data, []byte("\r")), nil
		}
		return 0, nil, nil
	})
	for lines.Scan() {
		visit(lines.Text())
	}
	return lines.Err()
}
