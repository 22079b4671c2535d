package kind

import (
	"archive/tar"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"
)

// readScript answers "content PATH" or "age PATH" with one line, or with none if
// the file cannot be read. An age is when the file was written, and the time now.
const readScript = `content() { base64 -w0 "$1"; }
age() { stat -L --printf '%.9Y ' "$1" && date +%s.%N; }
while read -r verb path; do
	answer=$($verb "/$path" 2>/dev/null) && echo ":$answer"
	echo
done`

// nodeFiles supports only ReadFile and Stat, which is all that a trial needs. It cannot use /proc,
// because the engine's host may be another machine.
type nodeFiles struct{ node *node }

func (c *running) Files(name string) (fs.FS, error) {
	n, err := c.worker(name)
	return nodeFiles{n}, err
}

func (nodeFiles) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

func (f nodeFiles) ask(verb, name string) (string, error) {
	if !fs.ValidPath(name) || strings.Contains(name, "\n") {
		return "", &fs.PathError{Op: "read", Path: name, Err: fs.ErrInvalid}
	}
	lines, err := f.node.reader.ask(context.Background(), verb+" "+name)
	if err != nil {
		return "", fmt.Errorf("reading %s on %s: %w", name, f.node.name, err)
	}
	if len(lines) == 0 {
		return "", &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return lines[0][1:], nil
}

func (f nodeFiles) ReadFile(name string) ([]byte, error) {
	content, err := f.ask("content", name)
	if err != nil {
		return nil, err
	}
	return base64.StdEncoding.DecodeString(content)
}

// Stat returns only a file's name and modification time. The time is converted to this machine's
// clock, because the clock of an engine's virtual machine may have drifted.
func (f nodeFiles) Stat(name string) (fs.FileInfo, error) {
	times, err := f.ask("age", name)
	if err != nil {
		return nil, err
	}
	var written, now float64
	if _, err := fmt.Sscan(times, &written, &now); err != nil {
		return nil, fmt.Errorf("the age of %s on %s reads %q: %w", name, f.node.name, times, err)
	}
	// A tar header is the standard library's one way to make a FileInfo.
	return (&tar.Header{Name: name, ModTime: time.Now().Add(time.Duration((written - now) * 1e9))}).FileInfo(), nil
}
