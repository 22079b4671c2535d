package diagnose

import (
	"errors"
	"os"
)

// ReadPath adds a file, an archive, or a folder with all that is in it.
func (e *Evidence) ReadPath(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		given, err := e.input.Folder(path, e.facts.addMessage)
		e.given = e.given || given
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(e.Read(path, file), file.Close())
}
