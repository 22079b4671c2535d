package read

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"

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

// eachLine calls visit with each line, however it ends. A line that is longer than a mebibyte comes in pieces
// of at least that size. Lines share their memory with their neighbours, so copy what is kept.
func eachLine(r io.Reader, visit func(string)) error {
	blocks := bufio.NewScanner(r)
	blocks.Buffer(make([]byte, 32<<10), 2*maxLine)
	blocks.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		// A last \r may be half of a line's end.
		end := bytes.LastIndexAny(bytes.TrimSuffix(data, []byte("\r")), "\r\n") + 1
		if atEOF || end == 0 && len(data) >= maxLine {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	for blocks.Scan() {
		block := blocks.Text()
		if strings.Contains(block, "\r") {
			block = lineEnds.Replace(block)
		}
		for line := range strings.Lines(block) {
			visit(strings.TrimSuffix(line, "\n"))
		}
	}
	return blocks.Err()
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
