package results

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Evidence is kept compressed, under names such as logs/node-1/kubelet.log.
const (
	evidenceDir    = "evidence"
	evidenceSuffix = ".gz"
)

// LogName is the evidence name of a component's log. The machine is a node's
// name, "control-plane", or "host" for the operator.
func LogName(machine, component string) string {
	return path.Join("logs", machine, component+".log")
}

// Create adds an evidence file. It may be called from several goroutines. A log that exceeds
// its limit is cut, and any other such file is dropped, so that the folder stays readable.
// Commit records that in the trial.
func (d *Draft) Create(name string) (io.WriteCloser, error) {
	file, err := evidencePath(d.dir, name)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return nil, err
	}
	f, err := os.Create(file)
	if err != nil {
		return nil, err
	}
	return &compressor{zip: gzip.NewWriter(f), file: f, draft: d, name: name, room: limitOf(name).bytes}, nil
}

// Copy adds an evidence file with the contents of r.
func (d *Draft) Copy(name string, r io.Reader) error {
	w, err := d.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, r)
	return errors.Join(err, w.Close())
}

// Files lists the names of the trial's evidence, sorted.
func (t *Trial) Files() ([]string, error) {
	if t.dir == "" {
		return nil, nil
	}
	var names []string
	err := fs.WalkDir(os.DirFS(filepath.Join(t.dir, evidenceDir)), ".", func(p string, e fs.DirEntry, err error) error {
		if name, ok := strings.CutSuffix(p, evidenceSuffix); ok && err == nil && e.Type().IsRegular() {
			names = append(names, name)
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Open reads an evidence file. One that was not collected is fs.ErrNotExist,
// and one that is past its limit is ErrTooLarge.
func (t *Trial) Open(name string) (io.ReadCloser, error) {
	if t.dir == "" {
		return nil, fmt.Errorf("evidence %s: %w", name, fs.ErrNotExist)
	}
	file, err := evidencePath(t.dir, name)
	if err != nil {
		return nil, err
	}
	if err := checkLimit(name, file); err != nil {
		return nil, err
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	r, err := gzip.NewReader(f)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", file, err), f.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{r, f}, nil
}

func writeEvidence[T any](d *Draft, name string, value *T) error {
	w, err := d.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(w).Encode(value), w.Close())
}

func readEvidence[T any](t *Trial, name string) (*T, error) {
	r, err := t.Open(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var value T
	// The checksum is checked at the end of the file, which a json.Decoder may never reach.
	data, err := io.ReadAll(r)
	if err = cmp.Or(err, json.Unmarshal(data, &value)); err != nil {
		return nil, fmt.Errorf("%s in %s is damaged; restore it from the original run: %w", name, t.dir, err)
	}
	return &value, nil
}

// readOrEmpty returns the zero value for a file that was not collected.
func readOrEmpty[T any](t *Trial, name string) (*T, error) {
	value, err := readEvidence[T](t, name)
	if errors.Is(err, fs.ErrNotExist) {
		return new(T), nil
	}
	return value, err
}

// evidencePath refuses names that leave the folder: they hold node names,
// which come from the cluster.
func evidencePath(dir, name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("evidence name %q leaves the trial's folder", name)
	}
	return filepath.Join(dir, evidenceDir, name+evidenceSuffix), nil
}

// A compressor writes an evidence file within its limit.
type compressor struct {
	zip   *gzip.Writer
	file  *os.File
	draft *Draft
	name  string
	// room is negative once more was written than the limit allows.
	room int64
}

func (c *compressor) Write(p []byte) (int, error) {
	kept := p[:min(int64(len(p)), max(c.room, 0))]
	c.room -= int64(len(p))
	if n, err := c.zip.Write(kept); err != nil {
		return n, err
	}
	return len(p), nil
}

func (c *compressor) Close() error {
	if err := errors.Join(c.zip.Close(), c.file.Sync(), c.file.Close()); err != nil {
		return err
	}
	var err error
	if c.room < 0 {
		err = ErrTooLarge
	} else if !isLog(c.name) {
		err = checkLimit(c.name, c.file.Name())
	}
	if !errors.Is(err, ErrTooLarge) {
		return err
	}
	if c.draft.lose(c.name); isLog(c.name) {
		return nil
	}
	return os.Remove(c.file.Name())
}
