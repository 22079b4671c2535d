package read

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/podstall/podstall/internal/textfile"
)

// maxLine is how much of a line is looked at in one piece. A pod's JSON fits.
const maxLine = 1 << 20

// ErrNotText is for files that have no lines.
var ErrNotText = errors.New("it is not text, or a whole tar, gzip or zip archive; unpack it first, or save it as UTF-8")

// asText undoes the encoding, without reading ahead by much.
func asText(r io.Reader) (io.Reader, error) {
	text := bufio.NewReader(textfile.NewReader(r))
	head, err := text.Peek(512)
	if len(head) == 0 && !errors.Is(err, io.EOF) {
		return nil, err
	}
	// A log that was truncated in place begins with zeros, and may have a stray one.
	controls := 0
	for _, c := range bytes.TrimLeft(head, "\x00") {
		if c < '\a' || '\r' < c && c < '\x1b' {
			controls++
		}
	}
	if controls > 2 {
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
