package results

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
)

const (
	manifestFile  = "run.json"
	trialsDir     = "trials"
	trialFile     = "trial.json"
	draftsDir     = ".drafts"
	unfinishedDir = "unfinished"
)

// ErrInUse means that a folder holds other files, or that another run has it.
var ErrInUse = errors.New("the folder is in use")

// A Writer adds trials to a run folder, which it holds locked.
type Writer struct {
	dir      string
	variants []string
	lock     *flock.Flock
}

// Create starts a run in a folder that is new or empty.
func Create(dir string, m Manifest) (*Writer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	return newWriter(dir, m, func(w *Writer) error { return w.writeManifest(m) })
}

// Resume reopens a run folder and drops its unfinished trials.
func Resume(dir string) (*Writer, error) {
	m, err := readManifest(dir)
	if err != nil {
		return nil, err
	}
	return newWriter(dir, m, (*Writer).dropDrafts)
}

// newWriter locks the folder, and then prepares it.
func newWriter(dir string, m Manifest, prepare func(*Writer) error) (*Writer, error) {
	// The lock is on the folder itself, so that none is left in the results.
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if ok, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !ok {
		return nil, fmt.Errorf("%w: another run is writing to %s", ErrInUse, dir)
	}
	w := &Writer{dir: dir, variants: m.variantNames(), lock: lock}
	if err := prepare(w); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return w, nil
}

func (w *Writer) dropDrafts() error { return os.RemoveAll(filepath.Join(w.dir, draftsDir)) }

func (w *Writer) writeManifest(m Manifest) error {
	entries, err := os.ReadDir(w.dir)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != draftsDir }) {
		return fmt.Errorf("%w: %s is not empty; name another with --out, or finish its run with --resume",
			ErrInUse, w.dir)
	}
	m.FormatVersion = FormatVersion
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	draft, err := w.Begin()
	if err != nil {
		return err
	}
	file := filepath.Join(draft.dir, manifestFile)
	if err := writeSynced(file, data); err != nil {
		return err
	}
	return os.Rename(file, filepath.Join(w.dir, manifestFile))
}

// Close drops unfinished trials and unlocks the folder.
func (w *Writer) Close() error { return errors.Join(w.dropDrafts(), w.lock.Close()) }

// A Draft is a trial that is being written. Readers see none of it until Commit.
type Draft struct {
	dir string
	run *Writer

	mu sync.Mutex
	// lost names the evidence that exceeded its limit.
	lost []string
}

func (d *Draft) lose(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lost = append(d.lost, name)
}

// reportLost makes a trial invalid if it lacks evidence that a verdict may need.
func (d *Draft) reportLost(t *Trial) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, name := range d.lost {
		reason := name + " was too large to store whole; use a shorter trial, fewer pods or less verbose logs"
		// Without its history, a trial's invariants are unchecked.
		if path.Ext(name) == profileSuffix || name == historyName {
			t.Notes = append(t.Notes, reason)
		} else {
			t.Invalidate(reason)
		}
	}
	d.lost = nil
}

// Begin starts a trial.
func (w *Writer) Begin() (*Draft, error) {
	drafts := filepath.Join(w.dir, draftsDir)
	if err := os.MkdirAll(drafts, 0o755); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(drafts, "")
	if err != nil {
		return nil, err
	}
	return &Draft{dir: dir, run: w}, os.Chmod(dir, 0o755)
}

// Attach lets t read the evidence that has been written so far, and makes it
// invalid if some of that was too large to store.
func (d *Draft) Attach(t *Trial) {
	t.dir = d.dir
	d.reportLost(t)
}

// SetAside keeps the evidence of a trial that did not finish, where no reader
// of results looks, and returns its folder.
func (d *Draft) SetAside() (string, error) {
	dir := filepath.Join(d.run.dir, unfinishedDir, filepath.Base(d.dir))
	return dir, d.moveTo(dir)
}

func (d *Draft) moveTo(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	return os.Rename(d.dir, dir)
}

// SetAside takes a stored trial out of the run, and keeps it among the unfinished ones.
func (w *Writer) SetAside(t *Trial) error {
	// A draft's name is unique, and the same trial may be set aside again.
	d, err := w.Begin()
	if err != nil {
		return err
	}
	dir, err := d.SetAside()
	if err != nil {
		return err
	}
	return os.Rename(t.dir, filepath.Join(dir, filepath.Base(t.dir)))
}

// Commit stores t and its evidence in one step.
func (d *Draft) Commit(t *Trial) error {
	name, err := d.run.trialName(t.Variant, t.Round)
	if err != nil {
		return err
	}
	return d.store(t, filepath.Join(trialsDir, name))
}

// trialName numbers the variant, because its name must never become part of a path.
func (w *Writer) trialName(variant string, round int) (string, error) {
	index := slices.Index(w.variants, variant)
	if index < 0 {
		return "", fmt.Errorf("the run has no variant %q", variant)
	}
	return fmt.Sprintf("round-%03d-variant-%d", round, index+1), nil
}

// store writes t into the draft, and moves that to a folder of the run.
func (d *Draft) store(t *Trial, folder string) error {
	if t.Pods == nil {
		t.Pods = []Pod{}
	}
	d.reportLost(t)
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	if err := writeSynced(filepath.Join(d.dir, trialFile), data); err != nil {
		return err
	}
	dir := filepath.Join(d.run.dir, folder)
	if err := d.moveTo(dir); err != nil {
		return err
	}
	t.dir = dir
	return nil
}

func writeSynced(name string, data []byte) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = f.Write(append(data, '\n'))
	return errors.Join(err, f.Sync(), f.Close())
}
