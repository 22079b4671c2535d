package read

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/podstall/podstall/harness/results"
)

// TrialLines reads a trial's file, if it has one of that name.
func TrialLines(t *results.Trial, name string, visit func(string)) error {
	r, err := t.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer r.Close()
	if err := Lines(r, visit); err != nil {
		return fmt.Errorf("%s of %s, round %d, is damaged; restore it from the original run: %w",
			name, t.Variant, t.Round, err)
	}
	return nil
}

// TrialThreads reads the dump of the operator's threads, if a trial has one.
func TrialThreads(t *results.Trial) (threads []Thread, err error) {
	var r threadReader
	err = TrialLines(t, results.OperatorThreads, func(line string) { r.add(&threads, strings.TrimSpace(line)) })
	return threads, err
}
