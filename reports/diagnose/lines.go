package diagnose

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
)

// maxLine is how much of a line is looked at. A pod's JSON fits.
const maxLine = 1 << 20

// errNotText is for archives and other files that have no lines.
var errNotText = errors.New("it is not text or gzipped text; unpack it first")

// asText undoes compression and encodings, without reading ahead by much.
func asText(r io.Reader) (io.Reader, error) {
	in := bufio.NewReader(r)
	head, err := in.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) && len(head) == 0 {
		return nil, err
	}
	if bytes.HasPrefix(head, []byte{0x1f, 0x8b}) {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReaderSize(unpacked, 64<<10)
		head, _ = in.Peek(512) // Reading meets the same error again.
	}
	switch {
	case len(head) < 4:
		return in, nil
	case head[0] == 0xff && head[1] == 0xfe, head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(in), nil
	case head[0] == 0xfe && head[1] == 0xff, head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(in), nil
	case head[0] != 0 && bytes.Count(head, []byte{0}) > 2:
		// A log that was truncated in place may begin with zeros, or have a stray one.
		return nil, errNotText
	}
	return in, nil
}

// eachLine calls visit with each line, however it ends. A line that is longer
// than maxLine comes in pieces.
func eachLine(r io.Reader, visit func(string)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 16<<10), 2*maxLine)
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
