package results

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// attemptsDir holds the attempts at a trial that do not count.
const attemptsDir = "attempts"

// An Attempt is a finished trial that was set aside so that it could be run
// again. Load does not read it, but it can still be committed.
type Attempt struct {
	Trial Trial
	Draft *Draft
	// Folder is where it is kept, from the top of the run folder.
	Folder string
}

// Shelve stores t and its evidence as the next attempt at its trial.
func (d *Draft) Shelve(t *Trial) error {
	earlier, err := d.run.Attempts(t.Variant, t.Round)
	if err != nil {
		return err
	}
	folder, err := d.run.attemptFolder(t.Variant, t.Round, len(earlier)+1)
	if err != nil {
		return err
	}
	return d.store(t, folder)
}

// Attempts returns those that were shelved for a variant's trial in a round, in order.
func (w *Writer) Attempts(variant string, round int) ([]Attempt, error) {
	var attempts []Attempt
	for {
		folder, err := w.attemptFolder(variant, round, len(attempts)+1)
		if err != nil {
			return nil, err
		}
		dir := filepath.Join(w.dir, folder)
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return attempts, nil
		}
		a := Attempt{Trial: Trial{dir: dir}, Draft: &Draft{dir: dir, run: w}, Folder: folder}
		if err := a.Trial.read(); err != nil {
			return nil, err
		}
		attempts = append(attempts, a)
	}
}

func (w *Writer) attemptFolder(variant string, round, n int) (string, error) {
	name, err := w.trialName(variant, round)
	return filepath.Join(attemptsDir, fmt.Sprintf("%s-attempt-%d", name, n)), err
}
